//! What leaves the shader: its outputs, the discard, and side effects that must be refused.

use smallvec::SmallVec;
use spirv::StorageClass;

use super::leaf::{Leaf, Role};
use super::loops::Tally;
use super::variable::External;
use super::{Lifter, builtin, refusal};
use crate::ir::{Graph, Op, Output, Sink, Value};
use crate::model::diagnostic::Outcome;
use crate::model::interface::Stage;
use crate::model::source::Origin;

impl Lifter<'_> {
    /// Records a side effect that AR20 cannot have.
    pub(super) fn refuse_effect(&mut self, refusal: u32, args: &[Value]) {
        let value = self.math.opaque(refusal, args);
        if self.math.has_loops() {
            // Unrolling may show that no invocation comes here.
            self.add_to(Tally::Effects, value);
        } else {
            self.math.graph.borrow_mut().output(Sink::Effect, value, self.math.origin.get());
        }
    }

    /// Discards the fragments that take the running path.
    pub(super) fn discard(&mut self) {
        if self.stage != Stage::Fragment {
            return self.refuse_effect(self.math.refusal(&refusal::DISCARD), &[]);
        }
        self.add_to(Tally::Discarded, self.math.constant(1.0));
        self.discarded_at = Some(self.math.origin.get());
    }

    /// Sends the outputs to their sinks. `finished` is false if no path reaches the end.
    pub(super) fn write_outputs(&mut self, finished: bool) -> Outcome<()> {
        let (mut invariant, mut masked) = (Vec::new(), Vec::new());
        for external in 0..self.variables.externals.len() {
            let External { id, class, ty, .. } = self.variables.externals[external];
            // Another entry point's output may have an initializer.
            let is_ours = || self.module.entry_points.len() == 1 || self.entry.interface.contains(&id);
            if !finished || class != StorageClass::Output || !is_ours() {
                continue;
            }
            for offset in 0..self.types[ty].size {
                let Some((leaf, output)) = self.output(external, offset)? else { continue };
                invariant.extend(leaf.invariant.then_some(output.value));
                if output.sink == Sink::Discard {
                    masked.push((output.value, output.origin));
                } else {
                    self.math.graph.borrow_mut().outputs.push(output);
                }
            }
        }
        for external in 0..self.variables.externals.len() {
            for index in 0..self.variables.externals[external].leaves.len() {
                let variable = &self.variables.externals[external];
                self.note_use(variable.leaves[index].role, variable.origin);
            }
        }
        let discarded = if self.fixed.covers_nothing && self.stage == Stage::Fragment {
            Some((self.math.constant(1.0), Origin::NONE))
        } else {
            let stated = self.discarded_at.map(|origin| (self.tally(Tally::Discarded), origin));
            stated.into_iter().chain(masked).reduce(|a, b| (self.math.emit_at(Op::Or, &[a.0, b.0], b.1), b.1))
        };
        let effects = self.math.has_loops().then(|| self.tally(Tally::Effects));
        self.check_texture_names();
        let mut graph = self.math.graph.borrow_mut();
        if let Some((value, origin)) = discarded {
            graph.output(Sink::Discard, value, origin);
        }
        if let Some(value) = effects.filter(|&value| graph.as_const(value).is_none()) {
            graph.output(Sink::Effect, value, Origin::NONE);
        }
        if !invariant.is_empty() {
            graph.make_precise(invariant);
        }
        if self.debug.has_lines() {
            locate_leaves(&mut graph);
        }
        Ok(())
    }

    /// Whether anything receives this scalar of an output.
    fn is_attached(&self, variable: u32, index: u32) -> bool {
        let (location, _) = self.interface.outputs[variable as usize].place(index);
        self.stage != Stage::Fragment || self.fixed.has_attachment(location)
    }

    /// Where one scalar of an output variable goes, if it was written.
    fn output(&mut self, external: usize, offset: u32) -> Outcome<Option<(Leaf, Output)>> {
        let External { ty, vertices, first_cell, .. } = self.variables.externals[external];
        let cells = (0..vertices.unwrap_or(1))
            .map(|vertex| (first_cell + vertex * self.types[ty].size + offset) as usize);
        let mut written = cells.filter(|&cell| self.math.op(self.path.cells[cell]) != Op::Undef);
        let Some(cell) = written.next() else { return Ok(None) };
        let mut values = SmallVec::from_buf([self.path.cells[cell]]);
        written.for_each(|cell| values.push(self.path.cells[cell]));
        let (math, origin) = (self.math, self.variables.written_at[cell]);

        let leaf = self.leaf(external, offset)?;
        self.note_use(leaf.role, origin);
        math.origin.set(origin);
        let value = if vertices.is_some() { math.refuse(&refusal::PER_VERTEX, &values) } else { values[0] };
        let index = offset - leaf.start;
        let (sink, value) = match (leaf.role, leaf.obstacle()) {
            (Role::Output(variable), _) if !self.is_attached(variable, index) => return Ok(None),
            (_, Some(refusal)) => (Sink::Effect, math.refuse(refusal, &[value])),
            (Role::Output(variable), _) => (Sink::Output { variable, index }, value),
            (Role::BuiltIn(number), _) => match builtin::sink(number, index, self.stage) {
                Some(sink) => (sink, value),
                None if self.is_idle_write(number, value) => return Ok(None),
                None => match self.masks_out(number, index, value) {
                    Some(is_masked) => (Sink::Discard, is_masked),
                    None => (Sink::Effect, math.refuse(builtin::refusal(number, self.stage), &[value])),
                },
            },
            _ => return Ok(None),
        };
        Ok(Some((leaf, Output { sink, value, origin })))
    }
}

/// Gives each input and uniform the origin of its first live use; the line that first loaded it may be dead.
fn locate_leaves(graph: &mut Graph) {
    let is_unplaced = |graph: &Graph, value: Value| {
        let node = &graph[value];
        !node.origin.is_known()
            && graph.args(value).is_empty()
            && !matches!(node.op, Op::Const(_) | Op::Undef)
    };
    let live = graph.live();
    for (user, _) in live.iter().filter(|&(_, &live)| live) {
        for index in 0..graph.args(user).len() {
            let arg = graph.args(user)[index];
            if is_unplaced(graph, arg) {
                graph.set_origin(arg, graph[user].origin);
            }
        }
    }
    for index in 0..graph.outputs.len() {
        let Output { value, origin, .. } = graph.outputs[index];
        if is_unplaced(graph, value) {
            graph.set_origin(value, origin);
        }
    }
}
