//! Every key of a pipeline file, with what becomes of it. A key that is not listed is never dropped in silence.
//!
//! The lists follow the schema of Vulkan SC. They go into a structure only if something in it bears on the code.

use super::node::Node;
use crate::model::diagnostic::{Code, Diagnostic};

/// The most keys that one run reports.
const MAX_REPORTED: usize = 16;
/// A shorter key is too common a word to be called misplaced, and too short to have two slips.
const DISTINCTIVE_LENGTH: usize = 8;

#[derive(Clone, Copy)]
enum Fate {
    /// It is compiled in, or refused where it cannot be.
    Read,
    /// The length of the array under this key.
    Counts(&'static str),
    /// A structure, or an array of them.
    Holds(&'static Structure),
    /// An array of objects, each of which gives structures their names.
    Names(&'static Structure),
    /// Harmless: the driver sets it in registers or descriptors, and the same code serves every value.
    Driver,
    /// Harmless: it describes objects, synchronization or hints, and changes no pixel.
    Bookkeeping,
    /// Harmless: it matters only together with a stage, a sample count or a blend operation that is refused.
    Moot,
}

use Fate::{Bookkeeping, Counts, Driver, Holds, Moot, Names, Read};

/// Names, with spaces between them, and their fate.
type Keys = &'static [(&'static str, Fate)];

struct Structure {
    /// What messages call it.
    name: &'static str,
    keys: Keys,
    /// The keys of all the structures that its `pNext` can lead to.
    extensions: Keys,
}

const COMMON: Keys = &[("sType flags", Bookkeeping)];
const OBJECT_NAME: (&str, Fate) = ("objectType objectHandle pObjectName", Bookkeeping);
/// A program reads only its registers, so no index reaches outside a buffer.
const ROBUSTNESS: (&str, Fate) = ("storageBuffers uniformBuffers vertexInputs images", Driver);

const fn plain(name: &'static str, keys: Keys) -> Structure {
    Structure { name, keys, extensions: &[] }
}

static FILE: Structure = plain(
    "the file",
    &[
        ("GraphicsPipelineState", Holds(&STATE)),
        ("ComputePipelineState", Read),
        ("PipelineUUID EnabledExtensions", Bookkeeping),
    ],
);

static STATE: Structure = plain(
    "`GraphicsPipelineState`",
    &[
        ("ShaderFileNames", Holds(&plain("an entry of `ShaderFileNames`", &[("stage filename", Read)]))),
        ("GraphicsPipeline", Holds(&PIPELINE)),
        ("Renderpass Renderpass2", Holds(&RENDER_PASS)),
        ("ImmutableSamplers", Names(&SAMPLER)),
        ("DescriptorSetLayouts", Names(&SET_LAYOUT)),
        ("PipelineLayout", Holds(&LAYOUT)),
        // A sampler with any conversion is refused.
        ("YcbcrSamplers", Moot),
        ("PhysicalDeviceFeatures", Bookkeeping),
    ],
);

static PIPELINE: Structure = Structure {
    name: "`GraphicsPipeline`",
    keys: &[
        ("stageCount", Counts("pStages")),
        ("pStages", Holds(&STAGE)),
        ("pViewportState", Holds(&VIEWPORT)),
        ("pRasterizationState", Holds(&RASTERIZATION)),
        ("pMultisampleState", Holds(&MULTISAMPLE)),
        ("pDepthStencilState", Holds(&DEPTH_STENCIL)),
        ("pColorBlendState", Holds(&COLOR_BLEND)),
        ("pDynamicState", Holds(&DYNAMIC)),
        ("subpass", Read),
        ("pVertexInputState pInputAssemblyState", Driver),
        ("pTessellationState", Moot),
        ("layout renderPass basePipelineHandle basePipelineIndex", Bookkeeping),
    ],
    extensions: &[
        ("colorAttachmentCount", Counts("pColorAttachmentFormats")),
        ("viewMask pColorAttachmentFormats depthAttachmentFormat stencilAttachmentFormat", Read),
        ("pColorAttachmentLocations pColorAttachmentInputIndices", Read),
        ("pDepthInputAttachmentIndex pStencilInputAttachmentIndex", Driver),
        ("discardRectangleMode discardRectangleCount pDiscardRectangles fragmentSize combinerOps", Driver),
        ("pPipelineCreationFeedback pipelineStageCreationFeedbackCount", Bookkeeping),
        ("pPipelineStageCreationFeedbacks pipelineIdentifier matchControl poolEntrySize", Bookkeeping),
        ROBUSTNESS,
    ],
};

static STAGE: Structure = Structure {
    name: "an entry of `pStages`",
    keys: &[("stage pName", Read), ("pSpecializationInfo", Holds(&SPECIALIZATION)), ("module", Bookkeeping)],
    extensions: &[("requiredSubgroupSize", Moot), OBJECT_NAME, ROBUSTNESS],
};

static SPECIALIZATION: Structure = plain(
    "`pSpecializationInfo`",
    &[
        ("mapEntryCount", Counts("pMapEntries")),
        ("pMapEntries", Holds(&plain("an entry of `pMapEntries`", &[("constantID offset size", Read)]))),
        ("pData", Read),
        ("dataSize", Bookkeeping),
    ],
);

static VIEWPORT: Structure = Structure {
    name: "`pViewportState`",
    keys: &[("viewportCount pViewports scissorCount pScissors", Driver)],
    extensions: &[("negativeOneToOne", Read)],
};

static RASTERIZATION: Structure = Structure {
    name: "`pRasterizationState`",
    keys: &[
        ("rasterizerDiscardEnable", Read),
        ("depthClampEnable polygonMode cullMode frontFace lineWidth", Driver),
        ("depthBiasEnable depthBiasConstantFactor depthBiasClamp depthBiasSlopeFactor", Driver),
    ],
    extensions: &[
        ("conservativeRasterizationMode extraPrimitiveOverestimationSize depthClipEnable", Driver),
        ("lineRasterizationMode stippledLineEnable lineStippleFactor lineStipplePattern", Driver),
        ("provokingVertexMode", Driver),
    ],
};

static MULTISAMPLE: Structure = Structure {
    name: "`pMultisampleState`",
    keys: &[
        ("rasterizationSamples pSampleMask alphaToCoverageEnable alphaToOneEnable", Read),
        ("sampleShadingEnable minSampleShading", Moot),
    ],
    extensions: &[("sampleLocationsEnable", Read), ("sampleLocationsInfo", Moot)],
};

static DEPTH_STENCIL: Structure = plain(
    "`pDepthStencilState`",
    &[
        ("depthTestEnable depthWriteEnable stencilTestEnable", Read),
        ("front back", Holds(&STENCIL_FACE)),
        ("depthCompareOp depthBoundsTestEnable minDepthBounds maxDepthBounds", Driver),
    ],
);

static STENCIL_FACE: Structure = plain(
    "`front` and `back`",
    &[("writeMask", Read), ("failOp passOp depthFailOp compareOp compareMask reference", Driver)],
);

static COLOR_BLEND: Structure = Structure {
    name: "`pColorBlendState`",
    keys: &[
        ("logicOpEnable logicOp blendConstants", Read),
        ("attachmentCount", Counts("pAttachments")),
        ("pAttachments", Holds(&BLENDING)),
    ],
    extensions: &[
        ("attachmentCount", Counts("pColorWriteEnables")),
        ("pColorWriteEnables", Read),
        ("srcPremultiplied dstPremultiplied blendOverlap", Moot),
    ],
};

static BLENDING: Structure = plain(
    "an entry of `pColorBlendState.pAttachments`",
    &[
        ("blendEnable colorWriteMask", Read),
        ("colorBlendOp srcColorBlendFactor dstColorBlendFactor", Read),
        ("alphaBlendOp srcAlphaBlendFactor dstAlphaBlendFactor", Read),
    ],
);

static DYNAMIC: Structure =
    plain("`pDynamicState`", &[("dynamicStateCount", Counts("pDynamicStates")), ("pDynamicStates", Read)]);

static RENDER_PASS: Structure = Structure {
    name: "`Renderpass`",
    keys: &[
        ("attachmentCount", Counts("pAttachments")),
        ("pAttachments", Holds(&ATTACHMENT)),
        ("subpassCount", Counts("pSubpasses")),
        ("pSubpasses", Holds(&SUBPASS)),
        ("dependencyCount pDependencies correlatedViewMaskCount pCorrelatedViewMasks", Bookkeeping),
    ],
    extensions: &[
        ("subpassCount", Counts("pViewMasks")),
        ("pViewMasks", Read),
        ("dependencyCount pViewOffsets correlationMaskCount pCorrelationMasks", Moot),
        ("aspectReferenceCount pAspectReferences", Bookkeeping),
    ],
};

static ATTACHMENT: Structure = Structure {
    name: "an entry of `Renderpass.pAttachments`",
    keys: &[
        ("format samples", Read),
        ("loadOp storeOp stencilLoadOp stencilStoreOp", Driver),
        ("initialLayout finalLayout", Bookkeeping),
    ],
    extensions: &[("stencilInitialLayout stencilFinalLayout", Bookkeeping)],
};

static SUBPASS: Structure = Structure {
    name: "an entry of `pSubpasses`",
    keys: &[
        ("colorAttachmentCount", Counts("pColorAttachments")),
        ("inputAttachmentCount", Counts("pInputAttachments")),
        ("pInputAttachments pColorAttachments pDepthStencilAttachment", Holds(&REFERENCE)),
        ("viewMask", Read),
        ("pResolveAttachments", Moot),
        ("pipelineBindPoint preserveAttachmentCount pPreserveAttachments", Bookkeeping),
    ],
    extensions: &[
        ("pFragmentShadingRateAttachment shadingRateAttachmentTexelSize", Driver),
        ("depthResolveMode stencilResolveMode pDepthStencilResolveAttachment", Moot),
    ],
};

static REFERENCE: Structure = Structure {
    name: "a reference to an attachment",
    keys: &[("attachment", Read), ("layout aspectMask", Bookkeeping)],
    extensions: &[("stencilLayout", Bookkeeping)],
};

static SAMPLER: Structure = Structure {
    name: "an immutable sampler",
    keys: &[
        ("unnormalizedCoordinates compareEnable compareOp magFilter minFilter", Read),
        ("addressModeU addressModeV addressModeW borderColor", Read),
        ("mipmapMode mipLodBias minLod maxLod anisotropyEnable maxAnisotropy", Driver),
    ],
    extensions: &[("conversion reductionMode customBorderColor", Read), ("format", Driver), OBJECT_NAME],
};

static SET_LAYOUT: Structure = Structure {
    name: "a descriptor set layout",
    keys: &[("bindingCount", Counts("pBindings")), ("pBindings", Holds(&BINDING))],
    extensions: &[("bindingCount pBindingFlags", Bookkeeping)],
};

static BINDING: Structure = plain(
    "an entry of `pBindings`",
    &[("binding pImmutableSamplers", Read), ("descriptorType descriptorCount stageFlags", Bookkeeping)],
);

static LAYOUT: Structure = plain(
    "`PipelineLayout`",
    &[
        ("setLayoutCount", Counts("pSetLayouts")),
        ("pSetLayouts", Read),
        ("pushConstantRangeCount pPushConstantRanges", Bookkeeping),
    ],
);

impl Fate {
    fn bears_on_code(self) -> bool {
        matches!(self, Read | Holds(_) | Names(_))
    }
}

fn each(keys: Keys) -> impl Iterator<Item = (&'static str, Fate)> {
    keys.iter().chain(COMMON).flat_map(|&(names, fate)| names.split(' ').map(move |name| (name, fate)))
}

/// An error for each key that is a slip for one that bears on the code, and a warning for any other that is unknown.
pub(super) fn check(root: &Node) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    visit(root, &FILE, FILE.keys, &mut found);
    found
}

/// The depth of the recursion is that of the JSON, which its parser limits.
fn visit(node: &Node, structure: &'static Structure, keys: Keys, found: &mut Vec<Diagnostic>) {
    for (key, value) in node.entries() {
        if found.len() >= MAX_REPORTED {
            return;
        }
        match each(keys).find(|known| known.0 == key).map(|known| known.1) {
            Some(Holds(inner)) => {
                value.one_or_many().iter().for_each(|item| visit(item, inner, inner.keys, found))
            }
            Some(Names(inner)) => value.named().iter().for_each(|it| visit(&it.1, inner, inner.keys, found)),
            Some(Counts(array)) => found.extend(miscount(&value, &node.get(array))),
            Some(_) => {}
            None if key == "pNext" => visit(&value, structure, structure.extensions, found),
            None => found.extend(unknown(key, &value, structure, keys)),
        }
    }
}

fn miscount(count: &Node, array: &Node) -> Option<Diagnostic> {
    let (stated, length) = (count.as_integer()?, array.length()? as u64);
    let message = || format!("`{}` is {stated}, but `{}` has {length} entries", count.path(), array.path());
    let help = "as in Vulkan, entries past the count have no effect; correct the count or leave it out";
    (stated != length).then(|| count.locate(Diagnostic::warning(Code::IgnoredKey, message()).help(help)))
}

fn unknown(key: &str, node: &Node, structure: &'static Structure, keys: Keys) -> Option<Diagnostic> {
    // JSON has no comments, so people write them as keys.
    if !key.starts_with(|c: char| c.is_ascii_alphabetic()) && !key.starts_with(' ') || key == "comment" {
        return None;
    }
    let message = format!("`{}` is no key of a pipeline file", node.path());
    let (is_slip, help) = if let Some((meant, fate)) = nearest(key, keys) {
        (fate.bears_on_code(), format!("did you mean `{meant}`?"))
    } else if let Some(owner) = owner(key, &FILE) {
        (true, format!("`{key}` belongs in {owner}"))
    } else if std::ptr::eq(structure, &FILE) {
        // The schema leaves the top level open to other tools.
        return None;
    } else {
        (false, "it has no effect; remove it, or start its name with `_`".to_owned())
    };
    let diagnostic = if is_slip {
        Diagnostic::error(Code::BadPipeline, message)
    } else {
        Diagnostic::warning(Code::IgnoredKey, message)
    };
    Some(node.locate(diagnostic.help(help)))
}

/// The key that differs from `key` by case, underscores and a letter or two.
fn nearest(key: &str, keys: Keys) -> Option<(&'static str, Fate)> {
    let key = key.to_ascii_lowercase().replace(['_', '-', ' '], "");
    let allowed = if key.len() < DISTINCTIVE_LENGTH { 1 } else { 2 };
    let candidates =
        each(keys).chain([("pNext", Read)]).filter(|(name, _)| name.len().abs_diff(key.len()) <= allowed);
    let distances =
        candidates.map(|known| (strsim::osa_distance(&key, &known.0.to_ascii_lowercase()), known));
    distances.filter(|it| it.0 <= allowed).min_by_key(|it| it.0).map(|it| it.1)
}

/// Where in `structure` this key would bear on the code.
fn owner(key: &str, structure: &Structure) -> Option<String> {
    let has = |keys| each(keys).any(|(name, fate)| name == key && fate.bears_on_code());
    match key.len() {
        ..DISTINCTIVE_LENGTH => None,
        _ if has(structure.keys) => Some(structure.name.to_owned()),
        _ if has(structure.extensions) => Some(format!("the `pNext` of {}", structure.name)),
        _ => structure.keys.iter().find_map(|&(_, fate)| match fate {
            Holds(inner) | Names(inner) => owner(key, inner),
            _ => None,
        }),
    }
}
