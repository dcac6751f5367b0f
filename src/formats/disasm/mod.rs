//! Listings of machine code, for people. `asm` has the languages that other tools read.
//!
//! Any words can be listed, legal or not. Instructions are numbered as the simulator's messages number them.

mod bare;
pub(crate) mod fragment;
mod listing;
pub(crate) mod names;
mod notes;
#[cfg(test)]
mod tests;
pub(crate) mod vertex;

pub use bare::disassemble;
pub(crate) use bare::signed;
pub(crate) use notes::origins;

use crate::model::diagnostic::Error;
use crate::model::program::Program;
use listing::Listing;
use notes::Sources;

impl Program {
    /// The program's code as text, with the names of its uniforms, attributes and samplers.
    pub fn listing(&self) -> Result<String, Error> {
        Listing::new(self, None).finish()
    }

    /// Like [`Program::listing`], with the source lines among the code. [`Program::load_sources`] adds the
    /// text of files that the program does not embed.
    pub fn source_listing(&self) -> Result<String, Error> {
        Listing::new(self, Some(Sources::new(&self.sources))).finish()
    }
}
