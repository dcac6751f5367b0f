//! Turns packs with registers into instructions, and loads conditions and addresses where they are read.
//!
//! Tested values and indices live in temporaries. The two condition registers and `A0` are caches of those, so
//! they can never run out.

mod address;
mod condition;

use smallvec::SmallVec;

use super::code::{Code, GUARD, Pack, Ports};
use super::constants::Constants;
use super::exports;
use super::groups::Group;
use super::layout::Layout;
use super::limits::{EXPORTS, Excess, INSTRUCTIONS, Resource};
use super::operand::{Address, Id, LANES, Opcode, Operand, Term};
use super::registers::Temporaries;
use super::scalar::Scalars;
use crate::isa::vertex::{self as isa, Dest, INSTRUCTION_BYTES, Instruction, ScalarOp, Source, VectorOp};
use crate::model::program::{CodeLine, VertexProgram};
use crate::model::source::Origin;
use crate::model::variables::{File, Home, Register};

/// An instruction in the making.
struct Step {
    instruction: Instruction,
    /// The origins of its scalar and its vector operation, where it has them.
    origins: [Option<Origin>; 2],
    /// The cell that the vector unit writes in each lane.
    results: [Option<Id>; LANES],
}

struct Encoder<'a> {
    code: &'a Code<'a>,
    registers: &'a Temporaries,
    exports: SmallVec<[(Group, u8); EXPORTS]>,
    constants: Constants<'a>,
    steps: Vec<Step>,
    conditions: condition::Conditions,
    /// The address that each lane of `A0` holds.
    addresses: [Option<Address>; LANES],
}

/// The finished program. `registers` has the temporary of each group.
pub(super) fn encode(
    code: &Code,
    registers: &Temporaries,
    scalars: &Scalars,
    layout: &Layout,
) -> Result<VertexProgram, Excess> {
    let bundles = || code.packs.chunk_by(|_, second| second.paired);
    let mut needs: Vec<(Ports, Origin)> = Vec::with_capacity(code.packs.len() + code.addresses.len());
    needs.extend(bundles().map(|bundle| (ports(bundle), bundle[0].origin)));
    needs.extend(code.addresses.iter().map(|&address| (Ports::of(address), Origin::NONE)));
    let constants =
        Constants::new(&scalars.columns, layout, needs.iter().map(|need| (need.0.terms(), need.1)))?;
    let mut program = VertexProgram {
        attributes: scalars.attributes.clone(),
        keeps_components: scalars.keeps_components,
        constants: constants.loads(),
        ..VertexProgram::default()
    };
    let mut encoder = Encoder {
        code,
        registers,
        exports: exports::number(&scalars.outputs, &code.groups, &mut program),
        constants,
        steps: Vec::with_capacity(needs.len()),
        conditions: condition::Conditions::default(),
        addresses: [None; LANES],
    };
    let target =
        |pack: &Pack| if let Opcode::Jump(block) = pack.op { Some(code.start_of(block)) } else { None };
    let targets: SmallVec<[usize; 4]> = code.packs.iter().filter_map(target).collect();
    // The instruction that each of `targets` became, and the instruction of each jump.
    let (mut labels, mut jumps) = (targets.clone(), SmallVec::<[usize; 4]>::new());
    let mut place = 0;
    for (bundle, (ports, _)) in bundles().zip(&needs) {
        for (label, _) in labels.iter_mut().zip(&targets).filter(|&(_, &target)| target == place) {
            *label = encoder.steps.len();
            encoder.conditions.forget(*label);
            encoder.addresses = [None; LANES];
        }
        encoder.bundle(bundle, ports, place);
        if !scalars.lineage.is_empty() {
            bundle.iter().for_each(|pack| encoder.note_homes(pack, scalars, &mut program.variables.homes));
        }
        jumps.extend(target(&bundle[0]).map(|_| encoder.steps.len() - 1));
        place += bundle.len();
    }
    for (jump, label) in jumps.into_iter().zip(labels) {
        encoder.steps[jump].instruction.set_target(label as u8);
    }
    finish(encoder.steps, program)
}

fn ports(bundle: &[Pack]) -> Ports {
    let mut ports = Ports::default();
    bundle.iter().for_each(|pack| ports.add(pack));
    ports
}

fn finish(mut steps: Vec<Step>, mut program: VertexProgram) -> Result<VertexProgram, Excess> {
    if steps.len() > INSTRUCTIONS {
        let origins = steps[INSTRUCTIONS..].iter().flat_map(|step| step.origins).flatten();
        return Err(Resource::Instructions.exceeded(steps.len(), origins.fold(Origin::NONE, Origin::or)));
    }
    // The last block writes the position, so it is not empty and does not end in a jump.
    if let Some(last) = steps.last_mut() {
        last.instruction.end = true;
    }
    program.code.reserve_exact(steps.len());
    program.lines.reserve(steps.len() + LANES);
    for (step, offset) in steps.iter().zip((0..).step_by(INSTRUCTION_BYTES as usize)) {
        program.code.push(step.instruction.encode().expect("each field is within its limit"));
        let origins = step.origins.iter().flatten();
        program.lines.extend(origins.map(|&origin| CodeLine { offset, size: INSTRUCTION_BYTES, origin }));
    }
    Ok(program)
}

impl Encoder<'_> {
    fn lane(&self, value: Id) -> u8 {
        self.code.groups.lane(value).expect("each cell has a lane")
    }

    fn register(&self, value: Id) -> Option<u8> {
        self.registers[self.code.groups.group(value)]
    }

    /// An instruction that names the attribute and the constant of `ports`, and the lanes of the constant's terms.
    fn open(&self, ports: &Ports) -> (Instruction, [u8; LANES]) {
        let (constant, lanes) = self.constants.find(ports.terms()).unwrap_or_default();
        (Instruction { constant, attribute: ports.attribute_slot(), ..Instruction::IDLE }, lanes)
    }

    /// The operand that has each of `column` in the lane given with it. The other lanes repeat the first.
    fn operand(
        &self,
        column: impl Iterator<Item = (u8, Operand)>,
        ports: &Ports,
        lanes: [u8; LANES],
    ) -> isa::Operand {
        let mut result = isa::Operand::UNUSED;
        for (place, (lane, operand)) in column.enumerate() {
            let (source, component) = match operand.term {
                Term::None => break,
                Term::Value(id) => {
                    (Source::Temporary(self.register(id).expect("exports are not read")), self.lane(id))
                }
                Term::Attribute { component, .. } => (Source::Attribute, component),
                term => (
                    Source::Constant,
                    lanes[ports.terms().iter().position(|&held| held == term).unwrap_or(0)],
                ),
            };
            if place == 0 {
                result = isa::Operand {
                    source,
                    swizzle: [component; LANES],
                    abs: operand.absolute,
                    negate: operand.negate,
                };
            }
            result.swizzle[usize::from(lane)] = component;
        }
        result
    }

    /// Adds the instruction of one or two packs, the first of which is at `place`.
    fn bundle(&mut self, bundle: &[Pack], ports: &Ports, place: usize) {
        let (instruction, lanes) = self.open(ports);
        let mut step = Step { instruction, origins: [None; 2], results: [None; LANES] };
        if let Some(address) = ports.terms().first().and_then(|&term| Operand::plain(term).address()) {
            step.instruction.relative_constant = true;
            step.instruction.address_component = self.load_address(address, place, bundle[0].origin);
        }
        if bundle[0].is_guarded() {
            self.guard(&bundle[0], &mut step.instruction);
        }
        for pack in bundle {
            self.operation(pack, &mut step, ports, lanes);
        }
        self.steps.push(step);
        for cell in bundle.iter().flat_map(Pack::results).map(|id| self.code.groups.cell(id)) {
            if self.code.groups.is_rewritten(cell) {
                self.conditions.outdate(cell);
                self.outdate_addresses(cell);
            }
        }
    }

    /// Adds a home for each value of the lineage that a pack of the last instruction writes. It starts after that.
    fn note_homes(&self, pack: &Pack, scalars: &Scalars, homes: &mut Vec<Home>) {
        let (step, instruction) = (self.steps.len() as u32, &self.steps[self.steps.len() - 1].instruction);
        // Of the two places of a predicated write, one may lack the earlier value of a lane that is not read there.
        if instruction.predicate.applied && pack.mirror.is_some() {
            return;
        }
        let export =
            instruction.export.filter(|_| self.code.exports(pack)).map(|index| (File::Export, index));
        for id in pack.results() {
            let Some((file, index)) = export.or(self.register(id).map(|index| (File::Temporary, index)))
            else {
                continue;
            };
            let register = Register::new(file, index.into(), self.lane(id).into());
            homes.extend(scalars.ancestors(id).map(|value| Home { value, register, steps: step..step }));
        }
    }

    /// The lane in which each row of a pack reads its operands.
    fn lanes_of(&self, pack: &Pack) -> [u8; LANES] {
        let mut lanes = isa::IDENTITY;
        if pack.op.has_lanes() {
            lanes.iter_mut().zip(pack.rows()).for_each(|(lane, row)| *lane = self.lane(row.result));
        }
        lanes
    }

    fn operation(&self, pack: &Pack, step: &mut Step, ports: &Ports, constant_lanes: [u8; LANES]) {
        let lanes = self.lanes_of(pack);
        let [a, b, c]: [isa::Operand; GUARD] = std::array::from_fn(|column| {
            self.operand(lanes.into_iter().zip(pack.column(column)), ports, constant_lanes)
        });
        let result = pack.rows()[0].result;
        let mask = pack.results().fold(0, |mask, id| mask | 1 << self.lane(id));
        let dest = Dest { temporary: self.register(result), mask };
        let on_vector_unit = !pack.paired && !pack.op.is_scalar();
        let instruction = &mut step.instruction;
        let exported = self.code.groups.group(pack.mirror.unwrap_or(result));
        if let Some(&(_, export)) = self.exports.iter().find(|entry| entry.0 == exported) {
            (instruction.export, instruction.export_vector) = (Some(export), on_vector_unit);
        }
        instruction.saturate |= pack.saturate;
        step.origins[usize::from(on_vector_unit)] = Some(pack.origin);
        if on_vector_unit {
            (instruction.vector, instruction.vector_dest) = (vector_op(pack), dest);
            (instruction.a, instruction.b, instruction.c) =
                if pack.op == Opcode::Add { (a, c, b) } else { (a, b, c) };
            pack.results()
                .for_each(|id| step.results[usize::from(self.lane(id))] = Some(self.code.groups.cell(id)));
        } else {
            (instruction.scalar, instruction.scalar_dest, instruction.c) = (scalar_op(pack.op), dest, a);
        }
    }
}

fn vector_op(pack: &Pack) -> VectorOp {
    match pack.op {
        Opcode::Add => VectorOp::Add,
        Opcode::Mul => VectorOp::Mul,
        Opcode::Mad => VectorOp::Mad,
        Opcode::Dot if pack.rows().len() == LANES => VectorOp::Dp4,
        Opcode::Dot => VectorOp::Dp3,
        Opcode::Min => VectorOp::Min,
        Opcode::Max => VectorOp::Max,
        Opcode::Slt => VectorOp::Slt,
        Opcode::Sle => VectorOp::Sle,
        Opcode::Seq => VectorOp::Seq,
        Opcode::Sne => VectorOp::Sne,
        Opcode::Ssg => VectorOp::Ssg,
        Opcode::Frc => VectorOp::Frc,
        Opcode::Flr => VectorOp::Flr,
        _ => VectorOp::Mov,
    }
}

fn scalar_op(op: Opcode) -> ScalarOp {
    match op {
        Opcode::Rcp => ScalarOp::Rcp,
        Opcode::Rsq => ScalarOp::Rsq,
        Opcode::Lg2 => ScalarOp::Lg2,
        Opcode::Ex2 => ScalarOp::Ex2,
        Opcode::Sin => ScalarOp::Sin,
        Opcode::Cos => ScalarOp::Cos,
        Opcode::Jump(_) => ScalarOp::Bra,
        _ => ScalarOp::Mov,
    }
}
