//! Makes a schedule shorter, or fits it into fewer rows or out of its spills, by local search.
//!
//! The search works on a [`Timetable`], in which registers are counted but not placed. It drops a clock, and
//! repairs what is then in excess; it does so for as long as that works. The shortest timetable whose values can be
//! placed becomes the schedule. Any outcome is only a proposal, so nothing here has to succeed.

mod board;
mod build;
mod model;
mod place;
mod repair;
mod timetable;

pub(super) use self::model::Model;
use self::repair::Repair;
pub(super) use self::timetable::Timetable;
use super::schedule::{Problem, Schedule};
use crate::model::dice::Dice;
use crate::opt::tuning;

/// What a refinement is after.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    /// The fewest clocks that are possible, and the most that are of use.
    pub least: usize,
    pub most: usize,
    /// About how many moves it may take.
    pub moves: usize,
}

/// A schedule without spills, which is as much longer than `start` as it has to be.
pub(super) fn fit(
    problem: &Problem,
    model: &Model,
    start: &Timetable,
    goal: Goal,
    dice: &mut Dice,
) -> Option<Schedule> {
    let mut repair = Repair::new(model, dice, goal.moves);
    repair.try_edit(Some(start), i32::MAX, |_, _| ());
    let mut is_stretched = false;
    while repair.budget > 0 && repair.board.table.clocks() <= goal.most {
        let is_feasible = repair.run(tuning::patience_to_stretch() * model.ops.len() / 4);
        if let Some(schedule) = is_feasible.then(|| placed(problem, &mut repair, start.clocks())).flatten() {
            return Some(schedule);
        }
        if is_feasible {
            repair.reserve_a_register();
        } else if is_stretched && repair.board.excess > tuning::stubborn_excess() as i32 {
            break;
        } else {
            repair.stretch();
            is_stretched = true;
        }
    }
    None
}

/// The shortest schedule that is found from `start`, if it reaches the goal.
pub(super) fn shorten(
    problem: &Problem,
    model: &Model,
    start: &Timetable,
    goal: Goal,
    dice: &mut Dice,
) -> Option<Schedule> {
    let mut repair = Repair::new(model, dice, goal.moves);
    let patience = tuning::patience() * model.ops.len();
    let mut feasible: Vec<Timetable> = Vec::new();
    let mut base = start.clone();
    if base.clocks() <= goal.most && repair.try_edit(Some(&base), i32::MAX, |_, _| ()) && repair.run(patience)
    {
        base = repair.board.table.clone();
        feasible.push(base.clone());
    }
    while base.clocks() > goal.least && repair.budget > 0 {
        if !cut(&mut repair, &base) {
            break;
        }
        let is_wanted = base.clocks() - 1 <= goal.most;
        if !is_wanted || repair.run(patience) {
            base = repair.board.table.clone();
            feasible.extend(is_wanted.then(|| base.clone()));
        }
    }
    let mut best: Option<Schedule> = None;
    for table in feasible.iter().rev() {
        let most = best.as_ref().map_or(goal.most, |best| best.cost.clocks as usize - 1);
        let Some(spare) = most.checked_sub(table.clocks()) else { break };
        if repair.try_edit(Some(table), 0, |_, _| ()) {
            best = placed(problem, &mut repair, spare).or(best);
        }
    }
    best
}

/// Takes up the best of a few ways to drop a clock from `base`. Where that leaves no room for a chain, the rounds
/// change too.
fn cut(repair: &mut Repair, base: &Timetable) -> bool {
    let mut excess = i32::MAX;
    for turn in 0..8 * tuning::cuts() {
        let cut = |table: &mut Timetable, dice: &mut Dice| {
            (0..turn / 4).for_each(|_| table.regrid(dice.below(table.clocks()), dice));
            table.cut(dice.below(table.clocks()), dice);
        };
        if repair.try_edit(Some(base), excess, cut) {
            excess = repair.board.excess;
        }
        if excess == 0 || (excess < i32::MAX && turn + 1 >= tuning::cuts()) {
            break;
        }
    }
    excess < i32::MAX
}

/// The schedule of a feasible timetable, if its values can be placed with at most `spare` more clocks.
fn placed(problem: &Problem, repair: &mut Repair, spare: usize) -> Option<Schedule> {
    repair.budget -= repair.board.model.ops.len() as isize;
    let tenants = place::place(problem, &repair.board, spare, repair.dice)?;
    build::schedule(problem, &repair.board, &tenants)
}
