//! The triangles of a draw, with a value for each attribute that the program reads.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::inputs::{find, label};
use super::{Draw, invalid};
use crate::model::diagnostic::Outcome;
use crate::model::interface::Variable;
use crate::model::program::Program;
use crate::sim::{Bindings, Checked, Fault, Machine, Target};

/// The triangle that covers the picture, and its texture coordinates, which go from 0 to 1 across that.
const COVERING_POSITIONS: [[f32; 2]; 3] = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]];
const COVERING_COORDINATES: [[f32; 2]; 3] = [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]];

pub(super) struct Mesh<'a> {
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
        let mut attributes = BTreeMap::new();
        for (rank, &variable) in fed.iter().enumerate() {
            let default = covers.then_some(if rank == 0 { COVERING_POSITIONS } else { COVERING_COORDINATES });
            attributes.insert(variable, values(&inputs[variable as usize], draw, longest, default)?);
        }
        let in_order = || (0..longest.unwrap_or(3) as u32).collect();
        let indices = draw.indices.as_deref().map_or_else(in_order, Cow::Borrowed);
        if !indices.len().is_multiple_of(3) {
            return Err(invalid(format!(
                "the draw has {} vertices, which is no list of triangles",
                indices.len()
            ))
            .into());
        }
        if let Some((count, &index)) =
            longest.zip(indices.iter().max()).filter(|&(count, &index)| index as usize >= count)
        {
            return Err(invalid(format!("index {index} is beyond the {count} vertices of the draw")).into());
        }
        Ok(Mesh { attributes, indices })
    }

    /// A scalar of an input. A vector that is given short is filled from (0, 0, 0, 1), as in GL.
    pub fn scalar(&self, vertex: u32, variable: u32, index: u32) -> f32 {
        let Some(values) = self.attributes.get(&variable) else { return vertex as f32 };
        let scalars = values.get(vertex as usize).unwrap_or(&values[0]);
        scalars.get(index as usize).copied().unwrap_or(f32::from(index == 3))
    }

    pub fn render(&self, code: &Checked, bindings: &dyn Bindings, target: &mut Target) -> Result<(), Fault> {
        let machine = Machine::new(code, bindings)?;
        for triangle in self.indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle
                .map(|vertex| machine.run_vertex(|variable, index| self.scalar(vertex, variable, index)));
            machine.draw([&a?, &b?, &c?], target)?;
        }
        Ok(())
    }
}

/// The scalars of an input at each of `count` vertices, or at all of them.
fn values<'a>(
    input: &Variable,
    draw: &'a Draw,
    count: Option<usize>,
    default: Option<[[f32; 2]; 3]>,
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
        None => Ok(Cow::Borrowed(values)),
        Some(scalars) => Err(invalid(format!(
            "attribute `{name}` has {size} number(s), and a vertex gives {}",
            scalars.len()
        ))
        .into()),
    }
}
