//! A SPIR-V compiler back end for AR20, the GPU of NVIDIA Tegra 2 and 3.
#![allow(dead_code, unused_imports)]

mod diagnostic;
mod glsl_text;
mod interface;
mod ir;
mod link;
mod option_text;
mod options;
mod program;
mod resource;
mod source;
mod trace;
mod vertex;

pub use diagnostic::{Code, Diagnostic, Error, Place, Related, Severity};
pub use interface::Stage;
pub use option_text::{ParseOptionError, parse_color_mask};
pub use options::{
    Blend, BlendEquation, BlendFactor, BlendRule, OptLevel, Options, SpecValue, Specialization,
};
