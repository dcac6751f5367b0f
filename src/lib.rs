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
//! | Turn GLSL into SPIR-V | [`Glslang`] |
//! | Compile, check or reflect SPIR-V | [`Compiler`], with [`Options`] |
//! | Store, load, link or list a program | [`Program`] |
//! | Learn what to feed it | [`reflect`] |
//! | Load it and its uniforms on the GPU | [`bind`] |
//! | Draw with it, and trace a pixel | [`draw`] and [`debug`] |
//! | See what it costs | [`stats`] |
//! | Show why an input was refused | [`Error`] and [`Diagnostic`] |
//!
//! The library prints nothing, and the same inputs and options give the same bytes on every machine.

mod backend;
mod capi;
pub mod debug;
mod driver;
mod formats;
mod frontend;
mod ir;
mod isa;
mod link;
mod model;
mod opt;
mod sim;
#[cfg(any(test, feature = "fuzzing"))]
mod testing;
mod verify;

pub use driver::glsl::Translated;
pub use driver::{Compiler, Input};
pub use formats::archive::Archive;
pub use formats::c_structs::c_structs;
pub use formats::container::{Container, Section};
pub use formats::disasm::disassemble;
pub use formats::{asm, bind, draw, reflect, stats};
pub use frontend::glsl::{GlslSource, Glslang};
pub use frontend::pipeline::Pipeline;
pub use model::compiled::Compiled;
pub use model::diagnostic::{Code, Diagnostic, Error, Place, Related, Severity};
pub use model::format::{Border, CompareOp, Comparison, LogicOp, SamplerFormat, TargetFormat};
pub use model::interface::Stage;
pub use model::option_text::{ParseOptionError, parse_color_mask};
pub use model::options::{
    Blend, BlendEquation, BlendFactor, BlendRule, OptLevel, Options, SpecValue, Specialization, TargetOptions,
};
pub use model::program::Program;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub use testing::fuzzing;
