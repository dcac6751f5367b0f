//! ALU packets: four scalar slots, or three and the immediates.

use super::operand::{Operand, OperandD, Register, RegisterKind};
use super::{join, split};
use crate::isa::EncodeError;
use crate::isa::field::{Bits, codes, fields};
use crate::isa::number::Part;

// A slot.
fields! {
    OPERAND_D: 0..=5, Vendor;
    OPERAND_C: 6..=18, Vendor;
    OPERAND_B: 19..=31, Vendor;
    OPERAND_A: 32..=44, Vendor;
    WRITE_MASK: 45..=46, Vendor;
    DESTINATION: 47..=53, Vendor;
    TEST: 54..=55, Vendor;
    SATURATE: 56..=56, Vendor;
    SCALE: 57..=58, Vendor;
    DUAL: 59..=59, Vendor;
    RECEIVE: 60..=60, Vendor;
    SEND: 61..=61, Vendor;
    OPERATION: 62..=63, Vendor;
}

// The immediates, in the place of slot 3.
fields! {
    IMMEDIATE_PADDING: 0..=3, Conjecture;
    IMMEDIATE: 4..=23, Vendor;
}

codes! {
    /// How a slot joins its products `A * B` and `C * D`.
    AluOp {
        Mad = 0, "mad";
        Min = 1, "min";
        Max = 2, "max";
        /// `A < 0 ? B : C * D`.
        Select = 3, "select";
    }
}

codes! {
    /// A comparison of the result with zero, giving 1 or 0. It comes before the scale.
    Test {
        None = 0, "";
        Equal = 1, "==0";
        Greater = 2, ">0";
        GreaterEqual = 3, ">=0";
    }
}

codes! {
    /// A factor on the result. It comes before the clamp.
    Scale {
        None = 0, "";
        Times2 = 1, "x2";
        Times4 = 2, "x4";
        Half = 3, "/2";
    }
}

impl Scale {
    pub fn factor(self) -> f32 {
        match self {
            Scale::None => 1.0,
            Scale::Times2 => 2.0,
            Scale::Times4 => 4.0,
            Scale::Half => 0.5,
        }
    }
}

codes! {
    /// The halves that a slot writes. A condition register takes `None` for its low half and `Both`
    /// for its high half; `dual` takes `Low`.
    WriteMask {
        None = 0, "none";
        Low = 1, "low";
        High = 2, "high";
        Both = 3, "both";
    }
}

impl WriteMask {
    /// The mask that writes `part` of a row register.
    pub fn of(part: Part) -> WriteMask {
        WriteMask::from_code(part.halves().into())
    }

    /// The mask that writes one half of a condition register.
    pub fn condition(high: bool) -> WriteMask {
        if high { WriteMask::Both } else { WriteMask::None }
    }
}

/// One scalar operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub op: AluOp,
    pub dest: Register,
    pub mask: WriteMask,
    pub a: Operand,
    pub b: Operand,
    pub c: Operand,
    /// Without it, D is 1.
    pub d: Option<OperandD>,
    pub test: Test,
    pub scale: Scale,
    pub saturate: bool,
    /// Writes `A * B` to the low half and `C * D` to the high half.
    pub dual: bool,
    /// Adds `A * B` to slot 0 (from slots 1 and 2) or to slot 2 (from slot 3).
    pub send: bool,
    /// Takes the previous slot's `A * B` in place of `C * D`.
    pub recv: bool,
    /// Bits that the other fields do not explain.
    pub unknown: u64,
}

impl Slot {
    /// `_ = 1*0 + 0`, the vendor's filler.
    pub const IDLE: Slot = Slot {
        op: AluOp::Mad,
        dest: Register::NONE,
        mask: WriteMask::Both,
        a: Operand::ONE,
        b: Operand::ZERO,
        c: Operand::ZERO,
        d: None,
        test: Test::None,
        scale: Scale::None,
        saturate: false,
        dual: false,
        send: false,
        recv: false,
        unknown: 0,
    };

    /// Operand D with its register filled in.
    pub fn operand_d(&self) -> Option<Operand> {
        self.d.map(|d| {
            let register = if d.from_c { self.c.register } else { self.b.register };
            Operand { minus_one: d.minus_one, abs: d.abs, ..Operand::new(register, d.part) }
        })
    }

    /// The halves of the destination that this writes: 1 for the low one, 2 for the high one, or both.
    pub fn written_halves(&self) -> u8 {
        match (self.dest.kind(), self.mask) {
            (RegisterKind::Condition(_), WriteMask::None) => 1,
            (RegisterKind::Condition(_), _) => 2,
            (_, WriteMask::None) => 3,
            _ if self.dual => 3,
            (_, mask) => mask as u8,
        }
    }

    pub fn reads_immediates(&self) -> bool {
        [self.a, self.b, self.c]
            .iter()
            .any(|operand| matches!(operand.register.kind(), RegisterKind::Immediate(_)))
    }

    #[inline]
    fn bits(&self) -> Bits {
        Bits::default()
            .nest(OPERAND_D, self.d.map(OperandD::bits).unwrap_or_default())
            .nest(OPERAND_C, self.c.bits())
            .nest(OPERAND_B, self.b.bits())
            .nest(OPERAND_A, self.a.bits())
            .put(WRITE_MASK, self.mask)
            .put(DESTINATION, self.dest.0)
            .put(TEST, self.test)
            .put(SATURATE, self.saturate)
            .put(SCALE, self.scale)
            .put(DUAL, self.dual)
            .put(RECEIVE, self.recv)
            .put(SEND, self.send)
            .put(OPERATION, self.op)
    }

    pub fn encode(&self) -> Result<[u32; 2], EncodeError> {
        Ok(split(self.bits().finish()? as u64 ^ self.unknown))
    }

    pub fn decode(words: [u32; 2]) -> Slot {
        let bits = join(words);
        let slot = Slot {
            op: AluOp::from_code(OPERATION.get(bits)),
            dest: Register(DESTINATION.byte(bits)),
            mask: WriteMask::from_code(WRITE_MASK.get(bits)),
            a: Operand::decode(OPERAND_A.get(bits)),
            b: Operand::decode(OPERAND_B.get(bits)),
            c: Operand::decode(OPERAND_C.get(bits)),
            d: OperandD::decode(OPERAND_D.get(bits)),
            test: Test::from_code(TEST.get(bits)),
            scale: Scale::from_code(SCALE.get(bits)),
            saturate: SATURATE.flag(bits),
            dual: DUAL.flag(bits),
            send: SEND.flag(bits),
            recv: RECEIVE.flag(bits),
            unknown: 0,
        };
        Slot { unknown: slot.bits().unexplained(bits) as u64, ..slot }
    }
}

/// What the ALU issues at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Packet {
    /// With immediates, slot 3 is idle.
    pub slots: [Slot; 4],
    /// 20 bits each. No flag marks them: they are present exactly if slots 0 to 2 read one.
    pub immediates: Option<[u32; 3]>,
    /// The four bits below the immediates.
    pub unknown: u8,
}

impl Packet {
    /// A packet that does nothing, which is a valid spacer.
    pub const IDLE: Packet = Packet { slots: [Slot::IDLE; 4], immediates: None, unknown: 0 };

    /// The slots that hold operations, idle ones included.
    pub fn operations(&self) -> &[Slot] {
        &self.slots[..if self.immediates.is_some() { 3 } else { 4 }]
    }

    /// The slots that send their product to `slot`.
    pub fn senders(&self, slot: usize) -> impl Iterator<Item = usize> {
        let candidates = [1..3, 0..0, 3..4, 0..0][slot].clone();
        candidates.filter(|&sender| self.slots[sender].send)
    }

    pub fn encode(&self) -> Result<[u32; 8], EncodeError> {
        if self.slots[..3].iter().any(Slot::reads_immediates) != self.immediates.is_some() {
            return Err(EncodeError::Conflict("a packet has immediates exactly if it reads one"));
        }
        let mut words = [0; 8];
        for (slot, words) in self.operations().iter().zip(words.as_chunks_mut().0) {
            *words = slot.encode()?;
        }
        if let Some(immediates) = self.immediates {
            if self.slots[3] != Slot::IDLE {
                return Err(EncodeError::Conflict("immediates take the place of slot 3"));
            }
            [words[6], words[7]] = Packet::encode_immediates(immediates, self.unknown)?;
        }
        Ok(words)
    }

    /// The words that take the place of slot 3. Unlike a slot, they are stored low word first.
    pub fn encode_immediates(immediates: [u32; 3], unknown: u8) -> Result<[u32; 2], EncodeError> {
        let mut bits = Bits::default().put(IMMEDIATE_PADDING, unknown);
        for (index, value) in immediates.into_iter().enumerate() {
            bits = bits.put(IMMEDIATE.nth(index, IMMEDIATE.width), value);
        }
        let [high, low] = split(bits.finish()? as u64);
        Ok([low, high])
    }

    pub fn decode(words: &[u32; 8]) -> Packet {
        let slots = std::array::from_fn(|s| Slot::decode([words[2 * s], words[2 * s + 1]]));
        let mut packet = Packet { slots, ..Packet::IDLE };
        if slots[..3].iter().any(Slot::reads_immediates) {
            let bits = join([words[7], words[6]]);
            packet.slots[3] = Slot::IDLE;
            packet.immediates = Some([0, 1, 2].map(|i| IMMEDIATE.nth(i, IMMEDIATE.width).get(bits)));
            packet.unknown = IMMEDIATE_PADDING.byte(bits);
        }
        packet
    }
}
