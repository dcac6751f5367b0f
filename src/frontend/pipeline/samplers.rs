//! Immutable samplers, which a pipeline's layout ties to descriptors.

use rustc_hash::FxHashMap;

use super::node::Node;
use crate::model::diagnostic::Outcome;
use crate::model::fixed::{FixedState, SamplerNeed};
use crate::model::format::{Border, CompareOp, Comparison};
use crate::model::interface::Descriptor;

/// The most descriptor sets of a layout. Devices have between 4 and 32.
const MAX_SETS: usize = 64;

const REDUCTIONS: [(&str, u64, bool); 3] =
    [("WEIGHTED_AVERAGE", 0, false), ("MIN", 1, true), ("MAX", 2, true)];

const COMPARISONS: [(&str, u64, CompareOp); 8] = [
    ("NEVER", 0, CompareOp::Never),
    ("LESS", 1, CompareOp::Less),
    ("EQUAL", 2, CompareOp::Equal),
    ("LESS_OR_EQUAL", 3, CompareOp::LessOrEqual),
    ("GREATER", 4, CompareOp::Greater),
    ("NOT_EQUAL", 5, CompareOp::NotEqual),
    ("GREATER_OR_EQUAL", 6, CompareOp::GreaterOrEqual),
    ("ALWAYS", 7, CompareOp::Always),
];

/// `None` marks a colour that an extension gives. Integer textures are refused, so theirs only need to be known.
const BORDERS: [(&str, u64, Option<[f32; 4]>); 8] = [
    ("FLOAT_TRANSPARENT_BLACK", 0, Some([0.0; 4])),
    ("INT_TRANSPARENT_BLACK", 1, Some([0.0; 4])),
    ("FLOAT_OPAQUE_BLACK", 2, Some([0.0, 0.0, 0.0, 1.0])),
    ("INT_OPAQUE_BLACK", 3, Some([0.0, 0.0, 0.0, 1.0])),
    ("FLOAT_OPAQUE_WHITE", 4, Some([1.0; 4])),
    ("INT_OPAQUE_WHITE", 5, Some([1.0; 4])),
    ("FLOAT_CUSTOM", 1_000_287_003, None),
    ("INT_CUSTOM", 1_000_287_004, Some([0.0; 4])),
];

/// Notes the descriptors of a `GraphicsPipelineState` whose sampler asks more than the texture unit does.
pub(super) fn apply(state: &Node, fixed: &mut FixedState) -> Outcome<()> {
    let mut samplers = FxHashMap::default();
    for (name, sampler) in state.get("ImmutableSamplers").named() {
        samplers.insert(name, (need(&sampler)?, comparison(&sampler)?, border(&sampler)?));
    }
    (fixed.samplers, fixed.comparisons, fixed.borders) = Default::default();
    if samplers.values().all(|asks| *asks == (None, None, None)) {
        return Ok(());
    }
    for (layout, set) in set_layouts(state)?.iter().zip(0..) {
        for entry in layout.counted("pBindings", "bindingCount")? {
            for (reference, element) in entry.get("pImmutableSamplers").one_or_many().iter().zip(0..) {
                let Some((need, comparison, border)) = samplers.get(&*name_in(reference)?) else {
                    return reference.wrong("the name of one of `ImmutableSamplers`");
                };
                let binding = entry.get("binding").integer()? as u32;
                let descriptor = Descriptor { set, binding, element };
                fixed.samplers.extend(need.map(|need| (descriptor, need)));
                fixed.comparisons.extend(comparison.map(|comparison| (descriptor, comparison)));
                fixed.borders.extend(border.map(|border| (descriptor, border)));
            }
        }
    }
    Ok(())
}

/// The layout of each set. Without a `PipelineLayout`, they are in the order of the file.
fn set_layouts<'a>(state: &Node<'a>) -> Outcome<Vec<Node<'a>>> {
    let (layouts, pipeline) = (state.get("DescriptorSetLayouts").named(), state.object("PipelineLayout")?);
    if !pipeline.get("pSetLayouts").is_given() {
        return Ok(layouts.into_iter().map(|layout| layout.1).collect());
    }
    let references = pipeline.counted("pSetLayouts", "setLayoutCount")?;
    if references.len() > MAX_SETS {
        return pipeline.get("pSetLayouts").wrong(&format!("an array of at most {MAX_SETS}"));
    }
    let layout_of = |reference: &Node<'a>| {
        if reference.is_null() {
            return Ok(reference.clone());
        }
        let name = name_in(reference)?;
        let found = layouts.iter().find(|layout| layout.0 == name).map(|layout| layout.1.clone());
        found.map_or_else(|| reference.wrong("the name of one of `DescriptorSetLayouts`"), Ok)
    };
    references.iter().map(layout_of).collect()
}

/// Khronos's tools name objects by numbers too, and then refer to them without quotes.
fn name_in(reference: &Node) -> Outcome<String> {
    reference.text().map_or_else(|| Ok(reference.integer()?.to_string()), |name| Ok(name.to_owned()))
}

fn need(sampler: &Node) -> Outcome<Option<SamplerNeed>> {
    for extension in sampler.chain() {
        if !extension.get("conversion").is_null() {
            return Ok(Some(SamplerNeed::YcbcrConversion));
        }
        let mode = extension.get("reductionMode");
        match mode.find("VK_SAMPLER_REDUCTION_MODE_", &REDUCTIONS) {
            Some(true) => return Ok(Some(SamplerNeed::Reduction)),
            None if mode.is_given() => return mode.wrong("a `VK_SAMPLER_REDUCTION_MODE_*`"),
            _ => {}
        }
    }
    Ok(sampler.get("unnormalizedCoordinates").boolean()?.then_some(SamplerNeed::Unnormalized))
}

fn border(sampler: &Node) -> Outcome<Option<Border>> {
    let has_border =
        |key| sampler.get(key).find("VK_SAMPLER_ADDRESS_MODE_", &[("CLAMP_TO_BORDER", 3, ())]).is_some();
    let (axes, name) =
        (["addressModeU", "addressModeV", "addressModeW"].map(has_border), sampler.get("borderColor"));
    let color = match name.find("VK_BORDER_COLOR_", &BORDERS) {
        _ if axes == [false; 3] => return Ok(None),
        Some(Some(color)) => color,
        Some(None) => {
            let custom = sampler.chain().map(|it| it.get("customBorderColor")).find(Node::is_given);
            custom.unwrap_or_else(|| sampler.get("pNext").get("customBorderColor")).get("float32").color()?
        }
        None if name.is_given() => return name.wrong("a `VK_BORDER_COLOR_*`"),
        None => [0.0; 4],
    };
    Ok(Some(Border { color, axes }))
}

fn comparison(sampler: &Node) -> Outcome<Option<Comparison>> {
    if !sampler.get("compareEnable").boolean()? {
        return Ok(None);
    }
    let Some(op) = sampler.get("compareOp").find("VK_COMPARE_OP_", &COMPARISONS) else {
        return sampler.get("compareOp").wrong("a `VK_COMPARE_OP_*`");
    };
    let is_linear = |key| sampler.get(key).find("VK_FILTER_", &[("LINEAR", 1, ())]).is_some();
    Ok(Some(Comparison { op, linear: is_linear("magFilter") || is_linear("minFilter") }))
}
