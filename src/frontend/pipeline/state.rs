//! Turns the fixed-function state of a Vulkan pipeline into options, and refuses what AR20 cannot honour.
//!
//! State that Vulkan ignores, such as the blending of an output without an attachment, is not read.

use super::attachments::{Attachments, check_samples};
use super::dynamic::{self, Dynamic};
use super::node::Node;
use super::{color, samplers};
use crate::model::diagnostic::Outcome;
use crate::model::options::Options;

/// Sets what `state`, a `GraphicsPipelineState`, has a say on. A structure that it leaves out changes nothing.
pub(super) fn apply(state: &Node, has_fragment_stage: bool, options: &mut Options) -> Outcome<()> {
    let pipeline = state.object("GraphicsPipeline")?;
    let dynamic = dynamic::states(&pipeline)?;
    options.put("clip-z", "zero-to-one");
    for extension in pipeline.object("pViewportState")?.chain() {
        if extension.get("negativeOneToOne").boolean()? {
            options.put("clip-z", "minus-one-to-one");
        }
    }
    samplers::apply(state, &mut options.fixed)?;
    if pipeline.object("pRasterizationState")?.get("rasterizerDiscardEnable").boolean()?
        && !dynamic.contains(&Dynamic::RasterizerDiscard)
    {
        cover_nothing(options);
        return Ok(());
    }

    let attachments = Attachments::read(state, &pipeline)?;
    options.fixed.attached = attachments.colors.as_ref().map(|all| all.iter().map(Option::is_some).collect());
    options.fixed.inputs.clone_from(&attachments.inputs);
    for (output, color) in (0..options.targets.len()).zip(attachments.colors.iter().flatten()) {
        let Some(color) = color else { continue };
        color.format.iter().for_each(|format| options.put("target-format", format!("{output}={format}")));
        color.input.iter().for_each(|index| options.put("target-input", format!("{output}={index}")));
    }
    let depth_stencil = pipeline.object("pDepthStencilState")?;
    if depth_stencil.is_given() {
        depth_and_stencil(&depth_stencil, &dynamic, options)?;
    }
    options.put("depth-mask", options.depth_mask && attachments.has_depth);
    options.put("stencil-mask", options.stencil_mask && attachments.has_stencil);
    let color = pipeline.object("pColorBlendState")?;
    if color.is_given() && attachments.has_color() {
        color::apply(&color, &attachments, &dynamic, options)?;
    }
    multisampling(&pipeline.object("pMultisampleState")?, has_fragment_stage, options)
}

fn cover_nothing(options: &mut Options) {
    options.fixed.covers_nothing = true;
    options.fixed.attached = Some(Vec::new());
}

fn multisampling(state: &Node, has_fragment_stage: bool, options: &mut Options) -> Outcome<()> {
    check_samples(&state.get("rasterizationSamples"))?;
    for (key, help) in
        [("alphaToCoverageEnable", "use `discard` instead"), ("alphaToOneEnable", "write 1 to alpha instead")]
    {
        if state.get(key).boolean()? {
            return state.get(key).unsupported("multisampling is not supported", help);
        }
    }
    for moved in state.chain().map(|extension| extension.get("sampleLocationsEnable")) {
        if moved.boolean()? {
            return moved.unsupported("a pixel is sampled at its centre", "shift the viewport instead");
        }
    }
    // The one sample is bit 0 of the first word.
    match state.get("pSampleMask").one_or_many().first() {
        Some(word) if word.integer()? & 1 == 0 && !has_fragment_stage => word.unsupported(
            "only a fragment program can apply a sample mask",
            "add a fragment shader, or skip the draw: this mask covers nothing",
        ),
        Some(word) if word.integer()? & 1 == 0 => {
            cover_nothing(options);
            Ok(())
        }
        _ => Ok(()),
    }
}

/// A mask is on if any draw can turn it on.
fn depth_and_stencil(state: &Node, dynamic: &[Dynamic], options: &mut Options) -> Outcome<()> {
    let may_be_on = |key, which| state.get(key).boolean().map(|on| on || dynamic.contains(&which));
    let tests = may_be_on("depthTestEnable", Dynamic::DepthTest)?;
    options.put("depth-mask", tests & may_be_on("depthWriteEnable", Dynamic::DepthWrite)?);
    let mut writes = dynamic.contains(&Dynamic::StencilWriteMask);
    for face in ["front", "back"] {
        let mask = state.object(face)?.get("writeMask");
        writes |= mask.is_given() && mask.integer()? != 0;
    }
    options.put("stencil-mask", may_be_on("stencilTestEnable", Dynamic::StencilTest)? && writes);
    Ok(())
}
