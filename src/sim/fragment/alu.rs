//! The ALU. Each product, and the whole sum of a slot, is rounded to the nearest fp20, which is an assumption.

use std::array::from_fn;

use super::Pixel;
use super::word::{Content, Word};
use crate::isa::fragment::{
    AluOp, Operand, POSITION_OFFSET, Packet, Register, RegisterKind, Slot, Test, UNIFORMS, WriteMask,
};
use crate::isa::number::{Part, round_result};
use crate::sim::fault::{Place, Value};

/// Zero times anything is zero, even if that is undefined.
fn product(a: Value, b: Value) -> Value {
    if a == Ok(0.0) || b == Ok(0.0) { Ok(0.0) } else { Ok(round_result(f64::from(a?) * f64::from(b?))) }
}

fn sum(terms: impl Iterator<Item = Value>) -> Value {
    terms.map(|term| term.map(f64::from)).sum::<Result<f64, _>>().map(round_result)
}

/// Applies a slot's test, scale and clamp.
fn finish(slot: &Slot, value: Value) -> Value {
    let value = value?;
    let value = match slot.test {
        Test::None => value,
        Test::Equal => f32::from(value == 0.0),
        Test::Greater => f32::from(value > 0.0),
        Test::GreaterEqual => f32::from(value >= 0.0),
    } * slot.scale.factor();
    Ok(if slot.saturate { value.clamp(0.0, 1.0) } else { value })
}

/// The register that `x*1 + 0` copies, if the slot is no more than that.
fn moved_register(slot: &Slot) -> Option<Register> {
    let source = if slot.a == Operand::ONE { slot.b } else { slot.a };
    let plain = Operand::new(source.register, Part::Fp20);
    let moves = |a, b| Slot { dest: slot.dest, mask: slot.mask, a, b, ..Slot::IDLE } == *slot;
    let whole = matches!(slot.mask, WriteMask::Both | WriteMask::None);
    (whole && (moves(plain, Operand::ONE) || moves(Operand::ONE, plain))).then_some(source.register)
}

/// One packet, as one pixel sees it.
pub(super) struct Issue<'a> {
    pub packet: &'a Packet,
    pub uniforms: &'a [Word; UNIFORMS],
    pub pass: u16,
    pub index: u8,
    /// Which slots are idle. Skipping them only saves time.
    pub idle: [bool; 4],
}

impl Issue<'_> {
    fn place(&self, slot: usize) -> Place {
        Place::Slot { pass: self.pass, packet: self.index, slot: slot as u8 }
    }

    #[inline]
    fn word(&self, pixel: &Pixel, register: Register) -> Word {
        let position = |value: u32| Word::new(Part::Fp20, Ok(POSITION_OFFSET + value as f32));
        match register.kind() {
            RegisterKind::Row(n) => pixel.registers[usize::from(n)],
            RegisterKind::Result(n) => pixel.results[usize::from(n)],
            RegisterKind::Immediate(n) => self
                .packet
                .immediates
                .map(|values| Word::from_bits(values[usize::from(n)]))
                .unwrap_or_default(),
            RegisterKind::Uniform(n) => self.uniforms[usize::from(n)],
            RegisterKind::Condition(n) => pixel.conditions[usize::from(n)],
            RegisterKind::PosX => position(pixel.input.x),
            RegisterKind::PosY => position(pixel.input.y),
            RegisterKind::Face => Word::new(Part::Fx10Low, Ok(pixel.input.front_facing.into())),
            // `read` has the constants, and the rules refuse the rest.
            RegisterKind::Constant | RegisterKind::Global(_) | RegisterKind::Kill | RegisterKind::Unknown => {
                Word::default()
            }
        }
    }

    #[inline]
    fn read(&self, pixel: &Pixel, operand: Operand, slot: usize) -> Value {
        if operand.register == Register::CONSTANT {
            return Ok(operand.modify(f32::from(operand.part == Part::Fx10High)));
        }
        let value = self.word(pixel, operand.register).get(operand.part, operand.register, self.place(slot));
        Ok(operand.modify(value?))
    }

    /// What slot `index` yields, given each slot's A, B and `A * B`.
    fn result(&self, pixel: &Pixel, index: usize, factors: &[[Value; 3]; 4]) -> Word {
        let slot = &self.packet.slots[index];
        if self.idle[index] && self.packet.senders(index).next().is_none() {
            return Word::from_bits(0);
        }
        let [a, b, first] = factors[index];
        let second = match slot.operand_d() {
            _ if slot.recv => factors[(index + 3) % 4][2],
            Some(d) => product(self.read(pixel, slot.c, index), self.read(pixel, d, index)),
            None => self.read(pixel, slot.c, index),
        };
        if slot.dual {
            let mut word = Word::new(Part::Fx10Low, finish(slot, first));
            word.set(Part::Fx10High, finish(slot, second));
            return word;
        }
        let sent = self.packet.senders(index).map(|sender| factors[sender][2]);
        let value = match slot.op {
            AluOp::Mad => sum([first, second].into_iter().chain(sent)),
            AluOp::Min => first.and_then(|first| Ok(first.min(second?))),
            AluOp::Max => first.and_then(|first| Ok(first.max(second?))),
            AluOp::Select => a.and_then(|a| if a < 0.0 { b } else { second }),
        };
        let value = finish(slot, value);
        match (slot.dest.kind(), slot.mask) {
            (RegisterKind::Condition(_) | RegisterKind::Kill, _) => {
                Word::new(Part::Fp20, value.map(|value| f32::from(value != 0.0)))
            }
            (_, WriteMask::Low) => Word::new(Part::Fx10Low, value),
            (_, WriteMask::High) => Word::new(Part::Fx10High, value),
            _ if value.is_ok() => Word::new(Part::Fp20, value),
            _ => self.moved_cube(pixel, index).unwrap_or(Word::new(Part::Fp20, value)),
        }
    }

    /// The results of the cube set-up survive a plain move.
    fn moved_cube(&self, pixel: &Pixel, index: usize) -> Option<Word> {
        let word = self.word(pixel, moved_register(&self.packet.slots[index])?);
        let alone = self.packet.senders(index).next().is_none();
        (alone && matches!(word.content(), Some(Content::Cube { .. }))).then_some(word)
    }

    /// Runs the packet: all slots read before any writes. Gives what it wrote to `u0`.
    pub fn run(&self, pixel: &mut Pixel) -> Option<Word> {
        let slots = &self.packet.slots;
        let factors = from_fn(|index| {
            if self.idle[index] {
                return [Ok(1.0), Ok(0.0), Ok(0.0)];
            }
            let [a, b] = [slots[index].a, slots[index].b].map(|operand| self.read(pixel, operand, index));
            [a, b, product(a, b)]
        });
        pixel.results = from_fn(|index| self.result(pixel, index, &factors));
        let mut shared = None;
        for (index, slot) in slots.iter().enumerate() {
            let result = pixel.results[index];
            let truth = || result.get(Part::Fp20, slot.dest, self.place(index));
            match slot.dest.kind() {
                RegisterKind::Row(n) => pixel.registers[usize::from(n)].copy(result, slot.written_halves()),
                RegisterKind::Condition(n) => {
                    let half = if slot.mask == WriteMask::None { Part::Fx10Low } else { Part::Fx10High };
                    pixel.conditions[usize::from(n)].set(half, truth());
                }
                RegisterKind::Kill => pixel.kill(truth()),
                RegisterKind::Uniform(_) => shared = Some(result),
                _ => {}
            }
        }
        shared
    }
}
