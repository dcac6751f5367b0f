//! Prints a program in grate's languages.
//!
//! Each printer reads its own text back. A fragment instruction that does not come back the same is printed
//! as raw words; the other languages have no raw form, so there the program is refused.

mod fragment;
mod link;
mod vertex;

use std::collections::BTreeSet;

use super::Language;
use super::parse::MAX_NAME_BYTES;
use crate::formats::disasm::{names, origins};
use crate::formats::unsupplied;
use crate::model::compiled::Compiled;
use crate::model::diagnostic::{self, Code, Diagnostic, Error, Outcome};
use crate::model::options::Options;
use crate::model::program::{CodeLine, Program};
use crate::model::source::SourceMap;

impl Program {
    /// The text of each of the program's parts, for libgrate and opentegra. The program must have been
    /// compiled with [`Options::whole_uniforms`].
    ///
    /// Of `options`, only [`Options::warnings_are_errors`] and [`Options::allowed`] apply.
    pub fn to_assembly(&self, options: &Options) -> Result<Compiled<Vec<(Language, String)>>, Error> {
        unsupplied::check_attributes(self)?;
        let vertex = self.vertex.as_ref().map(|stage| (Language::Vertex, vertex::print(self, stage)));
        let fragment = self.fragment.as_ref().map(|stage| (Language::Fragment, fragment::print(self, stage)));
        let link = self.is_linked().then(|| (Language::Link, link::print(&self.link)));
        let files =
            [vertex, fragment, link].into_iter().flatten().map(|(language, text)| Ok((language, text?)));
        let output = files.collect::<Outcome<_>>().map_err(|error| error.resolve(&self.sources, None))?;
        Ok(Compiled { output, warnings: diagnostic::verdict(driver_values(self), options)? })
    }
}

fn driver_values(program: &Program) -> Vec<Diagnostic> {
    let warning = |name: &str| {
        let usual = match name {
            "window_y_scale" => ": 1, or -1 if the target's top row is first in memory",
            "window_y_offset" => {
                ": -8192, or 8191 plus the height if the target's top row is first in memory"
            }
            _ => "",
        };
        Diagnostic::warning(Code::DriverValue, format!("libgrate and opentegra do not supply `{name}`"))
            .help(format!("it is declared as a uniform of that name, which your program must set{usual}"))
    };
    unsupplied::warnings(program, |value| Some(names::driver_vector(value).0), warning)
}

fn inexpressible(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Inexpressible, format!("grate's assembly language cannot express {cause}"))
}

/// The refusal of uniforms that libgrate's setters could not fill.
fn scattered(name: &str) -> Box<Diagnostic> {
    let error = inexpressible(format_args!("where `{name}` lies"));
    Box::new(
        error
            .note("a name there stands for one place in its own stage")
            .help("compile with `whole_uniforms`, which `--emit asm` sets"),
    )
}

/// The languages have no escapes, so what could end a name, a comment or a line is replaced.
fn plain(text: &str) -> String {
    text.replace(|c: char| c == '"' || c.is_control(), "_")
}

/// The entries of one section.
struct Section {
    text: String,
    names: BTreeSet<String>,
    heading: &'static str,
}

impl Section {
    fn new(heading: &'static str) -> Section {
        Section { text: String::new(), names: BTreeSet::new(), heading }
    }

    fn name(&mut self, slot: impl std::fmt::Display, half: &str, name: &str) -> Outcome<()> {
        let name = plain(name);
        if name.len() > MAX_NAME_BYTES {
            return Err(
                inexpressible(format_args!("a name of more than {MAX_NAME_BYTES} bytes: `{name}`")).into()
            );
        }
        self.text += &format!("    [{slot}]{half} = \"{name}\";\n");
        if self.names.contains(&name) {
            return Err(scattered(&name));
        }
        self.names.insert(name);
        Ok(())
    }

    /// Hex is the one spelling that is exact for every value.
    fn constant(&mut self, slot: u8, part: &str, bits: u32, value: &str) {
        self.text += &format!("    [{slot}]{part} = {bits:#x}; // {value}\n");
    }

    fn finish(self) -> String {
        if self.text.is_empty() { self.text } else { format!("{}\n{}\n", self.heading, self.text) }
    }
}

/// A comment with the source line of the instruction at `offset`, or nothing.
fn source_comment(sources: &SourceMap, lines: &[CodeLine], offset: u32) -> String {
    let site = origins(lines, offset).find_map(|origin| sources.site(origin));
    let place = site.and_then(|site| Some((sources.files.get(site.file as usize)?, site.line)));
    place.map(|(file, line)| format!(" // {}:{line}", plain(&file.path))).unwrap_or_default()
}
