//! A SPIR-V compiler back end for AR20, the GPU of NVIDIA Tegra 2 and 3.
//!
//! ```
//! use ar20c::{Compiler, Input, Options, Program};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let vertex = std::fs::read("testdata/shaders/lit.vert.spv")?;
//! let fragment = std::fs::read("testdata/shaders/lit.frag.spv")?;
//! let inputs = [Input::new("lit.vert.spv", &vertex), Input::new("lit.frag.spv", &fragment)];
//!
//! let compiled = Compiler::new().compile(&inputs, &Options::default())?;
//! for warning in &compiled.warnings {
//!     eprintln!("{warning}");
//! }
//! let container: Vec<u8> = compiled.output.to_container();
//! assert_eq!(Program::from_container(&container)?.reflect(), compiled.output.reflect());
//! # Ok(()) }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Compile, check or reflect SPIR-V | [`Compiler`], with [`Options`] |
//! | Store, load, link or list a program | [`Program`] |
//! | Learn what to feed it | [`reflect`] |
//! | Load it and its uniforms on the GPU | [`bind`] |
//! | See what it costs | [`stats`] |
//! | Show why an input was refused | [`Error`] and [`Diagnostic`] |
//!
//! The library prints nothing, and the same inputs and options give the same bytes on every machine.

pub mod asm;
pub mod bind;
mod capi;
mod cgbin;
mod codegen;
mod compiler;
mod container;
mod diagnostic;
mod disasm;
pub mod draw;
mod fragment;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod glsl;
mod interface;
mod ir;
mod isa;
mod lift;
mod link;
mod option_text;
mod options;
mod pipeline;
mod program;
mod read;
pub mod reflect;
mod resource;
mod sim;
mod source;
pub mod stats;
mod table;
mod trace;
mod verify;
mod vertex;

pub use compiler::{Compiled, Compiler, Input};
pub use container::{Container, Section};
pub use diagnostic::{Code, Diagnostic, Error, Place, Related, Severity};
pub use disasm::disassemble;
pub use glsl::{GlslSource, Glslang};
pub use interface::Stage;
pub use option_text::{ParseOptionError, parse_color_mask};
pub use options::{
    Blend, BlendEquation, BlendFactor, BlendRule, OptLevel, Options, SpecValue, Specialization,
};
pub use pipeline::Pipeline;
pub use program::Program;
