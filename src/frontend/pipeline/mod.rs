//! Reads a graphics pipeline in the JSON of Vulkan SC's pipeline cache compiler.
//!
//! Only `ShaderFileNames` is required. Keys that do not bear on the code are ignored, known or not.

mod node;
mod state;
#[cfg(test)]
mod tests;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;

use crate::model::diagnostic::{Code, Diagnostic, Error, Outcome, Place};
use crate::model::interface::Stage;
use crate::model::options::{Options, SpecValue, Specialization};
use crate::model::source::SourceFile;
use node::Node;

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
        let json = json.strip_prefix('\u{feff}').unwrap_or(json);
        let value = serde_json::from_str(json).map_err(|error| not_json(name, json, &error))?;
        read(&Node::root(&value), defaults).map_err(|error| error.in_module(name).into())
    }
}

fn not_json(name: &str, json: &str, error: &serde_json::Error) -> Diagnostic {
    let text = error.to_string();
    let cause = text.split(" at line ").next().unwrap_or_default();
    let mut diagnostic = Diagnostic::error(Code::BadPipeline, format!("the file is not valid JSON: {cause}"));
    let place =
        Place::in_file(&SourceFile { path: name.into(), text: Some(json.into()) }, error.line() as u32);
    diagnostic.place =
        Some(Place { column: Some(error.column() as u32).filter(|&column| column > 0), ..place });
    diagnostic.in_module(name)
}

fn read(root: &Node, defaults: &Options) -> Outcome<Pipeline> {
    let state = root.object("GraphicsPipelineState")?;
    if !state.is_given() && root.get("ComputePipelineState").is_given() {
        let message = "this is a compute pipeline, and AR20 has no compute unit";
        return Err(Box::new(Diagnostic::error(Code::UnsupportedStage, message)));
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
    for node in state.object("GraphicsPipeline")?.get("pStages").items()? {
        let stage = stage(&node)?;
        if modules.iter().all(|&(other, _)| other != stage) {
            return node.get("stage").wrong("a stage that `ShaderFileNames` has a module for");
        }
        options.entries.extend(node.get("pName").text().map(|name| format!("{}:{name}", stage.name())));
        specializations(&node.object("pSpecializationInfo")?, stage, &mut options.specializations)?;
    }
    state::apply(&state, &mut options)?;
    Ok(Pipeline { modules, options })
}

fn stage(node: &Node) -> Outcome<Stage> {
    let node = node.get("stage");
    match node.find("VK_SHADER_STAGE_", &STAGES) {
        Some(stage @ (Stage::Vertex | Stage::Fragment)) => Ok(stage),
        Some(other) => {
            let message = format!("the pipeline has a {0} stage, and AR20 has no {0} unit", other.name());
            Err(Box::new(Diagnostic::error(Code::UnsupportedStage, message)))
        }
        None => node.wrong("`VK_SHADER_STAGE_VERTEX_BIT` or `VK_SHADER_STAGE_FRAGMENT_BIT`"),
    }
}

fn specializations(info: &Node, stage: Stage, all: &mut Vec<Specialization>) -> Outcome<()> {
    let data = bytes(&info.get("pData"))?;
    for entry in info.get("pMapEntries").items()? {
        let (offset, size) = (entry.get("offset"), entry.get("size"));
        if size.integer()? != 4 {
            return size.unsupported(
                "a specialization constant must have 4 bytes",
                "use a float, an int or a `VkBool32`",
            );
        }
        let start = usize::try_from(offset.integer()?).ok();
        let Some(&word) = start.and_then(|start| data.get(start..)?.first_chunk()) else {
            return offset.wrong(&format!("the start of 4 bytes among the {} of `pData`", data.len()));
        };
        let id = entry.get("constantID").integer()?.to_string();
        all.push(Specialization::new(Some(stage), id, SpecValue::Bits(u32::from_le_bytes(word))));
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
