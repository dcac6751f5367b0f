//! How many registers hold a value that is still needed, at each operation of finished code, and what each spill moves.

use super::access::{Access, Parts};
use super::schedule::{Step, Unit};
use crate::model::source::Origin;

/// The operations that run at one moment, each as a step and a position in it.
type Moment = Vec<(usize, usize)>;

/// Fills in `live` and `spilled` of every operation. A register has `width` parts.
pub(super) fn annotate(steps: &mut [Step], width: u32) {
    let moments = in_order(steps);
    let accesses: Vec<Access> = moments.iter().map(|moment| joined(steps, moment)).collect();
    let first_of_step = |step: usize| moments.partition_point(|moment| moment[0].0 < step);

    // What is needed before each moment. Only a jump backwards makes a second sweep find more.
    let mut needed: Vec<Parts> = vec![0; moments.len() + 1];
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (index, access) in accesses.iter().enumerate().rev() {
            let after = needed[index + 1] | access.jump.map_or(0, |step| needed[first_of_step(step)]);
            let before = access.reads | after & !if access.is_conditional { 0 } else { access.writes };
            has_grown |= std::mem::replace(&mut needed[index], before) != before;
        }
    }

    let registers = |parts: Parts| {
        (0..Parts::BITS / width)
            .filter(|register| parts >> (width * register) & ((1 << width) - 1) != 0)
            .count() as u32
    };
    let mut written: Parts = 0;
    let mut writers = [Origin::NONE; Parts::BITS as usize];
    for (index, moment) in moments.iter().enumerate() {
        let before = needed[index] & written;
        written |= accesses[index].writes;
        let live = registers(before).max(registers(needed[index + 1] & written));
        for &(step, position) in moment {
            let operation = &mut steps[step].operations[position];
            operation.live = live;
            if operation.moves_spill && operation.unit == Unit::Store {
                operation.spilled = bits(operation.access.reads).map(|bit| writers[bit]).collect();
                operation.spilled.dedup();
            }
            let origin = operation.origins.first().copied().unwrap_or_default();
            bits(operation.access.writes).for_each(|bit| writers[bit] = origin);
        }
    }
}

fn bits(parts: Parts) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(parts), |rest| Some(rest & rest.checked_sub(1)?));
    rests.filter(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// A round runs unit by unit: the loads, MFU instructions and fetches of all its EXECs, then its packets, then its
/// stores. The slots of a packet run at once, as do the two units of a vertex instruction.
fn in_order(steps: &[Step]) -> Vec<Moment> {
    let mut timed = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        for (position, operation) in step.operations.iter().enumerate() {
            let (phase, turn) = match operation.unit {
                Unit::Load | Unit::Vector | Unit::Scalar => (0, 0),
                Unit::Mfu => (0, 1),
                Unit::Tex => (0, 2),
                Unit::Alu => (1, 0),
                Unit::Store => (2, 0),
            };
            timed.push(((step.pass, step.round, phase, index, turn, operation.issue), (index, position)));
        }
    }
    timed.sort_unstable();
    timed.chunk_by(|a, b| a.0 == b.0).map(|moment| moment.iter().map(|it| it.1).collect()).collect()
}

fn joined(steps: &[Step], moment: &Moment) -> Access {
    let accesses = moment.iter().map(|&(step, position)| steps[step].operations[position].access);
    accesses.fold(Access::default(), |all, one| Access {
        reads: all.reads | one.reads,
        writes: all.writes | one.writes,
        is_conditional: all.is_conditional || one.is_conditional,
        jump: all.jump.or(one.jump),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::stats::schedule::Operation;

    /// The live registers of a vertex program, given as the temporaries that each instruction reads and writes.
    fn live(code: &[(&[u32], &[u32], Option<usize>)]) -> Vec<u32> {
        let parts = |registers: &[u32]| registers.iter().map(|register| 1 << (4 * register)).sum();
        let step = |&(reads, writes, jump): &(&[u32], &[u32], _)| {
            let access = Access { reads: parts(reads), writes: parts(writes), jump, is_conditional: false };
            Step {
                operations: vec![Operation::new(Unit::Vector, String::new(), Vec::new(), access)],
                ..Step::default()
            }
        };
        let mut steps: Vec<Step> = code.iter().map(step).collect();
        annotate(&mut steps, 4);
        steps.iter().map(|step| step.operations[0].live).collect()
    }

    #[test]
    fn a_value_lives_from_its_write_to_its_last_read_or_round_its_loop() {
        let code = |jump| {
            [
                (&[][..], &[0][..], None),
                (&[0], &[1], None),
                (&[1], &[2], None),
                (&[2], &[], jump),
                (&[], &[], None),
            ]
        };
        assert_eq!(live(&code(None)), [1, 1, 1, 1, 0]);
        assert_eq!(live(&code(Some(1))), [1, 2, 2, 2, 0]);
    }
}
