//! The rules of names and types. The parser calls these as it reads, and they build the tree.
//!
//! What breaks a rule gets one message and the type [`Type::ERROR`], which every other rule lets pass.

mod access;
mod construct;
mod fold;
mod function;
mod intrinsic;
mod operator;
mod predeclared;
mod scope;
mod texture;
mod variable;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub(super) use scope::Symbol;
pub(super) use variable::{Declared, Layout, Qualifiers};

use super::Version;
use super::extension::Extensions;
use super::limits::{CONSTANT_SCALARS, NESTING};
use super::report::Report;
use super::source::Span;
use super::token::{Name, Names, Token};
use super::tree::{Expr, ExprId, ExprKind, FunctionId, Tree};
use super::types::Type;
use crate::model::interface::Stage;
use scope::Scopes;

pub(super) struct Checker<'a> {
    pub tree: Tree,
    pub names: &'a mut Names,
    pub report: &'a mut Report,
    pub scopes: Scopes,
    pub version: Version,
    stage: Stage,
    overloads: FxHashMap<Name, SmallVec<[FunctionId; 2]>>,
    /// The `gl_` names that have been used.
    predeclared: FxHashMap<Name, Symbol>,
    /// The names that have been reported as undeclared.
    unknown: FxHashSet<Name>,
    /// The function whose body is being read.
    function: Option<FunctionId>,
    /// The calls in the initializers of global variables.
    prologue_calls: Vec<(FunctionId, Span)>,
    globals: usize,
}

impl<'a> Checker<'a> {
    pub fn new(version: Version, names: &'a mut Names, report: &'a mut Report, tokens: usize) -> Self {
        let mut tree = Tree::default();
        tree.expressions.reserve(tokens / 2);
        Checker {
            tree,
            names,
            version,
            stage: report.stage,
            scopes: Scopes::new(report.stage),
            report,
            overloads: FxHashMap::default(),
            predeclared: FxHashMap::default(),
            unknown: FxHashSet::default(),
            function: None,
            prologue_calls: Vec::new(),
            globals: 0,
        }
    }

    /// Checks what only the whole shader shows. `end` is the end of its text.
    pub fn finish(mut self, end: Token, is_all_invariant: bool) -> Tree {
        self.finish_functions(end.at);
        self.finish_outputs(is_all_invariant, end.extensions.usable);
        self.tree
    }

    pub fn is_es_100(&self) -> bool {
        self.version == Version::Es100
    }

    pub fn ty(&self, expr: ExprId) -> Type {
        self.tree.expressions[expr].ty
    }

    pub fn at(&self, expr: ExprId) -> Span {
        self.tree.expressions[expr].at
    }

    /// A type for a message.
    pub fn spell(&self, ty: Type) -> String {
        format!("`{}`", self.tree.structs.spell(ty, self.names))
    }

    /// Stands for an expression whose error has been reported.
    pub fn poison(&mut self, at: Span) -> ExprId {
        self.node(ExprKind::Error, Type::ERROR, at)
    }

    /// Reports an error, and gives the expression that stands for what has it.
    pub fn refuse(&mut self, at: Span, message: impl Into<String>) -> ExprId {
        self.report.error(at, message);
        self.poison(at)
    }

    /// Reports that `what` came with ES 3.00, if the shader is older.
    pub fn needs_es_300(&mut self, at: Span, what: &str) {
        if self.is_es_100() {
            self.report
                .error(at, format!("GLSL ES 1.00 has no {what}"))
                .help("do without, or use `#version 300 es`");
        }
    }

    /// Checks that one of `needed` is enabled where `name` is used.
    fn needs_extension(&mut self, name: Token, needed: Extensions) {
        let (enabled, text) = (name.extensions, &self.names[name.name]);
        if needed == Extensions::NONE || enabled.usable.without(enabled.warned).meets(needed) {
            return;
        }
        let message = format!("`{text}` belongs to the extension {}", needed.name());
        if enabled.usable.meets(needed) {
            self.report.tolerate(name.at, message).note("`#extension` asks for this warning");
        } else if needed.is_vendors() {
            self.report.tolerate(name.at, message).help(needed.advice());
        } else {
            self.report.error(name.at, message).help(needed.advice());
        }
    }

    pub fn constant(&mut self, ty: Type, scalars: &[u32], at: Span) -> ExprId {
        let start = self.tree.scalars.len();
        if !self.report.within(at, start + scalars.len(), CONSTANT_SCALARS) {
            return self.poison(at);
        }
        self.tree.scalars.extend_from_slice(scalars);
        self.node(ExprKind::Constant(start as u32..self.tree.scalars.len() as u32), ty, at)
    }

    /// The folded value if there is one, or else the operation.
    fn folded_or(&mut self, folded: Option<fold::Scalars>, kind: ExprKind, ty: Type, at: Span) -> ExprId {
        match folded {
            Some(scalars) => self.constant(ty, &scalars, at),
            None => self.node(kind, ty, at),
        }
    }

    fn node(&mut self, kind: ExprKind, ty: Type, at: Span) -> ExprId {
        let (operands, mut is_harmless): (&[ExprId], bool) = match &kind {
            ExprKind::Error | ExprKind::Constant(_) | ExprKind::Variable(_) => (&[], true),
            ExprKind::Member(base, _) | ExprKind::Swizzle(base, _) | ExprKind::Unary(_, base) => {
                (&[*base], true)
            }
            ExprKind::Index(base, index) => (&[*base, *index], self.tree.constant(*index).is_some()),
            ExprKind::Binary(_, left, right) => (&[*left, *right], true),
            ExprKind::Assign(_, left, right) | ExprKind::Postfix(_, left, right) => (&[*left, *right], false),
            ExprKind::Conditional(condition, yes, no) => (&[*condition, *yes, *no], true),
            ExprKind::Construct(arguments) => (arguments, true),
            ExprKind::Intrinsic(intrinsic, arguments) => (arguments, *intrinsic != intrinsic::MODF),
            ExprKind::Call(_, arguments) | ExprKind::Texture(_, arguments) => (arguments, false),
        };
        let mut depth = 0;
        for (index, &operand) in operands.iter().enumerate() {
            let operand = &self.tree.expressions[operand];
            let is_run =
                index == 0 && matches!((&kind, &operand.kind), (ExprKind::Binary(..), ExprKind::Binary(..)));
            depth = depth.max(operand.depth + u16::from(!is_run));
            is_harmless &= operand.is_harmless;
        }
        if !self.report.within(at, depth.into(), NESTING) {
            return self.poison(at);
        }
        self.tree.expressions.insert(Expr { kind, ty, at, depth, is_harmless })
    }
}

/// The help for two types that differ in their scalars, which is the commonest slip.
fn conversion_help(a: Type, b: Type) -> Option<&'static str> {
    let differ = a.numeric()?.scalar != b.numeric()?.scalar;
    differ.then_some("GLSL ES converts nothing by itself: write `1.0` for `1`, or `float(x)` for `x`")
}
