//! What the scheduler knows of a selected program before it starts: dependences, readers and depths.

use index_vec::Idx;
use smallvec::SmallVec;

use super::Lists;
use crate::backend::fragment::machine::{
    Addressing, Alu, Class, Combine, Feed, InstId, Interpolant, Kind, Machine, Operand, PerInst, Reg, Source,
    Store, Target,
};
use crate::isa::fragment::Dw;
use crate::model::program::Part;

/// The part of a round in which an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    /// A varying, which is interpolated on demand and never scheduled.
    None,
    Front,
    Alu,
    Store,
}

/// One instruction, as the scheduler sees it.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub unit: Unit,
    /// The instructions that must come before it, each once.
    pub after: SmallVec<[InstId; 4]>,
    /// The virtual registers that it reads, each once.
    pub reads: SmallVec<[Reg; 4]>,
    /// The first register of the group that it writes to.
    pub group: Option<Reg>,
    /// The slot before it in a chain, which may be in the same packet.
    pub fuses: Option<InstId>,
    /// The rounds that must follow its own.
    pub rounds_after: u32,
    /// The longest chain of instructions before it.
    pub depth: u32,
}

impl Node {
    /// Whether it is a load that waits for nothing, and so should not run before a slot wants it.
    pub fn is_load(&self) -> bool {
        self.unit == Unit::Front && self.after.is_empty()
    }
}

/// How much work is in a program, or left of it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub slots: u32,
    /// MFU instructions other than interpolations.
    pub functions: u32,
    pub fetches: u32,
    pub stores: u32,
}

impl Work {
    /// The count that an instruction adds to, besides the MFU instruction that a fetch may need.
    pub fn count_of(&mut self, kind: &Kind) -> Option<&mut u32> {
        match kind {
            Kind::Alu(_) => Some(&mut self.slots),
            Kind::Function(..) => Some(&mut self.functions),
            Kind::Fetch(_) => Some(&mut self.fetches),
            Kind::Store(_) => Some(&mut self.stores),
            Kind::Varying(_) | Kind::LoadColor(_) => None,
        }
    }

    /// The fewest rounds on `rows` rows that have room for it.
    pub fn rounds(&self, rows: u32) -> u32 {
        self.slots
            .div_ceil(12)
            .max(self.functions.div_ceil(3))
            .max(self.fetches)
            .max(self.stores)
            .div_ceil(rows)
    }

    /// The fewest clocks that it takes.
    pub fn clocks(&self) -> u32 {
        self.slots.div_ceil(4).max(self.functions).max(self.fetches).max(self.stores)
    }
}

/// A selected program with its dependences.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub machine: Machine,
    pub nodes: PerInst<Node>,
    /// For each instruction, those that must come after it.
    pub users: Lists<InstId, InstId>,
    /// For each virtual register, the instructions that read it.
    pub readers: Lists<Reg, InstId>,
    pub work: Work,
    pub color_loads: SmallVec<[InstId; 2]>,
    /// What the TRAM must hold, each once and unclamped.
    pub interpolants: Vec<Interpolant>,
    /// The halves of uniform registers that a pass has.
    pub uniform_room: u32,
    /// The halves that the uniforms other than literals take.
    pub loaded_halves: u32,
    /// The halves among them that are taken but not read.
    pub padding: u32,
}

impl Problem {
    pub fn new(machine: Machine, padding: u32) -> Problem {
        let mut nodes = nodes(&machine);
        let users = inverted(nodes.len(), &nodes, |node| &node.after);
        let readers = inverted(machine.registers.len(), &nodes, |node| &node.reads);
        let mut work = Work::default();
        for (id, inst) in machine.insts.iter_enumerated().rev() {
            work.count_of(&inst.kind).into_iter().for_each(|count| *count += 1);
            let after = |&user: &InstId| nodes[user].rounds_after + rounds_between(&machine, id, user);
            nodes[id].rounds_after = users.of(id).iter().map(after).max().unwrap_or(0);
            nodes[id].fuses = inst
                .alu()
                .and_then(|alu| chain_link(&machine, alu))
                .filter(|&link| users.of(link).len() == 1);
        }
        let shared_registers = if machine.writes(Target::Quad) { 4 } else { 0 };
        Problem {
            color_loads: machine
                .insts
                .indices()
                .filter(|&id| matches!(machine.inst(id).kind, Kind::LoadColor(_)))
                .collect(),
            interpolants: interpolants(&machine),
            uniform_room: 2 * (crate::isa::fragment::UNIFORMS as u32 - shared_registers),
            loaded_halves: padding
                + machine.uniforms.iter().filter(|u| !u.is_literal()).map(|u| u.halves()).sum::<u32>(),
            padding,
            machine,
            nodes,
            users,
            readers,
            work,
        }
    }

    pub fn node(&self, id: InstId) -> &Node {
        &self.nodes[id]
    }

    /// 1 if `user` must be in a later round than `input`.
    pub fn rounds_between(&self, input: InstId, user: InstId) -> u32 {
        rounds_between(&self.machine, input, user)
    }

    pub fn class(&self, reg: Reg) -> Class {
        self.machine.registers[reg].class
    }

    /// The number of registers in the group that starts at `reg`.
    pub fn size(&self, reg: Reg) -> u8 {
        self.machine.registers[reg].size
    }

    /// Whether a virtual register holds a row register from its first write to its last read.
    pub fn holds_a_row(&self, reg: Reg) -> bool {
        matches!(self.class(reg), Class::Plain | Class::Function | Class::Texel | Class::Color)
    }

    /// Whether a slot reads what the quad shares.
    pub fn reads_quad(&self, id: InstId) -> bool {
        self.node(id).reads.iter().any(|&reg| self.class(reg) == Class::Quad)
    }
}

/// For each of `count` keys, the nodes for which `keys` names it.
fn inverted<K: Idx>(count: usize, nodes: &PerInst<Node>, keys: impl Fn(&Node) -> &[K]) -> Lists<K, InstId> {
    Lists::new(count, nodes.indices().flat_map(|id| keys(&nodes[id]).iter().map(move |&key| (key, id))))
}

fn nodes(machine: &Machine) -> PerInst<Node> {
    let mut nodes: PerInst<Node> = PerInst::with_capacity(machine.insts.len());
    let mut before_stores: SmallVec<[InstId; 4]> = SmallVec::new();
    let mut color_loads = [None; Dw::TARGETS];
    let mut color_stores: SmallVec<[InstId; 8]> = SmallVec::new();
    for (id, inst) in machine.insts.iter_enumerated() {
        let register = machine.registers.get(inst.reg);
        let own = inst.reg.group(register.map_or(0, |register| register.size));
        let mut after = inst.inputs();
        after.retain(|input| nodes[*input].unit != Unit::None);
        let (unit, mut reads): (Unit, SmallVec<[Reg; 4]>) = match &inst.kind {
            Kind::Alu(alu) => {
                (Unit::Alu, alu.operands().filter_map(|o| machine.register_of(o.source)).collect())
            }
            Kind::Varying(_) => (Unit::None, SmallVec::new()),
            Kind::Function(..) => (Unit::Front, own.take(1).collect()),
            Kind::Fetch(_) | Kind::LoadColor(_) => (Unit::Front, own.collect()),
            Kind::Store(_) => (Unit::Store, own.collect()),
        };
        match inst.kind {
            Kind::Alu(Alu { target: Target::Kill, .. }) => before_stores.push(id),
            Kind::LoadColor(load) => color_loads[usize::from(load.target)] = Some(id),
            Kind::Store(Store::Color(color)) => {
                after.extend(color_loads[usize::from(color.target)]);
                color_stores.push(id);
            }
            // At most two colours wait for their stores at a time, so that they cannot take all the registers.
            Kind::Alu(_) if register.is_some_and(|register| register.class == Class::Color) => {
                after.extend(color_stores.iter().rev().nth(1).copied());
            }
            _ => {}
        }
        after.extend(before_stores.iter().copied().filter(|_| unit == Unit::Store));
        after.sort_unstable();
        after.dedup();
        reads.sort_unstable();
        reads.dedup();
        let depth = after.iter().map(|&input| nodes[input].depth + 1).max().unwrap_or(0);
        let group = register
            .filter(|_| matches!(unit, Unit::Alu | Unit::Front))
            .map(|r| inst.reg - usize::from(r.offset));
        nodes.push(Node { unit, after, reads, group, fuses: None, rounds_after: 0, depth });
    }
    nodes
}

fn rounds_between(machine: &Machine, input: InstId, user: InstId) -> u32 {
    u32::from(match (&machine.inst(input).kind, &machine.inst(user).kind) {
        (Kind::Function(..), Kind::Fetch(fetch)) => fetch.addressing != Addressing::Plain,
        (_, Kind::Function(..) | Kind::Fetch(_)) | (Kind::Store(_), _) => true,
        _ => false,
    })
}

/// The slot whose sum `alu` merely adds a product to, or whose product it can receive.
fn chain_link(machine: &Machine, alu: &Alu) -> Option<InstId> {
    let Source::Value { inst, part: Part::Fp20, .. } = alu.c.source else { return None };
    let earlier = machine.inst(inst).alu()?;
    let read_again = [alu.a, alu.b].iter().any(|operand| operand.source.writer() == Some(inst));
    // The half pixel is known to join the sum that removes the position's offset.
    let is_constant = |operand: Operand| operand.source.writer().is_none();
    let ends_position = earlier.a.source == Source::PosY && is_constant(alu.a) && alu.b == Operand::ONE;
    let takes = match alu.combine {
        Combine::Add => !alu.exact,
        Combine::Dual => false,
        Combine::Min | Combine::Max | Combine::Select => earlier.c == Operand::ZERO,
    };
    (takes
        && alu.c.is_plain()
        && alu.d.is_none()
        && !read_again
        && earlier.is_bare_sum()
        && (!earlier.exact || ends_position))
        .then_some(inst)
}

fn interpolants(machine: &Machine) -> Vec<Interpolant> {
    let mut all = Vec::new();
    for inst in &machine.insts {
        let fed = |feed: &Feed| if let Feed::Varying(varying) = *feed { Some(varying) } else { None };
        match &inst.kind {
            Kind::Varying(varying) => all.push(*varying),
            Kind::Function(_, feed) => all.extend(fed(feed)),
            Kind::Fetch(fetch) => all.extend(fetch.feeds.iter().flatten().filter_map(fed)),
            Kind::Store(Store::Depth) => all.push(Interpolant::Depth),
            _ => {}
        }
    }
    all.iter_mut().for_each(|varying| *varying = varying.unclamped());
    all.sort_unstable();
    all.dedup();
    all
}
