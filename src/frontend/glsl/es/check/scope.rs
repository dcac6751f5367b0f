//! Which declaration each name stands for, and the default precisions, as scopes open and close.

use super::Checker;
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::token::{Name, Token};
use crate::frontend::glsl::es::tree::{ExprId, VariableId};
use crate::frontend::glsl::es::types::{Base, Precision};
use crate::model::interface::Stage;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::frontend::glsl::es) enum Symbol {
    Variable(VariableId),
    Constant(ExprId),
    /// A member of a uniform block that has no name of its own.
    BlockMember(VariableId, u32),
    /// The name of a uniform block, which only the application uses.
    Block,
    Struct(Base),
    Function,
}

#[derive(Clone, Copy)]
struct Binding {
    symbol: Symbol,
    depth: usize,
    at: Span,
}

#[derive(Clone, Copy)]
pub(super) struct Defaults {
    pub float: Option<Precision>,
    pub int: Precision,
}

pub(in crate::frontend::glsl::es) struct Scopes {
    /// By the index of the name.
    bindings: Vec<Option<Binding>>,
    /// What each declaration in an open scope hides.
    hidden: Vec<(Name, Option<Binding>)>,
    /// For each open scope, the length of `hidden` and the defaults at its start.
    open: Vec<(usize, Defaults)>,
    pub(super) defaults: Defaults,
}

impl Scopes {
    pub(super) fn new(stage: Stage) -> Self {
        let defaults = match stage {
            Stage::Fragment => Defaults { float: None, int: Precision::Medium },
            _ => Defaults { float: Some(Precision::High), int: Precision::High },
        };
        Scopes { bindings: Vec::new(), hidden: Vec::new(), open: Vec::new(), defaults }
    }

    /// The number of open scopes; 0 outside functions.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn open(&mut self) {
        self.open.push((self.hidden.len(), self.defaults));
    }

    pub fn close(&mut self) {
        let Some((start, defaults)) = self.open.pop() else { return };
        for (name, binding) in self.hidden.drain(start..).rev() {
            self.bindings[name.index()] = binding;
        }
        self.defaults = defaults;
    }

    pub fn find(&self, name: Name) -> Option<Symbol> {
        Some((*self.bindings.get(name.index())?)?.symbol)
    }
}

impl Checker<'_> {
    /// Declares a name in the innermost scope.
    pub(super) fn bind(&mut self, name: Token, symbol: Symbol) {
        let (text, scopes, index) = (&self.names[name.name], &mut self.scopes, name.name.index());
        if text.starts_with("gl_") {
            self.report
                .error(name.at, format!("`{text}` starts with `gl_`, which is reserved"))
                .help("rename it");
        }
        if scopes.bindings.len() <= index {
            scopes.bindings.resize(index + 1, None);
        }
        let old = scopes.bindings[index].replace(Binding { symbol, depth: scopes.open.len(), at: name.at });
        scopes.hidden.push((name.name, old));
        let is_overload = |old: &Binding| old.symbol == Symbol::Function && symbol == Symbol::Function;
        if let Some(old) = old.filter(|old| old.depth == scopes.open.len() && !is_overload(old)) {
            self.report
                .error(name.at, format!("`{text}` is already declared in this scope"))
                .see(old.at, "the first declaration");
        }
    }

    /// Reports a name that stands for nothing, once.
    pub(in crate::frontend::glsl::es) fn undeclared(&mut self, name: Token, what: &str) -> ExprId {
        if self.unknown.insert(name.name) {
            let remark = self
                .report
                .error(name.at, format!("the {what} `{}` is not declared", &self.names[name.name]));
            match self.names.meaning(name.name).extended {
                Some((needed, _)) => {
                    remark.help(needed.advice());
                }
                None if self.names[name.name].starts_with("gl_") => {
                    remark.note(format!(
                        "a {} shader of {} has no such name",
                        self.stage.name(),
                        self.version
                    ));
                }
                None => {}
            }
        }
        self.poison(name.at)
    }
}
