//! Finds the registers in which fragment code keeps given values, by running it on symbols.
//!
//! So the scheduler keeps no record, and a home is never wrong: a register is one while it has the value's term.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::decoded::{self, Observer};
use super::selected;
use super::term::{Term, Word};
use crate::backend::fragment::machine::{Machine, Operand};
use crate::isa::block::Block;
use crate::model::interface::Interface;
use crate::model::program::{FragmentProgram, Part};
use crate::model::variables::{File, Home, Register, Variables};

/// The parts of all registers of a fragment program have numbers below this.
const REGISTERS: usize = 256;

/// The steps of `program` and the homes of `values`, which are operands of `machine`, each with its number.
///
/// `machine` is a selection of the graph that `program` was compiled from.
pub(crate) fn homes(
    machine: &Machine,
    values: &[(u32, Operand)],
    program: &FragmentProgram,
    interface: &Interface,
) -> Option<Variables> {
    let passes: Vec<Block> =
        program.passes.iter().map(|pass| Block::decode(&pass.code).ok()).collect::<Option<_>>()?;
    let (expected, terms) = selected::evaluate(machine, values.iter().map(|value| value.1));
    // Sums that differ only in their rounding have one term, so it stands for the first of them alone.
    let mut wanted = Wanted::with_capacity_and_hasher(values.len(), Default::default());
    for (&(value, operand), term) in
        values.iter().zip(terms).filter(|it| ![Term::ZERO, Term::ONE].contains(&it.1))
    {
        let (first, values) = wanted.entry(term).or_insert((operand, SmallVec::new()));
        if *first == operand {
            values.push(value);
        }
    }

    let steps = steps(&passes);
    let (homes, end) = (Vec::with_capacity(2 * values.len()), steps.len() as u32);
    let mut tracker = Tracker { wanted, homes, open: [Open::default(); REGISTERS], step: 0, end };
    decoded::run(program, &passes, interface, &expected, &mut tracker);
    let mut homes = tracker.homes;
    homes.retain(|home| !home.steps.is_empty());
    homes.sort_unstable_by_key(|home| {
        u128::from(home.value) << 48 | u128::from(home.steps.start) << 16 | u128::from(home.register.0)
    });
    Some(Variables { steps, homes, ..Variables::NONE })
}

/// For each term, the first operand that has it and the values that are this operand.
type Wanted = FxHashMap<Term, (Operand, SmallVec<[u32; 2]>)>;

/// The homes that one part of a register is now, as a range of the tracker's.
#[derive(Clone, Copy, Default)]
struct Open {
    start: u32,
    end: u32,
}

struct Tracker {
    wanted: Wanted,
    homes: Vec<Home>,
    /// By the number of a [`Register`].
    open: [Open; REGISTERS],
    /// The next step, and the number of steps.
    step: u32,
    end: u32,
}

impl Observer for Tracker {
    fn step(&mut self) {
        self.step += 1;
    }

    fn wrote(&mut self, file: File, index: usize, word: &Word) {
        for part in [Part::Fp20, Part::Fx10Low, Part::Fx10High] {
            let register = Register::new(file, index, part as usize);
            let values = word.held(part).and_then(|term| self.wanted.get(&term)).map_or(&[][..], |it| &it.1);
            let open = &mut self.open[usize::from(register.0)];
            let old = &mut self.homes[open.start as usize..open.end as usize];
            // A value has one term, so the first tells whether the part holds what it did.
            if old.first().map(|home| &home.value) == values.first() {
                continue;
            }
            old.iter_mut().for_each(|home| home.steps.end = self.step);
            open.start = self.homes.len() as u32;
            self.homes.extend(values.iter().map(|&value| Home {
                value,
                register,
                steps: self.step..self.end,
            }));
            open.end = self.homes.len() as u32;
        }
    }
}

/// The bytes of each load, MFU instruction, fetch, packet and store, in the order in which they run.
fn steps(passes: &[Block]) -> Vec<Range<u32>> {
    let count =
        passes.iter().map(|block| 3 * block.execs.len() + block.mfu.len() + block.packets.len()).sum();
    let (mut steps, mut start) = (Vec::with_capacity(count), 0);
    for block in passes {
        let layout = block.layout();
        let mut add = |offset: u32, bytes: u32| steps.push(start + offset..start + offset + bytes);
        for round in block.rounds() {
            for exec in round.clone() {
                add(layout.pseq(exec), 4);
                block.execs[exec].mfu.range().for_each(|index| add(layout.mfu(index), 8));
                add(layout.tex(exec), 4);
            }
            let packets = block.execs[round.clone()].iter().flat_map(|exec| exec.alu.range());
            packets.for_each(|index| add(layout.slot(index, 0), 32));
            round.for_each(|exec| add(layout.dw(exec), 4));
        }
        start += layout.size();
    }
    steps
}
