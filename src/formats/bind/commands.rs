//! The words that load a program's code and registers, and the sequencer's command table.
//!
//! One pass is uploaded through the channel. Several lie in GPU memory, after their uniform reloads, and the
//! sequencer fetches them for each batch of pixels as its table of 16 commands says.

use super::uploads::Template;
use super::{Commands, Place, host1x};
use crate::formats::reflect::{Fragment, Link, Pass, StateRegister, Vertex};
use crate::isa::block::HEADER_WORDS;

const VERTEX_CODE_INDEX: u32 = 0x205;
const VERTEX_CODE_DATA: u32 = 0x206;
const FIRST_LINK_INSTRUCTION: u32 = 0x300;
const LINK_SETUP: u32 = 0x343;
/// The bits of [`LINK_SETUP`] that every driver sets, with culling off.
const LINK_SETUP_FIXED: u32 = 0xb8e0_0000;
const SEQUENCER_SETUP: (u32, u32) = (0x501, 0x2232_12cf);
/// The quad counter and the three upload counters.
const COUNTERS: [u32; 4] = [0x545, 0xe22, 0x603, 0x803];
const SEQUENCER_START: u32 = 0x503;
const TABLE: u32 = 0x520;
const TABLE_COMMANDS: usize = 16;

// The first word of a command; its low bits take a count of words, EXECs or commands.
const FETCH_UNIFORMS: u32 = 0;
const FETCH_CODE: u32 = 0x1000_0000;
const RUN_AND_CONTINUE: u32 = 0x2000_2000;
const RUN_LAST: u32 = 0x2000_4000;
const RUN_ONLY: u32 = 0x2000_6000;
const JUMP: u32 = 0x4000_0000;
const JUMP_DISTANCE: u32 = 31;

/// Commands for memory at address 0.
#[derive(Clone, Debug, Default)]
pub(super) struct Relocatable {
    pub commands: Commands,
    /// The words that hold an address in that memory.
    pub addresses: Vec<Place>,
}

/// One entry of the sequencer's table.
#[derive(Clone, Copy)]
struct Command {
    action: u32,
    /// The index in memory of the first word to fetch.
    from: Option<usize>,
}

impl Command {
    fn fetch(action: u32, from: usize, words: usize) -> Self {
        Command { action: action | words as u32, from: Some(from) }
    }

    fn plain(action: u32) -> Self {
        Command { action, from: None }
    }
}

pub(super) fn bind(
    vertex: &Vertex,
    link: &Link,
    fragment: &Fragment,
    state: &[StateRegister],
    uploads: &Template,
) -> Relocatable {
    let mut bind = Relocatable::default();
    let words = &mut bind.commands.words;
    host1x::imm(words, VERTEX_CODE_INDEX, 0);
    host1x::nonincr(words, VERTEX_CODE_DATA, &vertex.code);
    host1x::incr(words, FIRST_LINK_INSTRUCTION, &link.code);
    for state in state {
        let fixed = if state.register == LINK_SETUP { LINK_SETUP_FIXED } else { 0 };
        host1x::incr(words, state.register, &[fixed | state.value]);
    }
    host1x::incr(words, SEQUENCER_SETUP.0, &[SEQUENCER_SETUP.1]);
    COUNTERS.iter().for_each(|&counter| host1x::imm(words, counter, 0));

    if let [only] = &fragment.passes[..] {
        // The whole table, so that nothing is left of an earlier program's passes.
        let mut table = [0; 2 * TABLE_COMMANDS];
        table[0] = RUN_ONLY | execs(only);
        host1x::incr(words, TABLE, &table);
        words.extend(&only.code[HEADER_WORDS..]);
    } else {
        let commands = bind.lay_out(&fragment.passes, uploads);
        bind.tables(commands);
    }
    bind
}

fn execs(pass: &Pass) -> u32 {
    pass.code[HEADER_WORDS - 1]
}

impl Relocatable {
    /// Fills the memory with the reloads and the code, and returns the commands that run them once.
    fn lay_out(&mut self, passes: &[Pass], uploads: &Template) -> Vec<Command> {
        let memory = &mut self.commands.memory;
        memory.clone_from(&uploads.commands.memory);
        let mut commands = Vec::new();
        let mut reload = 0;
        for (number, (pass, &reload_words)) in passes.iter().zip(&uploads.reload_words).enumerate() {
            if reload_words > 0 {
                commands.push(Command::fetch(FETCH_UNIFORMS, reload, reload_words));
                reload += reload_words;
            }
            let code = &pass.code[HEADER_WORDS..];
            commands.push(Command::fetch(FETCH_CODE, memory.len(), code.len()));
            memory.extend(code);
            let run = if number + 1 == passes.len() { RUN_LAST } else { RUN_AND_CONTINUE };
            commands.push(Command::plain(run | execs(pass)));
        }
        commands
    }

    /// Writes tables that repeat `commands` for ever.
    fn tables(&mut self, mut commands: Vec<Command>) {
        if commands.len() <= TABLE_COMMANDS {
            // A full table needs no jump: the vendor's table for eight passes has none.
            if commands.len() < TABLE_COMMANDS {
                commands.push(Command::plain(JUMP | (commands.len() as u32).wrapping_neg() & JUMP_DISTANCE));
            }
            return self.table(&commands, false);
        }
        // Each table ends by fetching the words that write and start the next; the last fetches the first.
        let parts: Vec<&[Command]> = commands.chunks(TABLE_COMMANDS - 1).collect();
        let mut fetches = Vec::new();
        let mut from = self.commands.memory.len();
        for part in &parts {
            let words = 1 + 2 * (part.len() + 1) + 2;
            fetches.push(Command::fetch(FETCH_CODE, from, words));
            from += words;
        }
        let table = |index: usize| [parts[index], &[fetches[(index + 1) % parts.len()]]].concat();
        (0..parts.len()).for_each(|index| self.table(&table(index), true));
        self.table(&table(0), false);
    }

    /// Appends the words that write one table and start it.
    fn table(&mut self, commands: &[Command], in_memory: bool) {
        let words = if in_memory { &mut self.commands.memory } else { &mut self.commands.words };
        let first = words.len() + 1;
        let fetches = commands.iter().enumerate().filter(|(_, command)| command.from.is_some());
        self.addresses.extend(fetches.map(|(entry, _)| Place { in_memory, index: first + 2 * entry + 1 }));
        let encode = |command: &Command| [command.action, 4 * command.from.unwrap_or(0) as u32];
        host1x::incr(words, TABLE, &commands.iter().flat_map(encode).collect::<Vec<_>>());
        host1x::incr(words, SEQUENCER_START, &[0]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tables for passes of 1, 2, 3... EXECs, whose code is one word: the pass's number.
    fn tables(reload_words: &[usize]) -> Relocatable {
        let pass = |number| Pass { code: vec![0, 0, 1, number + 1, number], reloads: Vec::new() };
        let passes: Vec<Pass> = (0..reload_words.len() as u32).map(pass).collect();
        let mut uploads = Template { reload_words: reload_words.to_vec(), ..Template::default() };
        uploads.commands.memory = vec![0; reload_words.iter().sum()];
        let mut bind = Relocatable::default();
        let commands = bind.lay_out(&passes, &uploads);
        bind.tables(commands);
        bind
    }

    #[test]
    fn two_passes_with_reloads_get_a_table_of_the_vendors_form() {
        let bind = tables(&[9, 9]);
        let expected = [
            [0x1520_000e].as_slice(),
            &[9, 0, 0x1000_0001, 72, 0x2000_2001, 0],
            &[9, 36, 0x1000_0001, 76, 0x2000_4002, 0],
            &[0x4000_001a, 0, 0x1503_0001, 0],
        ];
        assert_eq!(bind.commands.words, expected.concat());
        assert_eq!(bind.addresses.iter().map(|place| place.index).collect::<Vec<_>>(), [2, 4, 8, 10]);
    }

    #[test]
    fn any_number_of_passes_run_in_order_and_repeat() {
        for (count, reload) in (2..=33).flat_map(|count| [(count, 0), (count, 2)]) {
            let Commands { words, memory } = tables(&vec![reload; count]).commands;
            let (mut table, mut next, mut loaded, mut ran) = (&words[1..], 0, None, Vec::new());
            while ran.len() < 2 * count {
                let (action, address) = (table[2 * next], table[2 * next + 1] as usize / 4);
                next = (next + 1) % TABLE_COMMANDS;
                match action & !0xfff {
                    FETCH_CODE if action & 0xfff == 1 => loaded = Some(memory[address]),
                    FETCH_CODE => {
                        let fetched = &memory[address..][..action as usize & 0xfff];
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
