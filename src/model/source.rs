//! Where values come from: files, lines, functions and inlined calls.
//!
//! Both stages of a program share one [`SourceMap`], so an [`Origin`] stays valid when a value moves to the
//! other stage. Nothing here may influence machine code.

/// A handle to a [`Site`]. Every IR value has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Origin(u32);

impl Origin {
    /// The origin of what no source line accounts for.
    pub const NONE: Origin = Origin(0);

    /// Whether there is a site behind this origin.
    pub fn is_known(self) -> bool {
        self != Origin::NONE
    }

    /// This origin, or `other` if it is unknown.
    pub fn or(self, other: Origin) -> Origin {
        if self.is_known() { self } else { other }
    }

    /// The origin with this [`Origin::index`].
    pub fn at(index: u32) -> Origin {
        Origin(index)
    }

    /// A dense number for side tables; 0 is [`Origin::NONE`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A place in the source, as reached through one chain of inlined calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    /// An index into [`SourceMap::files`].
    pub file: u32,
    /// From 1. Only the declaration of a variable may have 0, for none.
    pub line: u32,
    /// From 1, or 0 if unknown.
    pub column: u32,
    /// The function that holds the line, as an index into [`SourceMap::functions`].
    pub function: Option<u32>,
    /// The call that this function was inlined at; always an earlier site.
    pub inlined_at: Origin,
    /// The source variable that holds the value, as an index into [`SourceMap::variables`].
    pub variable: Option<u32>,
}

/// A source file that debug information names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SourceFile {
    pub path: String,
    /// The text, if the module embeds it.
    pub text: Option<String>,
}

/// A source function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Function {
    pub name: String,
    /// The file and line of its definition, if known.
    pub defined_at: Option<(u32, u32)>,
}

/// Everything that origins refer to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SourceMap {
    pub files: Vec<SourceFile>,
    pub functions: Vec<Function>,
    pub variables: Vec<String>,
    sites: Vec<Site>,
}

impl SourceMap {
    /// Records a site. Equal sites are not merged.
    pub fn add(&mut self, site: Site) -> Origin {
        self.sites.push(site);
        Origin(self.sites.len() as u32)
    }

    /// Takes over all of `other`. The result turns an origin of `other` into one of this map.
    pub fn append(&mut self, other: SourceMap) -> impl Fn(Origin) -> Origin + use<> {
        let [files, functions, variables, sites] =
            [self.files.len(), self.functions.len(), self.variables.len(), self.sites.len()]
                .map(|count| count as u32);
        let moved = move |origin: Origin| if origin.is_known() { Origin(origin.0 + sites) } else { origin };
        self.files.extend(other.files);
        self.variables.extend(other.variables);
        self.functions.extend(other.functions.into_iter().map(|function| Function {
            defined_at: function.defined_at.map(|(file, line)| (file + files, line)),
            ..function
        }));
        self.sites.extend(other.sites.into_iter().map(|site| Site {
            file: site.file + files,
            function: site.function.map(|function| function + functions),
            variable: site.variable.map(|variable| variable + variables),
            inlined_at: moved(site.inlined_at),
            ..site
        }));
        moved
    }

    /// The site behind an origin.
    pub fn site(&self, origin: Origin) -> Option<&Site> {
        self.sites.get(origin.index().wrapping_sub(1))
    }

    /// The site of an origin, then each call that it was inlined at, innermost first.
    pub fn chain(&self, origin: Origin) -> impl Iterator<Item = &Site> {
        std::iter::successors(self.site(origin), |site| self.site(site.inlined_at))
    }

    /// One more than the largest [`Origin::index`].
    pub fn origin_count(&self) -> usize {
        self.sites.len() + 1
    }
}
