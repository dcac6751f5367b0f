//! Gives the uniforms and literals of a schedule their registers.
//!
//! If all of them fit at once, the driver loads them before the draw. Otherwise those that every pass reads
//! stay, and each pass reloads the rest.

use smallvec::SmallVec;

use crate::backend::fragment::Context;
use crate::backend::fragment::machine::{Machine, Source, Target, Uniform};
use crate::backend::fragment::schedule::{Place, Schedule};
use crate::isa::fragment::{QUAD_UNIFORMS, Register, UNIFORMS};
use crate::model::interface::UniformScalar;
use crate::model::program::{LoadSource, Part, UniformLoad};

/// Uniforms with their registers, in the order of their indices in the machine.
type Table = Vec<(u32, UniformLoad)>;

/// Where every uniform is, in every pass.
pub(super) struct Layout {
    pub fixed: Vec<UniformLoad>,
    always: Table,
    reloaded: Vec<Table>,
}

/// The registers that are still free.
#[derive(Clone, Copy)]
struct Free {
    registers: u32,
    /// A register whose high half is free.
    half: Option<u8>,
}

impl Free {
    /// The first of `count` consecutive registers.
    fn take(&mut self, count: u32) -> Option<u8> {
        let run = (1 << count) - 1;
        let first = (0..=UNIFORMS as u32 - count).find(|first| self.registers >> first & run == run)?;
        self.registers &= !(run << first);
        Some(first as u8)
    }

    fn place(&mut self, machine: &Machine, indices: impl IntoIterator<Item = u32>) -> Option<Table> {
        let mut place = |Uniform { source, narrow }| {
            let (register, part) = match (narrow, self.half) {
                (false, _) => (self.take(1)?, Part::Fp20),
                (true, Some(_)) => (self.half.take()?, Part::Fx10High),
                (true, None) => {
                    let register = self.take(1)?;
                    (*self.half.insert(register), Part::Fx10Low)
                }
            };
            Some(UniformLoad { register, part, source })
        };
        indices.into_iter().map(|index| Some((index, place(machine.uniforms[index as usize])?))).collect()
    }
}

/// The first scalar and the size of each vector that the program reads a part of, if vectors must stay whole.
fn whole_vectors(machine: &Machine, context: &Context) -> Vec<(UniformScalar, u32)> {
    let vector = |uniform: &Uniform| match uniform.source {
        LoadSource::Uniform(scalar) if context.options.whole_uniforms => {
            let size = u32::from(context.interfaces.uniform(scalar).shape.components);
            Some((UniformScalar { index: scalar.index - scalar.index % size, ..scalar }, size))
        }
        _ => None,
    };
    let mut vectors: Vec<_> = machine.uniforms.iter().filter_map(vector).collect();
    vectors.sort_unstable();
    vectors.dedup();
    vectors
}

/// The halves of registers that go to components which are loaded only because their vectors must stay whole.
pub(in crate::backend::fragment) fn padding(machine: &Machine, context: &Context) -> u32 {
    let read =
        machine.uniforms.iter().filter(|uniform| matches!(uniform.source, LoadSource::Uniform(_))).count()
            as u32;
    2 * whole_vectors(machine, context).iter().map(|&(_, size)| size).sum::<u32>().saturating_sub(read)
}

/// For each pass, the uniforms that it reads from registers, in order.
fn read_by_pass(machine: &Machine, schedule: &Schedule) -> Vec<Vec<u32>> {
    let starts =
        schedule.rounds.iter().enumerate().filter(|(_, round)| round.starts_pass).map(|(number, _)| number);
    let starts: SmallVec<[usize; 4]> = starts.collect();
    let mut passes = vec![Vec::new(); starts.len()];
    for (alu, issue) in
        machine.insts.iter().zip(&schedule.issues).filter_map(|(inst, issue)| Some((inst.alu()?, issue)))
    {
        let pass = &mut passes[starts.partition_point(|&start| start <= issue.time.round()) - 1];
        for (operand, place) in alu.operands().zip(issue.sources) {
            if let (Source::Uniform(index), Place::Nowhere) = (operand.source, place) {
                pass.push(index);
            }
        }
    }
    for pass in &mut passes {
        pass.sort_unstable();
        pass.dedup();
    }
    passes
}

impl Layout {
    pub fn new(machine: &Machine, schedule: &Schedule, context: &Context) -> Layout {
        let shared = QUAD_UNIFORMS
            .iter()
            .filter(|_| machine.writes(Target::Quad))
            .map(|register| 1 << register)
            .sum::<u32>();
        let free = Free { registers: !shared, half: None };
        let passes = read_by_pass(machine, schedule);
        let mut all = passes.concat();
        all.sort_unstable();
        all.dedup();
        let everywhere = |index: &u32| passes.iter().all(|pass| pass.binary_search(index).is_ok());
        // An fx10 that stays could strand the other half of its register.
        let staying = |index: &u32| everywhere(index) && !machine.uniforms[*index as usize].narrow;
        let layout = Layout::with_whole_vectors(machine, free, &all, &whole_vectors(machine, context))
            .or_else(|| Layout::with_reloads(machine, free, &all, &[]))
            .or_else(|| {
                Layout::with_reloads(
                    machine,
                    free,
                    &all.into_iter().filter(staying).collect::<Vec<u32>>(),
                    &passes,
                )
            });
        layout.expect("the scheduler keeps the uniforms of a pass within its registers")
    }

    fn with_whole_vectors(
        machine: &Machine,
        mut free: Free,
        all: &[u32],
        vectors: &[(UniformScalar, u32)],
    ) -> Option<Layout> {
        vectors.first()?;
        let mut fixed = Vec::new();
        for &(first, size) in vectors {
            let base = free.take(size)?;
            let source = |lane| LoadSource::Uniform(UniformScalar { index: first.index + lane, ..first });
            fixed.extend((0..size).map(|lane| UniformLoad {
                register: base + lane as u8,
                part: Part::Fp20,
                source: source(lane),
            }));
        }
        let placed = |&index: &u32| {
            Some((index, *fixed.iter().find(|load| load.source == machine.uniforms[index as usize].source)?))
        };
        let others = free.place(machine, all.iter().copied().filter(|index| placed(index).is_none()))?;
        let mut always: Table = all.iter().filter_map(placed).chain(others.iter().copied()).collect();
        always.sort_unstable_by_key(|&(index, _)| index);
        fixed.extend(others.iter().map(|&(_, load)| load));
        Some(Layout { fixed, always, reloaded: Vec::new() })
    }

    fn with_reloads(
        machine: &Machine,
        mut free: Free,
        staying: &[u32],
        passes: &[Vec<u32>],
    ) -> Option<Layout> {
        let always = free.place(machine, staying.iter().copied())?;
        let reload = |pass: &Vec<u32>| {
            free.clone()
                .place(machine, pass.iter().copied().filter(|index| staying.binary_search(index).is_err()))
        };
        let reloaded = passes.iter().map(reload).collect::<Option<_>>()?;
        Some(Layout { fixed: always.iter().map(|&(_, load)| load).collect(), always, reloaded })
    }

    /// Where a pass reads a uniform.
    pub fn find(&self, pass: usize, uniform: u32) -> (Register, Part) {
        let search = |table: &Table| {
            table.binary_search_by_key(&uniform, |&(index, _)| index).ok().map(|found| table[found].1)
        };
        let load = search(&self.always)
            .or_else(|| search(self.reloaded.get(pass)?))
            .expect("every uniform that is read has a register");
        (Register::uniform(load.register), load.part)
    }

    pub fn reloads(&self, pass: usize) -> Vec<UniformLoad> {
        self.reloaded.get(pass).into_iter().flatten().map(|&(_, load)| load).collect()
    }
}
