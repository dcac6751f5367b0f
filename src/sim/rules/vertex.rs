//! The rules of vertex programs.

use crate::isa::Evidence;
use crate::isa::vertex::{
    ATTRIBUTES, CONSTANTS, Dest, EXPORTS, Instruction, MAX_INSTRUCTIONS, Operand, ScalarOp, Source,
    TEMPORARIES, VectorOp,
};
use crate::model::interface::Interfaces;
use crate::model::program::VertexProgram;
use crate::sim::fault::{Fault, Place, require};

pub(super) fn check(stage: &VertexProgram, interfaces: &Interfaces) -> Result<Vec<Instruction>, Fault> {
    check_tables(stage, interfaces)?;
    let code: Vec<_> = stage.code.iter().copied().map(Instruction::decode).collect();
    for (index, instruction) in code.iter().enumerate() {
        let place = Place::Vertex(index as u8);
        check_fields(instruction, stage, place)?;
        check_pairing(instruction, place)?;
    }
    Ok(code)
}

fn check_tables(stage: &VertexProgram, interfaces: &Interfaces) -> Result<(), Fault> {
    let rule = |holds, rule| require(holds, Place::Program, rule);
    rule((1..=MAX_INSTRUCTIONS).contains(&stage.code.len()), "a vertex program has 1 to 256 instructions")?;
    rule(stage.export_mask & 1 != 0, "export 0, the position, is always enabled")?;
    let second = (1..EXPORTS as u8).find(|export| stage.export_mask >> export & 1 != 0);
    let ranked = stage.point_size_export.is_none() || stage.point_size_export == second;
    rule(ranked, "the point size is the first enabled export after the position")?;

    let mut fed = [false; ATTRIBUTES];
    for attribute in &stage.attributes {
        let input = interfaces.vertex.inputs.get(attribute.variable as usize);
        let exists = input.is_some_and(|input| attribute.column < input.shape.vectors());
        rule(exists, "an attribute is not among the inputs")?;
        let slot = fed.get_mut(usize::from(attribute.slot));
        rule(slot.is_some_and(|fed| !std::mem::replace(fed, true)), "each attribute has its own slot of 16")?;
    }
    let mut loaded = [[false; 4]; CONSTANTS];
    for load in &stage.constants {
        let component = loaded[usize::from(load.slot)].get_mut(usize::from(load.component));
        let is_first = component.is_some_and(|loaded| !std::mem::replace(loaded, true));
        rule(is_first, "each load has its own component of a constant")?;
    }
    Ok(())
}

fn check_fields(instruction: &Instruction, stage: &VertexProgram, place: Place) -> Result<(), Fault> {
    let rule = |holds, rule| require(holds, place, rule);
    let &Instruction { vector, scalar, a, b, c, .. } = instruction;
    rule(instruction.unknown == 0, "bits with no known meaning are set")?;
    let untested = [vector.evidence(), scalar.evidence()].contains(&Evidence::Conjecture);
    rule(!untested, "the operation is not known to work")?;

    // The processor aborts on these numbers even in a field that it does not use.
    let exists = |temporary: u8| usize::from(temporary) < TEMPORARIES;
    let sources = [a, b, c].iter().all(|o| !matches!(o.source, Source::Temporary(n) if !exists(n)));
    let dests = [instruction.vector_dest, instruction.scalar_dest];
    let dests = dests.iter().all(|dest| dest.temporary.is_none_or(exists));
    rule(sources && dests, "there are 32 temporaries")?;
    if let Some(export) = instruction.export {
        rule(usize::from(export) < EXPORTS, "there are 16 exports")?;
        let enabled = instruction.relative_export || stage.export_mask >> export & 1 != 0;
        rule(enabled, "the export is not enabled")?;
    }

    let [reads_a, reads_b, reads_c] = vector.reads();
    for (operand, read) in [(a, reads_a), (b, reads_b), (c, reads_c || scalar.computes())] {
        rule(!read || operand.source != Source::Undefined, "an operand names no register")?;
    }
    let in_range = instruction.relative_constant || usize::from(instruction.constant) < CONSTANTS;
    rule(in_range, "there are 256 constants")?;
    let even = instruction.vector_dest.temporary.is_some_and(|n| n % 2 == 0);
    rule(!vector.writes_address() || even, "a write to A0 needs an even destination field")?;
    let has_target = matches!(scalar, ScalarOp::Bra | ScalarOp::Call);
    rule(!has_target || usize::from(instruction.target()) < stage.code.len(), "the jump leaves the program")?;
    rule(!(scalar.jumps() && instruction.end), "a jump cannot end the program")
}

/// The order of the two units is unknown.
fn check_pairing(instruction: &Instruction, place: Place) -> Result<(), Fault> {
    let &Instruction { vector, scalar, vector_dest, scalar_dest, a, b, c, .. } = instruction;
    let both_stack = matches!(vector, VectorOp::Push | VectorOp::Pop)
        && matches!(scalar, ScalarOp::Push | ScalarOp::Pop | ScalarOp::Call | ScalarOp::Ret);
    require(!both_stack, place, "only one unit may use the stack")?;
    if vector == VectorOp::Nop || !scalar.computes() {
        return Ok(());
    }
    let vector_lanes = match vector {
        VectorOp::Dp3 => 0b0111,
        VectorOp::Dp4 => 0b1111,
        _ => vector_dest.mask,
    };
    let scalar_lanes = if scalar == ScalarOp::Mov { scalar_dest.mask } else { 1 };
    let mut operands = [a, b, c].into_iter().zip(vector.reads());
    let overlaps = operands.any(|(operand, read)| read && reads(operand, vector_lanes, scalar_dest))
        || !vector.writes_address() && reads(c, scalar_lanes, vector_dest);
    require(!overlaps, place, "one unit reads what the other writes")
}

/// Whether these lanes of `operand` read a component of `dest`.
fn reads(operand: Operand, lanes: u8, dest: Dest) -> bool {
    dest.temporary.map(Source::Temporary) == Some(operand.source)
        && (0..4).any(|lane| lanes >> lane & 1 != 0 && dest.mask >> operand.swizzle[lane] & 1 != 0)
}
