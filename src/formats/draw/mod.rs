//! Draws with a program in the simulator.
//!
//! ```
//! use ar20c::draw::Draw;
//! use ar20c::{Compiler, Input, Options};
//!
//! let vertex = std::fs::read("testdata/shaders/planet.vert.spv")?;
//! let fragment = std::fs::read("testdata/shaders/planet.frag.spv")?;
//! let inputs = [Input::new("planet.vert.spv", &vertex), Input::new("planet.frag.spv", &fragment)];
//! let program = Compiler::new().compile(&inputs, &Options::default())?.output;
//!
//! let picture = program.draw(&Draw::new(32, 16))?;
//! assert_eq!(picture.pixels().len(), 32 * 16);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod file;
mod inputs;
mod mesh;
mod png;
mod record;
mod scene;
mod surfaces;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::diagnostic::{Code, Diagnostic, Error};
use crate::model::format::{CompareOp, LogicOp};
use crate::model::interface::Stage;
use crate::model::program::Program;
pub use crate::sim::{Filter, Image, Texture, Wrap};
pub(crate) use inputs::Inputs;
pub use mesh::Primitive;
pub(crate) use scene::Scene;
pub use scene::{Picture, UNDEFINED_COLOR};
pub use surfaces::Surface;

/// The most pixels along a side of a picture or texture. Beyond it, `posx` and `posy` are no longer exact.
pub const MAX_SIZE: u32 = 8192;

/// The corner of the picture, and of each 2D texture, at which coordinates start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Corner {
    /// As in GL: y and t grow upwards.
    #[default]
    BottomLeft,
    /// As in Vulkan: y and t grow downwards.
    TopLeft,
}

/// The bytes of a uniform block or of the push constants, laid out as the module says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Buffer {
    /// The set, the binding and the element in an array of blocks. The push constants have none.
    pub descriptor: Option<[u32; 3]>,
    /// Limits the buffer to the blocks of one stage, for modules that were numbered separately.
    pub stage: Option<Stage>,
    /// Little-endian scalars.
    pub bytes: Vec<u8>,
}

impl Buffer {
    /// The uniform block at a set and binding.
    pub fn uniform(set: u32, binding: u32, bytes: Vec<u8>) -> Buffer {
        Buffer { descriptor: Some([set, binding, 0]), stage: None, bytes }
    }

    /// The push constants.
    pub fn push(bytes: Vec<u8>) -> Buffer {
        Buffer { descriptor: None, stage: None, bytes }
    }
}

/// Triangles, lines or points, with all that they are drawn with. Images have their top row first.
///
/// A key of a map is a name as reflection gives it. For a module without names it is `@LOCATION`, or for a
/// texture `@SET.BINDING` or `@SET.BINDING.ELEMENT`. What the program does not read is ignored.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draw {
    /// The picture's width and height, each from 1 to [`MAX_SIZE`].
    pub size: [u32; 2],
    /// Where coordinates start.
    pub origin: Corner,
    /// The colour that the picture starts with. Only a target of floats keeps what is outside 0 to 1.
    pub clear: [f32; 4],
    /// The scalars of each uniform, flat: matrices by column, with no padding. These come before `buffers`.
    pub uniforms: BTreeMap<String, Vec<f32>>,
    /// Uniform blocks and push constants as bytes.
    pub buffers: Vec<Buffer>,
    /// The texture of each sampler.
    pub textures: BTreeMap<String, Texture>,
    /// The flat scalars of each attribute at each vertex. A list of one serves every vertex.
    ///
    /// If no list is longer and `indices` is `None`, one triangle covers the picture: the first attribute
    /// by location gets its corners, and the others that are not given get texture coordinates.
    pub attributes: BTreeMap<String, Vec<Vec<f32>>>,
    /// The vertices of the primitives. Without it, they are taken in order.
    pub indices: Option<Vec<u32>>,
    /// What the vertices make. `None` is triangles, or points for a program that reads `gl_PointCoord`, or that
    /// writes `gl_PointSize` and is given no triangle with an area.
    pub primitive: Option<Primitive>,
    /// In pixels.
    pub line_width: f32,
    /// Whether a pixel is drawn only where its depth passes `depth_compare`.
    pub depth_test: bool,
    /// How the depth of a pixel must compare with what is there.
    pub depth_compare: CompareOp,
    /// Whether the depth of a pixel that passes is kept.
    pub depth_write: bool,
    /// The depth that the picture starts with. `None` is beyond every depth.
    pub clear_depth: Option<f32>,
    /// The window depths of clip z -1 and 1.
    pub depth_range: [f32; 2],
    /// The constant colour of blending.
    pub blend_color: [f32; 4],
    /// `gl_InstanceIndex`.
    pub instance: u32,
    /// The colour output that the picture shows, from 0 to 7.
    pub output: u8,
    /// The picture shows the depths instead.
    pub show_depth: bool,
    /// The surfaces of the colour outputs that do not simply start as `clear`.
    pub targets: BTreeMap<u8, Surface>,
    /// The operation of a program that was compiled for [`LogicOp::Dynamic`].
    pub logic_op: LogicOp,
}

impl Draw {
    /// One triangle that covers an opaque black picture.
    pub fn new(width: u32, height: u32) -> Draw {
        Draw {
            size: [width, height],
            origin: Corner::default(),
            clear: [0.0, 0.0, 0.0, 1.0],
            uniforms: BTreeMap::new(),
            buffers: Vec::new(),
            textures: BTreeMap::new(),
            attributes: BTreeMap::new(),
            indices: None,
            primitive: None,
            line_width: 1.0,
            depth_test: false,
            depth_compare: CompareOp::Less,
            depth_write: true,
            clear_depth: None,
            depth_range: [0.0, 1.0],
            blend_color: [0.0; 4],
            instance: 0,
            output: 0,
            show_depth: false,
            targets: BTreeMap::new(),
            logic_op: LogicOp::Copy,
        }
    }
}

fn invalid(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::BadDraw, message)
}

impl Program {
    /// Runs the program in the simulator. It is an error for the code to break a rule of the hardware, or for
    /// an undefined value to reach a position or a pixel.
    ///
    /// A vertex stage alone draws depth, and leaves the colours as they are.
    pub fn draw(&self, draw: &Draw) -> Result<Image, Error> {
        let Picture { image, undefined } = self.picture(draw)?;
        undefined.map_or(Ok(image), Err)
    }

    /// As [`Program::draw`], but an undefined pixel is marked and explained, and the rest is drawn.
    pub fn picture(&self, draw: &Draw) -> Result<Picture, Error> {
        let mut scene = Scene::new(self, draw)?;
        scene.render(None)?;
        Ok(scene.picture())
    }
}
