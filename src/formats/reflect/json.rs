//! How the reflection's fields are spelt in JSON, in both directions.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

/// One of a fixed set of names. With an alias, serde does not try to borrow it from the input.
pub(super) type Word = &'static str;

pub(crate) const SCALARS: [Word; 4] = ["f32", "i32", "u32", "bool"];

/// Every other [`Word`].
const WORDS: [Word; 16] = [
    "ar20-program",
    "ar20-module",
    "VertexIndex",
    "2d",
    "cube",
    "2d_array",
    "slices",
    "faces",
    "blend_color",
    "depth_range",
    "window_y_scale",
    "window_y_offset",
    "instance_index",
    "base_vertex",
    "base_instance",
    "draw_index",
];

pub(super) fn word<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Word, D::Error> {
    let text = String::deserialize(deserializer)?;
    let known = SCALARS.into_iter().chain(WORDS).find(|&word| word == text);
    known.ok_or_else(|| D::Error::custom(format_args!("this release does not know `{text}`")))
}

pub(super) fn some_word<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Word>, D::Error> {
    word(deserializer).map(Some)
}

pub(super) fn version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        super::VERSION => Ok(super::VERSION),
        other => Err(D::Error::custom(format_args!("this release does not read version {other}"))),
    }
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Hex digits, with the bytes as they lie in memory.
pub(super) mod code {
    use super::*;

    pub fn serialize<S: Serializer>(words: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&hex(&crate::isa::to_bytes(words)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
        let word = |digits: &[u8]| {
            let digits = str::from_utf8(digits).ok().filter(|digits| digits.len() == 8)?;
            u32::from_str_radix(digits, 16).ok().map(u32::swap_bytes)
        };
        let words: Option<_> = String::deserialize(deserializer)?.as_bytes().chunks(8).map(word).collect();
        words.ok_or_else(|| D::Error::custom("code must be eight hex digits for each word"))
    }
}

pub(super) mod stage {
    use super::*;
    use crate::model::interface::Stage::{self, *};

    pub fn serialize<S: Serializer>(stage: &Stage, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(stage.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Stage, D::Error> {
        let all = [
            Vertex,
            TessellationControl,
            TessellationEvaluation,
            Geometry,
            Fragment,
            Compute,
            Task,
            Mesh,
            RayTracing,
        ];
        let text = String::deserialize(deserializer)?;
        let known = all.into_iter().find(|stage| stage.name() == text);
        known.ok_or_else(|| D::Error::custom(format_args!("`{text}` is not a stage")))
    }
}

pub(super) mod resources {
    use super::*;
    use crate::model::interface::Stage;
    use crate::model::resource::{Resource, ResourceKind};

    #[derive(Deserialize)]
    struct Named(#[serde(with = "stage")] Stage);

    #[derive(Deserialize)]
    struct Row {
        name: String,
        kind: ResourceKind,
        #[serde(rename = "type")]
        type_name: String,
        stages: Vec<Named>,
        location: Option<u32>,
        component: Option<u8>,
        set: Option<u32>,
        binding: Option<u32>,
        offset: Option<u32>,
        referenced: Option<Vec<u32>>,
    }

    pub fn serialize<S: Serializer>(resources: &[Resource], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(resources.iter().map(Resource::to_json))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Resource>, D::Error> {
        let resource = |row: Row| Resource {
            name: row.name,
            kind: row.kind,
            type_name: row.type_name,
            users: row.stages.into_iter().map(|Named(stage)| (stage, 0)).collect(),
            location: row.location,
            component: row.component,
            descriptor: row.set.zip(row.binding),
            offset: row.offset,
            referenced: row.referenced,
        };
        Ok(Vec::deserialize(deserializer)?.into_iter().map(resource).collect())
    }
}
