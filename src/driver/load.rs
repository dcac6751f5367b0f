//! Opens the files of other tools. A `.cgbin` has no resource list, which is the linker's to make.

use crate::formats::{cgbin, disasm};
use crate::model::diagnostic::Error;
use crate::model::program::Program;

impl Program {
    /// The stage in a `.cgbin`, the vendor compiler's or ours. [`Program::link`] joins two of these by their names.
    pub fn from_cgbin(bytes: &[u8]) -> Result<Program, Error> {
        let mut program = cgbin::open(bytes)?;
        // Linking reports the faults of the interface.
        program.list_resources();
        Ok(program)
    }

    /// The program in any file that says what it is: a container, AR20-BIN, or the vendor's `.cgbin` or `.stream`.
    /// From AR20-BIN and `.stream` it takes the code alone, which can be listed and measured, but not bound.
    pub fn from_any(bytes: &[u8]) -> Result<Program, Error> {
        if Program::is_cgbin(bytes) {
            return Program::from_cgbin(bytes);
        }
        disasm::signed(bytes)?.map_or_else(|| Program::from_container(bytes), Ok)
    }
}
