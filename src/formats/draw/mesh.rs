//! The primitives of a draw, with a value for each attribute that the program reads.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::inputs::{find, label};
use super::{Draw, invalid};
use crate::model::diagnostic::Outcome;
use crate::model::interface::Variable;
use crate::model::program::{CellSource, Program};
use crate::sim::{Fault, Machine, Target, Vertex};

/// The triangle that covers the picture, and its texture coordinates, which go from 0 to 1 across that.
const COVERING_POSITIONS: [[f32; 2]; 3] = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]];
const COVERING_COORDINATES: [[f32; 2]; 3] = [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]];

/// The point that is drawn where none is given, in the middle of the picture.
const MIDDLE_POSITION: [f32; 2] = [0.0, 0.0];
const MIDDLE_COORDINATES: [f32; 2] = [0.5, 0.5];

/// What the vertices of a draw make. The last vertex of each gives its flat varyings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Primitive {
    /// A square of `gl_PointSize` pixels for each.
    Points,
    /// A line for each two.
    Lines,
    /// A line from each to the next.
    LineStrip,
    /// The same, and one from the last to the first.
    LineLoop,
    /// A triangle for each three.
    Triangles,
    /// A triangle from each and the two before it.
    TriangleStrip,
    /// A triangle from each, the one before it and the first.
    TriangleFan,
}

pub(crate) struct Mesh<'a> {
    primitive: Primitive,
    /// Whether to draw points if no triangle has an area.
    may_be_points: bool,
    line_width: f32,
    /// The scalars at each vertex, by the index in the vertex interface. `gl_VertexIndex` has none.
    attributes: BTreeMap<u32, Cow<'a, [Vec<f32>]>>,
    indices: Cow<'a, [u32]>,
}

impl<'a> Mesh<'a> {
    pub fn new(program: &Program, draw: &'a Draw) -> Outcome<Mesh<'a>> {
        let inputs = &program.interfaces.vertex.inputs;
        let fed = program.vertex.iter().flat_map(|stage| &stage.attributes).map(|fed| fed.variable);
        let mut fed: Vec<u32> = fed.filter(|&variable| !inputs[variable as usize].vertex_index).collect();
        fed.sort_by_key(|&variable| (inputs[variable as usize].location, variable));
        fed.dedup();

        let longest = draw.attributes.values().map(Vec::len).max().filter(|&count| count > 1);
        let covers = longest.is_none() && draw.indices.is_none();
        let mut cells = program.fragment.iter().flat_map(|stage| &stage.cells);
        let may_be_points =
            draw.primitive.is_none() && program.vertex.iter().any(|it| it.point_size_export.is_some());
        let count = draw.indices.as_ref().map(Vec::len).or(longest);
        let needs_points = cells.any(|cell| matches!(cell.source, CellSource::PointCoord(_)))
            || (may_be_points && count.is_some_and(|count| !count.is_multiple_of(3)));
        let primitive =
            draw.primitive.unwrap_or(if needs_points { Primitive::Points } else { Primitive::Triangles });
        let mut attributes = BTreeMap::new();
        for (rank, &variable) in fed.iter().enumerate() {
            let default: Option<&[[f32; 2]]> = match (primitive, rank) {
                _ if !covers => None,
                (Primitive::Points, 0) => Some(&[MIDDLE_POSITION]),
                (Primitive::Points, _) => Some(&[MIDDLE_COORDINATES]),
                (_, 0) => Some(&COVERING_POSITIONS),
                _ => Some(&COVERING_COORDINATES),
            };
            attributes.insert(variable, values(&inputs[variable as usize], draw, longest, default)?);
        }
        let in_order =
            || (0..longest.unwrap_or(if primitive == Primitive::Points { 1 } else { 3 }) as u32).collect();
        let indices = draw.indices.as_deref().map_or_else(in_order, Cow::Borrowed);
        let (least, step, what) = match primitive {
            Primitive::Points => (0, 1, "list of points"),
            Primitive::Lines => (0, 2, "list of lines"),
            Primitive::LineStrip | Primitive::LineLoop => (2, 1, "chain of lines"),
            Primitive::Triangles => (0, 3, "list of triangles"),
            Primitive::TriangleStrip | Primitive::TriangleFan => (3, 1, "strip or fan of triangles"),
        };
        if indices.len() < least || !indices.len().is_multiple_of(step) {
            let message = format!("the draw has {} vertices, which is no {what}", indices.len());
            return Err(invalid(message).help("give the right number, or another `primitive`").into());
        }
        if !(draw.line_width > 0.0 && draw.line_width.is_finite()) {
            return Err(invalid("the `line_width` must be more than 0").into());
        }
        if let Some((count, &index)) =
            longest.zip(indices.iter().max()).filter(|&(count, &index)| index as usize >= count)
        {
            return Err(invalid(format!("index {index} is beyond the {count} vertices of the draw")).into());
        }
        Ok(Mesh { primitive, may_be_points, line_width: draw.line_width, attributes, indices })
    }

    /// A scalar of an input. A vector that is given short is filled from (0, 0, 0, 1), as in GL.
    pub fn scalar(&self, vertex: u32, variable: u32, index: u32) -> f32 {
        let Some(values) = self.attributes.get(&variable) else { return vertex as f32 };
        let scalars = values.get(vertex as usize).unwrap_or(&values[0]);
        scalars.get(index as usize).copied().unwrap_or(f32::from(index == 3))
    }

    /// Whether the code reads an input that is no `gl_VertexIndex`.
    pub fn feeds(&self, variable: u32) -> bool {
        self.attributes.contains_key(&variable)
    }

    pub fn has_vertex(&self, number: u32) -> bool {
        self.indices.contains(&number)
    }

    pub fn run_vertex(&self, machine: &Machine, number: u32) -> Result<Vertex, Fault> {
        let mut vertex = machine.run_vertex(|variable, index| self.scalar(number, variable, index))?;
        vertex.number = number;
        Ok(vertex)
    }

    pub fn render(&self, machine: &Machine, target: &mut Target) -> Result<(), Fault> {
        let has_area = self.draw(self.primitive, &self.indices, machine, target)?;
        if self.may_be_points && self.primitive == Primitive::Triangles && !has_area {
            // Where every attribute has one value, the three vertices are one.
            let is_one =
                !self.attributes.is_empty() && self.attributes.values().all(|values| values.len() == 1);
            let count = if is_one { self.indices.len().min(1) } else { self.indices.len() };
            self.draw(Primitive::Points, &self.indices[..count], machine, target)?;
        }
        Ok(())
    }

    /// Tells whether some triangle has an area.
    fn draw(
        &self,
        primitive: Primitive,
        indices: &[u32],
        machine: &Machine,
        target: &mut Target,
    ) -> Result<bool, Fault> {
        let count = indices.len();
        let vertex = |at: usize| self.run_vertex(machine, indices[at % count]);
        let mut has_area = false;
        let starts = match primitive {
            Primitive::Points | Primitive::LineLoop => (0..count).step_by(1),
            Primitive::Lines => (0..count).step_by(2),
            Primitive::LineStrip => (0..count - 1).step_by(1),
            Primitive::Triangles => (0..count).step_by(3),
            Primitive::TriangleStrip | Primitive::TriangleFan => (0..count - 2).step_by(1),
        };
        for at in starts {
            let [a, b] = match primitive {
                Primitive::Points => {
                    machine.draw_point(&vertex(at)?, target)?;
                    continue;
                }
                Primitive::Lines | Primitive::LineStrip | Primitive::LineLoop => {
                    machine.draw_line([&vertex(at)?, &vertex(at + 1)?], self.line_width, target)?;
                    continue;
                }
                Primitive::TriangleFan => [0, at + 1],
                // Every other triangle of a strip turns the other way.
                Primitive::TriangleStrip if at % 2 == 1 => [at + 1, at],
                Primitive::Triangles | Primitive::TriangleStrip => [at, at + 1],
            };
            has_area |= machine.draw([&vertex(a)?, &vertex(b)?, &vertex(at + 2)?], target)?;
        }
        Ok(has_area)
    }
}

/// The scalars of an input at each of `count` vertices, or at all of them.
fn values<'a>(
    input: &Variable,
    draw: &'a Draw,
    count: Option<usize>,
    default: Option<&[[f32; 2]]>,
) -> Outcome<Cow<'a, [Vec<f32>]>> {
    let places = [format!("@{}", input.location)];
    let (name, is_vector) = (label(&input.name, &places), input.shape.vectors() == 1);
    let Some(values) = find(&draw.attributes, &input.name, &places) else {
        let missing = || {
            invalid(format!("the draw has no values for attribute `{name}`"))
                .help("list them under `attributes`")
        };
        return Ok(default
            .filter(|_| is_vector)
            .ok_or_else(missing)?
            .iter()
            .map(|corner| corner.to_vec())
            .collect());
    };
    if values.len() != 1 && Some(values.len()) != count {
        let message = format!("attribute `{name}` has values for {} vertices", values.len());
        return Err(invalid(message)
            .help("give every attribute the same number of values, or one for all vertices")
            .into());
    }
    let size = input.shape.elements().saturating_mul(input.shape.element_size()) as usize;
    let sizes = if is_vector { 1..=4 } else { size..=size };
    match values.iter().find(|scalars| !sizes.contains(&scalars.len())) {
        // A location's values start at x, and the input at its component.
        None if is_vector && input.component != 0 && !draw.attributes.contains_key(&input.name) => {
            let filled =
                |scalars: &[f32], lane: usize| scalars.get(lane).copied().unwrap_or(f32::from(lane == 3));
            let lanes = usize::from(input.component)..4;
            Ok(values
                .iter()
                .map(|scalars| lanes.clone().map(|lane| filled(scalars, lane)).collect())
                .collect())
        }
        None => Ok(Cow::Borrowed(values)),
        Some(scalars) => Err(invalid(format!(
            "attribute `{name}` has {size} number(s), and a vertex gives {}",
            scalars.len()
        ))
        .into()),
    }
}
