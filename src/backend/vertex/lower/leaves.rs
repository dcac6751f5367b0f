//! Attributes, uniforms and tables as operands.

use super::Lowering;
use crate::backend::vertex::analysis::Analysis;
use crate::backend::vertex::layout::load_source;
use crate::backend::vertex::limits::{ATTRIBUTES, Excess, Resource};
use crate::backend::vertex::operand::{Address, LANES, NO_ADDRESS, Opcode, Operand, Term};
use crate::ir::{Graph, Op, Value};
use crate::model::program::{Attribute, LoadSource};

/// A slot for each input vector that is read, in the order of their locations.
pub(super) fn attributes(facts: &Analysis) -> Result<Vec<Attribute>, Excess> {
    let inputs = &facts.interfaces.vertex.inputs;
    let vector = |value| match facts.graph[value].op {
        Op::Input { variable, index } => {
            let column = index / u32::from(inputs[variable as usize].shape.components);
            Some(Attribute { variable, column, slot: 0 })
        }
        _ => None,
    };
    let mut attributes: Vec<Attribute> = facts.values().filter_map(vector).collect();
    attributes.sort_unstable_by_key(|attribute| {
        let input = &inputs[attribute.variable as usize];
        (input.vertex_index, input.location, attribute.variable, attribute.column)
    });
    attributes.dedup();
    if let Some(beyond) = attributes.get(ATTRIBUTES) {
        return Err(Resource::Attributes.exceeded(attributes.len(), inputs[beyond.variable as usize].origin));
    }
    attributes.iter_mut().zip(0..).for_each(|(attribute, slot)| attribute.slot = slot);
    Ok(attributes)
}

impl Lowering<'_, '_> {
    /// What a value became. A leaf becomes an operand when it is first read.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        if self.operands[value] == Operand::NONE {
            let op = self.facts.graph[value].op;
            self.operands[value] = match (op, load_source(op)) {
                (Op::Input { variable, index }, _) => self.attribute(variable, index),
                (_, Some(LoadSource::Bits(bits))) => Operand::literal(f32::from_bits(bits)),
                (_, Some(source)) => self.constant(&[source], NO_ADDRESS),
                (_, None) => unreachable!("operands are lowered before their users"),
            };
        }
        self.operands[value]
    }

    fn attribute(&self, variable: u32, index: u32) -> Operand {
        let input = &self.facts.interfaces.vertex.inputs[variable as usize];
        let (first, size) = (input.component, input.shape.components);
        let (column, component) = (index / u32::from(size), first + (index % u32::from(size)) as u8);
        let is_it = |attribute: &&Attribute| (attribute.variable, attribute.column) == (variable, column);
        let slot = self.out.attributes.iter().find(is_it).map_or(0, |attribute| attribute.slot);
        // Loaders that bind by name feed an attribute as many components as the application's array has.
        let size = if self.for_assembler { LANES as u8 } else { first + size };
        Operand::plain(Term::Attribute { slot, component, size })
    }

    fn constant(&mut self, entries: &[LoadSource], address: Address) -> Operand {
        let (column, bank) = self.out.columns.add(entries, self.facts.layout, self.facts.interfaces);
        Operand::plain(Term::Constant { column, bank, address })
    }

    /// A `Pick`, as a read through the address register.
    pub(super) fn table(&mut self, pick: Value) -> Operand {
        let graph = self.facts.graph;
        let (index, entries) = (graph.args(pick)[0], &graph.args(pick)[1..]);
        let key = (index, self.facts.layout.stride(graph, entries).unwrap_or(1));
        let address = self.addresses.position(|&known| known == key).unwrap_or_else(|| {
            let address = self.address(key.0, key.1);
            self.addresses.push(key);
            self.out.addresses.push(address)
        });
        let entries: Vec<LoadSource> =
            entries.iter().filter_map(|&entry| load_source(graph[entry].op)).collect();
        self.constant(&entries, address)
    }

    fn address(&mut self, index: Value, stride: i32) -> Operand {
        let index = magnitude(self.facts.graph, index).unwrap_or(index);
        if stride != 1 {
            let index = self.operand(index);
            return self.compute(Opcode::Mul, &[index, Operand::literal(stride as f32)]);
        }
        // `arl` rounds down by itself.
        let operand = self.operand(self.facts.graph.operand_of(Op::Floor, index).unwrap_or(index));
        if operand.address().is_some() { self.compute(Opcode::Mov, &[operand]) } else { operand }
    }
}

/// `size`, if `index` is `x < 0 ? -size : size`, as `int(x)` is. An index is 0 or out of range where they differ.
fn magnitude(graph: &Graph, index: Value) -> Option<Value> {
    let (Op::Select, &[_, negative, size]) = (graph[index].op, graph.args(index)) else { return None };
    let is_natural = graph.operand_of(Op::Floor, size).is_some_and(|operand| graph[operand].op == Op::Abs);
    (is_natural && graph.operand_of(Op::Neg, negative) == Some(size)).then_some(size)
}
