//! The vertex back end.

use crate::diagnostic::{Diagnostic, Outcome};
use crate::interface::Interfaces;
use crate::ir::Graph;
use crate::options::Options;
use crate::program::VertexProgram;
use crate::trace::Trace;

/// Compiles a graph whose sinks are `Position`, `PointSize` and `Varying`.
pub(crate) fn compile(
    _graph: &Graph,
    _interfaces: &Interfaces,
    _options: &Options,
    _trace: &mut Trace,
) -> Outcome<VertexProgram> {
    Err(Box::new(Diagnostic::internal("select", "this build has no vertex back end")))
}
