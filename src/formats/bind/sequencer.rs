//! The command tables by which the sequencer runs a program of several passes.
//!
//! It fetches each pass's uniforms and code from memory, for each batch of pixels, as its table of 16 commands says.
//! The table comes from memory too, as the words that write and start it.

use std::ops::Range;

use super::host1x;
use crate::formats::state::register;
use crate::isa::block::HEADER_WORDS;
use crate::model::program::Pass;

pub(super) const TABLE_COMMANDS: usize = 16;

// The first word of a command; its low bits take a count of words, EXECs or commands.
pub(super) const FETCH_UNIFORMS: u32 = 0;
pub(super) const FETCH_CODE: u32 = 0x1000_0000;
pub(super) const RUN_AND_CONTINUE: u32 = 0x2000_2000;
pub(super) const RUN_LAST: u32 = 0x2000_4000;
pub(super) const RUN_ONLY: u32 = 0x2000_6000;
pub(super) const JUMP: u32 = 0x4000_0000;
pub(super) const COUNT: u32 = 0xfff;
const JUMP_DISTANCE: u32 = 31;

/// What an address counts from, with the numbers that a `.stream` gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    /// The passes' reloads, end to end.
    Reloads = 0,
    /// Their AR20-BIN blocks, end to end, headers included.
    Code = 1,
    Tables = 2,
}

/// One or more tables, each as the words that write and start it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tables {
    pub words: Vec<u32>,
    /// The number of words of the first table.
    pub first_words: usize,
    /// The words that hold a byte offset, which must become an address.
    pub addresses: Vec<(usize, Base)>,
}

/// One entry of a table.
#[derive(Clone, Copy)]
struct Command {
    action: u32,
    /// The first word to fetch.
    from: Option<(Base, usize)>,
}

impl Command {
    fn fetch(action: u32, base: Base, words: Range<usize>) -> Self {
        Command { action: action | words.len() as u32, from: Some((base, words.start)) }
    }

    fn plain(action: u32) -> Self {
        Command { action, from: None }
    }
}

pub(super) fn execs(pass: &Pass) -> u32 {
    pass.code[HEADER_WORDS - 1]
}

impl Tables {
    /// Tables that run `passes` in order, for ever. `reload_words` has the size of each one's reload.
    pub fn new(passes: &[Pass], reload_words: &[usize]) -> Self {
        let mut commands = Vec::new();
        let (mut reload, mut code) = (0, 0);
        for (number, (pass, &words)) in passes.iter().zip(reload_words).enumerate() {
            if words > 0 {
                commands.push(Command::fetch(FETCH_UNIFORMS, Base::Reloads, reload..reload + words));
            }
            commands.push(Command::fetch(
                FETCH_CODE,
                Base::Code,
                code + HEADER_WORDS..code + pass.code.len(),
            ));
            let run = if number + 1 == passes.len() { RUN_LAST } else { RUN_AND_CONTINUE };
            commands.push(Command::plain(run | execs(pass)));
            (reload, code) = (reload + words, code + pass.code.len());
        }
        let mut tables = Tables::default();
        if commands.len() <= TABLE_COMMANDS {
            // A full table needs no jump: the vendor's table for eight passes has none.
            if commands.len() < TABLE_COMMANDS {
                commands.push(Command::plain(JUMP | (commands.len() as u32).wrapping_neg() & JUMP_DISTANCE));
            }
            tables.add(&commands);
            return tables;
        }
        // Each table ends by fetching the next; the last fetches the first.
        let parts = commands.chunks(TABLE_COMMANDS - 1);
        let mut fetches = Vec::new();
        let mut from = 0;
        for part in parts.clone() {
            let words = 1 + 2 * (part.len() + 1) + 2;
            fetches.push(Command::fetch(FETCH_CODE, Base::Tables, from..from + words));
            from += words;
        }
        fetches.rotate_left(1);
        parts.zip(fetches).for_each(|(part, next)| tables.add(&[part, &[next]].concat()));
        tables
    }

    fn add(&mut self, commands: &[Command]) {
        let first = self.words.len() + 1;
        let address = |(entry, command): (usize, &Command)| Some((first + 2 * entry + 1, command.from?.0));
        self.addresses.extend(commands.iter().enumerate().filter_map(address));
        let encode = |command: &Command| [command.action, command.from.map_or(0, |from| 4 * from.1 as u32)];
        let table: Vec<u32> = commands.iter().flat_map(encode).collect();
        host1x::incr(&mut self.words, register::SEQUENCER_TABLE, &table);
        host1x::incr(&mut self.words, register::SEQUENCER_START, &[0]);
        if self.first_words == 0 {
            self.first_words = self.words.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tables for passes of 1, 2, 3... EXECs, whose code is a header and one word.
    fn tables(reload_words: &[usize]) -> Tables {
        let pass = |number| Pass { code: vec![0, 0, 1, number + 1, 0], reloads: Vec::new() };
        Tables::new(&(0..reload_words.len() as u32).map(pass).collect::<Vec<_>>(), reload_words)
    }

    #[test]
    fn two_passes_with_reloads_get_a_table_of_the_vendors_form() {
        let tables = tables(&[9, 9]);
        let expected = [
            [0x1520_000e].as_slice(),
            &[9, 0, 0x1000_0001, 16, 0x2000_2001, 0],
            &[9, 36, 0x1000_0001, 36, 0x2000_4002, 0],
            &[0x4000_001a, 0, 0x1503_0001, 0],
        ];
        assert_eq!(tables.words, expected.concat());
        assert_eq!(
            tables.addresses,
            [(2, Base::Reloads), (4, Base::Code), (8, Base::Reloads), (10, Base::Code)]
        );
    }

    #[test]
    fn any_number_of_passes_run_in_order_and_repeat() {
        for (count, reload) in (2..=33).flat_map(|count| [(count, 0), (count, 2)]) {
            let Tables { words, .. } = tables(&vec![reload; count]);
            let (mut table, mut next, mut loaded, mut ran) = (&words[1..], 0, None, Vec::new());
            while ran.len() < 2 * count {
                let (action, address) = (table[2 * next], table[2 * next + 1] / 4);
                next = (next + 1) % TABLE_COMMANDS;
                match action & !COUNT {
                    FETCH_CODE if action & COUNT == 1 => loaded = Some(address / 5),
                    FETCH_CODE => {
                        let fetched = &words[address as usize..][..(action & COUNT) as usize];
                        assert_eq!(fetched[0], 0x1520_0000 | (fetched.len() as u32 - 3));
                        assert!(fetched.ends_with(&[0x1503_0001, 0]));
                        (table, next) = (&fetched[1..], 0);
                    }
                    RUN_AND_CONTINUE | RUN_LAST => ran.push((loaded.take().unwrap(), action)),
                    JUMP => next = (next + 31 + action as usize) % TABLE_COMMANDS,
                    other => assert_eq!(other, FETCH_UNIFORMS),
                }
            }
            let run = |pass| if pass + 1 == count as u32 { RUN_LAST } else { RUN_AND_CONTINUE };
            let once: Vec<_> = (0..count as u32).map(|pass| (pass, run(pass) | (pass + 1))).collect();
            assert_eq!(ran, once.repeat(2), "{count} passes");
        }
    }
}
