//! An exhaustive search for the best schedule of a small program, to show how far the default search is from it.
//!
//! It tries every row count, every split into rounds, and every split of a round into packets. It counts registers
//! but does not place them, so no real schedule is shorter than what it finds, and some may have to be longer.

use index_vec::Idx;
use rustc_hash::FxHashMap;

use super::*;
use crate::backend::fragment::bound::Bound;
use crate::backend::fragment::machine::{Addressing, Class, Feed, InstId, Kind, PerInst};
use crate::backend::fragment::schedule::Unit;
use crate::isa::fragment::{EXEC_ENTRIES, MAX_ROWS, ROW_REGISTERS};
use crate::model::dice::Dice;

/// A set of instructions.
type Set = u32;

const IMPOSSIBLE: usize = 1000;

fn members(set: Set) -> impl Iterator<Item = InstId> {
    (0..Set::BITS as usize).filter(move |id| set >> id & 1 != 0).map(InstId::from_usize)
}

/// The subsets of `set` that are not empty.
fn subsets(set: Set) -> impl Iterator<Item = Set> {
    std::iter::successors(Some(set), move |subset| Some(subset.wrapping_sub(1) & set))
        .take_while(|&subset| subset != 0)
}

fn set_of(insts: &[InstId]) -> Set {
    insts.iter().fold(0, |set, id| set | 1 << id.index())
}

struct Exhaustive<'a> {
    problem: &'a Problem,
    rows: usize,
    /// For each instruction, those that must come before it.
    inputs: PerInst<Set>,
    /// By the instructions that are left.
    clocks: FxHashMap<Set, usize>,
    packets: FxHashMap<Set, usize>,
}

impl Exhaustive<'_> {
    fn of_unit(&self, set: Set, unit: Unit) -> Set {
        members(set).filter(|&id| self.problem.node(id).unit == unit).fold(0, |set, id| set | 1 << id.index())
    }

    /// The fewest clocks for the instructions that are `left`.
    fn clocks(&mut self, left: Set) -> usize {
        if left == 0 || self.clocks.contains_key(&left) {
            return self.clocks.get(&left).copied().unwrap_or(0);
        }
        let mut best = IMPOSSIBLE;
        for round in subsets(left) {
            if let Some(clocks) = self.round(round, left) {
                best = best.min(clocks + self.clocks(left & !round));
            }
        }
        self.clocks.insert(left, best);
        best
    }

    /// The clocks of a round that runs just `round`, if one can.
    fn round(&mut self, round: Set, left: Set) -> Option<usize> {
        let (problem, rows) = (self.problem, self.rows);
        for id in members(round) {
            let waits_for = self.inputs[id] & left;
            let is_in_time = |input| problem.rounds_between(input, id) == 0;
            (waits_for & !round == 0 && members(waits_for).all(is_in_time)).then_some(())?;
        }
        let (mut mfu, mut fetches, mut fed, mut loaded) = (0, 0, 0, 0);
        for id in members(self.of_unit(round, Unit::Front)) {
            let (functions, feeds) = match problem.machine.inst(id).kind {
                Kind::Fetch(fetch) => (usize::from(fetch.addressing != Addressing::Plain), fetch.feeds),
                Kind::Function(_, feed) => (1, [Some(feed), None, None, None]),
                _ => unreachable!("these programs do not blend"),
            };
            let varyings = feeds.iter().filter(|feed| matches!(feed, Some(Feed::Varying(_)))).count();
            (mfu, fetches, fed) =
                (mfu + functions, fetches + usize::from(feeds[1].is_some()), fed + varyings);
        }
        let mut held = 0;
        for reg in problem.machine.registers.indices() {
            let readers = set_of(problem.readers.of(reg));
            let is_written = members(!left & ((1 << problem.nodes.len()) - 1))
                .any(|id| problem.node(id).unit != Unit::None && problem.machine.inst(id).reg == reg);
            match problem.class(reg) {
                Class::Varying(_) => loaded += usize::from(readers & round != 0 && readers & !left == 0),
                _ => held += usize::from(problem.holds_a_row(reg) && is_written && readers & left != 0),
            }
        }
        mfu += (fed + loaded).div_ceil(ROW_REGISTERS);
        let packets = self.packets(self.of_unit(round, Unit::Alu));
        let fits = packets.max(mfu) <= EXEC_ENTRIES * rows && held + fed + loaded <= ROW_REGISTERS * rows;
        (fits && fetches <= rows).then_some(packets.max(mfu).max(rows))
    }

    /// The fewest packets for these slots of one round.
    fn packets(&mut self, slots: Set) -> usize {
        if slots == 0 || self.packets.contains_key(&slots) {
            return self.packets.get(&slots).copied().unwrap_or(0);
        }
        let mut best = IMPOSSIBLE;
        for packet in subsets(slots).filter(|packet| packet.count_ones() <= 4) {
            let fused = |id| self.problem.node(id).fuses.map_or(0, |link| 1 << link.index() & packet);
            if members(packet).all(|id| self.inputs[id] & slots & !fused(id) == 0) {
                best = best.min(1 + self.packets(slots & !packet));
            }
        }
        self.packets.insert(slots, best);
        best
    }
}

fn fewest_clocks(problem: &Problem) -> usize {
    let inputs: PerInst<Set> = problem.nodes.iter().map(|node| set_of(&node.after)).collect();
    let on_rows = |rows| {
        let (clocks, packets) = Default::default();
        let mut search = Exhaustive { problem, rows, inputs: inputs.clone(), clocks, packets };
        let all = (1 << problem.nodes.len()) - 1;
        search.clocks(all & !search.of_unit(all, Unit::None))
    };
    (1..=MAX_ROWS).map(on_rows).min().unwrap()
}

/// A few operations on four varyings, each mostly of recent values, with the last four as the colour.
fn small_program(random: &mut Dice) -> String {
    let mut text = lanes("%# = varying.0.#");
    let count = 8 + random.below(6);
    for value in 4..count {
        let [a, b] = [3, value].map(|reach| value - 1 - random.below(reach));
        text += &match random.pick(&["add", "add", "mul", "mul", "mul", "max", "rsq", "sin", "texel"]) {
            "texel" => format!("%s{value} = sample.0 %{a} %{b} / %{value} = texel.1 %s{value} / "),
            op @ ("rsq" | "sin") => format!("%{value} = {op} %{b} / "),
            op => format!("%{value} = {op} %{a} %{b} / "),
        };
    }
    (0..4).fold(text, |text, lane| text + &format!("color.0.{lane} = %{} / ", count - 1 - lane))
}

#[test]
fn the_default_search_comes_near_the_best_schedule_of_small_programs() {
    const PROGRAMS: usize = 150;
    let mut random = Dice(5);
    let (mut programs, mut at_best, mut found, mut best) = (0, 0, 0, 0);
    while programs < PROGRAMS {
        let text = small_program(&mut random);
        let compiled = compiled_alone(&placed(graph_of(&text)));
        let problem = Problem::new(compiled.machine, 0);
        if problem.nodes.iter().filter(|node| node.unit != Unit::None).count() > 12 {
            continue;
        }
        let (clocks, fewest) = (cost_of(&compiled.program).clocks as usize, fewest_clocks(&problem));
        let bound = Bound::new(&problem).units.clocks() as usize;
        assert!(bound <= fewest && fewest <= clocks, "{bound} <= {fewest} <= {clocks} for {text}");
        (programs, at_best) = (programs + 1, at_best + usize::from(clocks == fewest));
        (found, best) = (found + clocks, best + fewest);
    }
    println!("{at_best} of {PROGRAMS} programs are at the best; {found} clocks against {best}");
    assert!(100 * found <= 110 * best);
}
