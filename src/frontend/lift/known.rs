//! What becomes of every decoration, execution mode and operand flag of SPIR-V.
//!
//! Each is honoured, harmless for a stated reason, or refused where it reaches an output. What is not listed, such
//! as a number from a later revision, is refused too. The tests walk the grammar to show that the lists are whole.

use spirv::{Decoration, ExecutionMode, FunctionControl, LoopControl, MemoryAccess, Op, SelectionControl};

/// What the compiler does about something that a module says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// It is compiled in, or refused in those cases where it cannot be.
    Honoured,
    Harmless(Reason),
    Refused,
}

/// Why something cannot change a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    /// It permits or promises something, and code that makes no use of that is right.
    Hint,
    /// It is for tools, or for a driver that matches a module with its resources.
    Label,
    /// It orders or qualifies accesses to memory that invocations share, and AR20 has none.
    NoSharedMemory,
    /// A pixel has one sample, at its centre.
    OneSample,
    /// The pixels of a quad always run together, through both sides of every branch.
    Lockstep,
    /// The hardware does this anyway.
    AlwaysSo,
    /// It qualifies a stage, built-in or operation that is itself refused.
    Moot,
}

use Fate::{Harmless, Honoured, Refused};
use Reason::{AlwaysSo, Hint, Label, Lockstep, Moot, NoSharedMemory, OneSample};

/// Whether a name is of an extension for FPGAs, OpenCL or work graphs, which no vertex or fragment shader uses.
fn is_for_other_machines(name: impl std::fmt::Debug) -> bool {
    let name = format!("{name:?}");
    ["INTEL", "ALTERA", "AMDX"].iter().any(|suffix| name.ends_with(suffix))
}

pub(super) fn decoration(decoration: Decoration) -> Option<Fate> {
    use Decoration as D;
    Some(match decoration {
        D::SpecId | D::BuiltIn | D::BufferBlock | D::Location | D::Component | D::Index => Honoured,
        D::Binding | D::DescriptorSet | D::Offset | D::ArrayStride | D::MatrixStride => Honoured,
        D::RowMajor | D::ColMajor | D::Flat | D::NoPerspective | D::Patch | D::PerVertexKHR => Honoured,
        D::Invariant | D::NoContraction | D::FPFastMathMode | D::FPRoundingMode => Honoured,
        D::XfbBuffer | D::InputAttachmentIndex => Honoured,

        D::RelaxedPrecision | D::NoSignedWrap | D::NoUnsignedWrap | D::NonWritable | D::NonReadable => {
            Harmless(Hint)
        }
        D::Restrict | D::RestrictPointer | D::Alignment | D::AlignmentId | D::Constant => Harmless(Hint),
        D::MaxByteOffset | D::MaxByteOffsetId | D::Uniform | D::UniformId | D::BankNV => Harmless(Hint),
        // Variables become values, so aliases are seen; a fetch is made from every sampler that an index can choose.
        D::Aliased | D::AliasedPointer | D::NonUniform | D::BoundSamplerNV | D::BoundImageNV => {
            Harmless(AlwaysSo)
        }
        // Offsets and strides are explicit, whatever rule gave them.
        D::Block | D::GLSLShared | D::GLSLPacked => Harmless(Label),
        D::UserSemantic | D::UserTypeGOOGLE | D::CounterBuffer => Harmless(Label),
        D::Volatile | D::Coherent => Harmless(NoSharedMemory),
        D::Centroid | D::Sample => Harmless(OneSample),
        D::XfbStride | D::Stream | D::OverrideCoverageNV | D::PassthroughNV | D::PerTaskNV => Harmless(Moot),
        D::ViewportRelativeNV | D::SecondaryViewportRelativeNV | D::PerViewNV => Harmless(Moot),
        D::WeightTextureQCOM | D::BlockMatchTextureQCOM | D::BlockMatchSamplerQCOM => Harmless(Moot),
        D::HitObjectShaderRecordBufferNV | D::HitObjectShaderRecordBufferEXT => Harmless(Moot),

        D::CPacked | D::FuncParamAttr | D::LinkageAttributes | D::SaturatedConversion => Refused,
        D::SaturatedToLargestFloat8NormalConversionEXT | D::ExplicitInterpAMD | D::PerPrimitiveEXT => Refused,
        D::ArrayStrideIdEXT
        | D::OffsetIdEXT
        | D::MemberOffsetNV
        | D::BindlessSamplerNV
        | D::BindlessImageNV => Refused,
        other if is_for_other_machines(other) => Refused,
        _ => return None,
    })
}

/// The fate of a mode of a vertex or fragment entry point.
pub(super) fn execution_mode(mode: ExecutionMode) -> Option<Fate> {
    use ExecutionMode as M;
    Some(match mode {
        M::PixelCenterInteger | M::OriginUpperLeft | M::OriginLowerLeft | M::EarlyFragmentTests | M::Xfb => {
            Honoured
        }
        M::FPFastMathDefault | M::ContractionOff => Honoured,
        M::DenormPreserve | M::SignedZeroInfNanPreserve | M::RoundingModeRTE | M::RoundingModeRTZ => Honoured,

        M::DepthReplacing | M::DepthGreater | M::DepthLess | M::DepthUnchanged | M::VecTypeHint => {
            Harmless(Hint)
        }
        M::EarlyAndLateFragmentTestsAMD | M::NonCoherentColorAttachmentReadEXT => Harmless(Hint),
        M::NonCoherentDepthAttachmentReadEXT | M::NonCoherentStencilAttachmentReadEXT => Harmless(Hint),
        M::NonCoherentTileAttachmentReadQCOM | M::Shader64BitIndexingEXT => Harmless(Hint),
        M::DenormFlushToZero => Harmless(AlwaysSo),
        M::SubgroupUniformControlFlowKHR | M::MaximallyReconvergesKHR => Harmless(Lockstep),
        M::QuadDerivativesKHR | M::RequireFullQuadsKHR => Harmless(Lockstep),
        M::PixelInterlockOrderedEXT | M::SampleInterlockOrderedEXT => Harmless(NoSharedMemory),
        M::PixelInterlockUnorderedEXT | M::SampleInterlockUnorderedEXT => Harmless(NoSharedMemory),
        M::ShadingRateInterlockOrderedEXT | M::ShadingRateInterlockUnorderedEXT => Harmless(NoSharedMemory),
        M::PostDepthCoverage | M::StencilRefReplacingEXT => Harmless(Moot),
        M::StencilRefUnchangedFrontAMD | M::StencilRefGreaterFrontAMD | M::StencilRefLessFrontAMD => {
            Harmless(Moot)
        }
        M::StencilRefUnchangedBackAMD | M::StencilRefGreaterBackAMD | M::StencilRefLessBackAMD => {
            Harmless(Moot)
        }

        // These belong to other stages.
        M::Invocations | M::SpacingEqual | M::SpacingFractionalEven | M::SpacingFractionalOdd => Refused,
        M::VertexOrderCw | M::VertexOrderCcw | M::PointMode | M::Triangles | M::Quads | M::Isolines => {
            Refused
        }
        M::InputPoints | M::InputLines | M::InputLinesAdjacency | M::InputTrianglesAdjacency => Refused,
        M::OutputVertices | M::OutputPoints | M::OutputLineStrip | M::OutputTriangleStrip => Refused,
        M::OutputLinesEXT | M::OutputPrimitivesEXT | M::OutputTrianglesEXT | M::TileShadingRateQCOM => {
            Refused
        }
        M::LocalSize
        | M::LocalSizeId
        | M::LocalSizeHint
        | M::LocalSizeHintId
        | M::Initializer
        | M::Finalizer => Refused,
        M::SubgroupSize | M::SubgroupsPerWorkgroup | M::SubgroupsPerWorkgroupId => Refused,
        M::DerivativeGroupQuadsKHR | M::DerivativeGroupLinearKHR => Refused,
        other if is_for_other_machines(other) => Refused,
        _ => return None,
    })
}

/// Whether the decoration with this number keeps what it decorates from being compiled.
pub(super) fn refuses_decoration(number: u32) -> bool {
    Decoration::from_u32(number).and_then(decoration).is_none_or(|fate| fate == Refused)
}

/// The flags that an instruction sets in its mask of hints, and that the grammar does not have.
///
/// Every flag that the grammar has is a [`Hint`] or needs shared memory. Those of images are read with their fetches,
/// which refuse any that they do not know.
pub(super) fn unknown_flags(op: Op, word: impl Fn(usize) -> u32) -> u32 {
    let (index, known) = match op {
        Op::Store | Op::CopyMemory => (3, MemoryAccess::all().bits()),
        Op::Load => (4, MemoryAccess::all().bits()),
        Op::SelectionMerge => (2, SelectionControl::all().bits()),
        Op::LoopMerge => (3, LoopControl::all().bits()),
        Op::Function => (3, FunctionControl::all().bits()),
        _ => return 0,
    };
    word(index) & !known
}

/// Whether an instruction with a result, which the lifter cannot compile, also does something besides giving it.
pub(super) fn has_side_effect(op: Op, takes_pointer: bool) -> bool {
    let name = format!("{op:?}");
    let only_reads = op == Op::AtomicLoad || name.contains("Ptr") || name.contains("AccessChain");
    let writes =
        ["Atomic", "Report", "Pipe", "Enqueue", "Call", "Allocate"].iter().any(|part| name.contains(part));
    !only_reads && (writes || takes_pointer)
}
