//! The reflection as tables for people.

use std::fmt::{self, Display, Formatter};

use super::{Block, File, Format, Fragment, Load, Reflection, Source, SpecializationConstant, Vertex};
use crate::formats::table::Table;
use crate::model::resource::{Resource, ResourceKind};

/// The word of an AR20-BIN block that holds its row count; the EXEC count follows it.
const ROWS_WORD: usize = 2;
/// The most elements of an array that are listed one by one.
const MAX_LISTED: usize = 8;

impl Display for Reflection {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut parts = Vec::new();
        parts.extend(self.entry.iter().map(|entry| {
            format!("{} shader, entry point `{}`\n", entry.stage.name(), entry.name.escape_debug())
        }));
        parts.extend(self.file.iter().map(sections));
        parts.push(titled("Resources", resources(&self.resources)));
        if !self.specialization_constants.is_empty() {
            parts.push(titled("Specialization constants", constants(&self.specialization_constants)));
        }
        parts.extend(self.blocks.iter().map(block));
        parts.extend(self.host.iter().map(|host| format!("Host program: {} steps\n", host.steps.len())));
        parts.extend(self.vertex.iter().map(vertex));
        parts.extend(self.link.iter().map(|link| format!("Link: {} instructions\n", link.code.len() / 2)));
        parts.extend(self.fragment.iter().map(fragment));
        if !self.state.is_empty() {
            let mut table = Table::new(["register", "mask", "value"]);
            for state in self.state.iter().chain(&self.modes) {
                table.row([&format!("{:#05x}", state.register), &word(state.mask), &word(state.value)]);
            }
            parts.push(titled("State", table));
        }
        out.write_str(&parts.join("\n"))
    }
}

fn word(value: u32) -> String {
    format!("{value:#010x}")
}

fn titled<const COLUMNS: usize>(title: &str, table: Table<COLUMNS>) -> String {
    format!("{title}\n{}", table.indented())
}

fn sections(file: &File) -> String {
    let mut table = Table::new(["name", "address", "bytes"]).right_aligned(2..3);
    for section in &file.sections {
        let address = if section.address == 0 { String::new() } else { word(section.address) };
        table.row([&section.name, &address, &section.size]);
    }
    let build_id = file.build_id.as_ref().map(|id| format!("Build ID {id}\n\n")).unwrap_or_default();
    build_id + &titled("Sections", table)
}

fn resources(resources: &[Resource]) -> Table<5> {
    let mut table = Table::new(["kind", "name", "type", "stages", "place"]);
    for resource in resources {
        let kind = match resource.kind {
            ResourceKind::Input => "input",
            ResourceKind::Output => "output",
            ResourceKind::Uniform => "uniform",
            ResourceKind::Sampler => "sampler",
        };
        let stages: Vec<_> = resource.stages().map(|stage| stage.name()).collect();
        let place = [
            resource.location.map(|location| format!("location {location}")),
            resource.component.map(|component| format!("component {component}")),
            resource.descriptor.map(|(set, binding)| format!("set {set}, binding {binding}")),
            resource.offset.map(|offset| format!("offset {offset}")),
            resource.referenced.as_ref().map(|elements| match elements.len() {
                ..=MAX_LISTED => format!("reads elements {elements:?}"),
                count => format!("reads {count} elements"),
            }),
        ];
        let place: Vec<_> = place.into_iter().flatten().collect();
        table.row([&kind, &resource.name, &resource.type_name, &stages.join(", "), &place.join(", ")]);
    }
    table
}

fn constants(constants: &[SpecializationConstant]) -> Table<6> {
    let mut table = Table::new(["id", "name", "type", "stage", "default", "value"]);
    for it in constants {
        table.row([&it.id, &it.name, &it.scalar, &it.stage.name(), &it.default, &it.value]);
    }
    table
}

fn block(block: &Block) -> String {
    let mut table = Table::new(["offset", "name", "strides"]).right_aligned(0..1);
    for member in &block.members {
        let elements = member.array_strides.iter().map(|stride| format!("{stride} an element"));
        let vectors = if member.row_major { "row" } else { "column" };
        let strides: Vec<_> =
            elements.chain(member.matrix_stride.map(|it| format!("{it} a {vectors}"))).collect();
        table.row([&member.offset, &member.name, &strides.join(", ")]);
    }
    let place = block.descriptor.map_or("Push constants".to_owned(), |at| {
        let element = if at.element > 0 { format!(", element {}", at.element) } else { String::new() };
        format!("Block at set {}, binding {}{element}", at.set, at.binding)
    });
    titled(&format!("{place}: {} bytes in the {} stage", block.size, block.stage.name()), table)
}

impl Display for Source {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Source::Uniform(scalar) if scalar.name.is_empty() => write!(out, "(unnamed) #{}", scalar.index),
            Source::Uniform(scalar) => write!(out, "{} #{}", scalar.name, scalar.index),
            Source::Driver { driver, index } => write!(out, "driver's {driver} #{index}"),
            Source::Host { step, .. } => write!(out, "host step {step}"),
            Source::Bits { bits } => write!(out, "literal {bits:#x}"),
        }
    }
}

fn vertex(vertex: &Vertex) -> String {
    let mut table = Table::new(["register", "holds"]);
    for attribute in &vertex.attributes {
        let column =
            if attribute.column == 0 { String::new() } else { format!(", column {}", attribute.column) };
        table.row([&format!("a{}", attribute.slot), &format!("{}{column}", attribute.name)]);
    }
    for constant in vertex.constants.chunk_by(|a, b| a.slot == b.slot) {
        let lanes: String =
            constant.iter().map(|load| ['x', 'y', 'z', 'w'][usize::from(load.component % 4)]).collect();
        let values: Vec<_> = (constant.iter())
            .map(|load| match load.source {
                Source::Bits { bits } => format!("{:?}", f32::from_bits(bits)),
                ref source => source.to_string(),
            })
            .collect();
        table.row([&format!("c{}.{lanes}", constant[0].slot), &values.join(", ")]);
    }
    titled(&format!("Vertex: {} instructions", vertex.code.len() / 4), table)
}

fn fragment(fragment: &Fragment) -> String {
    let mut table = Table::new(["register", "format", "holds"]);
    let mut add = |load: &Load, when: &str| {
        let (half, format) = match load.format {
            Format::Fp20 => ("", "fp20"),
            Format::Fx10Low => (".l", "fx10"),
            Format::Fx10High => (".h", "fx10"),
        };
        table.row([&format!("u{}{half}", load.register), &format, &format!("{}{when}", load.source)]);
    };
    fragment.uniforms.iter().for_each(|load| add(load, ""));
    for (number, pass) in fragment.passes.iter().enumerate() {
        pass.reloads.iter().for_each(|load| add(load, &format!(", from pass {number}")));
    }
    for sampler in &fragment.samplers {
        let facts = [
            Some(sampler.name.clone()),
            sampler.layers.map(|layers| format!("as {layers}")),
            (sampler.format != Default::default()).then(|| sampler.format.to_string()),
            sampler.unfiltered.then(|| "unfiltered".to_owned()),
            sampler.all_levels.then(|| "all levels".to_owned()),
            sampler
                .comparison
                .map(|it| format!("compares {}{}", it.op, if it.linear { ", linear" } else { "" })),
        ];
        table.row([
            &format!("unit {}", sampler.unit),
            &sampler.kind,
            &facts.into_iter().flatten().collect::<Vec<_>>().join(", "),
        ]);
    }
    for target in &fragment.targets {
        let logic = target.logic_op.map_or(String::new(), |op| format!("through the logic operation {op}"));
        table.row([&format!("output {}", target.output), &target.format, &logic]);
    }

    let header = |word: usize| fragment.passes.iter().filter_map(move |pass| pass.code.get(word));
    let facts = [
        Some(format!("EXECs {}", header(ROWS_WORD + 1).sum::<u32>())),
        header(ROWS_WORD).next().map(|rows| format!("rows {rows}")),
        Some(format!("passes {}", fragment.passes.len())),
        (fragment.spill_slots > 0)
            .then(|| format!("spill slots {} in {} bytes", fragment.spill_slots, fragment.spill_bytes)),
        (fragment.parking_bytes > 0).then(|| format!("parks in {} bytes", fragment.parking_bytes)),
        fragment.discards.then(|| "discards".to_owned()),
        fragment.reads_destination.then(|| "reads the target".to_owned()),
    ];
    titled(&format!("Fragment: {}", facts.into_iter().flatten().collect::<Vec<_>>().join(", ")), table)
}
