//! The draw file: a [`Draw`] as JSON, with textures and buffers in files of their own.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Buffer, Corner, Draw, Filter, Image, Texture, Wrap, invalid};
use crate::model::diagnostic::{Diagnostic, Error, Place};
use crate::model::interface::Stage;

const VERSION: u32 = 1;
const DEFAULT_SIZE: [u32; 2] = [256, 256];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<u32>,
    size: Option<[u32; 2]>,
    #[serde(default)]
    origin: Corner,
    clear: Option<[f32; 4]>,
    #[serde(default)]
    uniforms: BTreeMap<String, Numbers>,
    #[serde(default)]
    buffers: Vec<BufferEntry>,
    #[serde(default)]
    textures: BTreeMap<String, TextureEntry>,
    #[serde(default)]
    attributes: BTreeMap<String, Vec<Numbers>>,
    indices: Option<Vec<u32>>,
    #[serde(default)]
    depth_test: bool,
    depth_range: Option<[f32; 2]>,
    #[serde(default)]
    blend_color: [f32; 4],
    #[serde(default)]
    instance: u32,
    #[serde(default)]
    output: u8,
}

/// serde_json bounds the nesting.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, a boolean, or a list of them")]
enum Numbers {
    Number(f32),
    Truth(bool),
    List(Vec<Numbers>),
}

impl Numbers {
    fn flat(self) -> Vec<f32> {
        match self {
            Numbers::Number(number) => vec![number],
            Numbers::Truth(truth) => vec![truth.into()],
            Numbers::List(list) => list.into_iter().flat_map(Numbers::flat).collect(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BufferEntry {
    file: String,
    #[serde(default)]
    push: bool,
    #[serde(default)]
    set: u32,
    binding: Option<u32>,
    #[serde(default)]
    element: u32,
    stage: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TextureEntry {
    file: Option<String>,
    faces: Option<[String; 6]>,
    layers: Option<Vec<String>>,
    #[serde(default)]
    filter: Filter,
    #[serde(default)]
    wrap: Wrap,
}

type Read<'a> = dyn FnMut(&str) -> Result<Vec<u8>, Error> + 'a;

impl Draw {
    /// Reads a draw file that messages call `name`. `read` gives the bytes of each file that it names.
    pub fn from_json(
        name: &str,
        text: &str,
        mut read: impl FnMut(&str) -> Result<Vec<u8>, Error>,
    ) -> Result<Draw, Error> {
        let file: File = serde_json::from_str(text).map_err(|error| {
            let place =
                Place { column: Some(error.column().max(1) as u32), ..Place::new(name, error.line() as u32) };
            let suffix = format!(" at line {} column {}", error.line(), error.column());
            Diagnostic { place: Some(place), ..invalid(error.to_string().trim_end_matches(&suffix)) }
        })?;
        file.resolve(&mut read).map_err(|error| error.in_module(name))
    }
}

impl File {
    fn resolve(self, read: &mut Read) -> Result<Draw, Error> {
        if let Some(version) = self.version.filter(|&version| version != VERSION) {
            return Err(invalid(format!(
                "the draw has version {version}, and this release reads version {VERSION}"
            ))
            .into());
        }
        let [width, height] = self.size.unwrap_or(DEFAULT_SIZE);
        let default = Draw::new(width, height);
        let vertices = |list: Vec<Numbers>| list.into_iter().map(Numbers::flat).collect();
        let buffers = self.buffers.into_iter().map(|entry| entry.load(read)).collect::<Result<_, _>>()?;
        let textures =
            self.textures.into_iter().map(|(name, entry)| Ok((name.clone(), entry.load(&name, read)?)));
        Ok(Draw {
            origin: self.origin,
            clear: self.clear.unwrap_or(default.clear),
            uniforms: self.uniforms.into_iter().map(|(name, numbers)| (name, numbers.flat())).collect(),
            buffers,
            textures: textures.collect::<Result<_, Error>>()?,
            attributes: self.attributes.into_iter().map(|(name, list)| (name, vertices(list))).collect(),
            indices: self.indices,
            depth_test: self.depth_test,
            depth_range: self.depth_range.unwrap_or(default.depth_range),
            blend_color: self.blend_color,
            instance: self.instance,
            output: self.output,
            ..default
        })
    }
}

impl BufferEntry {
    fn load(self, read: &mut Read) -> Result<Buffer, Error> {
        if self.push == self.binding.is_some() {
            return Err(invalid(format!(
                "buffer `{}` needs either a `binding` or `\"push\": true`",
                self.file
            ))
            .into());
        }
        let stage = self.stage.map(|name| name.parse::<Stage>()).transpose();
        Ok(Buffer {
            descriptor: self.binding.map(|binding| [self.set, binding, self.element]),
            stage: stage.map_err(|error| invalid(format!("the stage of buffer `{}`: {error}", self.file)))?,
            bytes: read(&self.file)?,
        })
    }
}

impl TextureEntry {
    fn load(self, name: &str, read: &mut Read) -> Result<Texture, Error> {
        let mut image = |path: String| Image::from_png(&read(&path)?).map_err(|error| error.in_module(&path));
        let ambiguous =
            || invalid(format!("texture `{name}` needs one of a `file`, six `faces` and some `layers`"));
        match (self.file, self.faces, self.layers) {
            (None, None, Some(paths)) => {
                let layers = paths.into_iter().map(image).collect::<Result<_, _>>()?;
                Ok(Texture::array(layers, self.filter, self.wrap).ok_or_else(ambiguous)?)
            }
            (Some(path), None, None) => Ok(Texture::new(image(path)?, self.filter, self.wrap)),
            (None, Some(paths), None) => {
                let [a, b, c, d, e, f] = paths.map(image);
                Ok(Texture::cube([a?, b?, c?, d?, e?, f?], self.filter))
            }
            _ => Err(ambiguous().into()),
        }
    }
}
