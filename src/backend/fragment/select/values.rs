//! Selects a graph once more, to tell a debugger which operand each value is.
//!
//! A value that its user merges into a longer operation gets instructions of its own here. The code has those only
//! if they happen to be what the user needed.

use super::form::Form;
use super::{Selector, Style, finish};
use crate::backend::fragment::machine::{Machine, Operand};
use crate::ir::{Graph, Table};
use crate::model::options::Options;
use crate::opt::formats::Facts;

/// Operations that are never scheduled, and for the values of a graph's lineage the operand that each is.
pub(crate) struct Values {
    pub machine: Machine,
    pub operands: Vec<(u32, Operand)>,
}

/// `None` if the graph has no lineage.
pub(crate) fn values(graph: &Graph, facts: &Facts, options: &Options) -> Option<Values> {
    graph.lineage.first()?;
    let (mut selector, mut forms) = (Selector::new(graph, facts, options, Style::Fast), Vec::new());
    selector.values(|value, form| forms.push((value, form.clone()))).ok()?;
    let mut operands = Table::with_capacity(graph.len());
    for (value, form) in
        forms.into_iter().filter(|it| !matches!(it.1, Form::Taken | Form::Fetch(_) | Form::Const(_)))
    {
        operands.insert(value, selector.operand(form));
    }
    finish::mark_dependent_fetches(&mut selector.emitter.machine);
    let operands =
        graph.lineage.iter().filter_map(|&(first, value)| Some((first, *operands.get(value)?))).collect();
    Some(Values { machine: selector.emitter.machine, operands })
}
