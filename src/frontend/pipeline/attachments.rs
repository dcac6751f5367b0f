//! What a pipeline draws to: the attachments of its subpass, or the formats of its dynamic rendering.

use super::node::Node;
use crate::model::diagnostic::Outcome;
use crate::model::fixed::InputFormat;
use crate::model::format::{SamplerFormat, TargetFormat};

/// The formats that a store of fx10 colour suits, and whether each has alpha.
const FORMATS: [(&str, u64, bool); 15] = [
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

/// The formats of floats: how each is written, how it is read, and how many channels it has.
const FLOAT_FORMATS: [(&str, u64, (TargetFormat, SamplerFormat, usize)); 5] = [
    ("R16_SFLOAT", 76, (TargetFormat::HalfFloatLuminanceAlpha, SamplerFormat::HalfFloatLuminanceAlpha, 1)),
    ("R16G16_SFLOAT", 83, (TargetFormat::HalfFloatLuminanceAlpha, SamplerFormat::HalfFloatLuminanceAlpha, 2)),
    ("R16G16B16_SFLOAT", 90, (TargetFormat::HalfFloat, SamplerFormat::HalfFloat, 3)),
    ("R16G16B16A16_SFLOAT", 97, (TargetFormat::HalfFloat, SamplerFormat::HalfFloat, 4)),
    ("B10G11R11_UFLOAT_PACK32", 122, (TargetFormat::HalfFloatPacked, SamplerFormat::HalfFloatPacked, 3)),
];

/// The formats of depth and stencil attachments, and which of the two each has.
const DEPTH_FORMATS: [(&str, u64, (bool, bool)); 7] = [
    ("D16_UNORM", 124, (true, false)),
    ("X8_D24_UNORM_PACK32", 125, (true, false)),
    ("D32_SFLOAT", 126, (true, false)),
    ("S8_UINT", 127, (false, true)),
    ("D16_UNORM_S8_UINT", 128, (true, true)),
    ("D24_UNORM_S8_UINT", 129, (true, true)),
    ("D32_SFLOAT_S8_UINT", 130, (true, true)),
];

/// A colour attachment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Color {
    pub format: Option<TargetFormat>,
    pub has_alpha: bool,
    /// The index of the input attachment that it also is.
    pub input: Option<u32>,
}

impl Color {
    const UNKNOWN: Color = Color { format: None, has_alpha: true, input: None };
}

/// What the file does not say is taken to be there.
#[derive(Clone, Debug)]
pub(super) struct Attachments {
    /// By colour output, if the file tells. Outputs past the end have none.
    pub colors: Option<Vec<Option<Color>>>,
    /// By the index of the input attachment.
    pub inputs: Vec<InputFormat>,
    pub has_depth: bool,
    pub has_stencil: bool,
}

impl Attachments {
    /// The attachments of a `GraphicsPipelineState` with this `GraphicsPipeline`.
    pub fn read(state: &Node, pipeline: &Node) -> Outcome<Self> {
        check_locations(pipeline)?;
        for pass in [state.object("Renderpass")?, state.object("Renderpass2")?] {
            let (subpasses, index) = (pass.counted("pSubpasses", "subpassCount")?, pipeline.get("subpass"));
            let number = if index.is_given() { index.integer()? as usize } else { 0 };
            let Some(subpass) = subpasses.get(number) else {
                if subpasses.is_empty() {
                    continue;
                }
                return index.wrong("the index of a subpass");
            };
            check_views(&subpass.get("viewMask"))?;
            for extension in pass.chain() {
                extension.counted("pViewMasks", "subpassCount")?.get(number).map_or(Ok(()), check_views)?;
            }
            return of_subpass(subpass, &pass.counted("pAttachments", "attachmentCount")?);
        }
        let keys =
            ["pColorAttachmentFormats", "depthAttachmentFormat", "stencilAttachmentFormat", "viewMask"];
        match pipeline.chain().find(|node| keys.iter().any(|key| node.get(key).is_given())) {
            Some(rendering) => of_rendering(&rendering, pipeline),
            None => Ok(Attachments { colors: None, inputs: Vec::new(), has_depth: true, has_stencil: true }),
        }
    }

    /// The attachment of a colour output, if it has one.
    pub fn color(&self, output: usize) -> Option<Color> {
        self.colors.as_ref().map_or(Some(Color::UNKNOWN), |colors| *colors.get(output)?)
    }

    /// Whether any colour output has an attachment.
    pub fn has_color(&self) -> bool {
        self.colors.as_ref().is_none_or(|colors| colors.iter().any(Option::is_some))
    }
}

fn of_subpass(subpass: &Node, attachments: &[Node]) -> Outcome<Attachments> {
    let format_of = |reference: &Node| {
        let index = reference.get("attachment");
        if is_unused(&index) {
            return Ok(None);
        }
        let Some(attachment) = attachments.get(index.integer()? as usize) else {
            return index.wrong("the index of an attachment");
        };
        check_samples(&attachment.get("samples"))?;
        Ok(Some(attachment.get("format")))
    };
    // Where a shortened file leaves a reference out, the pass's formats may still show that there is none.
    let all_are = |depth: bool| {
        let formats = attachments.iter().map(|attachment| attachment.get("format"));
        let is_kind =
            |format: Node| format.is_given() && format.find("VK_FORMAT_", &DEPTH_FORMATS).is_some() == depth;
        !attachments.is_empty() && formats.into_iter().all(is_kind)
    };

    let (mut colors, input_references) =
        (Vec::new(), subpass.counted("pInputAttachments", "inputAttachmentCount")?);
    for reference in subpass.counted("pColorAttachments", "colorAttachmentCount")? {
        let index = |reference: &Node| reference.get("attachment").as_integer();
        let input = input_references.iter().position(|input| index(input) == index(&reference));
        let color = format_of(&reference)?.as_ref().map(color).transpose()?;
        colors.push(color.map(|color| Color { input: input.map(|input| input as u32), ..color }));
    }
    let inputs = input_references
        .iter()
        .map(|reference| Ok(format_of(reference)?.map_or(InputFormat::Unknown, |it| input(&it))));
    let inputs = inputs.collect::<Outcome<_>>()?;
    let tells_colors = subpass.get("pColorAttachments").is_given()
        || subpass.get("colorAttachmentCount").as_integer() == Some(0)
        || all_are(true);

    let reference = subpass.object("pDepthStencilAttachment")?;
    let (has_depth, has_stencil) = if reference.is_null() {
        let may_have = !reference.is_given() && !all_are(false);
        (may_have, may_have)
    } else {
        format_of(&reference)?.as_ref().map_or(Ok((false, false)), aspects)?
    };
    Ok(Attachments { colors: tells_colors.then_some(colors), inputs, has_depth, has_stencil })
}

/// The attachments of a `VkPipelineRenderingCreateInfo`.
fn of_rendering(info: &Node, pipeline: &Node) -> Outcome<Attachments> {
    check_views(&info.get("viewMask"))?;
    let is_undefined = |format: &Node| format.find("VK_FORMAT_", &[("UNDEFINED", 0, ())]).is_some();
    let mut colors = Vec::new();
    for format in info.counted("pColorAttachmentFormats", "colorAttachmentCount")? {
        colors.push(if is_undefined(&format) { None } else { Some(color(&format)?) });
    }
    // Only a pipeline that lists its input indices is taken to read its own targets.
    for extension in pipeline.chain() {
        for (color, index) in colors.iter_mut().zip(extension.get("pColorAttachmentInputIndices").items()?) {
            if let Some(color) = color.as_mut().filter(|_| !is_unused(&index)) {
                color.input = Some(index.integer()? as u32);
            }
        }
    }
    let tells_colors = info.get("pColorAttachmentFormats").is_given()
        || info.get("colorAttachmentCount").as_integer() == Some(0);
    let aspects_at = |key| match info.get(key) {
        format if is_undefined(&format) => Ok((false, false)),
        format => aspects(&format),
    };
    Ok(Attachments {
        colors: tells_colors.then_some(colors),
        inputs: Vec::new(),
        has_depth: aspects_at("depthAttachmentFormat")?.0,
        has_stencil: aspects_at("stencilAttachmentFormat")?.1,
    })
}

fn color(format: &Node) -> Outcome<Color> {
    let known = |format, has_alpha| Ok(Color { format: Some(format), has_alpha, input: None });
    match (format.find("VK_FORMAT_", &FORMATS), format.find("VK_FORMAT_", &FLOAT_FORMATS)) {
        _ if says_nothing(format) => Ok(Color::UNKNOWN),
        (Some(has_alpha), _) => known(TargetFormat::FixedUnsigned, has_alpha),
        (_, Some((target, _, channels))) => known(target, channels == 4),
        _ => format.unsupported(
            "a colour target must be UNORM with at most 8 bits a channel, or of 16-bit or packed floats",
            "use a format such as `VK_FORMAT_R8G8B8A8_UNORM` or `VK_FORMAT_R16G16B16A16_SFLOAT`",
        ),
    }
}

fn input(format: &Node) -> InputFormat {
    let has_depth16 =
        format.find("VK_FORMAT_", &[("D16_UNORM", 124, ()), ("D16_UNORM_S8_UINT", 128, ())]).is_some();
    match (format.find("VK_FORMAT_", &FORMATS), format.find("VK_FORMAT_", &FLOAT_FORMATS)) {
        _ if says_nothing(format) => InputFormat::Unknown,
        (Some(_), _) => InputFormat::Readable(SamplerFormat::FixedUnsigned, 4),
        (_, Some((_, sampler, channels))) => InputFormat::Readable(sampler, channels),
        _ if has_depth16 => InputFormat::Readable(SamplerFormat::Depth16, 1),
        _ => InputFormat::Unreadable,
    }
}

fn says_nothing(format: &Node) -> bool {
    !format.is_given() || format.find("VK_FORMAT_", &[("UNDEFINED", 0, ())]).is_some()
}

/// Whether a format has depth, and whether it has stencil.
fn aspects(format: &Node) -> Outcome<(bool, bool)> {
    match format.find("VK_FORMAT_", &DEPTH_FORMATS) {
        Some(aspects) => Ok(aspects),
        None if !format.is_given() => Ok((true, true)),
        None => format.wrong("a format with depth or stencil"),
    }
}

fn is_unused(index: &Node) -> bool {
    index.find("VK_ATTACHMENT_", &[("UNUSED", u32::MAX.into(), ())]).is_some()
}

/// Refuses a `VkSampleCountFlagBits` of more than one.
pub(super) fn check_samples(samples: &Node) -> Outcome<()> {
    let counts = ["1_BIT", "2_BIT", "4_BIT", "8_BIT", "16_BIT", "32_BIT", "64_BIT"];
    if samples.flags("VK_SAMPLE_COUNT_", &counts)? > 1 {
        return samples.unsupported("multisampling is not supported", "use `VK_SAMPLE_COUNT_1_BIT`");
    }
    Ok(())
}

fn check_views(mask: &Node) -> Outcome<()> {
    if !mask.is_null() && mask.integer()? > 1 {
        return mask
            .unsupported("AR20 has no multiview: a draw reaches one layer", "draw once for each view");
    }
    Ok(())
}

/// Refuses a `VkRenderingAttachmentLocationInfo` that moves a colour output.
fn check_locations(pipeline: &Node) -> Outcome<()> {
    for extension in pipeline.chain() {
        for (location, own) in extension.get("pColorAttachmentLocations").items()?.iter().zip(0..) {
            if location.as_integer() != Some(own) {
                let help = "give each output the location of its attachment in the shader";
                return location.unsupported("colour output N goes to attachment N", help);
            }
        }
    }
    Ok(())
}
