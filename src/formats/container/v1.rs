//! Version 1 of what `.ar20.reflect` and `.debug_ar20` hold.
//!
//! The order and types of these fields and variants are the file format, and never change. When one of the
//! compiler's types changes, convert it to and from the type here; to store more, add a version.

use serde::{Deserialize, Serialize};

use super::stored::{Stored, Writer, stored_enums, stored_structs};
use crate::model::{format, host, interface, program, resource, source};

/// The payload of `.ar20.reflect`.
#[derive(Deserialize)]
pub(super) struct Reflection {
    /// The XXH3-64 of the vertex, fragment and link code.
    pub checksums: [Option<u64>; 3],
    /// The length of each pass in the fragment code.
    pub pass_words: Vec<u32>,
    /// Whether the stages were linked, even if one has been removed since.
    pub linked: bool,
    pub vertex: Option<VertexProgram>,
    pub fragment: Option<FragmentProgram>,
    pub interfaces: Interfaces,
    pub resources: Vec<Resource>,
}

impl Reflection {
    pub fn store(program: &program::Program, checksums: [Option<u64>; 3], out: &mut Writer) {
        out.put(checksums);
        let passes = program.fragment.as_ref().map_or(&[][..], |fragment| &fragment.passes);
        out.list(passes.iter(), |pass, out| out.put(pass.code.len() as u32));
        out.put(program.is_linked() || program.detached);
        Option::<VertexProgram>::store(&program.vertex, out);
        Option::<FragmentProgram>::store(&program.fragment, out);
        Interfaces::store(&program.interfaces, out);
        Vec::<Resource>::store(&program.resources, out);
    }
}

/// The payload of `.ar20.constants`: the specialization constants of the vertex and the fragment stage.
pub(super) type Constants = [Vec<SpecConstant>; 2];

/// The payload of `.ar20.formats`: the views and surfaces that are not the default.
#[derive(Deserialize)]
pub(super) struct Formats {
    /// Each with its index among the fragment stage's samplers.
    pub views: Vec<(View, u32)>,
    /// Each with its colour output.
    pub surfaces: Vec<(Surface, u32)>,
}

/// The payload of `.ar20.declared`.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Declared {
    pub early_tests: bool,
    pub keeps_components: bool,
    /// For the vertex and the fragment stage: a uniform and a flat index, with the bits of an f32.
    pub initial_values: [Vec<((u32, u32), u32)>; 2],
}

/// The payload of `.debug_ar20`. An origin is a position in `sites` counted from 1, or 0 for none.
#[derive(Deserialize)]
pub(super) struct Debug {
    pub files: Vec<SourceFile>,
    pub functions: Vec<Function>,
    pub variables: Vec<String>,
    pub sites: Vec<Site>,
    pub vertex_lines: Vec<CodeLine>,
    pub fragment_lines: Vec<CodeLine>,
    /// The origin of each input, output, uniform and sampler of the vertex stage, then of the fragment stage.
    pub declarations: Vec<u32>,
}

stored_structs! {
    program::VertexProgram {
        attributes: Vec<Attribute>,
        constants: Vec<ConstantLoad>,
        exports: Vec<Export>,
        export_mask: u16,
        point_size_export: Option<u8>,
    } without [code, keeps_components, lines, variables];
    program::Attribute { variable: u32, column: u32, slot: u8 };
    program::ConstantLoad { slot: u8, component: u8, source: LoadSource };
    program::Export { varying: VaryingPlace, export: u8, lane: u8 };

    program::FragmentProgram {
        passes: Vec<Pass>,
        uniforms: Vec<UniformLoad>,
        samplers: Vec<u32>,
        cells: Vec<Cell>,
        spill_slots: u32,
        discards: bool,
        reads_destination: bool,
        lower_bound: LowerBound,
    } without [early_tests, surfaces, lines, variables];
    program::Pass { reloads: Vec<UniformLoad> } without [code];
    program::UniformLoad { register: u8, part: Part, source: LoadSource };
    program::Cell { source: CellSource, row: u8, column: u8, part: Part };
    program::LowerBound { alu: u32, mfu: u32, tex: u32, stores: u32, latency: u32 };

    interface::Interfaces { vertex: Interface, fragment: Interface };
    interface::Interface {
        inputs: Vec<Variable>,
        outputs: Vec<Variable>,
        uniforms: Vec<Uniform>,
        samplers: Vec<Sampler>,
    } without [lowp_inputs, early_tests, initial_values, constants];
    interface::SpecConstant { name: String, id: u32, scalar: Scalar, default: u32, value: u32 };
    host::HostProgram { steps: Vec<HostStep>, results: Vec<u16> };
    interface::Variable {
        name: String,
        shape: Shape,
        location: u32,
        component: u8,
        flat: bool,
        patch: bool,
        vertex_index: bool,
    } without [origin];
    interface::Uniform { name: String, shape: Shape, binding: Binding } without [origin];
    interface::Sampler {
        name: String,
        kind: TextureKind,
        image: Descriptor,
        sampler: Option<Descriptor>,
        location: Option<u32>,
    } without [view, origin];
    format::View { format: SamplerFormat, unfiltered: bool, all_levels: bool, comparison: Option<Comparison>, layers: Layers };
    format::Comparison { op: CompareOp, linear: bool };
    format::Surface { format: TargetFormat, logic_op: Option<LogicOp> };
    interface::Shape { scalar: Scalar, components: u8, columns: u8, dimensions: Vec<u32> };
    interface::Descriptor { set: u32, binding: u32, element: u32 };
    interface::Layout { offset: u32, array_strides: Vec<u32>, matrix_stride: u32, row_major: bool };
    interface::UniformScalar { stage: Stage, uniform: u32, index: u32 };
    interface::VaryingPlace { location: u32, component: u8 };

    resource::Resource {
        name: String,
        kind: ResourceKind,
        type_name: String,
        users: Vec<(Stage, u32)>,
        location: Option<u32>,
        component: Option<u8>,
        descriptor: Option<(u32, u32)>,
        offset: Option<u32>,
        referenced: Option<Vec<u32>>,
    };

    source::Site { file: u32, line: u32, column: u32, function: Option<u32>, inlined_at: u32, variable: Option<u32> };
    program::CodeLine { offset: u32, size: u32, origin: u32 };
    source::SourceFile { path: String, text: Option<String> };
    source::Function { name: String, defined_at: Option<(u32, u32)> };
}

stored_enums! {
    program::LoadSource { Uniform(scalar: UniformScalar), Driver(value: DriverValue), Bits(bits: u32) };
    program::Part { Fp20, Fx10Low, Fx10High };
    program::CellSource { Varying { place: VaryingPlace, flat: bool }, PositionW, Depth, PointCoord(axis: u8) };

    interface::Stage {
        Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment, Compute, Task, Mesh, RayTracing,
    };
    resource::ResourceKind { Input, Output, Uniform, Sampler };
    interface::Scalar { F32, I32, U32, Bool };
    interface::TextureKind { D2, Cube, Array };
    interface::Binding {
        Block { descriptor: Descriptor, layout: Layout },
        Push { layout: Layout },
        Loose { location: Option<u32> },
        TextureSize { image: Descriptor, location: Option<u32> },
        Host { program: HostProgram },
        SamplerState { image: Descriptor, sampler: Option<Descriptor>, location: Option<u32> },
    };
    format::SamplerFormat { FixedUnsigned, FixedSigned, HalfFloat, HalfFloatPacked, HalfFloatLuminanceAlpha, Depth16 };
    format::TargetFormat { FixedUnsigned, HalfFloat, HalfFloatPacked, HalfFloatLuminanceAlpha };
    format::Layers { Own, Slices, Faces };
    format::CompareOp { LessOrEqual, Less, Equal, NotEqual, Greater, GreaterOrEqual, Always, Never };
    format::LogicOp {
        Clear, And, AndReverse, Copy, AndInverted, NoOp, Xor, Or, Nor, Equivalent, Invert, OrReverse, CopyInverted,
        OrInverted, Nand, Set, Dynamic,
    };
    host::HostStep {
        Uniform(scalar: UniformScalar), Driver(value: DriverValue), Constant(bits: u32),
        Apply { op: HostOp, a: u16, b: u16, c: u16 },
    };
    host::HostOp {
        Neg, Abs, Floor, Rcp, Rsq, Sqrt, Log2, Exp2, Sin, Cos, Add, Mul, Min, Max, Lt, Le, Eq, Ne, Select,
    };
    interface::DriverValue {
        BlendColor(channel: u8), DepthRange(component: u8), WindowYScale, WindowYOffset, InstanceIndex,
        BaseVertex, BaseInstance, DrawIndex,
    };
}
