//! The text of a selected program and of its schedule, for `--print-after`.

use std::fmt::Write;

use super::machine::{
    Alu, Combine, Feed, InstId, Interpolant, Kind, Machine, Operand, Source, Store, Target, Test,
};
use super::schedule::{Place, Schedule, Time};
use crate::model::format::{Channels, Level};
use crate::model::program::{CellSource, LoadSource, Part};
use crate::model::source::SourceMap;

/// One line for each instruction.
pub(super) fn selected(machine: &Machine, sources: &SourceMap) -> String {
    machine.insts.indices().map(|id| format!("{}\n", instruction(machine, id, sources))).collect()
}

/// The instructions in the order in which they run, with their times and registers.
pub(super) fn scheduled(machine: &Machine, schedule: &Schedule, sources: &SourceMap) -> String {
    let cost = schedule.cost;
    let mut text = format!("{} clocks, {} EXECs, {} rows\n", cost.clocks, cost.execs, cost.rows);
    for id in schedule.in_time_order() {
        let issue = schedule.issues[id];
        let round = issue.time.round();
        let phase = match issue.time {
            time if time == Time::front(round) => "front".to_string(),
            time if time == Time::stores(round) => "store".to_string(),
            time => format!("packet {}", time.packet_number()),
        };
        let place = match issue.place {
            Place::Row(register) => format!("r{register}"),
            Place::Condition(half) => format!("c{}.{}", half / 2, ["l", "h"][usize::from(half % 2)]),
            _ => "_".to_string(),
        };
        let _ =
            writeln!(text, "round {round:<3} {phase:<9} {place:<4} {}", instruction(machine, id, sources));
    }
    text
}

fn instruction(machine: &Machine, id: InstId, sources: &SourceMap) -> String {
    let inst = machine.inst(id);
    let feed = |feed: &Feed| match feed {
        Feed::Inst(input) => format!("%{input}"),
        Feed::Varying(varying) => format!("({})", interpolant(*varying)),
    };
    let work = match &inst.kind {
        Kind::Alu(alu) => slot(machine, alu),
        Kind::Varying(varying) => interpolant(*varying),
        Kind::Function(function, input) => format!("{} {}", name(function), feed(input)),
        Kind::Fetch(fetch) => {
            let feeds: Vec<String> = fetch.feeds.iter().flatten().map(feed).collect();
            let level = (fetch.level != Level::Implicit).then(|| format!(" {}", name(fetch.level)));
            let kind = name(fetch.addressing) + &level.unwrap_or_default() + &floats(fetch.channels);
            format!("fetch unit {} {kind} {}", fetch.unit, feeds.join(" "))
        }
        Kind::LoadColor(load) => format!("load colour {}{}", load.target, floats(load.channels)),
        Kind::Store(Store::Color(color)) => {
            let writers = color.writers[..color.channels.list().len()].iter().map(|inst| format!(" %{inst}"));
            let logic = if color.logic { " through the logic operation" } else { "" };
            format!(
                "store colour {}{} from{}{logic}",
                color.target,
                floats(color.channels),
                String::from_iter(writers)
            )
        }
        Kind::Store(store) => format!("store {}", name(store)),
    };
    let site = sources.site(inst.origin);
    let label = site
        .and_then(|site| site.variable)
        .map(|variable| format!(" {}", sources.variables[variable as usize]));
    let line = site.map(|site| format!("  ; line {}{}", site.line, label.unwrap_or_default()));
    format!("%{id} = {work}{}", line.unwrap_or_default())
}

/// The name of a variant without fields.
fn name(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

/// The channels, if they are floats.
fn floats(channels: Channels) -> String {
    if channels == Channels::Fixed { String::new() } else { format!(" {}", name(channels)) }
}

fn interpolant(interpolant: Interpolant) -> String {
    let cell = |source| match source {
        CellSource::Varying { place, flat } => {
            format!("{}.{}.{}", if flat { "flat" } else { "varying" }, place.location, place.component)
        }
        CellSource::PointCoord(axis) => format!("pointcoord.{axis}"),
        other => name(other),
    };
    match interpolant {
        Interpolant::Fp20 { source, sat, .. } => cell(source) + if sat { " sat" } else { "" },
        Interpolant::Fx10 { low, high: None } => format!("{} fx10", cell(low)),
        Interpolant::Fx10 { low, high: Some(high) } => format!("{} {} fx10", cell(low), cell(high)),
        Interpolant::Depth => "depth".to_string(),
    }
}

fn slot(machine: &Machine, alu: &Alu) -> String {
    let [a, b, c] = [alu.a, alu.b, alu.c].map(|each| operand(machine, each));
    let q = alu.d.map_or(c.clone(), |d| format!("{c}*{}", operand(machine, d)));
    let mut text = match alu.combine {
        Combine::Add => format!("{a}*{b} + {q}"),
        Combine::Min => format!("min({a}*{b}, {q})"),
        Combine::Max => format!("max({a}*{b}, {q})"),
        Combine::Select => format!("{a} < 0 ? {b} : {q}"),
        Combine::Dual => format!("dual({a}*{b}, {q})"),
    };
    text += match alu.test {
        Some(Test::Zero) => " ==0",
        Some(Test::Positive) => " >0",
        Some(Test::NotNegative) => " >=0",
        None => "",
    };
    text.extend((alu.scale != 1.0).then(|| format!(" x{}", alu.scale)));
    text.extend(alu.sat.then_some(" sat"));
    text + match alu.target {
        Target::Row(Part::Fp20) | Target::Boolean => "",
        Target::Row(_) => " fx10",
        Target::Quad => " to quad",
        Target::Kill => " kill",
    }
}

fn operand(machine: &Machine, operand: Operand) -> String {
    let mut text = match operand.source {
        Source::Zero => "0".to_string(),
        Source::One => "1".to_string(),
        Source::Uniform(index) => match machine.uniforms[index as usize] {
            super::machine::Uniform { source: LoadSource::Bits(bits), narrow } => {
                format!("#{}", if narrow { Part::Fx10Low } else { Part::Fp20 }.read(bits))
            }
            _ => format!("u{index}"),
        },
        Source::Value { inst, part: Part::Fp20, .. } => format!("%{inst}"),
        Source::Value { inst, offset, part } => {
            format!("%{inst}.{}", 2 * offset + u8::from(part == Part::Fx10High))
        }
        Source::Quad { inst, corner } => format!("%{inst}@{corner}"),
        other => name(other),
    };
    for (applies, before, after) in [
        (operand.double, "2", ""),
        (operand.minus_one, "(", "-1)"),
        (operand.abs, "|", "|"),
        (operand.neg, "-", ""),
    ] {
        if applies {
            text = if text == "1" && before == "2" {
                before.to_string()
            } else {
                format!("{before}{text}{after}")
            };
        }
    }
    text
}
