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

use super::fault::{Fault, Place};
use crate::isa;
use crate::isa::block::{Block, Layout};
use crate::model::program::Program;
use crate::model::source::Origin;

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

    /// Where the instruction at `place` comes from.
    pub fn origin(&self, place: Place) -> Origin {
        let in_pass = |pass: u16, offsets: &dyn Fn(Layout) -> Vec<u32>| {
            let (before, rest) = self.passes.split_at(pass.into());
            let start: u32 = before.iter().map(|block| block.layout().size()).sum();
            let lines = self.program.fragment.as_ref().map(|stage| &stage.lines);
            (lines, offsets(rest[0].layout()).into_iter().map(|offset| start + offset).collect())
        };
        let (lines, offsets): (_, Vec<u32>) = match place {
            Place::Program | Place::Link(_) => return Origin::NONE,
            Place::Vertex(index) => {
                let offset = u32::from(index) * size_of::<[u32; 4]>() as u32;
                (self.program.vertex.as_ref().map(|stage| &stage.lines), vec![offset])
            }
            Place::Exec { pass, exec } => in_pass(pass, &|at| vec![at.tex(exec.into()), at.dw(exec.into())]),
            Place::Mfu { pass, index } => in_pass(pass, &|at| vec![at.mfu(index.into())]),
            Place::Slot { pass, packet, slot } => {
                in_pass(pass, &|at| vec![at.slot(packet.into(), slot.into())])
            }
        };
        let line = lines.into_iter().flatten().find(|line| offsets.contains(&line.offset));
        line.map_or(Origin::NONE, |line| line.origin)
    }
}
