//! Sequential orders of a program that need few registers. The scheduler departs from one only where that is safe.

use index_vec::index_vec;

use super::Schedule;
use super::problem::{Problem, Unit};
use crate::backend::fragment::machine::{Class, InstId, PerInst, PerReg, Reg};

/// A way to put instructions in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Walk {
    /// As in the source, which keeps the lanes of a vector together.
    Source,
    /// Each output's operands, depth first, with whatever frees as many registers as it takes.
    Demand,
    /// As `Demand`, but with everything that a new result makes ready.
    Flood,
    /// From the outputs back, always with what adds the fewest live values. So each value is made as late as it can be.
    Backward,
    /// As selected, which keeps the operands of a fetch or a store next to it.
    Selection,
}

/// Every instruction but the varyings, operands first.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub walk: Walk,
    pub insts: Vec<InstId>,
    /// For each instruction, its index in `insts`.
    pub rank: PerInst<u32>,
    /// The most row registers that running them one by one needs.
    pub peak: u32,
    /// The most booleans that are alive at once. Those beyond the condition registers take row registers too.
    pub most_booleans: u32,
}

const UNPLACED: u32 = u32::MAX;

struct Builder<'a> {
    problem: &'a Problem,
    order: Order,
    /// For each instruction, how many of those before it are not placed.
    waiting: PerInst<u32>,
    /// For each virtual register, how many of its readers are not placed.
    unread: PerReg<u32>,
    born: PerReg<bool>,
    held: u32,
    booleans: u32,
    stack: Vec<InstId>,
    /// Instructions that may be worth placing before they are demanded.
    candidates: std::collections::VecDeque<InstId>,
}

impl Order {
    /// The order in which a schedule runs its instructions, with each load just before its first reader.
    pub fn of(problem: &Problem, schedule: &Schedule) -> Order {
        let mut roots = schedule.in_time_order();
        roots.retain(|&id| !problem.node(id).after.is_empty() || problem.node(id).unit != Unit::Front);
        Order::from_roots(problem, Walk::Selection, roots)
    }

    pub fn new(problem: &Problem, walk: Walk) -> Order {
        let is_root = |&id: &InstId| match (problem.node(id).unit, walk) {
            (Unit::None, _) => false,
            (_, Walk::Selection | Walk::Backward) => true,
            // What waits for nothing is best done just before its first user.
            (_, Walk::Source) if !problem.node(id).after.is_empty() => true,
            _ => problem.users.of(id).is_empty(),
        };
        let mut roots: Vec<InstId> = problem.nodes.indices().filter(is_root).collect();
        if walk == Walk::Backward {
            roots = backward(problem);
        } else if walk == Walk::Source {
            roots.sort_by_key(|&id| problem.machine.inst(id).position);
        }
        Order::from_roots(problem, walk, roots)
    }

    /// Each of `roots` in turn, after all that it needs.
    fn from_roots(problem: &Problem, walk: Walk, roots: Vec<InstId>) -> Order {
        let (count, registers) = (problem.nodes.len(), problem.machine.registers.len());
        let mut builder = Builder {
            problem,
            order: Order {
                walk,
                insts: Vec::with_capacity(count),
                rank: index_vec![UNPLACED; count],
                peak: 0,
                most_booleans: 0,
            },
            waiting: problem.nodes.iter().map(|node| node.after.len() as u32).collect(),
            unread: problem
                .machine
                .registers
                .indices()
                .map(|reg| problem.readers.of(reg).len() as u32)
                .collect(),
            born: index_vec![false; registers],
            held: 0,
            booleans: 0,
            stack: Vec::with_capacity(16),
            candidates: std::collections::VecDeque::with_capacity(16),
        };
        roots.into_iter().for_each(|root| builder.demand(root));
        builder.order
    }
}

/// Among how many of the latest ready instructions a backward walk chooses.
const CHOICES: usize = 16;

/// The instructions in the order that [`Walk::Backward`] describes.
fn backward(problem: &Problem) -> Vec<InstId> {
    let count = problem.nodes.len();
    let mut waiting: PerInst<u32> =
        problem.nodes.indices().map(|id| problem.users.of(id).len() as u32).collect();
    let mut is_live: PerReg<_> = index_vec![false; problem.machine.registers.len()];
    let is_last = |&id: &InstId| waiting[id] == 0 && problem.node(id).unit != Unit::None;
    let mut ready: Vec<InstId> = problem.nodes.indices().filter(is_last).collect();
    let mut insts = Vec::with_capacity(count);
    loop {
        let rank = |&at: &usize| {
            let (id, node) = (ready[at], problem.node(ready[at]));
            let is_new = |&&reg: &&Reg| problem.holds_a_row(reg) && !is_live[reg];
            let ends = match node.unit {
                Unit::Front if node.is_load() => node.reads.len(),
                Unit::Alu => node.group.is_some_and(|reg| problem.holds_a_row(reg)).into(),
                _ => 0,
            };
            let added = node.reads.iter().filter(is_new).count() as i32 - ends as i32;
            (-added.max(0), problem.machine.inst(id).position, id)
        };
        let Some(at) = (ready.len().saturating_sub(CHOICES)..ready.len()).max_by_key(rank) else { break };
        let id = ready.remove(at);
        insts.push(id);
        problem.node(id).reads.iter().for_each(|&reg| is_live[reg] = true);
        for &input in &problem.node(id).after {
            waiting[input] -= 1;
            ready.extend((waiting[input] == 0).then_some(input));
        }
    }
    insts.reverse();
    insts
}

impl Builder<'_> {
    fn is_placed(&self, id: InstId) -> bool {
        self.order.rank[id] != UNPLACED
    }

    /// Places `root` after all that it needs, the deepest operand first.
    fn demand(&mut self, root: InstId) {
        self.stack.push(root);
        while let Some(&id) = self.stack.last() {
            let unplaced = self.problem.node(id).after.iter().rev().filter(|&&input| !self.is_placed(input));
            match unplaced.max_by_key(|&&input| self.problem.node(input).depth) {
                Some(&input) => self.stack.push(input),
                None => {
                    self.stack.pop();
                    self.place_with_followers(id);
                }
            }
        }
    }

    fn place_with_followers(&mut self, id: InstId) {
        if !self.is_placed(id) {
            self.place(id);
        }
        while let Some(next) = self.candidates.pop_front() {
            if !self.is_placed(next) && self.waiting[next] == 0 && self.is_worth_placing(next) {
                self.place(next);
            }
        }
    }

    /// The registers that an instruction brings to life.
    fn births(&self, id: InstId) -> u32 {
        let group =
            self.problem.node(id).group.filter(|&reg| self.problem.holds_a_row(reg) && !self.born[reg]);
        group.map_or(0, |reg| self.problem.size(reg).into())
    }

    fn is_worth_placing(&self, id: InstId) -> bool {
        let node = self.problem.node(id);
        let dies = |&&reg: &&Reg| self.problem.holds_a_row(reg) && self.unread[reg] == 1;
        let is_boolean = node.group.is_some_and(|reg| self.problem.class(reg) == Class::Boolean);
        let deaths = node.reads.iter().filter(dies).count() as u32;
        match self.order.walk {
            _ if self.problem.reads_quad(id) => true,
            Walk::Selection => false,
            Walk::Flood => self.births(id) <= deaths + 1 && !is_boolean || deaths > 0,
            _ => self.births(id).max(is_boolean.into()) <= deaths,
        }
    }

    fn place(&mut self, id: InstId) {
        let (problem, node) = (self.problem, self.problem.node(id));
        self.order.rank[id] = self.order.insts.len() as u32;
        self.order.insts.push(id);
        let births = self.births(id);
        node.group.into_iter().for_each(|reg| self.born[reg] = true);
        let varyings =
            node.reads.iter().filter(|&&reg| matches!(problem.class(reg), Class::Varying(_))).count();
        let before = self.held + varyings as u32 + if node.unit == Unit::Front { births } else { 0 };
        self.held += births;
        self.booleans += u32::from(node.group.is_some_and(|reg| problem.class(reg) == Class::Boolean));
        self.order.most_booleans = self.order.most_booleans.max(self.booleans);
        for &reg in &node.reads {
            self.unread[reg] -= 1;
            match self.unread[reg] {
                0 if problem.holds_a_row(reg) => self.held -= 1,
                0 if problem.class(reg) == Class::Boolean => self.booleans -= 1,
                1 if problem.holds_a_row(reg) => self.candidates.extend(problem.readers.of(reg)),
                _ => {}
            }
        }
        self.order.peak = self.order.peak.max(before).max(self.held);
        for &user in problem.users.of(id) {
            self.waiting[user] -= 1;
            if self.waiting[user] == 0 && problem.reads_quad(user) {
                self.candidates.push_front(user);
            } else if self.waiting[user] == 0 {
                self.candidates.push_back(user);
            }
        }
    }
}
