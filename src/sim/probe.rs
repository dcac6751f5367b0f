//! How a debugger looks into a run.

use super::fragment::Input;
use super::tram::Tram;
use super::{Machine, Target, Vertex};
use crate::model::variables::Register;

/// The number in a register of a vertex, or of one pixel of a quad. It is NaN if the register holds none.
pub(crate) type Read<'a> = &'a dyn Fn(usize, Register) -> f32;

/// What a [`Machine`] reports to.
pub(crate) trait Probe {
    /// A step is about to run. In a quad these are each load, MFU instruction, fetch, packet and store, idle or not,
    /// counted from 0. In a vertex, step `n + 1` follows instruction `n`, whatever comes next.
    fn step(&self, _step: u32, _read: Read) {}

    /// The colour outputs whose old colours each [`Quad`] is to have.
    fn targets(&self) -> &[u8] {
        &[]
    }

    /// A quad has been shaded. For each of its pixels that is covered and visible: whether the program stored it.
    fn quad(&self, _quad: &Quad, _stored: [Option<bool>; 4]) {}
}

/// All that is needed to shade a quad again.
#[derive(Clone, Debug)]
pub(crate) struct Quad {
    /// Their [`Vertex::number`]s.
    pub vertices: [u32; 3],
    /// For a point, whether its t grows with GL's rows.
    pub sprite: Option<bool>,
    pub pixels: [Input; 4],
    /// What the pixels of some targets held before, by colour output. What is undefined is NaN.
    pub old_colors: Box<[(u8, [[f32; 4]; 4])]>,
}

impl<'a> Machine<'a> {
    pub fn with_probe(self, probe: Option<&'a dyn Probe>) -> Self {
        Machine { probe, ..self }
    }

    /// Runs the fragment program on a quad once more, and stores nothing.
    pub fn shade_again(&self, quad: &Quad, vertices: [&Vertex; 3]) {
        let tram = Tram::link(&self.code.link, self.vertex.export_mask, vertices, quad.sprite);
        // The draw has overwritten its own target, so the quad gets one of four pixels.
        let mut target = Target::new(4, 1, [0; 4]);
        for &(output, colors) in &quad.old_colors {
            target.attach(output, self.fragment.surfaces[usize::from(output)].format, [0.0; 4]);
            (0..).zip(colors).for_each(|(x, color)| target.paint(output, x, 0, color));
        }
        self.shade(
            &tram,
            &target,
            std::array::from_fn(|lane| Input { index: Some(lane), ..quad.pixels[lane] }),
        );
    }
}
