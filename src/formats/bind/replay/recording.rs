//! What a driver submitted, in memory and as text.

use std::collections::BTreeMap;
use std::fmt;

use super::Fault;
use crate::formats::bind::Commands;
use crate::model::diagnostic::{Code, Diagnostic, Error, Place};

const WORDS_PER_LINE: usize = 8;

/// The words that a driver put in a 3D channel, and in the GPU's memory.
///
/// As text it is hexadecimal words. `memory ADDRESS` sends those that follow to memory, over any that are there, and
/// `channel` sends them to the channel again, as at the start. `#` begins a comment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recording {
    pub(super) words: Vec<u32>,
    /// By their byte address.
    memory: BTreeMap<u32, u32>,
}

impl Recording {
    /// Appends the words of `commands` to the channel, and copies their memory to `address`.
    pub fn add(&mut self, commands: &Commands, address: u32) {
        self.words.extend(&commands.words);
        self.memory.extend((address..=u32::MAX).step_by(4).zip(commands.memory.iter().copied()));
    }

    /// Reads the text of a file that messages call `name`.
    pub fn from_text(name: &str, text: &str) -> Result<Recording, Error> {
        let mut recording = Recording::default();
        let mut address: Option<u32> = None;
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            let hex = |token: &str| {
                u32::from_str_radix(token.trim_start_matches("0x"), 16).map_err(|_| {
                    let message = format!("`{}` is not a hexadecimal word", token.escape_debug());
                    let error = Diagnostic::error(Code::BadDraw, message)
                        .help("write words such as `1e200001`, after `channel` or `memory ADDRESS`");
                    Box::new(Diagnostic { place: Some(Place::new(name, number)), ..error })
                })
            };
            let code = line.split('#').next().unwrap_or_default();
            let mut tokens =
                code.split(|c: char| c.is_whitespace() || c == ',').filter(|token| !token.is_empty());
            while let Some(token) = tokens.next() {
                match (token, &mut address) {
                    ("channel", address) => *address = None,
                    ("memory", address) => *address = Some(hex(tokens.next().unwrap_or_default())?),
                    (_, None) => recording.words.push(hex(token)?),
                    (_, Some(address)) => {
                        recording.memory.insert(*address, hex(token)?);
                        *address = address.wrapping_add(4);
                    }
                }
            }
        }
        Ok(recording)
    }

    pub(super) fn fetch(&self, address: u32, count: usize) -> Result<Vec<u32>, Fault> {
        let word = |index: u32| {
            let address = address.wrapping_add(4 * index);
            self.memory
                .get(&address)
                .copied()
                .ok_or_else(|| format!("the sequencer fetches from {address:08x}, where nothing is"))
        };
        (0..count as u32).map(word).collect()
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fn lines(out: &mut fmt::Formatter, words: &[u32]) -> fmt::Result {
            words.chunks(WORDS_PER_LINE).try_for_each(|line| {
                writeln!(
                    out,
                    "{}",
                    line.iter().map(|word| format!("{word:08x}")).collect::<Vec<_>>().join(" ")
                )
            })
        }
        let memory: Vec<(u32, u32)> = self.memory.clone().into_iter().collect();
        for run in memory.chunk_by(|a, b| a.0.wrapping_add(4) == b.0) {
            writeln!(out, "memory {:08x}", run[0].0)?;
            lines(out, &run.iter().map(|&(_, word)| word).collect::<Vec<_>>())?;
        }
        writeln!(out, "channel")?;
        lines(out, &self.words)
    }
}
