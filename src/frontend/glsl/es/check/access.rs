//! Names, members, swizzles and indices, and which of them can be assigned to.

use super::{Checker, Symbol};
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::token::Token;
use crate::frontend::glsl::es::tree::{ExprId, ExprKind, Lanes, Storage, VariableId};
use crate::frontend::glsl::es::types::{Numeric, Type};

const LANE_NAMES: [&[u8; 4]; 3] = [b"xyzw", b"rgba", b"stpq"];

impl Checker<'_> {
    pub fn name(&mut self, name: Token) -> ExprId {
        let what = match self.scopes.find(name.name).or_else(|| self.predeclared(name)) {
            None => return self.undeclared(name, "variable"),
            Some(Symbol::Variable(variable)) => return self.variable(variable, name.at),
            Some(Symbol::Constant(value)) => {
                let value = &self.tree.expressions[value];
                return self.node(value.kind.clone(), value.ty, name.at);
            }
            Some(Symbol::BlockMember(block, index)) => {
                let block = self.variable(block, name.at);
                return self.member(block, index as usize, name.at);
            }
            Some(Symbol::Block) => "the name of a uniform block",
            Some(Symbol::Struct(_)) => "a type",
            Some(Symbol::Function) => "a function",
        };
        self.refuse(name.at, format!("`{}` is {what}, not a variable", &self.names[name.name]))
    }

    fn variable(&mut self, id: VariableId, at: Span) -> ExprId {
        let variable = &mut self.tree.variables[id];
        variable.first_use.get_or_insert(at);
        variable.uses += 1;
        let ty = variable.ty;
        self.node(ExprKind::Variable(id), ty, at)
    }

    /// The part of `base` that has the type `ty` and follows `offset` scalars, if `base` is a constant.
    fn constant_part(&mut self, base: ExprId, offset: u32, ty: Type, at: Span) -> Option<ExprId> {
        let ExprKind::Constant(whole) = &self.tree.expressions[base].kind else { return None };
        let start = whole.start + offset;
        Some(self.node(ExprKind::Constant(start..start + self.tree.structs.facts(ty).scalars), ty, at))
    }

    fn member(&mut self, base: ExprId, index: usize, at: Span) -> ExprId {
        let (structs, members) = (&self.tree.structs, self.tree.structs.members(self.ty(base)));
        let Some(ty) = members.get(index).map(|member| member.ty) else { return self.poison(at) };
        let before = if self.tree.constant(base).is_some() { &members[..index] } else { &[] };
        let offset = before.iter().map(|member| structs.facts(member.ty).scalars).sum();
        self.constant_part(base, offset, ty, at)
            .unwrap_or_else(|| self.node(ExprKind::Member(base, index as u32), ty, at))
    }

    /// `base.field`.
    pub fn field(&mut self, base: ExprId, field: Token) -> ExprId {
        let ty = self.ty(base);
        if let Some(index) = self.tree.structs.members(ty).iter().position(|member| member.name == field.name)
        {
            return self.member(base, index, field.at);
        }
        let text = &self.names[field.name];
        let Some(vector) = ty.numeric().filter(|it| !it.is_scalar() && !it.is_matrix()) else {
            if ty.is_error() {
                return base;
            }
            return self.refuse(field.at, format!("the type {} has no member `{text}`", self.spell(ty)));
        };
        let lanes = |names: &[u8; 4]| -> Option<Lanes> {
            text.bytes().map(|letter| Some(names.iter().position(|&name| name == letter)? as u8)).collect()
        };
        let fault = match LANE_NAMES.into_iter().find_map(lanes) {
            None => "its letters must all be from `xyzw`, from `rgba` or from `stpq`",
            Some(lanes) if lanes.len() > 4 => "it has more than four letters",
            Some(lanes) if lanes.iter().any(|&lane| lane >= vector.rows) => "the vector is too short",
            Some(lanes) => return self.swizzle(base, vector, lanes, field.at),
        };
        self.refuse(field.at, format!("`{text}` is no swizzle of {}: {fault}", self.spell(ty)))
    }

    fn swizzle(&mut self, base: ExprId, vector: Numeric, lanes: Lanes, at: Span) -> ExprId {
        let folded =
            self.tree.constant(base).map(|all| lanes.iter().map(|&lane| all[usize::from(lane)]).collect());
        let ty = Type::vector(vector.scalar, lanes.len() as u8);
        self.folded_or(folded, ExprKind::Swizzle(base, lanes), ty, at)
    }

    /// `base.length()`.
    pub fn length(&mut self, base: ExprId, at: Span) -> ExprId {
        self.needs_es_300(at, "methods");
        let ty = self.ty(base);
        if ty.is_error() {
            return base;
        }
        if !ty.is_array() {
            return self.refuse(at, format!("only arrays have `length()`, and this is {}", self.spell(ty)));
        }
        let length = self.constant(Type::INT, &[ty.length], at);
        // An array that is a call's result or an assignment must still be evaluated.
        let mut array = &self.tree.expressions[base];
        while let ExprKind::Member(inner, _) = array.kind {
            array = &self.tree.expressions[inner];
        }
        if array.is_harmless { length } else { self.sequence(base, length, at) }
    }

    /// `base[index]`.
    pub fn index(&mut self, base: ExprId, index: ExprId, at: Span) -> ExprId {
        let (whole, by) = (self.ty(base), self.ty(index));
        if whole.is_error() || by.is_error() {
            return self.poison(at);
        }
        let Some((ty, count)) = whole.indexed() else {
            return self.refuse(at, format!("the type {} cannot be indexed", self.spell(whole)));
        };
        if by != Type::INT && by != Type::UINT {
            return self.refuse(
                self.at(index),
                format!("an index must be an integer, and this is {}", self.spell(by)),
            );
        }
        let Some(&[position]) = self.tree.constant(index) else {
            return self.node(ExprKind::Index(base, index), ty, at);
        };
        if position >= count {
            let message = format!("the index {} is outside {}", position.cast_signed(), self.spell(whole));
            return self.refuse(self.at(index), message);
        }
        if let Some(vector) = whole.numeric().filter(|it| !it.is_matrix()) {
            return self.swizzle(base, vector, Lanes::from_slice(&[position as u8]), at);
        }
        if let ExprKind::Variable(id) = self.tree.expressions[base].kind {
            let variable = &mut self.tree.variables[id];
            variable.indexed_uses += 1;
            variable.reach = variable.reach.max(position + 1);
        }
        self.constant_part(base, position * self.tree.structs.facts(ty).scalars, ty, at)
            .unwrap_or_else(|| self.node(ExprKind::Index(base, index), ty, at))
    }

    /// Reports an expression that cannot be written to.
    pub(super) fn check_writable(&mut self, target: ExprId) {
        let mut part = &self.tree.expressions[target];
        let has_sampler = self.tree.structs.facts(part.ty).has_sampler;
        let what = loop {
            let base = match &part.kind {
                ExprKind::Error => return,
                ExprKind::Swizzle(_, lanes)
                    if (1..lanes.len()).any(|end| lanes[..end].contains(&lanes[end])) =>
                {
                    break "a swizzle that repeats a component".into();
                }
                ExprKind::Member(base, _) | ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) => *base,
                ExprKind::Constant(_) => break "a constant".into(),
                ExprKind::Variable(id) => {
                    let variable = &self.tree.variables[*id];
                    let kind = match variable.storage {
                        Storage::Block => break "a member of a uniform block".into(),
                        Storage::Uniform => "uniform",
                        Storage::Input => "input",
                        _ if variable.is_const => "constant",
                        _ if has_sampler => "sampler",
                        _ => return,
                    };
                    break format!("the {kind} `{}`", &self.names[variable.name]);
                }
                _ => break "the result of an operation".into(),
            };
            part = &self.tree.expressions[base];
        };
        self.report.error(part.at, format!("cannot write to {what}")).help("write to a variable of your own");
    }
}
