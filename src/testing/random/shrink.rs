//! Makes a failing program smaller while it still fails.
//!
//! Every step that is kept drops a flag or a node, or turns a leaf into a constant, so this ends.

use super::tree::{Case, Kind, Node, Type};

/// A case that `fails`, from which no single step leads to another that does.
pub(super) fn shrink(mut case: Case, fails: impl Fn(&Case) -> bool) -> Case {
    loop {
        let before = (case.flags.len(), case.stages.clone());
        for index in (0..case.flags.len()).rev() {
            let mut smaller = case.clone();
            smaller.flags.remove(index);
            if fails(&smaller) {
                case = smaller;
            }
        }
        for stage in [1, 0] {
            shrink_at(&mut case, &mut vec![stage], &fails);
        }
        if before == (case.flags.len(), case.stages.clone()) {
            return case;
        }
    }
}

/// The node that a stage's number and then children's indices lead to.
fn node_at<'a>(case: &'a mut Case, path: &[usize]) -> &'a mut Node {
    path[1..].iter().fold(&mut case.stages[path[0]], |node, &child| &mut node.children[child])
}

fn shrink_at(case: &mut Case, path: &mut Vec<usize>, fails: &impl Fn(&Case) -> bool) {
    let keep_if_failing = |case: &mut Case, node: Node| {
        let old = std::mem::replace(node_at(case, path), node);
        let is_kept = fails(case);
        if !is_kept {
            *node_at(case, path) = old;
        }
        is_kept
    };
    while simpler(node_at(case, path)).into_iter().any(|node| keep_if_failing(case, node)) {}
    for child in (0..node_at(case, path).children.len()).rev() {
        path.push(child);
        shrink_at(case, path, fails);
        path.pop();
    }
}

/// What may replace a node, the simplest first.
fn simpler(node: &Node) -> Vec<Node> {
    let mut nodes = match (node.kind, node.ty) {
        (Kind::Constant(_), _) => Vec::new(),
        (Kind::Block, _) if node.children.is_empty() => Vec::new(),
        (_, Type::Void) => vec![Node::statement(Kind::Block, [])],
        (_, ty) if ty.is_numeric() => [0.0, 1.0].map(|number| Node::constant(ty, number)).into(),
        _ => Vec::new(),
    };
    let grandchildren = node.children.iter().flat_map(|child| &child.children);
    nodes.extend(node.children.iter().chain(grandchildren).filter(|part| part.ty == node.ty).cloned());
    nodes
}
