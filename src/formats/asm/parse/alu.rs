//! An ALU packet of the fragment language.

use super::fragment::{literal_code, raw_pair};
use super::{Parsed, Scanner};
use crate::formats::asm::literal;
use crate::isa::fragment::{AluOp, Operand, OperandD, Packet, Register, Scale, Slot, Test, WriteMask};
use crate::isa::number::Part;

/// The mnemonics, with their operation and whether it is `dual`.
pub(in crate::formats::asm) const OPERATIONS: [(&str, (AluOp, bool)); 5] = [
    ("MAD", (AluOp::Mad, false)),
    ("MUL", (AluOp::Mad, true)),
    ("MIN", (AluOp::Min, false)),
    ("MAX", (AluOp::Max, false)),
    ("CSEL", (AluOp::Select, false)),
];
pub(in crate::formats::asm) const TESTS: [(&str, Test); 3] =
    [("eq", Test::Equal), ("gt", Test::Greater), ("ge", Test::GreaterEqual)];
/// The sources with a number and a half: their prefix, first register and count. `u32` on are no uniforms.
pub(in crate::formats::asm) const SOURCES: [(&str, u8, u8); 5] =
    [("r", 0, 16), ("g", 16, 8), ("alu", 24, 4), ("imm", 28, 3), ("u", 32, 64)];
/// The sources that are spelled whole.
pub(in crate::formats::asm) const NAMED_SOURCES: [(&str, Operand); 5] = [
    ("#0", Operand::ZERO),
    ("#1", Operand::ONE),
    ("posx", Operand::new(Register::POSX, Part::Fp20)),
    ("posy", Operand::new(Register::POSY, Part::Fp20)),
    ("pface", Operand::new(Register::FACE, Part::Fp20)),
];
const DESTINATIONS: [(&str, u8, u8); 3] = [("r", 0, 16), ("g", 16, 8), ("u", 32, 8)];
/// `cr0` to `cr15` are the halves of the condition registers.
const CONDITIONS: u8 = 16;
/// What an immediate holds if its list leaves it out: the bits of the idle slot.
const FILLER_IMMEDIATES: [u32; 3] = [0x41f20, 0x7e83e, 0x000fe];

/// What follows `ALU:`. `discards` is set by a write to `kill` that is spelled out.
pub(super) fn packet(s: &mut Scanner, discards: &mut bool) -> Parsed<Packet> {
    let mut slots = [None; 4];
    while let Some(index) = s.choose(["ALU0:", "ALU1:", "ALU2:", "ALU3:"].into_iter().zip(0..)) {
        s.require(slots[index].is_none(), "the packet already has this slot")?;
        slots[index] = Some(if let Some(words) = raw_pair(s)? {
            words
        } else if index == 3 && s.sees("imm") {
            immediates(s)?
        } else {
            let slot = slot(s)?;
            *discards |= slot.dest == Register::KILL;
            s.encoded(slot.encode())?
        });
    }
    let idle = s.encoded(Slot::IDLE.encode())?;
    Ok(Packet::decode(&std::array::from_fn(|word| slots[word / 2].unwrap_or(idle)[word % 2])))
}

fn immediates(s: &mut Scanner) -> Parsed<[u32; 2]> {
    let mut values = FILLER_IMMEDIATES;
    for count in 1.. {
        let value = &mut values[usize::from(s.expect_numbered("imm", 3)?)];
        s.require(count <= 6, "a list has at most six immediates")?;
        let part = s.part()?;
        s.expect("=")?;
        *value = literal::insert(*value, part, literal_code(s, part)?);
        if !s.eat(",") {
            break;
        }
    }
    s.encoded(Packet::encode_immediates(values, 0))
}

/// An operation, or `NOP`.
pub(in crate::formats::asm) fn slot(s: &mut Scanner) -> Parsed<Slot> {
    if s.eat("NOP") {
        return Ok(Slot { mask: WriteMask::None, a: Operand::ZERO, ..Slot::IDLE });
    }
    let Some((op, dual)) = s.choose(OPERATIONS) else {
        return s.expected("`MAD`, `MUL`, `MIN`, `MAX`, `CSEL`, `NOP` or two hex words");
    };
    let (dest, mask) = destination(s)?;
    let mut operand = || s.next(|s| modified(s, source));
    let mut slot = Slot { op, dual, dest, mask, a: operand()?, b: operand()?, c: operand()?, ..Slot::IDLE };
    if s.eat(",") {
        slot.d = operand_d(s)?;
    }
    while s.eat("(") {
        modifier(s, &mut slot)?;
        s.expect(")")?;
    }
    Ok(slot)
}

fn modifier(s: &mut Scanner, slot: &mut Slot) -> Parsed {
    const MIXED: &str = "grate's assembler would mix the bits of this and the earlier one";
    if let Some(test) = s.choose(TESTS) {
        s.require([Test::None, test].contains(&slot.test), MIXED)?;
        slot.test = test;
    } else if let Some(scale) = s.choose(Scale::ALL[1..].iter().map(|&scale| (scale.name(), scale))) {
        s.require([Scale::None, scale].contains(&slot.scale), MIXED)?;
        slot.scale = scale;
    } else {
        let flag =
            s.choose([("sat", &mut slot.saturate), ("other", &mut slot.send), ("this", &mut slot.recv)]);
        *flag.map_or_else(|| s.expected("a modifier"), Ok)? = true;
    }
    Ok(())
}

fn register(s: &mut Scanner, files: &[(&str, u8, u8)]) -> Parsed<Option<Register>> {
    for &(prefix, first, count) in files {
        if let Some(number) = s.numbered(prefix, count)? {
            return Ok(Some(Register(first + number)));
        }
    }
    Ok(None)
}

fn destination(s: &mut Scanner) -> Parsed<(Register, WriteMask)> {
    if s.eat("kill") {
        return Ok((Register::KILL, WriteMask::Both));
    }
    if let Some(half) = s.numbered("cr", CONDITIONS)? {
        return Ok((Register::condition(half / 2), WriteMask::condition(half % 2 == 1)));
    }
    let dest = if s.eat("lp") { Some(Register::NONE) } else { register(s, &DESTINATIONS)? };
    let Some(dest) = dest else { return s.expected("a destination") };
    if dest == Register::NONE && !s.sees(".") {
        return Ok((dest, WriteMask::None));
    }
    s.expect(".")?;
    match [(); 2].map(|()| s.choose([("l", 1), ("h", 2), ("*", 0)])) {
        [Some(first), second] => Ok((dest, WriteMask::from_code(first | second.unwrap_or(0)))),
        [None, _] => s.expected("a mask of `l`, `h` and `*`"),
    }
}

fn source(s: &mut Scanner) -> Parsed<Operand> {
    if let Some(operand) = s.choose(NAMED_SOURCES) {
        return Ok(operand);
    }
    if let Some(half) = s.numbered("cr", CONDITIONS)? {
        let part = if half % 2 == 1 { Part::Fx10High } else { Part::Fx10Low };
        return Ok(Operand::new(Register::condition(half / 2), part));
    }
    let Some(register) = register(s, &SOURCES)? else { return s.expected("a source register") };
    Ok(Operand::new(register, s.part()?))
}

/// `{-} R {*2} {-1}` or `{-} abs(R) {*2} {-1}`, where `inner` reads R.
fn modified(s: &mut Scanner, inner: impl FnOnce(&mut Scanner) -> Parsed<Operand>) -> Parsed<Operand> {
    let (negate, abs) = (s.eat("-"), s.eat("abs"));
    if abs {
        s.expect("(")?;
    }
    let mut operand = Operand { negate, abs, ..inner(s)? };
    if abs {
        s.expect(")")?;
    }
    if s.eat("*") {
        let factor = s.integer(2)?;
        s.require(factor > 0, "the factor is 1 or 2")?;
        operand.times_two = factor == 2;
    }
    operand.minus_one = s.eat("-") && s.integer(1)? == 1;
    Ok(operand)
}

fn operand_d(s: &mut Scanner) -> Parsed<Option<OperandD>> {
    if s.eat("#1") {
        return Ok(None);
    }
    let mut from_c = false;
    let Operand { part, minus_one, abs, negate, times_two, .. } = modified(s, |s| {
        from_c =
            s.choose([("rB", false), ("rC", true)]).map_or_else(|| s.expected("`rB`, `rC` or `#1`"), Ok)?;
        Ok(Operand::new(Register::NONE, s.part()?))
    })?;
    s.require(!negate && !times_two, "operand D has no `-` or `*2`; grate's assembler would drop it")?;
    Ok(Some(OperandD { from_c, part, minus_one, abs }))
}
