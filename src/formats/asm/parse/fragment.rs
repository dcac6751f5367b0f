//! The fragment language: its declarations, its EXECs and their one-word instructions.

use super::{Parsed, Scanner, alu, mfu};
use crate::formats::asm::literal;
use crate::isa::block::Block;
use crate::isa::fragment::{Dw, EXEC_ENTRIES, MAX_ROWS, PASS_ENTRIES, Pair, Pseq, SAMPLERS, Tex, UNIFORMS};
use crate::isa::number::Part;

/// The most digits of a hex number.
const HEX_DIGITS: usize = 16;
const SURFACES: u8 = 16;

/// All that a file says.
#[derive(Default)]
pub(in crate::formats::asm) struct FragmentFile {
    /// One AR20-BIN block.
    pub code: Vec<u32>,
    /// `pseq_to_dw_exec_nb`.
    pub execs_to_store: u32,
    /// Whether libgrate will know that the program discards.
    pub discards: bool,
    pub constants: [u32; UNIFORMS],
    /// The name of each register or half.
    pub uniforms: Vec<(u8, Part, String)>,
}

pub(in crate::formats::asm) fn program(text: &str) -> Parsed<FragmentFile> {
    let (s, mut block) = (&mut Scanner::new(text), Block::new(1));
    let mut file = FragmentFile { execs_to_store: 1, ..FragmentFile::default() };
    while !s.is_at_end() {
        if s.eat("alu_buffer_size") {
            s.expect("=")?;
            block.rows = s.integer(MAX_ROWS as u32)? as u8;
            s.require(block.rows > 0, "a program has 1 to 4 rows")?;
        } else if s.eat("pseq_to_dw_exec_nb") {
            s.expect("=")?;
            file.execs_to_store = s.integer(u32::MAX)?;
        } else if s.eat(".constants") {
            constants(s, &mut file.constants)?;
        } else if s.eat(".uniforms") {
            uniforms(s, &mut file.uniforms)?;
        } else if s.eat(".asm") {
            while s.eat("EXEC") {
                s.require(block.execs.len() < PASS_ENTRIES, "a program has at most 64 EXECs")?;
                exec(s, &mut block, &mut file.discards)?;
            }
        } else {
            return s.expected("a parameter, a section, or an entry of the section above");
        }
    }
    if block.execs.is_empty() {
        return s.expected("`.asm` and at least one `EXEC`");
    }
    Ok(FragmentFile { code: s.encoded(block.encode())?, ..file })
}

pub(super) fn literal_code(s: &mut Scanner, part: Part) -> Parsed<u32> {
    let Some(value) = s.float() else { return s.expected("a number with digits on both sides of its point") };
    literal::code(part, value).map_err(|reason| s.error(reason))
}

/// A declaration's `[N]`, its half and its `=`, unless the section ends.
fn target(s: &mut Scanner) -> Parsed<Option<(usize, Part)>> {
    let Some(slot) = s.slot(UNIFORMS)? else { return Ok(None) };
    let part = s.part()?;
    s.expect("=").map(|()| Some((slot, part)))
}

fn constants(s: &mut Scanner, constants: &mut [u32; UNIFORMS]) -> Parsed {
    while let Some((slot, part)) = target(s)? {
        let code = s.hex(HEX_DIGITS)?.map_or_else(|| literal_code(s, part), Ok)?;
        s.require(part == Part::Fp20 || code >> 10 == 0, "a half has 10 bits")?;
        constants[slot] = literal::insert(constants[slot], part, code);
        s.expect(";")?;
    }
    Ok(())
}

fn uniforms(s: &mut Scanner, uniforms: &mut Vec<(u8, Part, String)>) -> Parsed {
    while let Some((slot, part)) = target(s)? {
        let name = s.name()?;
        let taken =
            uniforms.iter().any(|&(n, half, _)| n == slot as u8 && half.halves() & part.halves() != 0);
        s.require(!taken, "this register already has a name")?;
        uniforms.push((slot as u8, part, name));
        s.expect(";")?;
    }
    Ok(())
}

/// Two hex words, if they come next.
pub(super) fn raw_pair(s: &mut Scanner) -> Parsed<Option<[u32; 2]>> {
    let Some(first) = s.hex(HEX_DIGITS)? else { return Ok(None) };
    Ok(Some([first, s.next(raw)?]))
}

fn raw(s: &mut Scanner) -> Parsed<u32> {
    s.hex(HEX_DIGITS)?.map_or_else(|| s.expected("a hex word"), Ok)
}

/// The word after `label`: 0 if the label is absent or `NOP` follows, a hex word, or what `spelled` reads.
fn word(s: &mut Scanner, label: &str, spelled: fn(&mut Scanner) -> Parsed<u32>) -> Parsed<u32> {
    if !s.eat(label) || s.eat("NOP") {
        return Ok(0);
    }
    s.hex(HEX_DIGITS)?.map_or_else(|| spelled(s), Ok)
}

/// Up to three instructions, each after `label`. `stored` counts those of earlier EXECs.
fn entries<T>(
    s: &mut Scanner,
    label: &str,
    stored: usize,
    mut entry: impl FnMut(&mut Scanner) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    let mut entries = Vec::new();
    while s.eat(label) {
        s.require(entries.len() < EXEC_ENTRIES, "an EXEC has at most three of these")?;
        s.require(stored + entries.len() < PASS_ENTRIES, "a program has at most 64 of these")?;
        entries.push(entry(s)?);
    }
    Ok(entries)
}

fn exec(s: &mut Scanner, block: &mut Block, discards: &mut bool) -> Parsed {
    let pseq = Pseq::decode(word(s, "PSEQ:", raw)?);
    let mfu = entries(s, "MFU:", block.mfu.len(), mfu::instruction)?;
    let tex = Tex::decode(word(s, "TEX:", tex)?);
    let packets = entries(s, "ALU:", block.packets.len(), |s| alu::packet(s, discards))?;
    let complement = word(s, "ALU_COMPLEMENT:", raw)?;
    let dw = Dw::decode(word(s, "DW:", dw)?);
    if !s.eat(";") {
        return s.expected("`;`, or a unit in the order PSEQ, MFU, TEX, ALU, ALU_COMPLEMENT, DW");
    }
    let index = block.execs.len();
    block.push(pseq, &mfu, tex, &packets, dw);
    block.execs[index].complement = complement;
    Ok(())
}

/// `count` registers of the row, in turn from `r0` or `r2`.
fn registers(s: &mut Scanner, count: u8) -> Parsed<Pair> {
    let first = s.expect_numbered("r", 4)?;
    s.require(first % 2 == 0, "the registers start at r0 or r2")?;
    for step in 1..count {
        let register = s.next(|s| s.expect_numbered("r", 4))?;
        s.require(register == (first + step) % 4, "the registers follow each other: r0, r1, r2, r3, r0")?;
    }
    Ok(Pair::containing(first))
}

fn tex(s: &mut Scanner) -> Parsed<u32> {
    let Some(bias) = s.choose([("tex", false), ("txb", true)]) else {
        return s.expected("`tex`, `txb`, `NOP` or a hex word");
    };
    let result = registers(s, 2)?;
    let sampler = s.next(|s| s.expect_numbered("tex", SAMPLERS as u8))?;
    let coordinates = s.next(|s| registers(s, 3 + u8::from(bias)))?;
    s.encoded(Tex { sampler, coordinates, result, bias, ..Tex::default() }.encode())
}

fn dw(s: &mut Scanner) -> Parsed<u32> {
    s.expect("store")?;
    let store = if s.eat("stencil") {
        Ok(Dw::Stencil(Pair::M01))
    } else {
        Dw::to_surface(s.expect_numbered("rt", SURFACES)?, s.next(|s| registers(s, 2))?)
    };
    s.encoded(store.and_then(|store| store.encode()))
}
