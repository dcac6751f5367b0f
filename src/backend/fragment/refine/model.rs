//! A program as the refiner counts it: operations with what they take, and the lives of their values.

use smallvec::SmallVec;

use crate::backend::fragment::machine::{
    Addressing, Class, Feed, InstId, Interpolant, Kind, Operand, PerInst, PerReg, Reg, Source, Store,
};
use crate::backend::fragment::schedule::{Lists, Problem, Unit};

/// What operations take of a clock. All but the slots count at the first clock of their round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Demand {
    pub slots: i16,
    pub immediates: i16,
    /// MFU instructions other than interpolations.
    pub functions: i16,
    pub interpolations: i16,
    pub fetches: i16,
    /// The fetches whose rows must interpolate.
    pub fed_fetches: i16,
    pub loads: i16,
    pub stores: i16,
}

impl Demand {
    /// Adds `other` so many times.
    pub fn add(&mut self, other: &Demand, times: i16) {
        self.slots += other.slots * times;
        self.immediates += other.immediates * times;
        self.functions += other.functions * times;
        self.interpolations += other.interpolations * times;
        self.fetches += other.fetches * times;
        self.fed_fetches += other.fed_fetches * times;
        self.loads += other.loads * times;
        self.stores += other.stores * times;
    }
}

/// The kind of register that a value lives in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pool {
    Row,
    /// A condition register, or a row register if those run out.
    Condition,
    Quad,
}

/// A virtual register, or the register that a store loads for itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct Life {
    pub pool: Pool,
    /// It needs no register if only the next packet of its round reads it.
    pub forwards: bool,
    /// It is interpolated for the slots that read it.
    pub varying: Option<Interpolant>,
}

/// An operation that must keep at least `lag` clocks from another.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edge {
    pub op: InstId,
    pub lag: u32,
}

pub(in crate::backend::fragment) struct Model {
    /// Every instruction but the varyings, operands first.
    pub(super) ops: Vec<InstId>,
    pub(super) units: PerInst<Unit>,
    pub(super) demands: PerInst<Demand>,
    pub(super) before: Lists<InstId, Edge>,
    pub(super) after: Lists<InstId, Edge>,
    /// The virtual registers, then the registers of stores.
    pub(super) lives: PerReg<Life>,
    pub(super) writers: Lists<Reg, InstId>,
    pub(super) readers: Lists<Reg, InstId>,
    /// For each operation, the lives that it writes or reads.
    pub(super) touched: Lists<InstId, Reg>,
    /// For each uniform, whether it is a literal for which no register is left.
    pub(super) is_immediate: Vec<bool>,
}

impl Model {
    /// The model of `problem`, unless its uniforms need several passes.
    pub fn new(problem: &Problem) -> Option<Model> {
        let machine = &problem.machine;
        let is_immediate = immediates(problem)?;
        let count = problem.nodes.len();
        let ops: Vec<InstId> =
            problem.nodes.indices().filter(|&op| problem.node(op).unit != Unit::None).collect();
        let mut lives: PerReg<Life> = machine.registers.iter().map(|register| life(register.class)).collect();
        let (mut writes, mut reads) = (Vec::with_capacity(count + 8), Vec::with_capacity(2 * count));
        let mut edges = Vec::with_capacity(2 * count);
        for &op in &ops {
            let (inst, node) = (machine.inst(op), problem.node(op));
            reads.extend(node.reads.iter().map(|&reg| (reg, op)));
            match inst.kind {
                Kind::Alu(_) => writes.extend(node.group.map(|_| (inst.reg, op))),
                Kind::Store(Store::Depth | Store::Stencil) => {
                    writes.push((lives.next_idx(), op));
                    reads.push((lives.next_idx(), op));
                    lives.push(life(Class::Texel));
                }
                Kind::Store(Store::Color(color)) if color.logic => {
                    writes.extend([2, 3].map(|offset| (inst.reg + offset, op)))
                }
                Kind::Store(_) => {}
                _ => writes.extend(node.reads.iter().map(|&reg| (reg, op))),
            }
            edges.extend(node.after.iter().map(|&input| (input, op, lag(problem, input, op))));
            edges.extend(fourth_link(problem, op).map(|first| (first, op, 1)));
        }
        let is_only_read = |pair: &&(Reg, InstId)| problem.node(pair.1).unit != Unit::Front;
        let touches = writes.iter().chain(reads.iter().filter(is_only_read)).map(|&(life, op)| (op, life));
        Some(Model {
            units: problem.nodes.iter().map(|node| node.unit).collect(),
            demands: machine.insts.iter().map(|inst| demand(&inst.kind, &is_immediate)).collect(),
            before: Lists::new(count, edges.iter().map(|&(op, user, lag)| (user, Edge { op, lag }))),
            after: Lists::new(count, edges.iter().map(|&(input, op, lag)| (input, Edge { op, lag }))),
            touched: Lists::new(count, touches),
            writers: Lists::new(lives.len(), writes.iter().copied()),
            readers: Lists::new(lives.len(), reads.iter().copied()),
            ops,
            lives,
            is_immediate,
        })
    }
}

fn life(class: Class) -> Life {
    Life {
        pool: match class {
            Class::Boolean => Pool::Condition,
            Class::Quad => Pool::Quad,
            _ => Pool::Row,
        },
        forwards: matches!(class, Class::Plain | Class::Boolean),
        varying: if let Class::Varying(varying) = class { Some(varying) } else { None },
    }
}

/// The least distance in clocks. A front runs at the first clock of its round, and a store at that of the next.
fn lag(problem: &Problem, input: InstId, user: InstId) -> u32 {
    match (problem.node(input).unit, problem.node(user).unit) {
        (Unit::Store, Unit::Alu) | (Unit::Front, Unit::Alu) => 0,
        (Unit::Front, Unit::Front) => problem.rounds_between(input, user),
        _ if problem.node(user).fuses == Some(input) => 0,
        (Unit::Alu, Unit::Alu)
            if problem.node(input).group.is_some_and(|reg| problem.class(reg) == Class::Quad) =>
        {
            2
        }
        _ => 1,
    }
}

/// The slot three links up the chain of `op`, unless all four can share a packet.
fn fourth_link(problem: &Problem, op: InstId) -> Option<InstId> {
    let first = (0..3).try_fold(op, |link, _| problem.node(link).fuses)?;
    (problem.machine.inst(first).alu()?.c != Operand::ZERO).then_some(first)
}

fn demand(kind: &Kind, is_immediate: &[bool]) -> Demand {
    let none = Demand::default();
    let is_varying = |feed: &Feed| matches!(feed, Feed::Varying(_));
    match kind {
        Kind::Alu(alu) => {
            let mut literals: SmallVec<[u32; 4]> = SmallVec::new();
            for operand in alu.operands() {
                if let Source::Uniform(index) = operand.source
                    && is_immediate[index as usize]
                    && !literals.contains(&index)
                {
                    literals.push(index);
                }
            }
            Demand { slots: 1, immediates: literals.len() as i16, ..none }
        }
        Kind::Varying(_) => none,
        Kind::Function(_, feed) => Demand { functions: 1, interpolations: is_varying(feed).into(), ..none },
        Kind::Fetch(fetch) => {
            let interpolations = fetch.feeds.iter().flatten().filter(|feed| is_varying(feed)).count() as i16;
            let functions = (fetch.addressing != Addressing::Plain).into();
            Demand { functions, interpolations, fetches: 1, fed_fetches: interpolations.min(1), ..none }
        }
        Kind::LoadColor(_) => Demand { loads: 1, ..none },
        Kind::Store(Store::Depth) => Demand { stores: 1, interpolations: 1, ..none },
        Kind::Store(Store::Stencil) => Demand { stores: 1, loads: 1, ..none },
        Kind::Store(Store::Color(color)) => Demand { stores: 1, loads: color.logic.into(), ..none },
        Kind::Store(Store::Coverage) => Demand { stores: 1, ..none },
    }
}

/// Gives the registers that the uniforms leave to the literals that most slots read.
fn immediates(problem: &Problem) -> Option<Vec<bool>> {
    let uniforms = &problem.machine.uniforms;
    let mut room = problem.uniform_room.checked_sub(problem.loaded_halves)?;
    let mut is_immediate = vec![false; uniforms.len()];
    if 2 * uniforms.len() as u32 <= problem.uniform_room && 2 * uniforms.len() as u32 <= room {
        return Some(is_immediate);
    }
    let mut reads = vec![0u32; uniforms.len()];
    for operand in problem.machine.insts.iter().filter_map(|inst| inst.alu()).flat_map(|alu| alu.operands()) {
        if let Source::Uniform(index) = operand.source {
            reads[index as usize] += 1;
        }
    }
    let mut literals: Vec<usize> =
        (0..uniforms.len()).filter(|&index| uniforms[index].is_literal()).collect();
    literals.sort_by_key(|&index| std::cmp::Reverse(2 * reads[index] / uniforms[index].halves()));
    for index in literals {
        match room.checked_sub(uniforms[index].halves()) {
            Some(left) => room = left,
            None => is_immediate[index] = true,
        }
    }
    Some(is_immediate)
}
