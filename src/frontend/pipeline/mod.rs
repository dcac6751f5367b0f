//! Reads a graphics pipeline in the JSON of Vulkan SC's pipeline cache compiler.
//!
//! Only `ShaderFileNames` is required. [`keys`] lists what becomes of every other key.

mod attachments;
mod color;
mod dynamic;
mod keys;
mod node;
mod samplers;
mod state;
#[cfg(test)]
mod tests;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;

use crate::model::diagnostic::{self, Code, Diagnostic, Error, Outcome, Severity};
use crate::model::interface::Stage;
use crate::model::json;
use crate::model::options::{Options, SpecValue, Specialization};
use node::{File, Node};

const STAGES: [(&str, u64, Stage); 8] = [
    ("VERTEX_BIT", 1, Stage::Vertex),
    ("TESSELLATION_CONTROL_BIT", 2, Stage::TessellationControl),
    ("TESSELLATION_EVALUATION_BIT", 4, Stage::TessellationEvaluation),
    ("GEOMETRY_BIT", 8, Stage::Geometry),
    ("FRAGMENT_BIT", 16, Stage::Fragment),
    ("COMPUTE_BIT", 32, Stage::Compute),
    ("TASK_BIT", 64, Stage::Task),
    ("MESH_BIT", 128, Stage::Mesh),
];

/// What a pipeline file asks to be compiled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pipeline {
    /// Each stage with its module's file name, which is relative to the pipeline file's folder.
    pub modules: Vec<(Stage, String)>,
    /// Its entry points, specialization constants, blending and masks.
    pub options: Options,
    /// What the file says that has no effect.
    pub warnings: Vec<Diagnostic>,
}

impl Pipeline {
    /// Reads the text of the pipeline file called `name`. `defaults` has the options that the file has no say on.
    ///
    /// ```
    /// let json = r#"{"GraphicsPipelineState": {"ShaderFileNames": [
    ///     {"stage": "VK_SHADER_STAGE_VERTEX_BIT", "filename": "shadow.vert.spv"}]}}"#;
    /// let pipeline = ar20c::Pipeline::from_json("shadow.json", json, &ar20c::Options::default())?;
    /// assert_eq!(pipeline.modules, [(ar20c::Stage::Vertex, "shadow.vert.spv".to_owned())]);
    /// assert!(pipeline.options.clip_z_zero_to_one);
    /// # Ok::<(), ar20c::Error>(())
    /// ```
    pub fn from_json(name: &str, json: &str, defaults: &Options) -> Result<Pipeline, Error> {
        let file = File { name, text: json, value: json::parse(name, json, Code::BadPipeline)? };
        let root = Node::root(&file);
        let mut found = keys::check(&root);
        found.extend(json::repeated_key(json).map(|path| {
            let warning = Diagnostic::warning(Code::IgnoredKey, format!("`{path}` is given twice"));
            file.locate(&path, warning.help("only the last one counts; remove the other"))
        }));
        if found.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(found.into());
        }
        match read(&root, defaults) {
            Ok(pipeline) => Ok(Pipeline { warnings: diagnostic::verdict(found, defaults)?, ..pipeline }),
            Err(error) => {
                found.push(*error);
                Err(found.into())
            }
        }
    }
}

fn read(root: &Node, defaults: &Options) -> Outcome<Pipeline> {
    let state = root.object("GraphicsPipelineState")?;
    if !state.is_given() && root.get("ComputePipelineState").is_given() {
        let message = "this is a compute pipeline, and AR20 has no compute unit";
        return Err(root
            .get("ComputePipelineState")
            .locate(Diagnostic::error(Code::UnsupportedStage, message))
            .into());
    }
    let files = state.get("ShaderFileNames");
    let mut modules: Vec<(Stage, String)> = Vec::new();
    for file in files.items()? {
        let stage = stage(&file)?;
        if modules.iter().any(|&(other, _)| other == stage) {
            return file.get("stage").wrong("a stage that has no module yet");
        }
        modules.push((stage, file.get("filename").string()?.to_owned()));
    }
    modules.sort();
    if modules.is_empty() {
        return files.wrong("a list of modules, each with a `stage` and a `filename`");
    }
    let mut options = defaults.clone();
    for node in state.object("GraphicsPipeline")?.counted("pStages", "stageCount")? {
        let stage = stage(&node)?;
        if modules.iter().all(|&(other, _)| other != stage) {
            return node.get("stage").wrong("a stage that `ShaderFileNames` has a module for");
        }
        let entry = node.get("pName");
        if !entry.is_null() {
            options.put("entry", format!("{}:{}", stage.name(), entry.string()?));
        }
        specializations(&node.object("pSpecializationInfo")?, stage, &mut options.specializations)?;
    }
    options.put("depth-only", modules.iter().all(|module| module.0 != Stage::Fragment));
    state::apply(&state, !options.depth_only, &mut options)?;
    Ok(Pipeline { modules, options, warnings: Vec::new() })
}

fn stage(node: &Node) -> Outcome<Stage> {
    let node = node.get("stage");
    match node.find("VK_SHADER_STAGE_", &STAGES) {
        Some(stage @ (Stage::Vertex | Stage::Fragment)) => Ok(stage),
        Some(other) => {
            let message = format!("the pipeline has a {0} stage, and AR20 has no {0} unit", other.name());
            Err(node.locate(Diagnostic::error(Code::UnsupportedStage, message)).into())
        }
        None => node.wrong("`VK_SHADER_STAGE_VERTEX_BIT` or `VK_SHADER_STAGE_FRAGMENT_BIT`"),
    }
}

fn specializations(info: &Node, stage: Stage, all: &mut Vec<Specialization>) -> Outcome<()> {
    let data = bytes(&info.get("pData"))?;
    for entry in info.counted("pMapEntries", "mapEntryCount")? {
        let (offset, size) = (entry.get("offset"), entry.get("size").integer()?);
        let range = usize::try_from(offset.integer()?).ok().zip(usize::try_from(size).ok());
        let Some(bytes) = range.and_then(|(start, size)| data.get(start..)?.get(..size)) else {
            return offset.wrong(&format!("the start of {size} bytes among the {} of `pData`", data.len()));
        };
        // No constant is wider than 8 bytes, so a ninth is enough to show that the size is wrong.
        let value = match bytes.try_into() {
            Ok(word) => SpecValue::Bits(u32::from_le_bytes(word)),
            Err(_) => SpecValue::Bytes(bytes[..bytes.len().min(9)].to_vec()),
        };
        all.push(Specialization::new(Some(stage), entry.get("constantID").integer()?.to_string(), value));
    }
    Ok(())
}

fn bytes(data: &Node) -> Outcome<Vec<u8>> {
    let bytes = match data.text() {
        Some(text) => BASE64.decode(text).ok(),
        None => data.items()?.iter().map(|byte| byte.as_integer()?.try_into().ok()).collect(),
    };
    bytes.map_or_else(|| data.wrong("base64 or an array of bytes"), Ok)
}
