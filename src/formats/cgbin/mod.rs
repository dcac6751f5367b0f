//! The vendor compiler's containers, `.cgbin` and `.stream`: one stage, with its interface as named symbols.

mod format;
mod read;
pub(crate) mod stream;
mod symbols;
mod write;

use std::collections::BTreeSet;

use crate::formats::unsupplied;
use crate::isa::to_words;
use crate::model::compiled::Compiled;
use crate::model::diagnostic::{self, Code, Diagnostic, Error, Outcome};
use crate::model::interface::DriverValue;
use crate::model::options::Options;
use crate::model::program::{FragmentProgram, Program, VertexProgram};
use crate::model::source::Origin;

/// The stage in a `.cgbin`, without its resource list.
pub(crate) fn open(bytes: &[u8]) -> Result<Program, Error> {
    let program = Some(bytes).filter(|bytes| Program::is_cgbin(bytes)).and_then(read::program);
    let unsound = || Diagnostic::error(Code::BadContainer, "the file is not a whole, sound `.cgbin`").into();
    program
        .filter(|program| crate::formats::container::validate::program(program).is_ok())
        .ok_or_else(unsound)
}

impl Program {
    /// Whether `bytes` begin as the vendor's container does.
    pub fn is_cgbin(bytes: &[u8]) -> bool {
        let header = bytes.get(..8).and_then(to_words);
        matches!(header.as_deref(), Some([format::VERTEX_MAGIC | format::FRAGMENT_MAGIC, format::VERSION]))
    }

    /// The program as a `.cgbin`. It must be one stage, compiled alone with [`Options::whole_uniforms`].
    ///
    /// Of `options`, only [`Options::warnings_are_errors`] and [`Options::allowed`] apply.
    pub fn to_cgbin(&self, options: &Options) -> Result<Compiled<Vec<u8>>, Error> {
        let written = self.one_stage(
            |vertex| write::vertex(vertex, &self.interfaces),
            |fragment| write::fragment(fragment, &self.interfaces),
        );
        let warnings = self.loader_warnings("libgrate and opentegra do not", |_| false);
        Ok(Compiled { output: written?, warnings: diagnostic::verdict(warnings, options)? })
    }

    /// The program as a `.stream`, which NVIDIA's Tegra 2 driver takes from `glShaderBinary`. It must be one stage,
    /// compiled alone with [`Options::whole_uniforms`].
    ///
    /// The stream records the blending and colour masks of `options`, so give those of the compile.
    pub fn to_stream(&self, options: &Options) -> Result<Compiled<Vec<u8>>, Error> {
        use DriverValue::*;
        let written = self.one_stage(
            |vertex| stream::vertex(self, vertex),
            |fragment| stream::fragment(self, fragment, options),
        );
        let is_supplied =
            |value| matches!(value, BlendColor(_) | DepthRange(_) | WindowYScale | WindowYOffset);
        let warnings = self.loader_warnings("NVIDIA's driver does not", is_supplied);
        Ok(Compiled { output: written?, warnings: diagnostic::verdict(warnings, options)? })
    }

    /// What one of the two writers makes of the program's only stage.
    fn one_stage(
        &self,
        vertex: impl FnOnce(&VertexProgram) -> Outcome<Vec<u8>>,
        fragment: impl FnOnce(&FragmentProgram) -> Outcome<Vec<u8>>,
    ) -> Result<Vec<u8>, Error> {
        let refuse = |message: &str, help| symbols::inexpressible(message.to_owned(), Origin::NONE, help);
        let written = match (&self.vertex, &self.fragment) {
            _ if self.loaded_values().any(|source| self.interfaces.host_result(source).is_some()) => refuse(
                "the vendor's containers cannot hold a host program",
                "compile without `--host-uniforms`",
            ),
            (Some(stage), None) if !self.detached => {
                unsupplied::check_attributes(self).and_then(|()| vertex(stage))
            }
            (None, Some(stage)) if !self.detached => {
                self.refuse_shared_textures(stage).and_then(|()| fragment(stage))
            }
            _ => refuse(
                "the vendor's container holds one stage, compiled alone",
                "compile each module by itself",
            ),
        };
        Ok(written.map_err(|error| error.resolve(&self.sources, None))?)
    }

    /// A name stands for one texture unit.
    fn refuse_shared_textures(&self, fragment: &FragmentProgram) -> Outcome<()> {
        let entries: BTreeSet<u32> = fragment.samplers.iter().copied().collect();
        let mut names = BTreeSet::new();
        let mut samplers =
            entries.into_iter().map(|entry| &self.interfaces.fragment.samplers[entry as usize]);
        samplers.find(|it| !it.name.is_empty() && !names.insert(&it.name)).map_or(Ok(()), |twice| {
            let message = format!(
                "`{}` takes several texture units, and the vendor's container gives a name one",
                twice.name
            );
            symbols::inexpressible(
                message,
                twice.origin,
                "declare a sampler for each way in which it is read",
            )
        })
    }

    /// What the program needs of its application, since `loaders` will not do it.
    fn loader_warnings(&self, loaders: &str, is_supplied: impl Fn(DriverValue) -> bool) -> Vec<Diagnostic> {
        let symbol = |value| (!is_supplied(value)).then(|| format::driver_symbol(value).0);
        let values = unsupplied::warnings(self, symbol, |name| {
            Diagnostic::warning(Code::DriverValue, format!("the program needs the driver value `{name}`"))
                .help(format!("{loaders} supply it, so set the uniform of that name yourself"))
        });
        let units = self.fragment.iter().flat_map(|fragment| &fragment.samplers);
        let samplers = units.map(|&entry| &self.interfaces.fragment.samplers[entry as usize]);
        let filters = samplers.filter(|it| it.view.unfiltered || it.view.all_levels).map(|it| {
            let need =
                if it.view.unfiltered { "nearest filters" } else { "a filter that reaches every level" };
            Diagnostic::warning(Code::DriverValue, format!("the program needs {need} on `{}`", it.name))
                .help("the container cannot say so, so set the texture's filters yourself")
                .at(it.origin)
                .resolve(&self.sources, None)
        });
        values.into_iter().chain(filters).collect()
    }
}
