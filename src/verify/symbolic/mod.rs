//! Proves that fragment code computes the selected program, for all inputs.
//!
//! `selected` gives each operation of the selected program its symbolic value. `decoded` runs the final bytes on
//! symbolic registers, and knows nothing of the schedule. Both must make the same stores, of the same values, after
//! the same kills. The timing rules have been checked before, so a result may be written at once.

mod decoded;
pub(super) mod homes;
mod selected;
mod term;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use self::term::{Term, Word};
use crate::backend::fragment::machine::Machine;
use crate::isa::block::Block;
use crate::model::format::{Channels, Level};
use crate::model::interface::Interface;
use crate::model::program::{CellSource, FragmentProgram, LoadSource, Part};

/// Consecutive registers.
type Words = SmallVec<[Word; 4]>;

/// Where a store goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Surface {
    Color(u8),
    /// The same, through the logic operation.
    Logic(u8),
    Depth,
    Stencil,
    Coverage,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Store {
    surface: Surface,
    data: Vec<Term>,
    /// The conditions of the kills before it, sorted.
    kills: Vec<Term>,
}

/// What the selected program does.
#[derive(Default)]
struct Expected {
    stores: Vec<Store>,
    /// Every slot's result, before it is rounded.
    results: Vec<Term>,
    /// The results that are 0 or 1, which a condition register therefore keeps.
    booleans: FxHashSet<Term>,
    /// The sums that must be rounded by themselves, with their instructions.
    exact: Vec<(usize, Term)>,
}

/// What the code does.
#[derive(Default)]
struct Found {
    stores: Vec<Store>,
    /// Every slot's result, before it is rounded. If it must be a selected one, with its pass, packet and slot.
    results: Vec<(Term, Option<[usize; 3]>)>,
}

/// Fails with the first difference between `passes`, which are the code of `program`, and `machine`.
pub(super) fn check(
    machine: &Machine,
    program: &FragmentProgram,
    passes: &[Block],
    interface: &Interface,
) -> Result<(), String> {
    let mut expected = selected::evaluate(machine, []).0;
    let mut found = decoded::run(program, passes, interface, &expected, &mut ());
    expected.stores.sort();
    found.stores.sort();
    let surfaces = |stores: &[Store]| stores.iter().map(|store| store.surface).collect::<Vec<_>>();
    let (wanted, made) = (surfaces(&expected.stores), surfaces(&found.stores));
    if wanted != made {
        return Err(format!("the code stores {made:?}, not {wanted:?}"));
    }
    let selected: FxHashSet<Term> = expected.results.iter().copied().collect();
    let stray =
        found.results.iter().find_map(|&(result, place)| place.filter(|_| !selected.contains(&result)));
    let clue = stray.map_or(String::new(), |[pass, packet, slot]| {
        format!("; the first stray value is in pass {pass}, packet {packet}, slot {slot}")
    });
    for (Store { surface, data, kills }, store) in expected.stores.iter().zip(&found.stores) {
        if let Some(index) = data.iter().zip(&store.data).position(|(a, b)| a != b) {
            return Err(format!("component {index} of {surface:?} is not the selected value{clue}"));
        }
        if *kills != store.kills {
            return Err(format!("{surface:?} is not stored after the selected kills{clue}"));
        }
    }
    let computed: FxHashSet<Term> = found.results.iter().map(|&(result, _)| result).collect();
    match expected.exact.iter().find(|(_, sum)| !computed.contains(sum)) {
        Some((inst, _)) => Err(format!("the exact sum %{inst} is part of a longer one")),
        None => Ok(()),
    }
}

/// What a load puts in `part` of a uniform register.
fn loaded(source: LoadSource, part: Part) -> Word {
    match source {
        LoadSource::Bits(bits) => Word::literal(part.place(bits)),
        _ => Word::rounded(part, Term::of(("load", source))),
    }
}

fn interpolated(source: CellSource) -> Term {
    Term::of(("cell", source))
}

/// The registers that a texel or an old colour fills.
fn color(source: Term, channels: Channels) -> Words {
    let channel = |channel: u8| Term::of((source, channel));
    match channels {
        Channels::Fixed => Words::from_slice(&[0, 2].map(|low| Word::pair(channel(low), channel(low + 1)))),
        _ => channels.list().iter().map(|&index| Word::fp20(channel(index))).collect(),
    }
}

fn texel(
    sampler: u32,
    coordinates: &[Term],
    level: (Level, Term),
    channels: Channels,
    is_shared: bool,
) -> Words {
    let level = Some(level).filter(|level| level.0 != Level::Implicit);
    color(Term::of(("fetch", sampler, coordinates, level, is_shared)), channels)
}

fn destination(target: u8, channels: Channels, is_shared: bool) -> Words {
    color(Term::of(("destination", target, is_shared)), channels)
}

/// The four halves of a target's pixel as its surface holds them.
fn raw_pixel(target: u8) -> [Term; 4] {
    [0, 1, 2, 3].map(|half| Term::of(("raw", target, half)))
}

/// The three results of the cube set-up.
fn cube(direction: [Term; 3]) -> [Term; 3] {
    [0, 1, 2].map(|axis| Term::of(("cube", axis, direction)))
}

/// What the pixel in one corner of the quad has for `term`.
fn neighbour(term: Term, corner: usize) -> Term {
    Term::of(("quad", corner, term))
}
