//! The two ways in which an application supplies uniforms: as the bytes of its buffers, or as a list of floats.

use rustc_hash::FxHashMap;

use super::gather::{Gather, Location, SCALAR_BYTES};
use super::uploads::{Patch, Template};
use crate::formats::reflect::{Resolver, Storage, byte_offset};
use crate::model::interface::{Binding, Scalar, Stage, UniformScalar};
use crate::model::program::{LoadSource, Program};

/// A larger uniform has its initial values only in the reflection, so that a number in a file sizes no allocation.
const MAX_INITIAL_BYTES: u32 = 1 << 16;

/// Some bytes that the application supplies to each upload.
///
/// A uniform buffer or the push constants are laid out as the shader declares them. Any other is one uniform: its
/// 32-bit scalars, packed, with matrices by column.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Buffer {
    /// The uniform's name; for a block, that of the first member that is read.
    pub name: String,
    /// That uniform's `f32`, `i32`, `u32` or `bool`.
    pub scalar: &'static str,
    /// The stage that declares it. Each lists its own, since glslang may number their bindings alone.
    pub stage: Stage,
    /// Which buffer it is. An offset in here is 0.
    pub storage: Storage,
    /// The bytes up to the last that is read.
    pub size: u32,
    /// Those bytes as the uniform's initializer has them, to supply until the application sets it.
    pub initial: Option<Vec<u8>>,
}

/// The plan that reads the application's buffers and the draw state.
pub(super) fn by_buffer(program: &Program, template: &Template) -> (Gather, Vec<Buffer>) {
    let resolver = Resolver::new(program);
    let mut buffers: Vec<Buffer> = Vec::new();
    let mut numbers = FxHashMap::default();
    let gather = Gather::new(template, &program.interfaces, |source, _| {
        let LoadSource::Uniform(scalar) = source else { return None };
        let uniform = program.interfaces.uniform(scalar);
        let (owner, offset) = match &uniform.binding {
            Binding::Block { descriptor, layout } => {
                (Owner::Block(Some(*descriptor)), byte_offset(&uniform.shape, layout, scalar.index))
            }
            Binding::Push { layout } => {
                (Owner::Block(None), byte_offset(&uniform.shape, layout, scalar.index))
            }
            _ => (Owner::Uniform(scalar.uniform), scalar.index.saturating_mul(SCALAR_BYTES)),
        };
        // No buffer is that long, and its size must not wrap.
        let offset = offset.min(u32::MAX - SCALAR_BYTES);
        let buffer = *numbers.entry((scalar.stage, owner)).or_insert_with(|| {
            buffers.push(describe(&resolver, scalar));
            buffers.len() - 1
        });
        buffers[buffer].size = buffers[buffer].size.max(offset + SCALAR_BYTES);
        if let Some(value) = program.interfaces.initial_value(scalar).filter(|_| offset < MAX_INITIAL_BYTES) {
            let bits =
                if uniform.shape.scalar == Scalar::F32 { value.to_bits() } else { value as i64 as u32 };
            let bytes = buffers[buffer].initial.get_or_insert_default();
            bytes.resize(bytes.len().max((offset + SCALAR_BYTES) as usize), 0);
            bytes[offset as usize..][..4].copy_from_slice(&bits.to_le_bytes());
        }
        Some(Location { buffer: buffer as u32, offset, scalar: uniform.shape.scalar })
    });
    for buffer in &mut buffers {
        buffer.initial.take_if(|_| buffer.size > MAX_INITIAL_BYTES);
        buffer.initial.iter_mut().for_each(|bytes| bytes.resize(buffer.size as usize, 0));
    }
    (gather, buffers)
}

#[derive(PartialEq, Eq, Hash)]
enum Owner {
    /// The push constants have no descriptor.
    Block(Option<crate::model::interface::Descriptor>),
    Uniform(u32),
}

fn describe(resolver: &Resolver, scalar: UniformScalar) -> Buffer {
    let mut first = resolver.uniform(scalar);
    if let Storage::Uniform { offset, .. } | Storage::Push { offset } = &mut first.storage {
        *offset = 0;
    }
    Buffer {
        name: first.name,
        scalar: first.scalar,
        stage: first.stage,
        storage: first.storage,
        size: 0,
        initial: None,
    }
}

/// The plan that reads one buffer of floats, and what each of those is: a value, with its gap if it has one.
pub(super) fn by_value(program: &Program, template: &Template) -> (Gather, Vec<(LoadSource, Option<Patch>)>) {
    let mut values = Vec::new();
    let gather = Gather::new(template, &program.interfaces, |source, patch| {
        values.push((source, patch.copied()));
        Some(Location { buffer: 0, offset: SCALAR_BYTES * (values.len() as u32 - 1), scalar: Scalar::F32 })
    });
    (gather, values)
}
