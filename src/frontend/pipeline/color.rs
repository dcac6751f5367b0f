//! `pColorBlendState`: blending, logic operations and colour masks.

use super::attachments::Attachments;
use super::dynamic::Dynamic;
use super::node::Node;
use crate::model::diagnostic::Outcome;
use crate::model::options::{Blend, BlendEquation, BlendFactor, BlendRule, Options};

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

/// Sets what `state`, a `pColorBlendState`, asks of the outputs that have an attachment.
pub(super) fn apply(
    state: &Node,
    attachments: &Attachments,
    dynamic: &[Dynamic],
    options: &mut Options,
) -> Outcome<()> {
    let entries = state.counted("pAttachments", "attachmentCount")?;
    let attached = entries.into_iter().enumerate().filter(|entry| attachments.color(entry.0).is_some());
    let targets: Vec<(usize, Node)> = attached.collect();
    blending(state, &targets, attachments, dynamic, options)?;
    color_writes(state, &targets, dynamic, options)
}

fn blending(
    state: &Node,
    targets: &[(usize, Node)],
    attachments: &Attachments,
    dynamic: &[Dynamic],
    options: &mut Options,
) -> Outcome<()> {
    options.blend = None;
    // A logic operation turns blending off, and the one that copies does nothing else.
    let (enable, operation) = (state.get("logicOpEnable"), state.get("logicOp"));
    if enable.boolean()? {
        if dynamic.contains(&Dynamic::LogicOp) {
            return enable
                .unsupported("a logic operation that is set at draw time is not supported", "use blending");
        }
        let is_copy = operation.find("VK_LOGIC_OP_", &[("COPY", 3, ())]);
        return is_copy
            .map_or_else(|| operation.unsupported("logic operations are not supported", "use blending"), Ok);
    }
    for &(target, ref attachment) in targets {
        let enable = attachment.get("blendEnable");
        if !enable.boolean()? {
            continue;
        }
        if target > 0 {
            return enable
                .unsupported("only colour output 0 can be blended", "draw the other target separately");
        }
        let has_alpha = attachments.color(target).is_some_and(|color| color.has_alpha);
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
fn color_writes(
    state: &Node,
    targets: &[(usize, Node)],
    dynamic: &[Dynamic],
    options: &mut Options,
) -> Outcome<()> {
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
    let switches = state.chain().find(|node| node.get("pColorWriteEnables").is_given());
    let switches = switches.filter(|_| !dynamic.contains(&Dynamic::ColorWrite));
    let switches =
        switches.map_or(Ok(Vec::new()), |node| node.counted("pColorWriteEnables", "attachmentCount"))?;
    for &(target, ref attachment) in targets {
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
