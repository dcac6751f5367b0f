//! What an application lays out or chooses: uniform blocks and specialization constants; and host programs.

use serde::{Deserialize, Serialize};

use super::build::{Resolver, byte_offset, descriptor, scalar_name};
use super::json::{self, Word};
use super::{Descriptor, Source};
use crate::model::host::{self, HostOp};
use crate::model::interface::{Binding, Interface, Layout, Scalar, Stage, Uniform};
use crate::model::program::LoadSource;

/// A uniform buffer or the push constants, as one stage declares it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Block {
    /// The stage that declares it.
    #[serde(with = "json::stage")]
    pub stage: Stage,
    /// The buffer; the push constants have none.
    #[serde(flatten)]
    pub descriptor: Option<Descriptor>,
    /// The bytes up to the end of its last member.
    pub size: u32,
    /// In the order of their offsets, with structs taken apart. Those that are not read are listed too.
    pub members: Vec<Member>,
}

/// An array of zero or more dimensions of scalars, vectors or matrices, in a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Empty in a stripped module.
    pub name: String,
    /// `f32`, `i32`, `u32` or `bool`.
    #[serde(deserialize_with = "json::word")]
    pub scalar: Word,
    /// The components of each vector.
    pub components: u8,
    /// The columns of a matrix, or 1.
    pub columns: u8,
    /// The byte offset in the block.
    pub offset: u32,
    /// Array lengths, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dimensions: Vec<u32>,
    /// The bytes between the elements of each dimension.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub array_strides: Vec<u32>,
    /// The bytes between the columns of a matrix, or between its rows if `row_major`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix_stride: Option<u32>,
    /// Whether a matrix lies row by row.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub row_major: bool,
}

/// A constant that `--spec` can set, by its name or its id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Empty in a stripped module.
    pub name: String,
    /// Its `constant_id`.
    pub id: u32,
    /// The stage that declares it.
    #[serde(with = "json::stage")]
    pub stage: Stage,
    /// `f32`, `i32`, `u32` or `bool`.
    #[serde(deserialize_with = "json::word")]
    pub scalar: Word,
    /// The module's own value, as `--spec` would take it.
    pub default: String,
    /// The value in effect, likewise.
    pub value: String,
}

/// Terms of uniforms alone, which the binder computes in f32 once a draw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HostProgram {
    /// The stage that its terms come from.
    #[serde(with = "json::stage")]
    pub stage: Stage,
    /// Each has one value, which later ones name by its position.
    pub steps: Vec<HostStep>,
}

/// One value of a [`HostProgram`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum HostStep {
    /// An operation on earlier steps.
    #[non_exhaustive]
    Apply {
        /// What it computes.
        op: HostOp,
        /// The steps `a`, `b` and `c`. Those that it does not read are 0.
        operands: [u16; 3],
    },
    /// A uniform, a driver's value or the bits of an f32.
    Load(Source),
}

pub(super) fn blocks(stage: Stage, interface: &Interface) -> Vec<Block> {
    let mut members: Vec<_> = (interface.uniforms.iter())
        .filter_map(|uniform| match &uniform.binding {
            Binding::Block { descriptor: at, layout } => Some((Some(descriptor(*at)), uniform, layout)),
            Binding::Push { layout } => Some((None, uniform, layout)),
            _ => None,
        })
        .collect();
    members.sort_by_key(|(at, _, layout)| (at.map(|at| (at.set, at.binding, at.element)), layout.offset));
    let block = |members: &[(Option<Descriptor>, &Uniform, &Layout)]| {
        let mut block = Block { stage, descriptor: members[0].0, size: 0, members: Vec::new() };
        for &(_, uniform, layout) in members {
            let (shape, is_matrix) = (&uniform.shape, uniform.shape.columns > 1);
            let last = shape.elements().saturating_mul(shape.element_size()) - 1;
            block.size = block.size.max(byte_offset(shape, layout, last).saturating_add(4));
            block.members.push(Member {
                name: uniform.name.clone(),
                scalar: scalar_name(shape.scalar),
                components: shape.components,
                columns: shape.columns,
                offset: layout.offset,
                dimensions: shape.dimensions.to_vec(),
                array_strides: layout.array_strides.to_vec(),
                matrix_stride: is_matrix.then_some(layout.matrix_stride),
                row_major: is_matrix && layout.row_major,
            });
        }
        block
    };
    members.chunk_by(|a, b| a.0 == b.0).map(block).collect()
}

pub(super) fn constants(stage: Stage, interface: &Interface) -> impl Iterator<Item = SpecializationConstant> {
    interface.constants.iter().map(move |constant| {
        let text = |bits: u32| match constant.scalar {
            Scalar::F32 => format!("{:?}", f32::from_bits(bits)),
            Scalar::I32 => bits.cast_signed().to_string(),
            Scalar::U32 => bits.to_string(),
            Scalar::Bool => (bits != 0).to_string(),
        };
        SpecializationConstant {
            name: constant.name.clone(),
            id: constant.id,
            stage,
            scalar: scalar_name(constant.scalar),
            default: text(constant.default),
            value: text(constant.value),
        }
    })
}

pub(super) fn host_programs(stage: Stage, interface: &Interface, resolver: &Resolver) -> Vec<HostProgram> {
    let step = |step: &host::HostStep| match *step {
        host::HostStep::Uniform(scalar) => HostStep::Load(resolver.source(LoadSource::Uniform(scalar))),
        host::HostStep::Driver(value) => HostStep::Load(resolver.source(LoadSource::Driver(value))),
        host::HostStep::Constant(bits) => HostStep::Load(Source::Bits { bits }),
        host::HostStep::Apply { op, a, b, c } => HostStep::Apply { op, operands: [a, b, c] },
    };
    let programs = interface.uniforms.iter().filter_map(|uniform| match &uniform.binding {
        Binding::Host { program } => {
            Some(HostProgram { stage, steps: program.steps.iter().map(step).collect() })
        }
        _ => None,
    });
    programs.collect()
}
