//! What is read or written of a finished program.

pub(crate) mod archive;
pub mod asm;
pub mod bind;
pub(crate) mod c_names;
pub(crate) mod c_structs;
pub(crate) mod cgbin;
pub(crate) mod container;
pub(crate) mod disasm;
pub mod draw;
pub mod reflect;
pub(crate) mod state;
pub mod stats;
mod table;
pub(crate) mod trace;
mod unsupplied;
