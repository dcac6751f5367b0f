//! Orders the packs so that the scalar unit works beside the vector unit as often as it can.
//!
//! The scalar unit runs the special functions and can run any move. What can have no partner goes first, since
//! it only makes more packs ready; of the rest, a pack goes alone only when no two can go together.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::code::{Code, GUARD, Pack, Ports};
use super::operand::{Id, Opcode, Operand};
use super::order::Order;
use super::strategy::Strategy;

/// The most ready packs of each unit that are tried against each other.
const MAX_TRIES: usize = 16;

/// What decides whether a pack can share an instruction.
#[derive(Clone, Copy)]
struct Needs {
    on_vector_unit: bool,
    on_scalar_unit: bool,
    exports: bool,
    ports: Ports,
    /// The number of packs from it to the nearest that the scalar unit can run, itself excluded.
    distance: u32,
}

fn needs(code: &Code, order: &Order, for_assembler: bool) -> Vec<Needs> {
    // Beside a vector operation, the scalar unit sets no flags.
    let guarded = code.packs.iter().filter(|pack| pack.is_guarded());
    let tested: Vec<Id> = guarded.flat_map(|pack| pack.column(GUARD)).filter_map(Operand::id).collect();
    let describe = |pack: &Pack| {
        let is_free_move = pack.op == Opcode::Mov && !pack.results().any(|id| tested.contains(&id));
        let alone = pack.stands_alone() || for_assembler && pack.rows()[0].args[0].absolute;
        Needs {
            on_vector_unit: !alone && !pack.op.is_scalar(),
            on_scalar_unit: !alone && (pack.op.is_scalar() || is_free_move),
            exports: code.exports(pack),
            ports: if alone { Ports::default() } else { pack.ports() },
            distance: u32::MAX,
        }
    };
    let mut needs: Vec<Needs> = code.packs.iter().map(describe).collect();
    for place in (0..needs.len()).rev() {
        let through = |later: usize| {
            if needs[later].on_scalar_unit { 1 } else { needs[later].distance.saturating_add(1) }
        };
        needs[place].distance = order.successors(place).map(through).min().unwrap_or(u32::MAX);
    }
    needs
}

pub(super) fn pair(code: &mut Code, strategy: Strategy, for_assembler: bool) {
    if !code.packs.iter().any(|pack| pack.op.is_scalar() || pack.op == Opcode::Mov) {
        return;
    }
    let mut order = Order::new(code);
    let needs = needs(code, &order, for_assembler);
    let mut packs = Vec::with_capacity(code.packs.len());
    let mut within_horizon: Vec<usize> = Vec::new();
    let urgency: Vec<(u32, Reverse<u32>, usize)> =
        (0..needs.len()).map(|place| (needs[place].distance, Reverse(order.heights[place]), place)).collect();
    // Only the packs that have just become ready are out of order, and they follow the others.
    let mut sorted = 0;
    while order.advance(code) {
        let horizon = strategy.horizon(&order.ready);
        for end in sorted.max(1)..order.ready.len() {
            let key = urgency[order.ready[end]];
            if key < urgency[order.ready[end - 1]] {
                let place = order.ready[..end].partition_point(|&other| urgency[other] < key);
                order.ready[place..=end].rotate_right(1);
            }
        }
        let ready = if strategy.window.is_some() {
            within_horizon.clear();
            within_horizon.extend(order.ready.iter().filter(|&&place| place < horizon));
            &within_horizon
        } else {
            &order.ready
        };
        let is_loner = |&&place: &&usize| !needs[place].on_vector_unit && !needs[place].on_scalar_unit;
        let (first, second) = match ready.iter().filter(is_loner).min() {
            Some(&loner) => (loner, None),
            None => best_pair(code, ready, &needs)
                .map_or((single(code, ready, &order), None), |(a, b)| (a, Some(b))),
        };
        sorted = order.ready.len();
        for place in [Some(first), second].into_iter().flatten() {
            sorted -= 1;
            let mut pack = code.packs[place];
            pack.paired = place != first;
            packs.push(pack);
            order.take(place);
        }
    }
    code.packs = packs;
}

/// The pack to run alone: one that others wait for, since those may be partners for the rest.
fn single(code: &Code, ready: &[usize], order: &Order) -> usize {
    let is_awaited = |&&place: &&usize| order.heights[place] > 0;
    let is_vector =
        |&&place: &&usize| !code.packs[place].op.is_scalar() && code.packs[place].op != Opcode::Mov;
    let awaited = || ready.iter().filter(is_awaited);
    *awaited().find(is_vector).or(awaited().next()).unwrap_or(&ready[0])
}

/// The most urgent packs for the vector and the scalar unit that fit together. Moves fill in last.
fn best_pair(code: &Code, ready: &[usize], needs: &[Needs]) -> Option<(usize, usize)> {
    let on_unit = |scalar: bool| {
        let fits = move |&place: &usize| {
            if scalar { needs[place].on_scalar_unit } else { needs[place].on_vector_unit }
        };
        let with_move = move |is_move: bool| {
            ready
                .iter()
                .copied()
                .filter(fits)
                .filter(move |&place| (code.packs[place].op == Opcode::Mov) == is_move)
        };
        with_move(false).take(MAX_TRIES).chain(with_move(true).take(MAX_TRIES))
    };
    let mut scalars = on_unit(true).peekable();
    scalars.peek()?;
    let vectors: SmallVec<[usize; 2 * MAX_TRIES]> = on_unit(false).collect();
    scalars.find_map(|scalar| {
        let fits = |&vector: &usize| {
            if vector == scalar || needs[vector].exports && needs[scalar].exports {
                return false;
            }
            let mut ports = needs[vector].ports;
            ports.add(&code.packs[scalar]);
            ports.fits()
        };
        vectors.iter().copied().find(fits).map(|vector| (vector, scalar))
    })
}
