//! The last step of selection, on whole instructions: removes copies and dead code, pairs products into dual
//! slots, and gives out virtual registers.

use index_vec::index_vec;

use super::Style;
use super::emit::two_products;
use crate::backend::fragment::machine::{
    Alu, Class, Color, Combine, Feed, Fetch, Inst, InstId, Kind, Load, Machine, Operand, PerInst, Reg,
    Register, Source, Store, Target,
};
use crate::model::format::Channels;
use crate::model::program::Part;

pub(super) fn finish(mut machine: Machine, style: Style) -> Machine {
    if style != Style::Safe {
        replace_copies(&mut machine);
        pair_channels(&mut machine);
    }
    with_registers(machine)
}

/// `machine` without its dead code, and with its virtual registers given out.
pub(super) fn with_registers(mut machine: Machine) -> Machine {
    compact(&mut machine);
    mark_dependent_fetches(&mut machine);
    assign_registers(&mut machine);
    machine
}

/// The slot whose result `inst` merely copies.
fn copied_slot(machine: &Machine, inst: &Inst) -> Option<(InstId, Alu)> {
    let alu = inst.alu()?;
    let is_copy = alu.is_bare_sum() && alu.a.is_plain() && (alu.b, alu.c) == (Operand::ONE, Operand::ZERO);
    match alu.a.source {
        Source::Value { inst: source, .. } if is_copy => Some((source, *machine.inst(source).alu()?)),
        _ => None,
    }
}

/// Whether a slot reads nothing that another instruction must compute first.
fn is_cheap(machine: &Machine, alu: &Alu) -> bool {
    let is_varying = |inst| matches!(machine.inst(inst).kind, Kind::Varying(_));
    alu.operands().all(|operand| operand.source.writer().is_none_or(is_varying))
}

/// A copy takes a slot and waits a packet; repeating the slot that it copies does not wait.
fn replace_copies(machine: &mut Machine) {
    let mut other_users: PerInst<_> = index_vec![0u32; machine.insts.len()];
    let mut feeds_function: PerInst<_> = index_vec![false; machine.insts.len()];
    for inst in &machine.insts {
        if copied_slot(machine, inst).is_none() {
            inst.inputs().iter().for_each(|&input| other_users[input] += 1);
        }
        if let Kind::Function(_, Feed::Inst(input)) = inst.kind {
            feeds_function[input] = true;
        }
    }
    for (id, feeds_function) in feeds_function.into_iter_enumerated() {
        let inst = machine.insts[id];
        let (Some((source, alu)), Some(copy)) = (copied_slot(machine, &inst), inst.alu()) else { continue };
        let from_alu =
            |operand: Operand| operand.source.writer().is_some_and(|w| machine.inst(w).alu().is_some());
        let ends_a_chain = alu.combine == Combine::Add && from_alu(alu.c);
        let reads_quad = alu.operands().any(|operand| matches!(operand.source, Source::Quad { .. }));
        let only_copied = other_users[source] == 0;
        if !reads_quad && (is_cheap(machine, &alu) || only_copied || (feeds_function && !ends_a_chain)) {
            let original = *machine.inst(source);
            let position = if is_cheap(machine, &alu) { inst.position } else { original.position };
            machine.insts[id] =
                Inst { kind: Kind::Alu(Alu { target: copy.target, ..alu }), position, ..original };
        }
    }
}

/// Two channels of a colour that are plain products take one dual slot.
pub(super) fn pair_channels(machine: &mut Machine) {
    for id in machine.insts.indices() {
        let Kind::Store(Store::Color(mut color @ Color { channels: Channels::Fixed, .. })) =
            machine.insts[id].kind
        else {
            continue;
        };
        for pair in color.writers.chunks_exact_mut(2) {
            let product = |inst: InstId| {
                let alu = Alu { sat: false, ..*machine.inst(inst).alu()? };
                (alu.is_bare_sum() && alu.c == Operand::ZERO).then_some((alu.a, alu.b))
            };
            let Some(both) =
                product(pair[0]).zip(product(pair[1])).and_then(|(low, high)| two_products(low, high))
            else {
                continue;
            };
            let (low, high) = (*machine.inst(pair[0]), *machine.inst(pair[1]));
            let kind = Kind::Alu(Alu { combine: Combine::Dual, target: Target::Row(Part::Fx10Low), ..both });
            machine.insts[pair[1]] = Inst {
                kind,
                position: low.position.max(high.position),
                licence: low.licence.including(high.licence),
                ..low
            };
            pair[0] = pair[1];
        }
        machine.insts[id].kind = Kind::Store(Store::Color(color));
    }
}

/// Calls `rename` on every reference to another instruction.
pub(super) fn rename_inputs(inst: &mut Inst, mut rename: impl FnMut(InstId) -> InstId) {
    let mut feed = |feed: &mut Feed| {
        if let Feed::Inst(input) = feed {
            *input = rename(*input);
        }
    };
    match &mut inst.kind {
        Kind::Function(_, input) => feed(input),
        Kind::Fetch(fetch) => fetch.feeds.iter_mut().flatten().for_each(feed),
        Kind::Store(Store::Color(color)) => {
            color.writers.iter_mut().for_each(|input| *input = rename(*input))
        }
        Kind::Alu(alu) => {
            for operand in [&mut alu.a, &mut alu.b, &mut alu.c].into_iter().chain(&mut alu.d) {
                if let Source::Value { inst, .. } | Source::Quad { inst, .. } = &mut operand.source {
                    *inst = rename(*inst);
                }
            }
        }
        Kind::Varying(_) | Kind::LoadColor(_) | Kind::Store(_) => {}
    }
}

/// Drops what no kill or store needs.
fn compact(machine: &mut Machine) {
    let mut live: PerInst<_> = index_vec![false; machine.insts.len()];
    for (id, inst) in machine.insts.iter_enumerated().rev() {
        live[id] |= matches!(inst.kind, Kind::Store(_) | Kind::Alu(Alu { target: Target::Kill, .. }));
        if live[id] {
            inst.inputs().iter().for_each(|&input| live[input] = true);
        }
    }
    let mut insts: PerInst<Inst> = PerInst::with_capacity(machine.insts.len());
    let mut renamed: PerInst<_> = index_vec![InstId::default(); machine.insts.len()];
    for (id, &(mut inst)) in machine.insts.iter_enumerated().filter(|&(id, _)| live[id]) {
        rename_inputs(&mut inst, |input| renamed[input]);
        renamed[id] = insts.next_idx();
        insts.push(inst);
    }
    machine.insts = insts;
}

/// Marks the fetches and loads that the uncovered pixels of a quad must make too, as their neighbours need the result.
pub(super) fn mark_dependent_fetches(machine: &mut Machine) {
    let mut is_shared: PerInst<_> = index_vec![false; machine.insts.len()];
    for (id, inst) in machine.insts.iter_mut_enumerated().rev() {
        if let Kind::Fetch(Fetch { dependent, .. }) | Kind::LoadColor(Load { dependent, .. }) = &mut inst.kind
        {
            *dependent = is_shared[id];
        }
        if is_shared[id] || matches!(inst.kind, Kind::Fetch(_) | Kind::Alu(Alu { target: Target::Quad, .. }))
        {
            inst.inputs().iter().for_each(|&input| is_shared[input] = true);
        }
    }
}

/// Users come first, so that the private operand of each takes its place in the user's registers.
fn assign_registers(machine: &mut Machine) {
    let Machine { insts, registers, .. } = machine;
    insts.iter_mut().for_each(|inst| inst.reg = Reg::NONE);
    for id in insts.indices().rev() {
        let inst = insts[id];
        let mut reg = inst.reg;
        if let (Reg::NONE, Some((class, size))) = (reg, registers_of(&inst.kind)) {
            reg = registers.next_idx();
            registers.extend((0..size).map(|offset| Register { class, offset, size }));
            insts[id].reg = reg;
        }
        let mut place = |offset: usize, feed: Feed| {
            if let Feed::Inst(input) = feed {
                insts[input].reg = reg + offset;
            }
        };
        match inst.kind {
            Kind::Function(_, feed) => place(0, feed),
            Kind::Fetch(fetch) => {
                (0..4).for_each(|index| fetch.feeds[index].into_iter().for_each(|feed| place(index, feed)))
            }
            Kind::Store(Store::Color(color)) => {
                for ((_, offset, _), writer) in color.channels.places().zip(color.writers) {
                    place(offset.into(), Feed::Inst(writer));
                }
            }
            _ => {}
        }
    }
}

/// The class and number of the registers that an instruction works in.
fn registers_of(kind: &Kind) -> Option<(Class, u8)> {
    Some(match *kind {
        Kind::Alu(Alu { target: Target::Row(_), .. }) => (Class::Plain, 1),
        Kind::Alu(Alu { target: Target::Boolean, .. }) => (Class::Boolean, 1),
        Kind::Alu(Alu { target: Target::Quad, .. }) => (Class::Quad, 1),
        Kind::Varying(interpolant) => (Class::Varying(interpolant), 1),
        Kind::Function(..) => (Class::Function, 1),
        Kind::Fetch(fetch) if fetch.feeds[3].is_some() => (Class::Texel, 4),
        Kind::Fetch(fetch) if fetch.feeds[2].is_some() => (Class::Texel, 3),
        Kind::Fetch(fetch) => (Class::Texel, fetch.channels.registers()),
        Kind::LoadColor(Load { channels: Channels::Fixed, dependent: false, .. }) => (Class::Texel, 2),
        // The other loads are only known to work from `m0`, where every group of more than two starts.
        Kind::LoadColor(load) => (Class::Texel, load.channels.registers().max(3)),
        Kind::Store(Store::Color(color)) if color.logic => (Class::Color, 4),
        Kind::Store(Store::Color(color)) => (Class::Color, color.channels.registers()),
        Kind::Alu(_) | Kind::Store(_) => return None,
    })
}
