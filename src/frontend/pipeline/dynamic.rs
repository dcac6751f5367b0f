//! The states that a pipeline leaves to be set at draw time.

use super::node::Node;
use crate::model::diagnostic::Outcome;

/// What it means for the code that a state is set at draw time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dynamic {
    BlendConstants,
    StencilWriteMask,
    DepthTest,
    DepthWrite,
    StencilTest,
    ColorWrite,
    LogicOp,
    RasterizerDiscard,
    /// Nothing: the driver sets it, and the same code serves every value.
    Driver,
    /// It is part of the code, so it cannot change between draws.
    CompiledIn,
}

use Dynamic::{CompiledIn, Driver};

const STATES: &[(&str, u64, Dynamic)] = &[
    ("VIEWPORT", 0, Driver),
    ("SCISSOR", 1, Driver),
    ("LINE_WIDTH", 2, Driver),
    ("DEPTH_BIAS", 3, Driver),
    ("BLEND_CONSTANTS", 4, Dynamic::BlendConstants),
    ("DEPTH_BOUNDS", 5, Driver),
    ("STENCIL_COMPARE_MASK", 6, Driver),
    ("STENCIL_WRITE_MASK", 7, Dynamic::StencilWriteMask),
    ("STENCIL_REFERENCE", 8, Driver),
    ("DISCARD_RECTANGLE", 1_000_099_000, Driver),
    ("DISCARD_RECTANGLE_ENABLE", 1_000_099_001, Driver),
    ("DISCARD_RECTANGLE_MODE", 1_000_099_002, Driver),
    ("SAMPLE_LOCATIONS", 1_000_143_000, Driver),
    ("FRAGMENT_SHADING_RATE", 1_000_226_000, Driver),
    ("LINE_STIPPLE", 1_000_259_000, Driver),
    ("CULL_MODE", 1_000_267_000, Driver),
    ("FRONT_FACE", 1_000_267_001, Driver),
    ("PRIMITIVE_TOPOLOGY", 1_000_267_002, Driver),
    ("VIEWPORT_WITH_COUNT", 1_000_267_003, Driver),
    ("SCISSOR_WITH_COUNT", 1_000_267_004, Driver),
    ("VERTEX_INPUT_BINDING_STRIDE", 1_000_267_005, Driver),
    ("DEPTH_TEST_ENABLE", 1_000_267_006, Dynamic::DepthTest),
    ("DEPTH_WRITE_ENABLE", 1_000_267_007, Dynamic::DepthWrite),
    ("DEPTH_COMPARE_OP", 1_000_267_008, Driver),
    ("DEPTH_BOUNDS_TEST_ENABLE", 1_000_267_009, Driver),
    ("STENCIL_TEST_ENABLE", 1_000_267_010, Dynamic::StencilTest),
    ("STENCIL_OP", 1_000_267_011, Driver),
    ("VERTEX_INPUT", 1_000_352_000, Driver),
    ("PATCH_CONTROL_POINTS", 1_000_377_000, Driver),
    ("RASTERIZER_DISCARD_ENABLE", 1_000_377_001, Dynamic::RasterizerDiscard),
    ("DEPTH_BIAS_ENABLE", 1_000_377_002, Driver),
    ("LOGIC_OP", 1_000_377_003, Dynamic::LogicOp),
    ("PRIMITIVE_RESTART_ENABLE", 1_000_377_004, Driver),
    ("COLOR_WRITE_ENABLE", 1_000_381_000, Dynamic::ColorWrite),
    ("TESSELLATION_DOMAIN_ORIGIN", 1_000_455_002, Driver),
    ("DEPTH_CLAMP_ENABLE", 1_000_455_003, Driver),
    ("POLYGON_MODE", 1_000_455_004, Driver),
    ("RASTERIZATION_SAMPLES", 1_000_455_005, CompiledIn),
    ("SAMPLE_MASK", 1_000_455_006, CompiledIn),
    ("ALPHA_TO_COVERAGE_ENABLE", 1_000_455_007, CompiledIn),
    ("ALPHA_TO_ONE_ENABLE", 1_000_455_008, CompiledIn),
    ("LOGIC_OP_ENABLE", 1_000_455_009, CompiledIn),
    ("COLOR_BLEND_ENABLE", 1_000_455_010, CompiledIn),
    ("COLOR_BLEND_EQUATION", 1_000_455_011, CompiledIn),
    ("COLOR_WRITE_MASK", 1_000_455_012, CompiledIn),
    ("RASTERIZATION_STREAM", 1_000_455_013, Driver),
    ("CONSERVATIVE_RASTERIZATION_MODE", 1_000_455_014, Driver),
    ("EXTRA_PRIMITIVE_OVERESTIMATION_SIZE", 1_000_455_015, Driver),
    ("DEPTH_CLIP_ENABLE", 1_000_455_016, Driver),
    ("SAMPLE_LOCATIONS_ENABLE", 1_000_455_017, CompiledIn),
    ("COLOR_BLEND_ADVANCED", 1_000_455_018, CompiledIn),
    ("PROVOKING_VERTEX_MODE", 1_000_455_019, Driver),
    ("LINE_RASTERIZATION_MODE", 1_000_455_020, Driver),
    ("LINE_STIPPLE_ENABLE", 1_000_455_021, Driver),
    ("DEPTH_CLIP_NEGATIVE_ONE_TO_ONE", 1_000_455_022, CompiledIn),
];

/// The dynamic states of a `GraphicsPipeline`.
pub(super) fn states(pipeline: &Node) -> Outcome<Vec<Dynamic>> {
    let listed = pipeline.object("pDynamicState")?.counted("pDynamicStates", "dynamicStateCount")?;
    let state = |node: &Node| match node.find("VK_DYNAMIC_STATE_", STATES) {
        Some(CompiledIn) => node.unsupported(
            "blending, masks, multisampling and the clip depth are compiled into the program",
            "make a pipeline for each state",
        ),
        Some(state) => Ok(state),
        None => node.wrong("a `VK_DYNAMIC_STATE_*` of Vulkan or of a KHR or EXT extension"),
    };
    listed.iter().map(state).collect()
}
