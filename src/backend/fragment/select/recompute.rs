//! Lowers a program's need for registers by computing values again.
//!
//! It follows one order. Where too many values are alive, it gives up those that are cheapest to make again for how
//! long they would lie unused, and repeats their instructions before their next readers. Fetching again costs no slot.

use index_vec::index_vec;
use smallvec::SmallVec;

use super::finish::{rename_inputs, with_registers};
use crate::backend::fragment::machine::{Class, Feed, InstId, Kind, Machine, PerInst, Reg, Target};
use crate::backend::fragment::schedule::{Order, Problem};
use crate::opt::cost::FUNCTION_SLOTS;
use crate::opt::tuning;

/// What fetching again at interpolated coordinates counts as, in slots.
const FETCH: u32 = 1;

/// The most values that are considered at once. A program with more alive spills whatever is done.
const MOST_ALIVE: usize = 48;

/// How hard to spare registers.
#[derive(Clone, Copy)]
pub(crate) struct Thrift {
    /// The most that should be held at once.
    pub registers: usize,
    /// The most slots that making one value again may take.
    pub slots: usize,
}

/// How a value can be made again.
#[derive(Default)]
struct Recipe {
    cost: u32,
    /// The instructions to repeat besides its own.
    repeated: SmallVec<[InstId; 4]>,
    /// The values that must stay alive for it, longer than they would.
    extended: SmallVec<[InstId; 4]>,
}

struct Walker<'a> {
    problem: &'a Problem,
    order: &'a Order,
    thrift: Thrift,
    /// For each old instruction, the new one that holds its value, unless that was given up.
    copies: PerInst<Option<InstId>>,
    /// For each old instruction, the last rank at which its value is needed.
    until: PerInst<u32>,
    /// The old instructions whose values hold row registers.
    alive: Vec<InstId>,
    new: Machine,
    now: u32,
}

/// The program of `problem` in `order`, as near to `thrift` as it can be. It is `None`
/// if nothing is worth repeating.
pub(crate) fn recompute(problem: &Problem, order: &Order, thrift: Thrift) -> Option<Machine> {
    let old = &problem.machine;
    let last_use = |id| problem.users.of(id).iter().map(|&user| order.rank[user]).max().unwrap_or(0);
    let mut walker = Walker {
        problem,
        order,
        thrift,
        copies: index_vec![None; old.insts.len()],
        until: old.insts.indices().map(last_use).collect(),
        alive: Vec::new(),
        new: Machine { uniforms: old.uniforms.clone(), samplers: old.samplers.clone(), ..Machine::default() },
        now: 0,
    };
    let mut has_changed = false;
    for (&id, now) in order.insts.iter().zip(0..) {
        walker.now = now;
        walker.emit(id);
        walker.alive.retain(|&value| walker.until[value] > now);
        while walker.alive.len() <= MOST_ALIVE
            && walker.held() > thrift.registers
            && walker.give_one_up().is_some()
        {
            has_changed = true;
        }
    }
    has_changed.then(|| with_registers(walker.new))
}

impl Walker<'_> {
    /// Appends an instruction, after those of its operands that were given up.
    fn emit(&mut self, id: InstId) -> InstId {
        let mut inst = *self.problem.machine.inst(id);
        rename_inputs(&mut inst, |input| self.copies[input].unwrap_or_else(|| self.emit(input)));
        inst.position = self.new.insts.len() as u32;
        let copy = self.new.insts.push(inst);
        self.copies[id] = Some(copy);
        if self.size(id) > 0 && !self.alive.contains(&id) && self.alive.len() <= MOST_ALIVE {
            self.alive.push(id);
        }
        copy
    }

    /// The row registers that the value of an instruction holds.
    fn size(&self, id: InstId) -> usize {
        let (node, inst) = (self.problem.node(id), self.problem.machine.inst(id));
        let is_read = |&&reg: &&Reg| self.problem.readers.of(reg).len() > 1;
        match inst.kind {
            Kind::Fetch(_) | Kind::LoadColor(_) => node.reads.iter().filter(is_read).count(),
            _ => node.group.is_some_and(|reg| self.problem.holds_a_row(reg)).into(),
        }
    }

    fn held(&self) -> usize {
        self.alive.iter().map(|&value| self.size(value)).sum()
    }

    /// The rank at which `value` is next needed, if only slots need it.
    fn next_use(&self, value: InstId) -> Option<u32> {
        let mut next = self.until[value];
        for &user in self.problem.users.of(value) {
            self.problem.machine.inst(user).alu()?;
            next = Some(self.order.rank[user])
                .filter(|&rank| rank > self.now)
                .map_or(next, |rank| rank.min(next));
        }
        Some(next)
    }

    /// Adds to `recipe` what making `id` again at rank `when` takes. Fails if it cannot be repeated, or costs too much.
    fn plan(&self, id: InstId, when: u32, recipe: &mut Recipe) -> Option<()> {
        let inst = self.problem.machine.inst(id);
        recipe.cost += match inst.kind {
            Kind::Alu(alu) if alu.target != Target::Quad && !self.problem.reads_quad(id) => 1,
            Kind::Fetch(fetch) if fetch.feeds.iter().any(|feed| matches!(feed, Some(Feed::Inst(_)))) => {
                FUNCTION_SLOTS
            }
            Kind::Fetch(_) => FETCH,
            Kind::Function(..) => FUNCTION_SLOTS,
            _ => return None,
        };
        (recipe.cost as usize <= self.thrift.slots).then_some(())?;
        for input in inst.inputs() {
            let is_private = inst.alu().is_none();
            let class = self.problem.class(self.problem.machine.inst(input).reg);
            let is_there = self.copies[input].is_some() && self.until[input] >= when;
            if matches!(class, Class::Varying(_))
                || (is_there && !is_private)
                || recipe.repeated.contains(&input)
            {
                continue;
            }
            let (cost, repeated, extended) = (recipe.cost, recipe.repeated.len(), recipe.extended.len());
            // What is alive now stays at least until its own last reader, so it is not made again before that.
            let may_repeat = is_private || !self.alive.contains(&input);
            if may_repeat
                && self.plan(input, when, recipe).is_some()
                && (is_private || recipe.extended.len() == extended)
            {
                recipe.repeated.push(input);
                continue;
            }
            (!is_private && self.copies[input].is_some()).then_some(())?;
            recipe.cost = cost;
            recipe.repeated.truncate(repeated);
            recipe.extended.truncate(extended);
            recipe.extended.extend((!recipe.extended.contains(&input)).then_some(input));
        }
        Some(())
    }

    /// Gives up the value whose register is had most cheaply.
    fn give_one_up(&mut self) -> Option<()> {
        let planned = |&value: &InstId| {
            let when = self
                .next_use(value)
                .filter(|&when| (when - self.now) as usize >= tuning::least_idleness())?;
            let mut recipe = Recipe::default();
            self.plan(value, when, &mut recipe)?;
            Some((value, when, recipe))
        };
        let options: SmallVec<[_; 16]> = self.alive.iter().filter_map(planned).collect();
        let worth = |(value, when, recipe): &(InstId, u32, Recipe)| {
            // An operand that must stay for several values counts in shares.
            let share = |operand: &InstId| {
                let sharers = options.iter().filter(|(.., other)| other.extended.contains(operand)).count();
                let is_paid = self.until[*operand] > self.now + (when - self.now) / 2;
                if is_paid { 0.0 } else { self.size(*operand) as f32 / sharers as f32 }
            };
            let freed = self.size(*value) as f32 - recipe.extended.iter().map(share).sum::<f32>();
            freed * (when - self.now) as f32 / recipe.cost as f32
        };
        let best = options.iter().map(|option| (worth(option), option)).max_by(|a, b| a.0.total_cmp(&b.0));
        let (_, (value, when, recipe)) = best.filter(|&(worth, _)| worth > 0.0)?;
        self.alive.retain(|other| other != value);
        recipe.repeated.iter().chain([value]).for_each(|&id| self.copies[id] = None);
        for &operand in &recipe.extended {
            self.until[operand] = self.until[operand].max(*when);
            if self.size(operand) > 0 && !self.alive.contains(&operand) {
                self.alive.push(operand);
            }
        }
        Some(())
    }
}
