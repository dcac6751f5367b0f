//! A SPIR-V compiler back end for AR20, the GPU of NVIDIA Tegra 2 and 3.
#![allow(dead_code, unused_imports)]

mod diagnostic;
mod error;
mod interface;
mod ir;
mod options;
mod program;
mod source;
mod trace;

pub use diagnostic::{Code, Diagnostic, Severity};
pub use error::Error;
pub use interface::Stage;
pub use options::{
    Blend, BlendEquation, BlendFactor, BlendRule, OptLevel, Options, SpecValue, Specialization,
};
