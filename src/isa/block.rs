//! AR20-BIN: one pass of a fragment program, as the host1x commands that upload it.
//!
//! The order of the commands is fixed, and a block ends after its DW words. A program of several
//! passes is several blocks end to end, each of which first resets the upload counters.

use std::fmt;
use std::ops::{Add, Range};

use super::EncodeError;
use super::field::{Bits, fields};
use super::fragment::{Dw, MAX_ROWS, Mfu, PASS_ENTRIES, Packet, Pseq, Tex};

/// `AR20-BIN`.
pub(crate) const MAGIC: [u32; 2] = [0x3032_5241, 0x4e49_422d];
/// The magic, the rows and the EXECs.
pub(crate) const HEADER_WORDS: usize = 4;

const RESET_COUNTERS: [u32; 6] = [0x1e22_0001, 0, 0x1603_0001, 0, 0x1803_0001, 0];
const FLUSH: [u32; 2] = [0x1500_0001, 0];

// The commands that upload each table. The low 16 bits count the words that follow.
const PSEQ_WORDS: u32 = 0x2541_0000;
const MFU_SCHEDULE: u32 = 0x2601_0000;
const MFU_INSTRUCTIONS: u32 = 0x2604_0000;
const TEX_WORDS: u32 = 0x2701_0000;
const ALU_SCHEDULE: u32 = 0x2801_0000;
const ALU_PACKETS: u32 = 0x2804_0000;
const COMPLEMENT_WORDS: u32 = 0x2806_0000;
const DW_WORDS: u32 = 0x2901_0000;
const COMMAND_COUNT: u32 = 0xffff;

fields! {
    SCHEDULE_COUNT: 0..=1, Vendor;
    SCHEDULE_FIRST: 2..=7, Vendor;
}

/// The consecutive MFU instructions or packets that an EXEC runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub first: u8,
    pub count: u8,
    /// Bits that the other fields do not explain.
    pub unknown: u32,
}

impl Span {
    /// `count` entries from `first`. An empty span is all zero, as the vendor's are.
    pub fn new(first: usize, count: usize) -> Span {
        let narrow = |n| u8::try_from(n).unwrap_or(u8::MAX);
        Span { first: if count == 0 { 0 } else { narrow(first) }, count: narrow(count), unknown: 0 }
    }

    pub fn range(self) -> Range<usize> {
        let first = if self.count == 0 { 0 } else { usize::from(self.first) };
        first..first + usize::from(self.count)
    }

    fn bits(self) -> Bits {
        Bits::default().put(SCHEDULE_COUNT, self.count).put(SCHEDULE_FIRST, self.first)
    }

    fn encode(self) -> Result<u32, EncodeError> {
        Ok(self.bits().finish()? as u32 ^ self.unknown)
    }

    fn decode(word: u32) -> Span {
        let span = Span { first: SCHEDULE_FIRST.byte(word), count: SCHEDULE_COUNT.byte(word), unknown: 0 };
        Span { unknown: span.bits().unexplained(word) as u32, ..span }
    }
}

/// One entry of each of the six tables. EXEC `e` works on row `e % rows`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Exec {
    pub pseq: Pseq,
    pub mfu: Span,
    pub tex: Option<Tex>,
    pub alu: Span,
    /// 0 in every known program.
    pub complement: u32,
    pub dw: Dw,
}

impl Exec {
    /// The clocks that this takes if each unit issues one instruction a clock, which is assumed.
    pub fn clocks(&self) -> u32 {
        self.mfu.count.max(self.alu.count).max(1).into()
    }
}

/// What a fragment program costs. Less is better, in the order of the fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost {
    pub clocks: u32,
    pub execs: u32,
    pub rows: u32,
}

impl Add for Cost {
    type Output = Cost;

    /// The cost of one pass after another.
    fn add(self, next: Cost) -> Cost {
        Cost {
            clocks: self.clocks + next.clocks,
            execs: self.execs + next.execs,
            rows: self.rows.max(next.rows),
        }
    }
}

/// Why words are not an AR20-BIN block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DecodeError {
    /// The byte at which something else was expected.
    pub offset: usize,
    pub expected: &'static str,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "expected {} at byte {}", self.expected, self.offset)
    }
}

/// One pass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Block {
    pub rows: u8,
    pub execs: Vec<Exec>,
    pub mfu: Vec<Mfu>,
    pub packets: Vec<Packet>,
    /// Whether the block starts by resetting the upload counters, as each of several passes must.
    pub resets_counters: bool,
}

impl Block {
    pub fn new(rows: u8) -> Block {
        Block { rows, ..Block::default() }
    }

    /// Appends an EXEC with its own MFU instructions and packets, and returns it.
    pub fn push(&mut self, pseq: Pseq, mfu: &[Mfu], tex: Option<Tex>, packets: &[Packet], dw: Dw) -> Exec {
        let exec = Exec {
            pseq,
            mfu: Span::new(self.mfu.len(), mfu.len()),
            tex,
            alu: Span::new(self.packets.len(), packets.len()),
            complement: 0,
            dw,
        };
        self.mfu.extend_from_slice(mfu);
        self.packets.extend_from_slice(packets);
        self.execs.push(exec);
        exec
    }

    /// The EXECs of each round, by their numbers.
    pub fn rounds(&self) -> impl Iterator<Item = Range<usize>> {
        let (rows, count) = (usize::from(self.rows), self.execs.len());
        (0..count).step_by(rows).map(move |first| first..count.min(first + rows))
    }

    pub fn cost(&self) -> Cost {
        Cost {
            clocks: self.execs.iter().map(Exec::clocks).sum(),
            execs: self.execs.len() as u32,
            rows: self.rows.into(),
        }
    }

    /// Where each instruction lies in the encoded block.
    pub fn layout(&self) -> Layout {
        // Each table follows one command word; an empty one is left out with its command.
        let table = |words: usize| if words == 0 { 0 } else { 1 + words };
        let each_exec = 1 + self.execs.len();
        let pseq = HEADER_WORDS + if self.resets_counters { RESET_COUNTERS.len() } else { 0 };
        let mfu = pseq + each_exec + FLUSH.len() + each_exec;
        let tex = mfu + table(2 * self.mfu.len());
        let packets = tex + 2 * each_exec;
        let dw = packets + table(8 * self.packets.len()) + each_exec;
        Layout { pseq, mfu, tex, packets, dw, end: dw + each_exec }
    }

    pub fn encode(&self) -> Result<Vec<u32>, EncodeError> {
        if !(1..=MAX_ROWS).contains(&self.rows.into()) {
            return Err(EncodeError::Conflict("a program has 1 to 4 rows"));
        }
        if self.execs.len().max(self.mfu.len()).max(self.packets.len()) > PASS_ENTRIES {
            return Err(EncodeError::Conflict("a pass holds 64 EXECs, MFU instructions and packets"));
        }
        let mut out = Vec::with_capacity(self.layout().end);
        out.extend(MAGIC);
        out.extend([self.rows.into(), self.execs.len() as u32]);
        if self.resets_counters {
            out.extend(RESET_COUNTERS);
        }
        let execs = &self.execs;
        write_table(&mut out, PSEQ_WORDS, execs, |exec| Ok([exec.pseq.encode()?]))?;
        out.extend(FLUSH);
        write_table(&mut out, MFU_SCHEDULE, execs, |exec| Ok([exec.mfu.encode()?]))?;
        if !self.mfu.is_empty() {
            write_table(&mut out, MFU_INSTRUCTIONS, &self.mfu, Mfu::encode)?;
        }
        write_table(&mut out, TEX_WORDS, execs, |exec| Ok([exec.tex.map_or(Ok(0), |tex| tex.encode())?]))?;
        write_table(&mut out, ALU_SCHEDULE, execs, |exec| Ok([exec.alu.encode()?]))?;
        if !self.packets.is_empty() {
            write_table(&mut out, ALU_PACKETS, &self.packets, Packet::encode)?;
        }
        write_table(&mut out, COMPLEMENT_WORDS, execs, |exec| Ok([exec.complement]))?;
        write_table(&mut out, DW_WORDS, execs, |exec| Ok([exec.dw.encode()?]))?;
        Ok(out)
    }

    /// Decodes exactly one block. Every span of the result lies within its table.
    pub fn decode(words: &[u32]) -> Result<Block, DecodeError> {
        let mut reader = Reader { words, at: 0 };
        let block = reader.block()?;
        if reader.at < words.len() { Err(reader.expected("the end")) } else { Ok(block) }
    }

    /// Decodes one or more blocks that lie end to end.
    pub fn decode_all(words: &[u32]) -> Result<Vec<Block>, DecodeError> {
        let mut reader = Reader { words, at: 0 };
        let mut blocks = vec![reader.block()?];
        while reader.at < words.len() {
            blocks.push(reader.block()?);
        }
        Ok(blocks)
    }
}

fn write_table<T, const N: usize>(
    out: &mut Vec<u32>,
    command: u32,
    entries: &[T],
    encode: impl Fn(&T) -> Result<[u32; N], EncodeError>,
) -> Result<(), EncodeError> {
    out.push(command | (N * entries.len()) as u32);
    for entry in entries {
        out.extend(encode(entry)?);
    }
    Ok(())
}

/// Byte offsets from the start of an encoded block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    // The word index of each table's command.
    pseq: usize,
    mfu: usize,
    tex: usize,
    packets: usize,
    dw: usize,
    end: usize,
}

impl Layout {
    fn offset(command: usize, word: usize) -> u32 {
        4 * (command + 1 + word) as u32
    }

    /// An EXEC's PSEQ word, 4 bytes.
    pub fn pseq(&self, exec: usize) -> u32 {
        Layout::offset(self.pseq, exec)
    }

    /// An MFU instruction, 8 bytes.
    pub fn mfu(&self, index: usize) -> u32 {
        Layout::offset(self.mfu, 2 * index)
    }

    /// An EXEC's TEX word, 4 bytes.
    pub fn tex(&self, exec: usize) -> u32 {
        Layout::offset(self.tex, exec)
    }

    /// A slot of a packet, 8 bytes.
    pub fn slot(&self, packet: usize, slot: usize) -> u32 {
        Layout::offset(self.packets, 8 * packet + 2 * slot)
    }

    /// An EXEC's DW word, 4 bytes.
    pub fn dw(&self, exec: usize) -> u32 {
        Layout::offset(self.dw, exec)
    }

    /// The size of the whole block in bytes.
    pub fn size(&self) -> u32 {
        4 * self.end as u32
    }
}

struct Reader<'a> {
    words: &'a [u32],
    at: usize,
}

impl<'a> Reader<'a> {
    fn expected(&self, expected: &'static str) -> DecodeError {
        DecodeError { offset: 4 * self.at, expected }
    }

    fn skip(&mut self, words: &[u32]) -> bool {
        let found = self.words[self.at..].starts_with(words);
        self.at += if found { words.len() } else { 0 };
        found
    }

    fn take(&mut self, count: usize, what: &'static str) -> Result<&'a [u32], DecodeError> {
        let words = self.words.get(self.at..self.at + count).ok_or(self.expected(what))?;
        self.at += count;
        Ok(words)
    }

    fn count(&mut self, most: usize, what: &'static str) -> Result<usize, DecodeError> {
        let count = self.words.get(self.at).map(|&word| word as usize);
        let count = count.filter(|count| (1..=most).contains(count)).ok_or(self.expected(what))?;
        self.at += 1;
        Ok(count)
    }

    fn table(&mut self, command: u32, count: usize, what: &'static str) -> Result<&'a [u32], DecodeError> {
        if !self.skip(&[command | count as u32]) {
            return Err(self.expected(what));
        }
        self.take(count, what)
    }

    /// A table of up to 64 instructions of `N` words, which may be left out.
    fn memory<const N: usize>(
        &mut self,
        command: u32,
        what: &'static str,
    ) -> Result<&'a [[u32; N]], DecodeError> {
        let next = self.words.get(self.at).filter(|&word| word & !COMMAND_COUNT == command);
        let Some(count) = next.map(|word| (word & COMMAND_COUNT) as usize) else { return Ok(&[]) };
        if count == 0 || count % N != 0 || count > N * PASS_ENTRIES {
            return Err(self.expected(what));
        }
        Ok(self.table(command, count, what)?.as_chunks().0)
    }

    fn block(&mut self) -> Result<Block, DecodeError> {
        if !self.skip(&MAGIC) {
            return Err(self.expected("`AR20-BIN`"));
        }
        let rows = self.count(MAX_ROWS, "a row count of 1 to 4")? as u8;
        let count = self.count(PASS_ENTRIES, "an EXEC count of 1 to 64")?;
        let resets_counters = self.skip(&RESET_COUNTERS);
        let pseq = self.table(PSEQ_WORDS, count, "the PSEQ words")?;
        if !self.skip(&FLUSH) {
            return Err(self.expected("the flush"));
        }
        let bad_mfu_schedule = self.expected("a schedule of MFU instructions that exist");
        let mfu_spans = self.table(MFU_SCHEDULE, count, "the MFU schedule")?;
        let mfu = self.memory(MFU_INSTRUCTIONS, "1 to 64 MFU instructions")?;
        let tex = self.table(TEX_WORDS, count, "the TEX words")?;
        let bad_alu_schedule = self.expected("a schedule of packets that exist");
        let alu_spans = self.table(ALU_SCHEDULE, count, "the ALU schedule")?;
        let packets = self.memory(ALU_PACKETS, "1 to 64 packets")?;
        let complement = self.table(COMPLEMENT_WORDS, count, "the complement words")?;
        let dw = self.table(DW_WORDS, count, "the DW words")?;

        let exec = |e: usize| Exec {
            pseq: Pseq::decode(pseq[e]),
            mfu: Span::decode(mfu_spans[e]),
            tex: Tex::decode(tex[e]),
            alu: Span::decode(alu_spans[e]),
            complement: complement[e],
            dw: Dw::decode(dw[e]),
        };
        let execs: Vec<Exec> = (0..count).map(exec).collect();
        if execs.iter().any(|exec| exec.mfu.range().end > mfu.len()) {
            return Err(bad_mfu_schedule);
        }
        if execs.iter().any(|exec| exec.alu.range().end > packets.len()) {
            return Err(bad_alu_schedule);
        }
        let mfu = mfu.iter().copied().map(Mfu::decode).collect();
        let packets = packets.iter().map(Packet::decode).collect();
        Ok(Block { rows, execs, mfu, packets, resets_counters })
    }
}
