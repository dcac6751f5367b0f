//! Encodes a packet: which slot each instruction takes, and the register numbers of its operands.

use smallvec::SmallVec;

use super::{Encoder, Site};
use crate::backend::fragment::machine::{self, Alu, Combine, InstId, Source, Target};
use crate::backend::fragment::schedule::Place;
use crate::isa::fragment::{
    AluOp, Operand, OperandD, Packet, QUAD_UNIFORMS, Register, Scale, Slot, Test, WriteMask,
};
use crate::model::program::{LoadSource, Part};

/// Slots of a chain that share a packet, first link first.
type Chain = SmallVec<[InstId; 4]>;

/// The uniforms that a packet holds as immediates.
type Immediates = SmallVec<[u32; 3]>;

fn half(high: bool) -> Part {
    if high { Part::Fx10High } else { Part::Fx10Low }
}

impl Encoder<'_> {
    /// The packet of these instructions, which will have number `index` in the block.
    pub(super) fn packet(&mut self, insts: &[InstId], index: usize) -> Packet {
        let mut chains: SmallVec<[Chain; 4]> = SmallVec::new();
        for &id in insts {
            let link = self.problem.node(id).fuses.filter(|_| self.schedule.issues[id].fused);
            match chains.iter_mut().find(|chain| chain.last().copied() == link) {
                Some(chain) => chain.push(id),
                None => chains.push(smallvec::smallvec![id]),
            }
        }
        // Only slots 0 and 2 can take in other slots' products.
        chains.sort_by_key(|chain| std::cmp::Reverse(chain.len()));
        let (mut packet, mut immediates, mut next) = (Packet::IDLE, Immediates::new(), 0);
        for chain in chains {
            let (first, last) = (next, chain[chain.len() - 1]);
            let sums = self.alu(last).combine == Combine::Add;
            for &id in &chain {
                let send = sums && (1..3).contains(&(next - first));
                packet.slots[next] = Slot { send, ..self.operands(id, &mut immediates) };
                self.sites.push((Site::Slot(index, next), self.machine.inst(id).origin));
                next += 1;
            }
            // The fourth product of a sum cannot be sent, but slot 0 can receive it in place of C. Any other
            // operation receives from the slot before.
            let (holder, recv) = if sums { (first, chain.len() == 4) } else { (next - 1, chain.len() == 2) };
            packet.slots[holder] = self.result(last, Slot { recv, ..packet.slots[holder] });
            self.slots[last] = holder as u8;
        }
        let bits = |index: usize| match immediates
            .get(index)
            .map(|&uniform| self.machine.uniforms[uniform as usize].source)
        {
            Some(LoadSource::Bits(bits)) => bits,
            _ => 0,
        };
        Packet { immediates: (!immediates.is_empty()).then(|| [0, 1, 2].map(bits)), ..packet }
    }

    fn alu(&self, id: InstId) -> &Alu {
        self.machine.inst(id).alu().expect("a packet holds only slots")
    }

    /// A slot that reads what `id` reads, and keeps nothing.
    fn operands(&self, id: InstId, immediates: &mut Immediates) -> Slot {
        let (alu, issue) = (self.alu(id), &self.schedule.issues[id]);
        let mut read = |operand, index: usize| self.operand(id, operand, issue.sources[index], immediates);
        let d = alu.d.map(|d| {
            let from_c = !d.source.shares_register(alu.b.source);
            let Operand { part, minus_one, abs, .. } = read(d, 1 + usize::from(from_c));
            OperandD { from_c, part, minus_one, abs }
        });
        let c = if issue.fused { Operand::ZERO } else { read(alu.c, 2) };
        Slot { a: read(alu.a, 0), b: read(alu.b, 1), c, d, ..Slot::IDLE }
    }

    fn operand(
        &self,
        user: InstId,
        operand: machine::Operand,
        place: Place,
        immediates: &mut Immediates,
    ) -> Operand {
        let issues = &self.schedule.issues;
        let (register, part) = match (operand.source, place) {
            (Source::Zero, _) => (Register::CONSTANT, Part::Fx10Low),
            (Source::One, _) => (Register::CONSTANT, Part::Fx10High),
            (Source::PosX, _) => (Register::POSX, Part::Fp20),
            (Source::PosY, _) => (Register::POSY, Part::Fp20),
            (Source::Face, _) => (Register::FACE, Part::Fx10Low),
            (Source::Quad { corner, .. }, _) => {
                (Register::uniform(QUAD_UNIFORMS[usize::from(corner)]), Part::Fp20)
            }
            (Source::Uniform(uniform), Place::Immediate) => {
                let index = immediates.iter().position(|&known| known == uniform).unwrap_or(immediates.len());
                immediates.extend((index == immediates.len()).then_some(uniform));
                let narrow = self.machine.uniforms[uniform as usize].narrow;
                (Register::immediate(index as u8), if narrow { Part::Fx10Low } else { Part::Fp20 })
            }
            (Source::Uniform(uniform), _) => self.uniforms.find(self.pass, uniform),
            (Source::Value { part, .. }, Place::Row(register)) => (Register::row(register), part),
            (Source::Value { .. }, Place::Condition(number)) => {
                (Register::condition(number / 2), half(number % 2 == 1))
            }
            (Source::Value { inst, part, .. }, _) => {
                debug_assert!(issues[inst].time.is_just_before(issues[user].time));
                (Register::result(self.slots[inst]), part)
            }
        };
        Operand {
            register,
            part,
            times_two: operand.double,
            minus_one: operand.minus_one,
            abs: operand.abs,
            negate: operand.neg,
        }
    }

    /// `slot` with the operation and the destination of `id`.
    fn result(&self, id: InstId, slot: Slot) -> Slot {
        let (alu, issue) = (self.alu(id), &self.schedule.issues[id]);
        let reads_result = |&user: &InstId| issue.time.is_just_before(self.schedule.issues[user].time);
        let is_kept = !self.problem.users.of(id).iter().all(reads_result);
        let (dest, mask) = match (alu.target, issue.place) {
            (Target::Kill, _) => (Register::KILL, WriteMask::Both),
            (Target::Quad, _) => (Register::uniform(0), WriteMask::Both),
            (_, Place::Condition(number)) if is_kept => {
                (Register::condition(number / 2), WriteMask::condition(number % 2 == 1))
            }
            (target, place) => {
                let dest = match place {
                    Place::Row(register) if is_kept => Register::row(register),
                    _ => Register::NONE,
                };
                (dest, WriteMask::of(if let Target::Row(part) = target { part } else { Part::Fp20 }))
            }
        };
        let op = match alu.combine {
            Combine::Add | Combine::Dual => AluOp::Mad,
            Combine::Min => AluOp::Min,
            Combine::Max => AluOp::Max,
            Combine::Select => AluOp::Select,
        };
        let test = match alu.test {
            None => Test::None,
            Some(machine::Test::Zero) => Test::Equal,
            Some(machine::Test::Positive) => Test::Greater,
            Some(machine::Test::NotNegative) => Test::GreaterEqual,
        };
        let scale =
            [Scale::Times2, Scale::Times4, Scale::Half].into_iter().find(|scale| scale.factor() == alu.scale);
        Slot {
            op,
            dest,
            mask,
            test,
            scale: scale.unwrap_or(Scale::None),
            saturate: alu.sat,
            dual: alu.combine == Combine::Dual,
            ..slot
        }
    }
}
