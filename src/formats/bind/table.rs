//! The plan of a program's words as the C runtime reads it: the section `.ar20.bind`.
//!
//! It is a header, then lists of records, all of 32-bit words. `runtime/ar20_runtime.c` names the same fields and
//! codes, and docs/formats.md describes them.

use std::ops::Range;

use super::buffers::{self, Buffer};
use super::commands::Bind;
use super::gather::{Action, Gather, SCALAR_BYTES, driver_slot};
use super::uploads::Template;
use super::{Commands, Place};
use crate::formats::reflect::{self, Storage};
use crate::formats::state;
use crate::isa::number::Part;
use crate::model::format::{Layers, SamplerFormat, Surface, TargetFormat};
use crate::model::interface::{Descriptor, Sampler, Scalar, Stage, TextureKind};
use crate::model::program::Program;

/// `A20B`.
const MAGIC: u32 = 0x4230_3241;
pub(super) const VERSION: u32 = 1;
/// The magic, the version, the size and the checksum, which covers what follows them.
const FRAME_WORDS: usize = 4;
const FIRST_LIST_ENTRY: usize = 11;
pub(super) const NONE: u32 = u32::MAX;
/// Literals that lie no further apart than this many words are cheaper as one run.
const BRIDGED_WORDS: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum List {
    Bind,
    Memory,
    Upload,
    Names,
    Fills,
    State,
    Runs,
    Steps,
    Buffers,
    Attributes,
    Samplers,
    Targets,
}

const LISTS: usize = List::Targets as usize + 1;

/// The words of a table.
pub(super) struct Table {
    pub words: Vec<u32>,
    names: Vec<u8>,
}

/// The section for a linked program.
pub(crate) fn section(program: &Program) -> Vec<u8> {
    let template = Template::new(program);
    let (gather, buffers) = buffers::by_buffer(program, &template);
    let table = Table::whole(program, &Bind::new(program, &template), &template, &gather, &buffers);
    table.words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// Whether a section matches its checksum. That of a later version is taken on trust, as the library never reads one.
pub(crate) fn is_intact(section: &[u8]) -> bool {
    match crate::isa::to_words(section).as_deref() {
        Some(&[MAGIC, VERSION, size, sum, ref rest @ ..]) => {
            size as usize == FRAME_WORDS + rest.len() && sum == checksum(rest)
        }
        other => matches!(other, Some(&[MAGIC, version, ..]) if version > VERSION),
    }
}

pub(super) fn checksum(words: &[u32]) -> u32 {
    words.iter().fold(0, |sum: u32, word| (sum.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b1))
}

impl Table {
    pub fn whole(
        program: &Program,
        bind: &Bind,
        template: &Template,
        gather: &Gather,
        buffers: &[Buffer],
    ) -> Table {
        let fragment = program.fragment.as_ref();
        let flags = [
            fragment.is_some_and(|it| it.discards),
            fragment.is_some_and(|it| it.reads_destination),
            program.vertex.as_ref().is_some_and(|it| it.point_size_export.is_some()),
            fragment.is_some_and(state::reads_point_coord),
        ];
        let mut table = Table::new(&bind.commands, &template.commands, gather);
        table.words[FRAME_WORDS..FIRST_LIST_ENTRY].copy_from_slice(&[
            bits(&flags),
            fragment.map_or(0, |it| it.passes.len() as u32),
            bind.wait_words as u32,
            template.commands.memory.len() as u32,
            fragment.map_or(0, state::parking_bytes),
            fragment.map_or(0, state::spill_bytes),
            bind.tram_setup(),
        ]);
        table.list(List::Fills, &bind.fills, |_, fill| [place(fill.place), fill.input as u32, fill.mask]);
        table.list(List::State, &bind.state, |_, row| [row.register, row.mask, row.value]);
        table.list(List::Buffers, buffers, Table::buffer);
        table.interface(program);
        table.sealed()
    }

    /// A table that only uploads, from one buffer of `values` floats.
    pub fn of_values(template: &Template, gather: &Gather, values: usize) -> Table {
        let reloads = Commands { words: Vec::new(), memory: template.commands.memory.clone() };
        let mut table = Table::new(&reloads, &template.commands, gather);
        table.words[FRAME_WORDS + 3] = reloads.memory.len() as u32;
        let buffer = (values > 0).then(|| Buffer {
            name: String::new(),
            scalar: "f32",
            stage: Stage::Vertex,
            storage: Storage::Loose { location: None },
            size: SCALAR_BYTES * values as u32,
            initial: None,
        });
        table.list(List::Buffers, buffer.as_slice(), Table::buffer);
        table.sealed()
    }

    /// The words of a list.
    pub fn range(&self, list: List) -> Range<usize> {
        let [start, count, size] =
            [0, 1, 2].map(|at| self.words[FIRST_LIST_ENTRY + 3 * list as usize + at] as usize);
        start..start + count * size
    }

    /// The initializer of a `struct ar20_program`, but for its pointer.
    pub fn sizes(&self) -> [u32; 12] {
        let count = |list: List| self.words[FIRST_LIST_ENTRY + 3 * list as usize + 1];
        let [flags, passes, _, reloads, parking, spill] =
            std::array::from_fn(|at| self.words[FRAME_WORDS + at]);
        let [bind, upload, memory, buffers, attributes, samplers, targets] = [
            List::Bind,
            List::Upload,
            List::Memory,
            List::Buffers,
            List::Attributes,
            List::Samplers,
            List::Targets,
        ]
        .map(count);
        [bind, upload, memory, reloads, parking, spill, buffers, attributes, samplers, targets, passes, flags]
    }

    /// A table with the words and the plan of an upload, whose other lists are empty.
    fn new(bind: &Commands, upload: &Commands, gather: &Gather) -> Table {
        let mut words = Vec::with_capacity(256 + bind.words.len() + bind.memory.len() + upload.words.len());
        words.resize(FIRST_LIST_ENTRY, 0);
        words.extend([1, 1, 1, 1, 3, 3, 10, 5, 13, 5, 11, 3].map(|size| [0, 0, size]).as_flattened());
        debug_assert_eq!(words.len(), FIRST_LIST_ENTRY + 3 * LISTS);
        let mut table = Table { words, names: Vec::with_capacity(64) };
        table.list(List::Bind, &bind.words, |_, &word| [word]);
        table.list(List::Memory, &bind.memory, |_, &word| [word]);
        table.list(List::Upload, &upload.words, |_, &word| [word]);
        table.runs(upload, gather);
        table.list(List::Steps, &gather.steps, |_, &(value, action)| {
            let (operation, [a, b, c]) = match action {
                Action::Apply(op, operands) => (op as u32, operands.map(u32::from)),
                Action::Read(from) => (64, [from.buffer, from.offset, scalar(from.scalar)]),
                Action::Driver(value) => (65, [driver_slot(value) as u32, 0, 0]),
                Action::Constant(bits) => (66, [bits, 0, 0]),
                Action::Write(to, part) => (67, [place(to), format(part), 0]),
            };
            [operation, value.into(), a, b, c]
        });
        table
    }

    fn list<T, const SIZE: usize>(
        &mut self,
        list: List,
        items: impl IntoIterator<Item = T>,
        record: impl Fn(&mut Table, T) -> [u32; SIZE],
    ) {
        let start = self.words.len();
        for item in items {
            let record = record(self, item);
            self.words.extend(record);
        }
        let entry = [start, (self.words.len() - start) / SIZE, SIZE].map(|number| number as u32);
        self.words[FIRST_LIST_ENTRY + 3 * list as usize..][..3].copy_from_slice(&entry);
    }

    /// The runs that copy opcodes and literals from the table, then those that read the buffers.
    fn runs(&mut self, upload: &Commands, gather: &Gather) {
        let mut records = Vec::with_capacity(gather.runs.len() + 4);
        for (in_memory, words, list) in
            [(false, &upload.words, List::Upload), (true, &upload.memory, List::Memory)]
        {
            for span in literals(words.len(), in_memory, gather) {
                let offset = SCALAR_BYTES * (self.range(list).start + span.start) as u32;
                let to = place(Place { in_memory, index: span.start });
                records.push([NONE, offset, 0, to, 0, span.len() as u32, 1, 0, 0, SCALAR_BYTES]);
            }
        }
        records.extend(gather.runs.iter().map(|run| {
            let (from, to, scalar) = (run.from, place(run.to), scalar(run.from.scalar));
            [
                from.buffer,
                from.offset,
                run.from_step,
                to,
                run.to_step,
                run.width,
                run.rows,
                scalar,
                format(run.part),
                run.pitch,
            ]
        }));
        self.list(List::Runs, records, |_, record| record);
    }

    fn interface(&mut self, program: &Program) {
        let interfaces = &program.interfaces;
        self.list(
            List::Attributes,
            program.vertex.iter().flat_map(|it| &it.attributes),
            |table, attribute| {
                let input = &interfaces.vertex.inputs[attribute.variable as usize];
                let first = program.vertex.as_ref().map_or(0, |it| it.first_component(input));
                let location =
                    if input.vertex_index { NONE } else { input.location.saturating_add(attribute.column) };
                [
                    table.name(&input.name),
                    location,
                    attribute.column,
                    u32::from(first + input.shape.components),
                    attribute.slot.into(),
                ]
            },
        );
        self.list(
            List::Samplers,
            program.fragment.iter().flat_map(|it| &it.samplers).zip(0..),
            |table, (&entry, unit)| {
                let sampler = &interfaces.fragment.samplers[entry as usize];
                let mut record = [table.name(&sampler.name); 11];
                record[1..].copy_from_slice(&sampler_fields(sampler, unit));
                record
            },
        );
        let surfaces = program.fragment.iter().flat_map(|it| it.surfaces).zip(0..);
        self.list(
            List::Targets,
            surfaces.filter(|(surface, _)| *surface != Surface::default()),
            |_, (surface, output)| {
                let texels = match surface.format {
                    TargetFormat::FixedUnsigned => 0,
                    TargetFormat::HalfFloat => 1,
                    TargetFormat::HalfFloatPacked => 2,
                    TargetFormat::HalfFloatLuminanceAlpha => 3,
                };
                [output, texels, surface.logic_op.map_or(NONE, |op| op.code().map_or(16, u32::from))]
            },
        );
    }

    fn buffer(&mut self, buffer: &Buffer) -> [u32; 13] {
        // The name follows them, so that the list still ends with a zero.
        let initial = buffer.initial.as_ref().map_or(NONE, |bytes| {
            self.names.extend(bytes);
            (self.names.len() - bytes.len()) as u32
        });
        let Origin { block, descriptor: [set, binding, element], sampler, location, .. } =
            Origin::of(buffer.storage);
        let scalar = reflect::SCALARS.iter().position(|&name| name == buffer.scalar).unwrap_or(0) as u32;
        let (name, fragment) = (self.name(&buffer.name), u32::from(buffer.stage == Stage::Fragment));
        [
            name,
            block,
            scalar,
            fragment,
            set,
            binding,
            element,
            location,
            buffer.size,
            sampler[0],
            sampler[1],
            sampler[2],
            initial,
        ]
    }

    fn name(&mut self, name: &str) -> u32 {
        let offset = self.names.len() as u32;
        self.names.extend(name.as_bytes());
        self.names.push(0);
        offset
    }

    fn sealed(mut self) -> Table {
        let mut names = std::mem::take(&mut self.names);
        names.resize(names.len().next_multiple_of(4), 0);
        self.list(List::Names, names.as_chunks().0, |_, &bytes| [u32::from_le_bytes(bytes)]);
        let frame = [MAGIC, VERSION, self.words.len() as u32, checksum(&self.words[FRAME_WORDS..])];
        self.words[..FRAME_WORDS].copy_from_slice(&frame);
        self
    }
}

/// The spans among `count` words that no run of scalars overwrites whole.
fn literals(count: usize, in_memory: bool, gather: &Gather) -> Vec<Range<usize>> {
    let mut overwritten = vec![false; count];
    let is_whole = |part| matches!(part, None | Some(Part::Fp20));
    for run in gather.runs.iter().filter(|run| run.to.in_memory == in_memory && is_whole(run.part)) {
        for row in 0..run.rows {
            overwritten[run.to.index + (row * run.to_step) as usize..][..run.width as usize].fill(true);
        }
    }
    let mut spans: Vec<Range<usize>> = Vec::new();
    for index in (0..count).filter(|&index| !overwritten[index]) {
        match spans.last_mut().filter(|span| index <= span.end + BRIDGED_WORDS) {
            Some(span) => span.end = index + 1,
            None => spans.push(index..index + 1),
        }
    }
    spans
}

/// A [`Storage`] in the terms of C: the code of its `enum ar20_block`, and [`NONE`] for what does not apply.
pub(super) struct Origin {
    pub block: u32,
    pub descriptor: [u32; 3],
    pub sampler: [u32; 3],
    pub offset: u32,
    pub location: u32,
}

impl Origin {
    pub const DRIVER: Origin = Origin {
        block: 3,
        descriptor: [NONE, NONE, 0],
        sampler: [NONE, NONE, 0],
        offset: NONE,
        location: NONE,
    };

    pub fn of(storage: Storage) -> Origin {
        let (block, descriptor, sampler, offset, location) = match storage {
            Storage::Uniform { descriptor, offset } => (0, Some(descriptor), None, Some(offset), None),
            Storage::Push { offset } => (1, None, None, Some(offset), None),
            Storage::Loose { location } => (2, None, None, None, location),
            Storage::TextureSize { image, location } => (4, Some(image), None, None, location),
            Storage::SamplerState { image, sampler, location } => (5, Some(image), sampler, None, location),
        };
        let words = |it: Option<reflect::Descriptor>| {
            it.map_or([NONE, NONE, 0], |it| [it.set, it.binding, it.element])
        };
        let (offset, location) = (offset.unwrap_or(NONE), location.unwrap_or(NONE));
        Origin { block, descriptor: words(descriptor), sampler: words(sampler), offset, location }
    }
}

/// A `struct ar20_sampler` after its name.
pub(super) fn sampler_fields(sampler: &Sampler, unit: u32) -> [u32; 10] {
    let kind = match sampler.kind {
        TextureKind::D2 => 0,
        TextureKind::Cube => 1,
        TextureKind::Array => 2,
    };
    let view = sampler.view;
    let texels = match view.format {
        SamplerFormat::FixedUnsigned => 0,
        SamplerFormat::HalfFloat => 1,
        SamplerFormat::HalfFloatPacked => 2,
        SamplerFormat::HalfFloatLuminanceAlpha => 3,
        SamplerFormat::FixedSigned => 4,
        SamplerFormat::Depth16 => 5,
    };
    let flags = [
        view.unfiltered,
        view.comparison.is_some(),
        view.layers == Layers::Slices,
        view.layers == Layers::Faces,
        view.all_levels,
    ];
    let (image, apart) =
        (sampler.image, sampler.sampler.unwrap_or(Descriptor { set: NONE, binding: NONE, element: 0 }));
    [
        unit,
        kind,
        image.set,
        image.binding,
        image.element,
        apart.set,
        apart.binding,
        apart.element,
        texels,
        bits(&flags),
    ]
}

fn bits(flags: &[bool]) -> u32 {
    flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u32::from(flag))
}

fn place(place: Place) -> u32 {
    u32::from(place.in_memory) << 31 | place.index as u32
}

fn scalar(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::F32 => 0,
        Scalar::I32 => 1,
        Scalar::U32 => 2,
        Scalar::Bool => 3,
    }
}

pub(super) fn format(part: Option<Part>) -> u32 {
    match part {
        None => 0,
        Some(Part::Fp20) => 1,
        Some(Part::Fx10Low) => 2,
        Some(Part::Fx10High) => 3,
    }
}
