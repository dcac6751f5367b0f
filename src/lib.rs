//! A SPIR-V compiler back end for AR20, the GPU of NVIDIA Tegra 2 and 3.
#![allow(dead_code, unused_imports)]

pub mod bind;
mod capi;
mod cgbin;
mod codegen;
mod compiler;
mod container;
mod diagnostic;
mod fragment;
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
mod vertex;

pub use compiler::{Compiled, Compiler, Input};
pub use container::{Container, Section};
pub use diagnostic::{Code, Diagnostic, Error, Place, Related, Severity};
pub use glsl::{GlslSource, Glslang};
pub use interface::Stage;
pub use option_text::{ParseOptionError, parse_color_mask};
pub use options::{
    Blend, BlendEquation, BlendFactor, BlendRule, OptLevel, Options, SpecValue, Specialization,
};
pub use pipeline::Pipeline;
pub use program::Program;
