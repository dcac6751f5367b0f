//! What every layer speaks of: programs, interfaces, source places, diagnostics and options.

mod code_places;
pub(crate) mod compiled;
pub(crate) mod diagnostic;
pub(crate) mod dice;
pub(crate) mod fixed;
pub(crate) mod format;
pub(crate) mod host;
pub(crate) mod ids;
pub(crate) mod interface;
pub(crate) mod json;
pub(crate) mod option_text;
pub(crate) mod options;
pub(crate) mod program;
pub(crate) mod resource;
mod setting;
pub(crate) mod source;
pub(crate) mod source_text;
pub(crate) mod variables;
