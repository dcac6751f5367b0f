//! The mistakes that a scheduler might make, as changes to finished fragment code.

use crate::isa::block::{Block, Exec};
use crate::isa::fragment::{
    Dw, Interpolator, Mfu, Operand, Pair, Pseq, ROW_REGISTERS, Register, RegisterKind, SfuOp, SfuRegister,
    Slot, WriteMask,
};
use crate::model::dice::Dice;
use crate::model::program::{FragmentProgram, Part};

/// A program in which one pass is being changed.
pub(super) struct Site {
    program: FragmentProgram,
    block: Block,
    dice: Dice,
}

/// Makes one mistake, if the site has a place for it.
type Plant = fn(&mut Site) -> Option<()>;

pub(super) const FAULTS: &[(&str, Plant)] = &[
    ("latency: a register is read in the packet after its write", Site::read_too_early),
    ("latency: a packet runs before the one that precedes it", |site| {
        let first = site.dice.below(site.block.packets.len().checked_sub(1).filter(|&count| count > 0)?);
        site.block.packets.swap(first, first + 1);
        Some(())
    }),
    ("latency: a result is read after it has gone", |site| {
        let result = Register::result(site.dice.below(4) as u8);
        site.operand(|it| is_row(it.register)).map(|operand| operand.register = result)
    }),
    ("latency: a fetch is a round early", |site| {
        site.a_round_early(|exec| exec.tex.is_some(), |a, b| std::mem::swap(&mut a.tex, &mut b.tex))
    }),
    ("latency: a store is a round early", |site| {
        site.a_round_early(|exec| exec.dw != Dw::None, |a, b| std::mem::swap(&mut a.dw, &mut b.dw))
    }),
    ("latency: the weights of a round are missing", |site| {
        let mfu = site.mfu(|mfu| mfu.has_form(Mfu::BARY))?;
        *mfu = Mfu { interpolators: mfu.interpolators, ..Mfu::IDLE };
        Some(())
    }),
    ("clobber: a passing result is also written to a register", |site| {
        let register = site.any_row();
        site.slot(|slot| slot.dest == Register::NONE).map(|slot| slot.dest = register)
    }),
    ("clobber: a result goes to another register", |site| {
        let register = site.any_row();
        site.slot(|slot| is_row(slot.dest)).map(|slot| slot.dest = register)
    }),
    ("clobber: a write of one half takes the whole register", |site| {
        site.slot(writes_a_half).map(|slot| slot.mask = WriteMask::Both)
    }),
    ("clobber: an interpolator overwrites a register", |site| {
        let cell = *one(&mut site.dice, &site.program.cells)?;
        let mfu = site.mfu(|mfu| mfu.interpolators[usize::from(cell.column)] == Interpolator::Idle)?;
        mfu.interpolators[usize::from(cell.column)] = Interpolator::Fp20 { row: cell.row, saturate: false };
        Some(())
    }),
    ("clobber: a texel lands in the other pair", |site| {
        let tex = site.exec(|exec| exec.tex.is_some())?.tex.as_mut()?;
        tex.result = Pair::containing(tex.result.first() ^ 2);
        Some(())
    }),
    ("clobber: a condition goes to the other half", |site| {
        let slot = site.slot(|slot| matches!(slot.dest.kind(), RegisterKind::Condition(_)))?;
        slot.mask = WriteMask::condition(slot.mask == WriteMask::None);
        Some(())
    }),
    ("clobber: a spill goes to another slot", |site| {
        match &mut site.exec(|exec| matches!(exec.dw, Dw::Spill { .. } | Dw::SpillRow { .. }))?.dw {
            Dw::Spill { slot: place, .. } | Dw::SpillRow { line: place, .. } => *place = place.abs_diff(1),
            _ => return None,
        }
        Some(())
    }),
    ("half: the other one is read", |site| {
        let operand = site.operand(|it| it.part != Part::Fp20 && it.register != Register::CONSTANT)?;
        operand.part = if operand.part == Part::Fx10Low { Part::Fx10High } else { Part::Fx10Low };
        Some(())
    }),
    ("half: the other one is written", |site| {
        let slot = site.slot(writes_a_half)?;
        slot.mask = if slot.mask == WriteMask::Low { WriteMask::High } else { WriteMask::Low };
        Some(())
    }),
    ("half: it is read as a whole register", |site| {
        site.operand(|it| it.part != Part::Fp20 && is_row(it.register)).map(|it| it.part = Part::Fp20)
    }),
    ("mix-up: another register is read", |site| {
        let register = site.any_row();
        site.operand(|it| is_row(it.register)).map(|operand| operand.register = register)
    }),
    ("mix-up: two slots change places", |site| {
        let first = site.dice.below(2);
        one(&mut site.dice, &mut site.block.packets).map(|packet| packet.slots.swap(first, first + 1))
    }),
    ("mix-up: two immediates change places", |site| {
        let immediates = site.block.packets.iter_mut().flat_map(|packet| &mut packet.immediates);
        one(&mut site.dice, immediates).map(|immediates| immediates.swap(0, 1))
    }),
    ("mix-up: two uniforms change places", |site| {
        let [first, .., last] = &mut site.program.uniforms[..] else { return None };
        std::mem::swap(&mut first.source, &mut last.source);
        (first.part == last.part).then_some(())
    }),
    ("mix-up: another row of varyings is interpolated", |site| {
        match one(&mut site.dice, site.block.mfu.iter_mut().flat_map(|mfu| &mut mfu.interpolators))? {
            Interpolator::Fp20 { row, .. } | Interpolator::Fx10 { row } => *row ^= 1,
            _ => return None,
        }
        Some(())
    }),
    ("mix-up: a special function takes another register", |site| {
        let mfu = site.mfu(|mfu| mfu.sfu != SfuOp::Idle && mfu.sfu_register.as_row().is_some())?;
        mfu.sfu_register = SfuRegister(mfu.sfu_register.0 ^ 1);
        Some(())
    }),
    ("mix-up: a level is taken for a bias, or a bias for a level", |site| {
        let tex = site.exec(|exec| exec.tex.is_some_and(|tex| tex.bias || tex.level))?.tex.as_mut()?;
        (tex.bias, tex.level) = (tex.level, tex.bias);
        Some(())
    }),
    ("loss: a slot", |site| site.slot(|_| true).map(|slot| *slot = Slot::IDLE)),
    ("loss: a kill", |site| site.slot(|slot| slot.dest == Register::KILL).map(|it| it.dest = Register::NONE)),
    ("loss: a term of a sum across slots", |site| site.slot(|slot| slot.send).map(|slot| slot.send = false)),
    ("loss: a sign", |site| site.operand(|it| it.negate).map(|operand| operand.negate = false)),
    ("loss: the load of a colour or a spill", |site| {
        site.exec(|exec| exec.pseq != Pseq::None).map(|exec| exec.pseq = Pseq::None)
    }),
    ("loss: the reload of a uniform", |site| {
        let reloads =
            site.program.passes.iter_mut().map(|pass| &mut pass.reloads).find(|it| !it.is_empty())?;
        reloads.remove(site.dice.below(reloads.len()));
        Some(())
    }),
];

/// `program` with one mistake, if there is a place for it and the result can be encoded.
pub(super) fn planted(program: &FragmentProgram, plant: Plant, seed: u64) -> Option<FragmentProgram> {
    let mut dice = Dice::of(seed);
    let pass = dice.below(program.passes.len());
    let block = Block::decode(&program.passes[pass].code).unwrap();
    let mut site = Site { program: program.clone(), block, dice };
    plant(&mut site)?;
    site.program.passes[pass].code = site.block.encode().ok()?;
    (site.program != *program).then_some(site.program)
}

fn one<T>(dice: &mut Dice, choices: impl IntoIterator<Item = T>) -> Option<T> {
    let mut choices = Vec::from_iter(choices);
    (!choices.is_empty()).then(|| choices.swap_remove(dice.below(choices.len())))
}

fn is_row(register: Register) -> bool {
    matches!(register.kind(), RegisterKind::Row(_))
}

fn writes_a_half(slot: &Slot) -> bool {
    is_row(slot.dest) && slot.written_halves() != Part::Fp20.halves()
}

fn operands(slot: &mut Slot) -> [&mut Operand; 3] {
    [&mut slot.a, &mut slot.b, &mut slot.c]
}

impl Site {
    fn any_row(&mut self) -> Register {
        Register::row(self.dice.below(usize::from(self.block.rows) * ROW_REGISTERS) as u8)
    }

    fn slot(&mut self, suits: impl Fn(&Slot) -> bool) -> Option<&mut Slot> {
        let slots = self.block.packets.iter_mut().flat_map(|packet| &mut packet.slots);
        one(&mut self.dice, slots.filter(|slot| **slot != Slot::IDLE && suits(slot)))
    }

    fn operand(&mut self, suits: impl Fn(&Operand) -> bool) -> Option<&mut Operand> {
        let slots = self.block.packets.iter_mut().flat_map(|packet| &mut packet.slots);
        one(&mut self.dice, slots.flat_map(operands).filter(|operand| suits(operand)))
    }

    fn mfu(&mut self, suits: impl Fn(&Mfu) -> bool) -> Option<&mut Mfu> {
        one(&mut self.dice, self.block.mfu.iter_mut().filter(|mfu| suits(mfu)))
    }

    fn exec(&mut self, suits: impl Fn(&Exec) -> bool) -> Option<&mut Exec> {
        one(&mut self.dice, self.block.execs.iter_mut().filter(|exec| suits(exec)))
    }

    /// Exchanges part of an EXEC that `suits` with the same row's in the round before.
    fn a_round_early(&mut self, suits: fn(&Exec) -> bool, swap: fn(&mut Exec, &mut Exec)) -> Option<()> {
        let (rows, execs) = (usize::from(self.block.rows), &mut self.block.execs);
        let late = one(&mut self.dice, (rows..execs.len()).filter(|&index| suits(&execs[index])))?;
        execs.get_disjoint_mut([late - rows, late]).ok().map(|[a, b]| swap(a, b))
    }

    /// Reads from a register what is only ready as the previous packet's result.
    fn read_too_early(&mut self) -> Option<()> {
        let written: Vec<_> =
            self.block.packets.iter().map(|packet| packet.slots.map(|it| it.dest)).collect();
        let mut reads = Vec::new();
        for (packet, written) in self.block.packets.iter_mut().skip(1).zip(written) {
            for operand in packet.slots.iter_mut().flat_map(operands) {
                let RegisterKind::Result(slot) = operand.register.kind() else { continue };
                reads.push((operand, written[usize::from(slot)]));
            }
        }
        reads.retain(|&(_, register)| is_row(register));
        one(&mut self.dice, reads).map(|(operand, register)| operand.register = register)
    }
}
