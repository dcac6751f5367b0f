//! Turns the fixed-function state of a Vulkan pipeline into options, and refuses what AR20 cannot honour.

use super::node::Node;
use crate::model::diagnostic::Outcome;
use crate::model::options::{Blend, BlendEquation, BlendFactor, BlendRule, Options};

/// The states that matter to the code when they are set at draw time.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dynamic {
    BlendConstants,
    StencilWriteMask,
    DepthTest,
    DepthWrite,
    StencilTest,
    ColorWrite,
    /// Blending or the colour mask, which are part of the code.
    CompiledIn,
}

const DYNAMIC_STATES: [(&str, u64, Dynamic); 9] = [
    ("BLEND_CONSTANTS", 4, Dynamic::BlendConstants),
    ("STENCIL_WRITE_MASK", 7, Dynamic::StencilWriteMask),
    ("DEPTH_TEST_ENABLE", 1_000_267_006, Dynamic::DepthTest),
    ("DEPTH_WRITE_ENABLE", 1_000_267_007, Dynamic::DepthWrite),
    ("STENCIL_TEST_ENABLE", 1_000_267_010, Dynamic::StencilTest),
    ("COLOR_WRITE_ENABLE", 1_000_381_000, Dynamic::ColorWrite),
    ("COLOR_BLEND_ENABLE", 1_000_455_010, Dynamic::CompiledIn),
    ("COLOR_BLEND_EQUATION", 1_000_455_011, Dynamic::CompiledIn),
    ("COLOR_WRITE_MASK", 1_000_455_012, Dynamic::CompiledIn),
];

const EQUATIONS: [(&str, u64, BlendEquation); 5] = [
    ("ADD", 0, BlendEquation::Add),
    ("SUBTRACT", 1, BlendEquation::Subtract),
    ("REVERSE_SUBTRACT", 2, BlendEquation::ReverseSubtract),
    ("MIN", 3, BlendEquation::Min),
    ("MAX", 4, BlendEquation::Max),
];

/// `None` marks the factors of dual-source blending.
const FACTORS: [(&str, u64, Option<BlendFactor>); 19] = [
    ("ZERO", 0, Some(BlendFactor::Zero)),
    ("ONE", 1, Some(BlendFactor::One)),
    ("SRC_COLOR", 2, Some(BlendFactor::SrcColor)),
    ("ONE_MINUS_SRC_COLOR", 3, Some(BlendFactor::OneMinusSrcColor)),
    ("DST_COLOR", 4, Some(BlendFactor::DstColor)),
    ("ONE_MINUS_DST_COLOR", 5, Some(BlendFactor::OneMinusDstColor)),
    ("SRC_ALPHA", 6, Some(BlendFactor::SrcAlpha)),
    ("ONE_MINUS_SRC_ALPHA", 7, Some(BlendFactor::OneMinusSrcAlpha)),
    ("DST_ALPHA", 8, Some(BlendFactor::DstAlpha)),
    ("ONE_MINUS_DST_ALPHA", 9, Some(BlendFactor::OneMinusDstAlpha)),
    ("CONSTANT_COLOR", 10, Some(BlendFactor::ConstantColor)),
    ("ONE_MINUS_CONSTANT_COLOR", 11, Some(BlendFactor::OneMinusConstantColor)),
    ("CONSTANT_ALPHA", 12, Some(BlendFactor::ConstantAlpha)),
    ("ONE_MINUS_CONSTANT_ALPHA", 13, Some(BlendFactor::OneMinusConstantAlpha)),
    ("SRC_ALPHA_SATURATE", 14, Some(BlendFactor::SrcAlphaSaturate)),
    ("SRC1_COLOR", 15, None),
    ("ONE_MINUS_SRC1_COLOR", 16, None),
    ("SRC1_ALPHA", 17, None),
    ("ONE_MINUS_SRC1_ALPHA", 18, None),
];

/// The formats that a store of fx10 colour suits, and whether each has alpha.
const FORMATS: [(&str, u64, bool); 16] = [
    ("UNDEFINED", 0, true),
    ("R4G4_UNORM_PACK8", 1, false),
    ("R4G4B4A4_UNORM_PACK16", 2, true),
    ("B4G4R4A4_UNORM_PACK16", 3, true),
    ("R5G6B5_UNORM_PACK16", 4, false),
    ("B5G6R5_UNORM_PACK16", 5, false),
    ("R5G5B5A1_UNORM_PACK16", 6, true),
    ("B5G5R5A1_UNORM_PACK16", 7, true),
    ("A1R5G5B5_UNORM_PACK16", 8, true),
    ("R8_UNORM", 9, false),
    ("R8G8_UNORM", 16, false),
    ("R8G8B8_UNORM", 23, false),
    ("B8G8R8_UNORM", 30, false),
    ("R8G8B8A8_UNORM", 37, true),
    ("B8G8R8A8_UNORM", 44, true),
    ("A8B8G8R8_UNORM_PACK32", 51, true),
];

/// Sets what `state`, a `GraphicsPipelineState`, has a say on. A structure that it leaves out changes nothing.
pub(super) fn apply(state: &Node, options: &mut Options) -> Outcome<()> {
    let pipeline = state.object("GraphicsPipeline")?;
    let dynamic = dynamic_states(&pipeline)?;
    options.clip_z_zero_to_one = true;
    for extension in pipeline.object("pViewportState")?.chain() {
        options.clip_z_zero_to_one &= !extension.get("negativeOneToOne").boolean()?;
    }
    check_multisampling(&pipeline.object("pMultisampleState")?)?;
    let has_alpha = check_targets(state, &pipeline)?;
    let depth_stencil = pipeline.object("pDepthStencilState")?;
    if depth_stencil.is_given() {
        depth_and_stencil(&depth_stencil, &dynamic, options)?;
    }
    let color = pipeline.object("pColorBlendState")?;
    if color.is_given() {
        blending(&color, has_alpha, options)?;
        color_writes(&color, &dynamic, options)?;
    }
    Ok(())
}

fn dynamic_states(pipeline: &Node) -> Outcome<Vec<Dynamic>> {
    let mut states = Vec::new();
    for node in pipeline.object("pDynamicState")?.get("pDynamicStates").items()? {
        match node.find("VK_DYNAMIC_STATE_", &DYNAMIC_STATES) {
            Some(Dynamic::CompiledIn) => {
                let cause = "blending and the colour mask are compiled into the program";
                return node.unsupported(cause, "make a pipeline for each state");
            }
            state => states.extend(state),
        }
    }
    Ok(states)
}

fn check_multisampling(state: &Node) -> Outcome<()> {
    let samples = state.get("rasterizationSamples");
    if samples
        .flags("VK_SAMPLE_COUNT_", &["1_BIT", "2_BIT", "4_BIT", "8_BIT", "16_BIT", "32_BIT", "64_BIT"])?
        > 1
    {
        return samples.unsupported("multisampling is not supported", "use `VK_SAMPLE_COUNT_1_BIT`");
    }
    for (key, help) in
        [("alphaToCoverageEnable", "use `discard` instead"), ("alphaToOneEnable", "write 1 to alpha instead")]
    {
        if state.get(key).boolean()? {
            return state.get(key).unsupported("multisampling is not supported", help);
        }
    }
    Ok(())
}

/// Checks the formats of the colour targets, and tells whether the first has alpha.
fn check_targets(state: &Node, pipeline: &Node) -> Outcome<bool> {
    let mut has_alpha = true;
    for pass in [state.object("Renderpass")?, state.object("Renderpass2")?] {
        let (attachments, subpasses) = (pass.get("pAttachments").items()?, pass.get("pSubpasses").items()?);
        let subpass = pipeline.get("subpass");
        let colors = match subpasses.get(subpass.as_integer().unwrap_or(0) as usize) {
            Some(subpass) => subpass.get("pColorAttachments").items()?,
            None if subpasses.is_empty() => continue,
            None => return subpass.wrong("the index of a subpass"),
        };
        for (target, color) in colors.iter().enumerate() {
            let index = color.get("attachment");
            if index.find("VK_ATTACHMENT_", &[("UNUSED", u32::MAX.into(), ())]).is_some() {
                continue;
            }
            let Some(attachment) = attachments.get(index.integer()? as usize) else {
                return index.wrong("the index of an attachment");
            };
            let format = attachment.get("format");
            match format.find("VK_FORMAT_", &FORMATS) {
                Some(alpha) => has_alpha &= alpha || target > 0,
                None if !format.is_given() => {}
                None => {
                    let cause = "a colour target must be UNORM with at most 8 bits a channel";
                    return format.unsupported(cause, "use a format such as `VK_FORMAT_R8G8B8A8_UNORM`");
                }
            }
        }
    }
    Ok(has_alpha)
}

/// A mask is on if any draw can turn it on.
fn depth_and_stencil(state: &Node, dynamic: &[Dynamic], options: &mut Options) -> Outcome<()> {
    let may_be_on = |key, which| state.get(key).boolean().map(|on| on || dynamic.contains(&which));
    options.depth_mask = may_be_on("depthTestEnable", Dynamic::DepthTest)?
        & may_be_on("depthWriteEnable", Dynamic::DepthWrite)?;
    let mut writes = dynamic.contains(&Dynamic::StencilWriteMask);
    for face in ["front", "back"] {
        let mask = state.object(face)?.get("writeMask");
        writes |= mask.is_given() && mask.integer()? != 0;
    }
    options.stencil_mask = may_be_on("stencilTestEnable", Dynamic::StencilTest)? && writes;
    Ok(())
}

fn blending(state: &Node, has_alpha: bool, options: &mut Options) -> Outcome<()> {
    options.blend = None;
    // A logic operation turns blending off, and the one that copies does nothing else.
    if state.get("logicOpEnable").boolean()? {
        let operation = state.get("logicOp");
        let is_copy = operation.find("VK_LOGIC_OP_", &[("COPY", 3, ())]);
        return is_copy
            .map_or_else(|| operation.unsupported("logic operations are not supported", "use blending"), Ok);
    }
    for (target, attachment) in state.get("pAttachments").items()?.iter().enumerate() {
        let enable = attachment.get("blendEnable");
        if !enable.boolean()? {
            continue;
        }
        if target > 0 {
            return enable
                .unsupported("only colour output 0 can be blended", "draw the other target separately");
        }
        let color =
            rule(attachment, ["colorBlendOp", "srcColorBlendFactor", "dstColorBlendFactor"], has_alpha)?;
        let alpha = rule(attachment, ["alphaBlendOp", "srcAlphaBlendFactor", "dstAlphaBlendFactor"], true)?;
        options.blend = Some(Blend::new(color, alpha));
    }
    Ok(())
}

/// Where the target lacks alpha, its alpha reads as 1.
fn rule(attachment: &Node, keys: [&str; 3], has_alpha: bool) -> Outcome<BlendRule> {
    let [equation, source, destination] = keys.map(|key| attachment.get(key));
    let factor = |node: Node| match node.find("VK_BLEND_FACTOR_", &FACTORS) {
        Some(Some(BlendFactor::DstAlpha)) if !has_alpha => Ok(BlendFactor::One),
        Some(Some(BlendFactor::OneMinusDstAlpha | BlendFactor::SrcAlphaSaturate)) if !has_alpha => {
            Ok(BlendFactor::Zero)
        }
        Some(Some(factor)) => Ok(factor),
        Some(None) => {
            node.unsupported("dual-source blending is not supported", "draw twice, with one source each time")
        }
        None => node.wrong("a `VK_BLEND_FACTOR_*`"),
    };
    let Some(known) = equation.find("VK_BLEND_OP_", &EQUATIONS) else {
        return equation.wrong("`VK_BLEND_OP_ADD`, `_SUBTRACT`, `_REVERSE_SUBTRACT`, `_MIN` or `_MAX`");
    };
    Ok(BlendRule::new(known, factor(source)?, factor(destination)?))
}

/// The blend colour and the colour mask.
fn color_writes(state: &Node, dynamic: &[Dynamic], options: &mut Options) -> Outcome<()> {
    let constants = state.get("blendConstants");
    if let Some(blend) = &mut options.blend
        && constants.is_given()
        && !dynamic.contains(&Dynamic::BlendConstants)
    {
        let numbers = constants.items()?.iter().map(Node::number).collect::<Outcome<Vec<f32>>>()?;
        let Ok(color) = <[f32; 4]>::try_from(numbers) else { return constants.wrong("four numbers") };
        blend.constant = Some(color.map(|channel| channel.clamp(0.0, 1.0)));
    }
    // With this state dynamic, the driver turns a target's stores on and off.
    let switches = state.chain().map(|node| node.get("pColorWriteEnables")).find(Node::is_given);
    let switches = switches.filter(|_| !dynamic.contains(&Dynamic::ColorWrite));
    let switches = switches.map_or(Ok(Vec::new()), |switches| switches.items())?;
    for (target, attachment) in state.get("pAttachments").items()?.iter().enumerate() {
        let mask = attachment.get("colorWriteMask");
        let on = switches.get(target).map_or(Ok(true), Node::boolean)?;
        if on && !mask.is_given() {
            continue;
        }
        let bits = mask.flags("VK_COLOR_COMPONENT_", &["R_BIT", "G_BIT", "B_BIT", "A_BIT"])?;
        let channels = std::array::from_fn(|channel| on && bits >> channel & 1 != 0);
        if target == 0 {
            options.color_mask = channels;
        } else if channels != [true; 4] {
            return mask.unsupported(
                "only colour output 0 can be masked",
                "write all channels of the other targets",
            );
        }
    }
    Ok(())
}
