//! The vendor compiler's container, `.cgbin`: one stage, with its interface as named symbols.

mod format;
mod read;
mod symbols;
mod write;

use std::collections::BTreeSet;

use crate::isa::to_words;
use crate::model::compiled::Compiled;
use crate::model::diagnostic::{self, Code, Diagnostic, Error};
use crate::model::options::Options;
use crate::model::program::{LoadSource, Program};

impl Program {
    /// Whether `bytes` begin as the vendor's container does.
    pub fn is_cgbin(bytes: &[u8]) -> bool {
        let header = bytes.get(..8).and_then(to_words);
        matches!(header.as_deref(), Some([format::VERTEX_MAGIC | format::FRAGMENT_MAGIC, format::VERSION]))
    }

    /// The stage in a `.cgbin`, the vendor compiler's or ours. [`Program::link`] joins two of these by their names.
    pub fn from_cgbin(bytes: &[u8]) -> Result<Program, Error> {
        let program = Some(bytes).filter(|bytes| Program::is_cgbin(bytes)).and_then(read::program);
        let Some(mut program) =
            program.filter(|program| crate::formats::container::validate::program(program).is_ok())
        else {
            return Err(
                Diagnostic::error(Code::BadContainer, "the file is not a whole, sound `.cgbin`").into()
            );
        };
        // Linking reports the faults of the interface.
        program.list_resources();
        Ok(program)
    }

    /// The program as a `.cgbin`. It must be one stage, compiled alone with [`Options::whole_uniforms`].
    ///
    /// Of `options`, only [`Options::warnings_are_errors`] and [`Options::allowed`] apply.
    pub fn to_cgbin(&self, options: &Options) -> Result<Compiled<Vec<u8>>, Error> {
        let written = match (&self.vertex, &self.fragment) {
            (Some(vertex), None) if !self.detached => write::vertex(vertex, &self.interfaces),
            (None, Some(fragment)) if !self.detached => write::fragment(fragment, &self.interfaces),
            _ => {
                let error = Diagnostic::error(
                    Code::Inexpressible,
                    "the vendor's container holds one stage, compiled alone",
                );
                Err(Box::new(error.help("compile each module by itself")))
            }
        };
        let output = written.map_err(|error| error.resolve(&self.sources, None))?;
        Ok(Compiled { output, warnings: diagnostic::verdict(self.driver_value_warnings(), options)? })
    }

    /// The header and the code section of a `.stream` for a program of one stage.
    pub(crate) fn to_stream(&self) -> Vec<u8> {
        write::stream(self)
    }

    fn driver_value_warnings(&self) -> Vec<Diagnostic> {
        let name = |source| match source {
            LoadSource::Driver(value) => Some(format::driver_symbol(value).0),
            _ => self.texture_size_name(source),
        };
        let names: BTreeSet<&str> = self.loaded_values().filter_map(name).collect();
        let warning = |name| {
            Diagnostic::warning(Code::DriverValue, format!("the program needs the driver value `{name}`"))
                .help("libgrate and opentegra do not supply it, so set the uniform of that name yourself")
        };
        names.into_iter().map(warning).collect()
    }
}
