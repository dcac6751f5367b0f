//! Finds the registers in which fragment code keeps given values, by running it on symbols.
//!
//! So the scheduler keeps no record, and a home is never wrong: a register is one while it has the value's term.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::term::{Term, Word};
use super::{decoded, selected};
use crate::backend::fragment::machine::{Machine, Operand};
use crate::isa::block::Block;
use crate::model::interface::Interface;
use crate::model::program::{FragmentProgram, Part};
use crate::model::variables::{File, Home, Register, Variables};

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
    let mut wanted: FxHashMap<Term, (Operand, SmallVec<[u32; 1]>)> = FxHashMap::default();
    for (&(value, operand), term) in
        values.iter().zip(terms).filter(|it| ![Term::ZERO, Term::ONE].contains(&it.1))
    {
        let (first, values) = wanted.entry(term).or_insert((operand, SmallVec::new()));
        values.extend((*first == operand).then_some(value));
    }

    let steps = steps(&passes);
    let mut homes: Vec<Home> = Vec::new();
    // What each register holds, and the homes that are open in each of its parts.
    let mut held: Vec<(Word, [Range<usize>; 3])> = Vec::new();
    let mut step = 0;
    let mut observe = |files: [(File, &[Word]); 4]| {
        let count = files.iter().map(|file| file.1.len()).sum();
        held.resize(count, (Word::UNWRITTEN, Default::default()));
        let mut rest = &mut held[..];
        for (file, words) in files {
            let own = rest.split_off_mut(..words.len()).unwrap_or_default();
            for (index, (&word, (old, open))) in
                words.iter().zip(own).enumerate().filter(|(_, it)| *it.0 != it.1.0)
            {
                for part in [Part::Fp20, Part::Fx10Low, Part::Fx10High] {
                    let term = word.held(part);
                    if term == old.held(part) {
                        continue;
                    }
                    homes[open[part as usize].clone()].iter_mut().for_each(|home| home.steps.end = step);
                    let (first, register) = (homes.len(), Register::new(file, index, part as usize));
                    let values = term.and_then(|term| wanted.get(&term)).into_iter().flat_map(|it| &it.1);
                    homes.extend(values.map(|&value| Home {
                        value,
                        register,
                        steps: step..steps.len() as u32,
                    }));
                    open[part as usize] = first..homes.len();
                }
                *old = word;
            }
        }
        step += 1;
    };
    decoded::run(program, &passes, interface, &expected, &mut observe);
    homes.sort_by_key(|home| (home.value, home.steps.start));
    Some(Variables { steps, homes, ..Variables::NONE })
}

/// The bytes of each load, MFU instruction, fetch, packet and store, in the order in which they run.
fn steps(passes: &[Block]) -> Vec<Range<u32>> {
    let (mut steps, mut start) = (Vec::new(), 0);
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
