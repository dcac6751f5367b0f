//! The rules that can be checked without running a program.
//!
//! Fragment code has no branches, so all of its timing rules are among them. An encoding is legal only if
//! the vendor's compiler emits it or an open driver has run it.

mod alu;
mod fragment;
mod link;
mod mfu;
mod timing;
mod vertex;

use super::fault::Fault;
use crate::isa;
use crate::isa::block::Block;
use crate::program::Program;

/// A program of one or both stages, decoded and found to keep every rule.
pub(crate) struct Checked<'a> {
    pub program: &'a Program,
    pub vertex: Vec<isa::vertex::Instruction>,
    pub link: Vec<isa::link::Instruction>,
    pub passes: Vec<Block>,
}

impl<'a> Checked<'a> {
    /// Fails with the first broken rule.
    pub fn new(program: &'a Program) -> Result<Self, Fault> {
        let mut checked = Checked { program, vertex: Vec::new(), link: Vec::new(), passes: Vec::new() };
        if let Some(stage) = &program.vertex {
            checked.vertex = vertex::check(stage, &program.interfaces)?;
        }
        if let Some(stage) = &program.fragment {
            checked.passes = fragment::check(stage, &program.interfaces)?;
        }
        if let (Some(stage), Some(_)) = (&program.vertex, &program.fragment) {
            checked.link = link::check(&program.link, stage.export_mask)?;
        }
        Ok(checked)
    }
}
