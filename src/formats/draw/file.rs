//! The draw file: a [`Draw`] as JSON, with textures and buffers in files of their own.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Buffer, Corner, Draw, Filter, Image, Primitive, Surface, Texture, Wrap, invalid};
use crate::model::diagnostic::{Code, Error};
use crate::model::format::{CompareOp, LogicOp};
use crate::model::interface::Stage;
use crate::model::json;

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
    primitive: Option<Primitive>,
    line_width: Option<f32>,
    depth_compare: Option<CompareOp>,
    depth_write: Option<bool>,
    clear_depth: Option<f32>,
    depth_range: Option<[f32; 2]>,
    #[serde(default)]
    blend_color: [f32; 4],
    #[serde(default)]
    instance: u32,
    #[serde(default)]
    output: u8,
    #[serde(default)]
    show_depth: bool,
    #[serde(default)]
    targets: BTreeMap<u8, TargetEntry>,
    logic_op: Option<LogicOp>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TargetEntry {
    clear: Option<[f32; 4]>,
    file: Option<String>,
    range: Option<[f32; 2]>,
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
    slices: Option<Vec<String>>,
    mipmaps: Option<Mipmaps>,
    min_filter: Option<Filter>,
    #[serde(default)]
    mip_filter: MipFilter,
    range: Option<[f32; 2]>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected `true`, `false`, or a list with the files of each smaller level")]
enum Mipmaps {
    Generated(bool),
    Given(Vec<Files>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Files {
    One(String),
    Several(Vec<String>),
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum MipFilter {
    #[default]
    Linear,
    Nearest,
    None,
}

type Read<'a> = dyn FnMut(&str) -> Result<Vec<u8>, Error> + 'a;

impl Draw {
    /// Reads a draw file that messages call `name`. `read` gives the bytes of each file that it names.
    pub fn from_json(
        name: &str,
        text: &str,
        mut read: impl FnMut(&str) -> Result<Vec<u8>, Error>,
    ) -> Result<Draw, Error> {
        let file: File = json::parse(name, text, Code::BadDraw)?;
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
        let targets = self.targets.into_iter().map(|(output, entry)| Ok((output, entry.load(read)?)));
        let targets = targets.collect::<Result<_, Error>>()?;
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
            primitive: self.primitive,
            line_width: self.line_width.unwrap_or(default.line_width),
            depth_compare: self.depth_compare.unwrap_or(default.depth_compare),
            depth_write: self.depth_write.unwrap_or(default.depth_write),
            clear_depth: self.clear_depth,
            show_depth: self.show_depth,
            targets,
            logic_op: self.logic_op.unwrap_or(default.logic_op),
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

fn image(path: &str, read: &mut Read) -> Result<Image, Error> {
    Image::from_png(&read(path)?).map_err(|error| error.in_module(path))
}

fn images(paths: &[String], read: &mut Read) -> Result<Vec<Image>, Error> {
    paths.iter().map(|path| image(path, read)).collect()
}

impl TargetEntry {
    fn load(self, read: &mut Read) -> Result<Surface, Error> {
        let image = self.file.map(|path| image(&path, read)).transpose()?;
        Ok(Surface { clear: self.clear, image, range: self.range.unwrap_or(Surface::default().range) })
    }
}

impl TextureEntry {
    fn load(self, name: &str, read: &mut Read) -> Result<Texture, Error> {
        let (filter, wrap) = (self.filter, self.wrap);
        let largest = match (self.file, self.faces, self.layers, self.slices) {
            (Some(path), None, None, None) => Some(Texture::new(image(&path, read)?, filter, wrap)),
            (None, Some(paths), None, None) => {
                images(&paths, read)?.try_into().ok().map(|it| Texture::cube(it, filter))
            }
            (None, None, Some(paths), None) => Texture::array(images(&paths, read)?, filter, wrap),
            (None, None, None, Some(paths)) => Texture::volume(images(&paths, read)?, filter, wrap),
            _ => None,
        };
        let needs = "one of a `file`, six `faces`, some `layers` and some `slices` of one size";
        let largest = largest.ok_or_else(|| invalid(format!("texture `{name}` needs {needs}")))?;
        let texture = match self.mipmaps {
            None | Some(Mipmaps::Generated(false)) => largest,
            Some(Mipmaps::Generated(true)) => largest.with_mipmaps(),
            Some(Mipmaps::Given(levels)) => {
                levels.into_iter().zip(1..).try_fold(largest, |texture, (files, level)| {
                    let paths = match files {
                        Files::One(path) => vec![path],
                        Files::Several(paths) => paths,
                    };
                    let cause = match texture.next_size() {
                        Some([width, height, count]) => {
                            format!("needs {count} image(s) of {width} by {height} pixels")
                        }
                        None => "is beyond the last, which has one texel".to_owned(),
                    };
                    let misfit =
                        || Error::from(invalid(format!("level {level} of texture `{name}` {cause}")));
                    texture.with_level(images(&paths, read)?).ok_or_else(misfit)
                })?
            }
        };
        let between_levels = match self.mip_filter {
            MipFilter::Linear => Some(Filter::Linear),
            MipFilter::Nearest => Some(Filter::Nearest),
            MipFilter::None => None,
        };
        let texture = texture.with_minification(self.min_filter.unwrap_or(filter), between_levels);
        Ok(texture.with_range(self.range.unwrap_or([0.0, 1.0])))
    }
}
