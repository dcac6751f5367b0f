//! The rasteriser: it finds the quads that a primitive touches, has them shaded, and writes the results.

use super::fault::{Fault, Place, require};
use super::fragment::Input;
use super::shapes::{Line, Shape, Sprite, Triangle, extent};
use super::target::to_depth;
use super::tram::Tram;
use super::{Machine, Quad, Target, Vertex};

fn position(vertex: &Vertex) -> Result<[f32; 4], Fault> {
    let position = vertex.position()?;
    require(
        position.iter().all(|value| value.is_finite()),
        Place::Program,
        "a position is infinite or not a number",
    )?;
    Ok(position)
}

fn size(target: &Target) -> [f64; 2] {
    [target.width, target.height].map(f64::from)
}

impl Machine<'_> {
    /// Shades the pixels of one triangle, and tells whether it has an area. An undefined pixel is an error when it is
    /// read from the target.
    pub fn draw(&self, vertices: [&Vertex; 3], target: &mut Target) -> Result<bool, Fault> {
        let [a, b, c] = vertices.map(position);
        Ok(self.draw_at([a?, b?, c?], vertices, target))
    }

    /// As [`Machine::draw`], at other positions than the vertices' own.
    pub fn draw_at(&self, positions: [[f32; 4]; 3], vertices: [&Vertex; 3], target: &mut Target) -> bool {
        let triangle = Triangle::new(positions.map(|position| position.map(f64::from)), size(target));
        triangle.map(|triangle| self.fill(&triangle, vertices, false, target)).is_some()
    }

    pub fn draw_line(&self, [from, to]: [&Vertex; 2], width: f32, target: &mut Target) -> Result<(), Fault> {
        let ends = [position(from)?, position(to)?].map(|end| end.map(f64::from));
        if let Some(line) = Line::new(ends, width.into(), size(target)) {
            self.fill(&line, [from, to, to], false, target);
        }
        Ok(())
    }

    /// A program that writes no size draws points of one pixel.
    pub fn draw_point(&self, vertex: &Vertex, target: &mut Target) -> Result<(), Fault> {
        let side = self.vertex.point_size_export.map_or(Ok(1.0), |export| vertex.export(export, 0))?;
        require(side.is_finite(), Place::Program, "a point's size is infinite or not a number")?;
        if let Some(sprite) = Sprite::new(position(vertex)?.map(f64::from), side.into(), size(target)) {
            self.fill(&sprite, [vertex; 3], true, target);
        }
        Ok(())
    }

    fn fill(&self, shape: &impl Shape, vertices: [&Vertex; 3], is_point: bool, target: &mut Target) {
        let (outline, margin) = shape.outline();
        if outline.is_empty() {
            return;
        }
        let sprite = is_point.then_some(target.sprites_follow_y);
        let (tram, margin) =
            (Tram::link(&self.code.link, self.vertex.export_mask, vertices, sprite), margin + 1.0);
        let quads = |low: f64, high: f64, size: u32| {
            ((low - margin) as u32 & !1..((high + margin).ceil() as u32).min(size)).step_by(2)
        };
        let height = f64::from(target.height);
        let in_memory = |y: f64| if target.flipped { height - y } else { y };
        let outline: Vec<[f64; 2]> = outline.iter().map(|&[x, y]| [x, in_memory(y)]).collect();
        let (top, bottom) =
            outline.iter().fold((f64::MAX, f64::MIN), |(low, high), &[_, y]| (low.min(y), high.max(y)));
        for y in quads(top, bottom, target.height) {
            let band = [f64::from(y) - margin, f64::from(y + 2) + margin];
            let Some([left, right]) = extent(&outline, band) else { continue };
            for x in quads(left, right, target.width) {
                let quad = [0, 1, 2, 3].map(|i| pixel(shape, x + i % 2, y + i / 2, target));
                if quad.iter().all(|&(_, is_drawn)| !is_drawn) {
                    continue;
                }
                let outputs = self.shade(&tram, target, quad.map(|(input, _)| input));
                if let Some(probe) = self.probe {
                    let stored = [0, 1, 2, 3].map(|i| quad[i].1.then_some(!outputs[i].is_killed));
                    let vertices = vertices.map(|vertex| vertex.number);
                    let pixels = quad.map(|(input, _)| input);
                    let old_colors =
                        probe.targets().iter().map(|&it| (it, target.colors_of(it, &pixels))).collect();
                    probe.quad(&Quad { vertices, sprite, pixels, old_colors }, stored);
                }
                for ((input, is_drawn), output) in quad.into_iter().zip(&outputs) {
                    let Some(index) = input.index.filter(|_| is_drawn) else { continue };
                    // Without `discard`, the depth is written before the program runs.
                    let writes_depth = output.stores_depth || !self.fragment.discards;
                    target.write(index, output, writes_depth.then_some(input.depth));
                }
            }
        }
    }
}

/// A pixel by its row in memory, and whether it is covered and visible.
fn pixel(shape: &impl Shape, x: u32, y: u32, target: &Target) -> (Input, bool) {
    let sample = shape.sample([f64::from(x) + 0.5, target.turn(y.into()) as f64 + 0.5]);
    let [near, far] = target.depth_range.map(f64::from);
    let (depth, index) = (to_depth(near + (far - near) * (sample.z + 1.0) / 2.0), target.index(x, y));
    let weights = sample.weights.map(|weight| weight as f32);
    let input = Input { x, y, front_facing: shape.front_facing(), weights, depth, index };
    (input, sample.covered && index.is_some_and(|index| target.passes_depth_test(index, depth)))
}
