//! A compiled program: machine code with everything that a driver needs to bind it.
//!
//! This is what the back ends produce, the container stores and the simulator runs. It holds no IR.

use crate::isa::fragment::Dw;
pub(crate) use crate::isa::number::Part;
use crate::model::format::Surface;
use crate::model::interface::Stage;
use crate::model::interface::{Binding, DriverValue, Interfaces, UniformScalar, Variable, VaryingPlace};
use crate::model::resource::Resource;
use crate::model::source::{Origin, SourceMap};
use crate::model::variables::Variables;

/// One stage compiled alone, or two that are linked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub(crate) vertex: Option<VertexProgram>,
    pub(crate) fragment: Option<FragmentProgram>,
    /// The link instructions; empty unless both stages are present.
    pub(crate) link: Vec<[u32; 2]>,
    /// Whether this is one stage taken out of a linked program, whose varyings fit no other partner.
    pub(crate) detached: bool,
    /// What loads, attributes and sampler units refer to.
    pub(crate) interfaces: Interfaces,
    /// The live inputs, outputs, uniforms and samplers.
    pub(crate) resources: Vec<Resource>,
    /// What the stages' `lines` refer to.
    pub(crate) sources: SourceMap,
}

impl Program {
    /// The source variables of a stage that the program has.
    pub(crate) fn variables(&self, stage: Stage) -> Option<&Variables> {
        match stage {
            Stage::Vertex => self.vertex.as_ref().map(|vertex| &vertex.variables),
            _ => self.fragment.as_ref().map(|fragment| &fragment.variables),
        }
    }

    /// The source of every vertex constant, fragment uniform and reload.
    pub(crate) fn loaded_values(&self) -> impl Iterator<Item = LoadSource> {
        let constants = self.vertex.iter().flat_map(|stage| &stage.constants).map(|load| load.source);
        let uniforms = self.fragment.iter().flat_map(|stage| {
            stage.uniforms.iter().chain(stage.passes.iter().flat_map(|pass| &pass.reloads))
        });
        constants.chain(uniforms.map(|load| load.source))
    }

    /// What the application and the driver must supply: the loaded values, with the inputs of each host program in
    /// place of its results. There may be repeats and literals.
    pub(crate) fn supplied_values(&self) -> impl Iterator<Item = LoadSource> {
        let uniforms = self.interfaces.vertex.uniforms.iter().chain(&self.interfaces.fragment.uniforms);
        let programs = uniforms.filter_map(|uniform| match &uniform.binding {
            Binding::Host { program } => Some(program),
            _ => None,
        });
        let direct = self.loaded_values().filter(|&source| self.interfaces.host_result(source).is_none());
        direct.chain(programs.flat_map(|program| program.inputs()))
    }

    /// The name of the uniform that `source` is part of, if that is the size or the sampler state of a texture.
    pub(crate) fn texture_size_name(&self, source: LoadSource) -> Option<&str> {
        let LoadSource::Uniform(scalar) = source else { return None };
        let uniform = self.interfaces.uniform(scalar);
        matches!(uniform.binding, Binding::TextureSize { .. } | Binding::SamplerState { .. })
            .then_some(&uniform.name)
    }
}

/// What the driver puts in a constant or a uniform register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum LoadSource {
    Uniform(UniformScalar),
    Driver(DriverValue),
    /// A literal, already encoded in the load's format.
    Bits(u32),
}

/// The origin of one instruction, slot or word that does work. Several may share an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CodeLine {
    /// The byte offset in the stage's bare code.
    pub offset: u32,
    /// The size in bytes.
    pub size: u32,
    pub origin: Origin,
}

/// One vector of a vertex input, fed to an attribute slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Attribute {
    /// An index into the vertex interface's inputs.
    pub variable: u32,
    /// Counts the vectors of a matrix or array.
    pub column: u32,
    pub slot: u8,
}

/// One component of a vertex constant, as f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ConstantLoad {
    pub slot: u8,
    pub component: u8,
    pub source: LoadSource,
}

/// Where the vertex program writes a varying.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Export {
    pub varying: VaryingPlace,
    pub export: u8,
    pub lane: u8,
}

/// The vertex stage.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct VertexProgram {
    /// Four words an instruction, most significant first.
    pub code: Vec<[u32; 4]>,
    pub attributes: Vec<Attribute>,
    /// Whether an input with a `component` is read from that component of its slot on, and not from x.
    pub keeps_components: bool,
    pub constants: Vec<ConstantLoad>,
    pub exports: Vec<Export>,
    /// One bit for each enabled export; export 0, the position, is always enabled.
    pub export_mask: u16,
    /// The export whose x is the point size: the first enabled one after 0.
    pub point_size_export: Option<u8>,
    /// In the order of their offsets.
    pub lines: Vec<CodeLine>,
    pub variables: Variables,
}

impl VertexProgram {
    /// The position of an export among the enabled ones.
    pub fn export_rank(&self, export: u8) -> u32 {
        ((u32::from(self.export_mask) | 1) & ((1 << (export % 16)) - 1)).count_ones()
    }
}

impl VertexProgram {
    /// The component of its slot at which each vector of an input starts.
    pub(crate) fn first_component(&self, input: &Variable) -> u8 {
        if self.keeps_components { input.component } else { 0 }
    }
}

/// One fragment uniform register, or half of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct UniformLoad {
    pub register: u8,
    pub part: Part,
    pub source: LoadSource,
}

/// What the link program puts in a TRAM cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum CellSource {
    Varying {
        place: VaryingPlace,
        flat: bool,
    },
    /// The position's `w`, for `gl_FragCoord.w`.
    PositionW,
    /// The window depth, always in column 3.
    Depth,
    /// A sprite coordinate: 0 for s, 1 for t.
    PointCoord(u8),
}

/// A TRAM cell, or half of one, that the fragment program interpolates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub source: CellSource,
    pub row: u8,
    pub column: u8,
    pub part: Part,
}

/// One pass of a fragment program.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pass {
    /// One AR20-BIN block, header included.
    pub code: Vec<u32>,
    /// Loads that the sequencer performs before the pass runs.
    pub reloads: Vec<UniformLoad>,
}

/// The fewest clocks that each unit needs for a fragment program's work, whatever the schedule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LowerBound {
    pub alu: u32,
    pub mfu: u32,
    pub tex: u32,
    pub stores: u32,
    /// What the longest chain of dependent operations needs.
    pub latency: u32,
}

impl LowerBound {
    /// The largest of the bounds.
    pub fn clocks(self) -> u32 {
        self.alu.max(self.mfu).max(self.tex).max(self.stores).max(self.latency)
    }
}

/// The fragment stage.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FragmentProgram {
    pub passes: Vec<Pass>,
    /// Loads that the driver performs once, before the draw.
    pub uniforms: Vec<UniformLoad>,
    /// For each texture unit from 0, an index into the fragment interface's samplers.
    pub samplers: Vec<u32>,
    /// What the link program must deliver.
    pub cells: Vec<Cell>,
    pub spill_slots: u32,
    /// Whether it stores depth and stencil itself, for the fragments that it does not discard.
    pub discards: bool,
    /// Whether depth and stencil are written before it runs even if it discards, which leaves `discards` false.
    pub early_tests: bool,
    pub reads_destination: bool,
    /// For each colour output. One that the code neither loads nor stores has the default.
    pub surfaces: [Surface; Dw::TARGETS],
    pub lower_bound: LowerBound,
    /// In the order of their offsets, which count through all passes.
    pub lines: Vec<CodeLine>,
    pub variables: Variables,
}
