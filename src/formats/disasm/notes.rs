//! What a listing says beside the code: source lines, and the names of the uniforms that an instruction reads.

use rustc_hash::FxHashMap;

use super::names::{self, LANES};
use crate::isa::fragment::{Register, Slot};
use crate::isa::vertex::{Instruction, Source, VectorOp};
use crate::model::diagnostic::Place;
use crate::model::interface::Interfaces;
use crate::model::program::{CodeLine, ConstantLoad, LoadSource, UniformLoad, VertexProgram};
use crate::model::source::{Origin, SourceMap};

/// The origins of the instruction at `offset`.
pub(crate) fn origins(lines: &[CodeLine], offset: u32) -> impl Iterator<Item = Origin> {
    let first = lines.partition_point(|line| line.offset < offset);
    lines[first..].iter().take_while(move |line| line.offset == offset).map(|line| line.origin)
}

/// The source text of a program.
pub(super) struct Sources<'a> {
    map: &'a SourceMap,
    /// Finding a line means reading its file from the start.
    excerpts: FxHashMap<(u32, u32), String>,
}

impl<'a> Sources<'a> {
    pub fn new(map: &'a SourceMap) -> Self {
        Sources { map, excerpts: FxHashMap::default() }
    }

    /// `file:line`, the function if it was inlined, and the text of the line.
    pub fn line(&mut self, origin: Origin) -> Option<String> {
        let site = self.map.site(origin)?;
        let file = self.map.files.get(site.file as usize)?;
        let excerpt = self.excerpts.entry((site.file, site.line)).or_insert_with(|| {
            Place::in_file(file, site.line)
                .excerpt
                .map(|text| format!("  {}", text.trim()))
                .unwrap_or_default()
        });
        let function = site.function.filter(|_| site.inlined_at.is_known());
        let function = function.and_then(|index| self.map.functions.get(index as usize));
        let function = function.map(|function| format!(" in {}", function.name)).unwrap_or_default();
        Some(format!("{}:{}{function}{excerpt}", file.path, site.line))
    }

    /// The source variable that holds the value.
    pub fn variable(&self, origin: Origin) -> Option<String> {
        let name = self.map.variables.get(self.map.site(origin)?.variable? as usize)?;
        Some(format!("-> {name}"))
    }
}

/// `u0.l = gain`.
pub(super) fn uniform_load(load: &UniformLoad, interfaces: &Interfaces) -> String {
    format!(
        "u{}{} = {}",
        load.register,
        load.part.suffix(),
        names::load(interfaces, load.source, Some(load.part))
    )
}

/// The uniforms that a slot reads.
pub(super) fn slot_uniforms(slot: &Slot, loads: &[UniformLoad], interfaces: &Interfaces) -> Vec<String> {
    let operands = [Some(slot.a), Some(slot.b), Some(slot.c), slot.operand_d()];
    let read = |load: &&UniformLoad| {
        let register = Register(Register::uniform(0).0.saturating_add(load.register));
        operands.iter().flatten().any(|o| o.register == register && o.part.halves() & load.part.halves() != 0)
    };
    loads.iter().filter(read).map(|load| uniform_load(load, interfaces)).collect()
}

/// The components of a constant that `lanes` selects: `c[4] = model[0]`, or `c[5].x = gain, c[5].y = 0.5`.
pub(super) fn constant(stage: &VertexProgram, slot: u16, lanes: u8, interfaces: &Interfaces) -> Vec<String> {
    let loads = stage.constants.iter().filter(|load| u16::from(load.slot) == slot);
    let mut loads: Vec<_> =
        loads.filter(|load| load.component < 4 && lanes >> load.component & 1 != 0).collect();
    loads.sort_by_key(|load| load.component);
    let name = |source| names::load(interfaces, source, None);
    if let Some(LoadSource::Uniform(first)) = loads.first().map(|load| load.source) {
        let vector = names::uniform_vector(interfaces, first);
        let in_place = |load: &&ConstantLoad| {
            name(load.source) == format!("{vector}.{}", LANES[usize::from(load.component)])
        };
        if loads.len() > 1 && loads.iter().all(in_place) {
            return vec![format!("c[{slot}] = {vector}")];
        }
    }
    let each = loads.iter().map(|load| (LANES[usize::from(load.component)], name(load.source)));
    each.map(|(lane, name)| format!("c[{slot}].{lane} = {name}")).collect()
}

/// The components of its constant that an instruction reads.
pub(super) fn constant_lanes(instruction: &Instruction) -> u8 {
    let &Instruction { vector, scalar, a, b, c, .. } = instruction;
    let lanes = match vector {
        VectorOp::Dp3 => 0b0111,
        VectorOp::Dp4 => 0b1111,
        _ => instruction.vector_dest.mask,
    };
    let by_vector =
        [a, b, c].into_iter().zip(vector.reads()).filter(|&(_, read)| read).map(|(o, _)| (o, lanes));
    let reads = by_vector.chain(scalar.computes().then_some((c, instruction.scalar_dest.mask)));
    let components =
        reads.filter(|(operand, _)| operand.source == Source::Constant).flat_map(|(operand, lanes)| {
            (0..4).filter(move |lane| lanes >> lane & 1 != 0).map(move |lane| operand.swizzle[lane])
        });
    components.fold(0, |all, component| all | 1 << component)
}
