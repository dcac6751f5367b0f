//! The program resource list: what an application must supply to a program, and what it gets back.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::interface::Stage;

/// What a resource is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ResourceKind {
    /// An attribute, or a varying that a stage reads.
    Input,
    /// A varying that a stage writes, or a colour.
    Output,
    /// A uniform that is no sampler.
    Uniform,
    /// An image with its sampler.
    Sampler,
}

/// One live input, output, uniform or sampler. A uniform that several stages use is one resource.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// Empty in a stripped module.
    pub name: String,
    /// What it is.
    pub kind: ResourceKind,
    /// As GLSL spells it, such as `vec4[3]`.
    pub type_name: String,
    /// Each stage that uses it, with its index in that stage's list of this kind.
    pub(crate) users: Vec<(Stage, u32)>,
    /// For a uniform or sampler, the location in the whole program.
    pub location: Option<u32>,
    /// The first component of an input or output, if it is not 0.
    pub component: Option<u8>,
    /// The set and binding.
    pub descriptor: Option<(u32, u32)>,
    /// The byte offset in its block, unless two stages lay the block out differently.
    pub offset: Option<u32>,
    /// For an array of uniforms, the flat elements that can be read, in order.
    pub referenced: Option<Vec<u32>>,
}

impl Resource {
    /// The stages that use it.
    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        self.users.iter().map(|&(stage, _)| stage)
    }

    /// Its row in the reflection, which has only the keys that apply.
    pub(crate) fn to_json(&self) -> serde_json::Value {
        let stages: Vec<&str> = self.stages().map(Stage::name).collect();
        let mut row = json!({
            "name": self.name,
            "kind": self.kind,
            "type": self.type_name,
            "stages": stages,
            "location": self.location,
            "component": self.component,
            "set": self.descriptor.map(|(set, _)| set),
            "binding": self.descriptor.map(|(_, binding)| binding),
            "offset": self.offset,
            "referenced": self.referenced,
        });
        if let Some(keys) = row.as_object_mut() {
            keys.retain(|_, value| !value.is_null());
        }
        row
    }
}
