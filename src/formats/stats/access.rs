//! The registers that each instruction reads and writes, as sets of their parts.

use crate::isa::fragment::{Dw, Interpolator, Mfu, Pseq, ROW_REGISTERS, RegisterKind, Slot, Tex};
use crate::isa::vertex::{Dest, Instruction, Operand, ScalarOp, Source, VectorOp};
use crate::model::format::Channels;
use crate::model::interface::{Interfaces, TextureKind};
use crate::model::program::FragmentProgram;

/// A bit for each half of a fragment register, or for each component of a vertex temporary.
pub(super) type Parts = u128;

pub(super) const FRAGMENT_PARTS: u32 = 2;
pub(super) const VERTEX_PARTS: u32 = 4;
const WHOLE: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Access {
    pub reads: Parts,
    pub writes: Parts,
    /// Whether the old value may outlive the write.
    pub is_conditional: bool,
    /// The instruction that a vertex program may go on at.
    pub jump: Option<usize>,
}

fn reading(reads: Parts) -> Access {
    Access { reads, ..Access::default() }
}

fn writing(writes: Parts) -> Access {
    Access { writes, ..Access::default() }
}

fn halves(register: u8, halves: u8) -> Parts {
    Parts::from(halves) << (FRAGMENT_PARTS * u32::from(register))
}

pub(super) fn slot(slot: &Slot) -> Access {
    let row = |kind, parts| if let RegisterKind::Row(register) = kind { halves(register, parts) } else { 0 };
    let operands = [slot.a, slot.b, slot.c].into_iter().chain(slot.operand_d());
    let reads = operands.fold(0, |all, operand| all | row(operand.register.kind(), operand.part.halves()));
    Access { reads, ..writing(row(slot.dest.kind(), slot.written_halves())) }
}

/// The units that reach only the four registers of one row.
pub(super) struct Row<'a> {
    pub index: usize,
    pub stage: &'a FragmentProgram,
    pub interfaces: &'a Interfaces,
}

impl Row<'_> {
    /// `mask` has the halves of `m[first]` and the registers after it.
    fn parts(&self, first: u8, mask: u8) -> Parts {
        halves((self.index * ROW_REGISTERS) as u8, ((u32::from(mask) << (2 * first)) & 0xff) as u8)
    }

    fn registers(&self, registers: impl IntoIterator<Item = u8>) -> Parts {
        registers.into_iter().fold(0, |all, register| all | self.parts(register, WHOLE))
    }

    fn channels(&self, first: u8, channels: Channels) -> Parts {
        self.registers(first..first + channels.registers())
    }

    fn color(&self, first: u8, target: u8) -> Parts {
        let surface = self.stage.surfaces.get(usize::from(target));
        self.channels(first, surface.map_or(Channels::Fixed, |surface| surface.format.channels()))
    }

    pub fn load(&self, pseq: Pseq) -> Access {
        writing(match pseq {
            Pseq::Color { target, pair, .. } => self.color(pair.first(), target),
            Pseq::Raw { pair, .. } => self.channels(pair.first(), Channels::Fixed),
            Pseq::Stencil(pair) => self.parts(pair.first(), 1),
            Pseq::Spill { register, halves, .. } => self.parts(register, halves),
            Pseq::SpillRow { mask, .. } => self.parts(0, mask),
            Pseq::None | Pseq::Unknown(_) => 0,
        })
    }

    pub fn mfu(&self, mfu: &Mfu) -> Access {
        let in_place = if *mfu == Mfu::CUBE { self.registers(0..3) } else { 0 };
        let special = mfu.sfu_register.as_row().filter(|_| mfu.sfu != Mfu::IDLE.sfu);
        let in_place = in_place | self.registers(special);
        let products = || mfu.multipliers.iter().filter(|multiplier| multiplier.dest.as_row().is_some());
        let interpolated =
            (0..).zip(mfu.interpolators).filter(|it| it.1 != Interpolator::Idle).map(|it| it.0);
        Access {
            reads: in_place
                | self.registers(products().flat_map(|it| it.sources).filter_map(|it| it.as_row())),
            ..writing(
                in_place | self.registers(products().filter_map(|it| it.dest.as_row()).chain(interpolated)),
            )
        }
    }

    pub fn fetch(&self, tex: Tex) -> Access {
        // Bare code does not say what it samples.
        let index = self.stage.samplers.get(usize::from(tex.sampler));
        let sampler = index.and_then(|&index| self.interfaces.fragment.samplers.get(index as usize));
        let count = sampler.map_or(TextureKind::D2, |sampler| sampler.kind).coordinates() as u8;
        let operands = (0..count).chain((tex.bias || tex.level).then_some(3));
        let channels =
            sampler.map_or(Channels::Fixed, |sampler| sampler.view.format.channels(tex.second_half));
        Access {
            reads: self.registers(operands.map(|index| (tex.coordinates.first() + index) % 4)),
            ..writing(self.channels(tex.result.first(), channels))
        }
    }

    pub fn store(&self, dw: Dw) -> Access {
        reading(match dw {
            Dw::Color { target, pair } => self.color(pair.first(), target),
            Dw::LogicOp { .. } => self.registers(0..4),
            Dw::Depth => self.registers([3]),
            Dw::Stencil(pair) => self.parts(pair.first(), 1),
            Dw::Spill { register, halves, .. } => self.parts(register, halves),
            Dw::SpillRow { mask, .. } => self.parts(0, mask),
            Dw::None | Dw::Coverage | Dw::Unknown(_) => 0,
        })
    }
}

/// What the vector unit does in an instruction, then what the scalar unit does.
pub(super) fn vertex(instruction: &Instruction) -> [Access; 2] {
    let components = |temporary: u8, mask: u8| {
        Parts::from(mask & 0xf).checked_shl(VERTEX_PARTS * u32::from(temporary)).unwrap_or(0)
    };
    let read = |operand: Operand, lanes: u8| {
        let Source::Temporary(temporary) = operand.source else { return 0 };
        let used = (0..4).filter(|lane| lanes >> lane & 1 != 0);
        components(temporary, used.fold(0, |mask, lane| mask | 1 << operand.swizzle[lane]))
    };
    let write = |dest: Dest| Access {
        is_conditional: instruction.predicate.applied,
        ..writing(dest.temporary.map_or(0, |temporary| components(temporary, dest.mask)))
    };
    let &Instruction { vector, vector_dest, scalar, scalar_dest, a, b, c, .. } = instruction;
    let lanes = match vector {
        VectorOp::Dp3 => 0x7,
        VectorOp::Dp4 | VectorOp::Dph | VectorOp::Dst => 0xf,
        _ => vector_dest.mask,
    };
    let operands = [a, b, c].into_iter().zip(vector.reads()).filter(|it| it.1);
    let of_vector =
        Access { reads: operands.fold(0, |all, it| all | read(it.0, lanes)), ..write(vector_dest) };
    let of_scalar = match scalar {
        ScalarOp::Bra => Access { jump: Some(instruction.target().into()), ..Access::default() },
        ScalarOp::Mov => Access { reads: read(c, scalar_dest.mask), ..write(scalar_dest) },
        _ if scalar.computes() => Access { reads: read(c, 1), ..write(scalar_dest) },
        _ => Access::default(),
    };
    [of_vector, of_scalar]
}
