//! The rasteriser: it finds the quads that a triangle touches, by GL's conventions.
//!
//! It works in homogeneous coordinates, so a triangle that crosses the eye plane needs no clipping. A
//! pixel on an edge that two triangles share belongs to exactly one of them.

use std::array::from_fn;
use std::ops::Range;

use super::fault::{Fault, Place, require};
use super::fragment::Input;
use super::tram::Tram;
use super::{Machine, Target, Vertex};

/// One more than the greatest depth.
const DEPTH_SCALE: f64 = (1 << 20) as f64;

struct Triangle {
    positions: [[f64; 4]; 3],
    /// For each vertex, the plane over clip x and y that gives its weight divided by w.
    planes: [[f64; 3]; 3],
    front_facing: bool,
}

impl Triangle {
    /// A triangle with no area gives `None`.
    fn new(positions: [[f32; 4]; 3]) -> Option<Triangle> {
        let positions = positions.map(|position| position.map(f64::from));
        let planes: [[f64; 3]; 3] = from_fn(|i| {
            let ([ax, ay, _, aw], [bx, by, _, bw]) = (positions[(i + 1) % 3], positions[(i + 2) % 3]);
            [ay * bw - aw * by, aw * bx - ax * bw, ax * by - ay * bx]
        });
        let [x, y, _, w] = positions[0];
        let area = planes[0][0] * x + planes[0][1] * y + planes[0][2] * w;
        let planes = planes.map(|plane| plane.map(|term| term * area.signum()));
        (area != 0.0).then_some(Triangle { positions, planes, front_facing: area > 0.0 })
    }

    /// The pixels along x (0) or y (1) that it can cover, of `size`.
    fn extent(&self, axis: usize, size: u32) -> Range<i64> {
        if self.positions.iter().any(|position| position[3] <= 0.0) {
            return 0..size.into();
        }
        let size = f64::from(size);
        let [a, b, c] = self.positions.map(|p| ((p[axis] / p[3] + 1.0) / 2.0 * size).clamp(0.0, size));
        a.min(b).min(c).floor() as i64..a.max(b).max(c).ceil() as i64
    }

    /// A pixel by its row in memory, with its index on the target if it is covered and visible.
    fn pixel(&self, x: u32, y: u32, target: &Target) -> (Input, Option<usize>) {
        let clip = |pixel: i64, size: u32| (2 * pixel + 1) as f64 / f64::from(size) - 1.0;
        let (clip_x, clip_y) = (clip(x.into(), target.width), clip(target.turn(y.into()), target.height));
        let edges = self.planes.map(|[a, b, c]| a * clip_x + b * clip_y + c);
        let inside = (0..3).all(|i| (edges[i], self.planes[i][0], self.planes[i][1]) > (0.0, 0.0, 0.0));
        let blend = |lane: usize| (0..3).map(|i| edges[i] * self.positions[i][lane]).sum::<f64>();
        let z = blend(2) / blend(3);
        let [near, far] = target.depth_range.map(f64::from);
        let depth = ((near + (far - near) * (z + 1.0) / 2.0) * DEPTH_SCALE).min(DEPTH_SCALE - 1.0) as u32;
        let index = target.index(x, y);
        let input = Input {
            x,
            y,
            front_facing: self.front_facing,
            weights: [0, 1].map(|i| (edges[i] / edges.iter().sum::<f64>()) as f32),
            depth,
            destination: index.map(|index| target.color(index)).unwrap_or_default(),
        };
        let visible = |&index: &usize| inside && z.abs() <= 1.0 && target.passes_depth_test(index, depth);
        (input, index.filter(visible))
    }
}

impl Machine<'_> {
    /// Shades the pixels of one triangle. An undefined pixel is an error when it is read from the target.
    pub fn draw(&self, vertices: [&Vertex; 3], target: &mut Target) -> Result<(), Fault> {
        let positions = [vertices[0].position()?, vertices[1].position()?, vertices[2].position()?];
        let finite = positions.as_flattened().iter().all(|value| value.is_finite());
        require(finite, Place::Program, "a position is infinite or not a number")?;
        self.draw_at(positions, vertices, target);
        Ok(())
    }

    /// As [`Machine::draw`], at other positions than the vertices' own.
    pub fn draw_at(&self, positions: [[f32; 4]; 3], vertices: [&Vertex; 3], target: &mut Target) {
        let Some(triangle) = Triangle::new(positions) else { return };
        let tram = Tram::link(&self.code.link, self.vertex.export_mask, vertices);

        let (columns, rows) = (triangle.extent(0, target.width), triangle.extent(1, target.height));
        let rows = if target.flipped { target.turn(rows.end - 1)..target.turn(rows.start - 1) } else { rows };
        let quads = |pixels: &Range<i64>| (pixels.start as u32 & !1..pixels.end as u32).step_by(2);
        for y in quads(&rows) {
            for x in quads(&columns) {
                let quad = [0, 1, 2, 3].map(|i| triangle.pixel(x + i % 2, y + i / 2, target));
                if quad.iter().all(|(_, index)| index.is_none()) {
                    continue;
                }
                let outputs = self.shade(&tram, quad.map(|(input, _)| input));
                for ((input, index), output) in quad.iter().zip(&outputs) {
                    let Some(index) = *index else { continue };
                    // Without `discard`, the depth is written before the program runs.
                    let writes_depth = output.stores_depth || !self.fragment.discards;
                    target.write(index, output, writes_depth.then_some(input.depth));
                }
            }
        }
    }
}
