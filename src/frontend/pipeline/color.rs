//! `pColorBlendState`: blending, logic operations and colour masks.

use super::attachments::Attachments;
use super::dynamic::Dynamic;
use super::node::Node;
use crate::model::diagnostic::Outcome;
use crate::model::format::LogicOp;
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
    options.logic_op = logic_op(state, dynamic)?;
    let entries = state.counted("pAttachments", "attachmentCount")?;
    // With this state dynamic, the driver turns a target's stores on and off.
    let switches = state.chain().find(|node| node.get("pColorWriteEnables").is_given());
    let switches = switches.filter(|_| !dynamic.contains(&Dynamic::ColorWrite));
    let switches =
        switches.map_or(Ok(Vec::new()), |node| node.counted("pColorWriteEnables", "attachmentCount"))?;
    let mut states = Vec::new();
    for output in 0..options.targets.len() {
        let (mut blend, before) = (None, options.target(output as u8));
        let mut mask = before.color_mask;
        if let Some((entry, color)) = entries.get(output).zip(attachments.color(output)) {
            // A logic operation turns blending off.
            if options.logic_op.is_none() && entry.get("blendEnable").boolean()? {
                let keys = ["colorBlendOp", "srcColorBlendFactor", "dstColorBlendFactor"];
                let color = rule(entry, keys, color.has_alpha)?;
                let alpha =
                    rule(entry, ["alphaBlendOp", "srcAlphaBlendFactor", "dstAlphaBlendFactor"], true)?;
                let clamped =
                    |channel: f32| if before.format.is_float() { channel } else { channel.clamp(0.0, 1.0) };
                let constant = constants(state, dynamic)?.map(|color| color.map(clamped));
                blend = Some(Blend { color, alpha, constant });
            }
            let is_on = switches.get(output).map_or(Ok(true), Node::boolean)?;
            mask = color_mask(entry)?.unwrap_or(mask).map(|channel| channel && is_on);
        }
        states.push((blend, mask));
    }
    // The first output sets the rule, and the others say where they differ.
    (options.blend, options.color_mask) = states[0];
    for (own, (blend, mask)) in options.targets.iter_mut().zip(states) {
        own.blend = Some(blend).filter(|&blend| blend != options.blend);
        own.color_mask = Some(mask).filter(|&mask| mask != options.color_mask);
    }
    Ok(())
}

fn logic_op(state: &Node, dynamic: &[Dynamic]) -> Outcome<Option<LogicOp>> {
    if !state.get("logicOpEnable").boolean()? {
        return Ok(None);
    }
    if dynamic.contains(&Dynamic::LogicOp) {
        return Ok(Some(LogicOp::Dynamic));
    }
    let node = state.get("logicOp");
    let is_named = |op: &&LogicOp| {
        let name = op.name().to_ascii_uppercase();
        op.code().is_some_and(|code| node.find("VK_LOGIC_OP_", &[(&name, code.into(), ())]).is_some())
    };
    LogicOp::ALL.iter().find(is_named).map_or_else(|| node.wrong("a `VK_LOGIC_OP_*`"), |&op| Ok(Some(op)))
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

/// The blend colour, unless the driver is to give it.
fn constants(state: &Node, dynamic: &[Dynamic]) -> Outcome<Option<[f32; 4]>> {
    let constants = state.get("blendConstants");
    if !constants.is_given() || dynamic.contains(&Dynamic::BlendConstants) {
        return Ok(None);
    }
    constants.color().map(Some)
}

fn color_mask(attachment: &Node) -> Outcome<Option<[bool; 4]>> {
    let mask = attachment.get("colorWriteMask");
    let bits = mask.flags("VK_COLOR_COMPONENT_", &["R_BIT", "G_BIT", "B_BIT", "A_BIT"])?;
    Ok(mask.is_given().then(|| std::array::from_fn(|channel| bits >> channel & 1 != 0)))
}
