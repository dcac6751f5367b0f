//! Constructors.

use super::{Checker, fold};
use crate::frontend::glsl::es::limits::{CONSTANT_SCALARS, TYPE_SCALARS};
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::tree::{Arguments, ExprId, ExprKind};
use crate::frontend::glsl::es::types::{Base, Numeric, Type};

impl Checker<'_> {
    pub fn construct(&mut self, mut ty: Type, arguments: Arguments, at: Span) -> ExprId {
        if ty.is_error() || arguments.iter().any(|&argument| self.ty(argument).is_error()) {
            return self.poison(at);
        }
        if arguments.is_empty() {
            return self.refuse(at, format!("the constructor of {} needs arguments", self.spell(ty)));
        }
        if ty.length == Type::OPEN {
            ty.length = arguments.len() as u32;
        }
        let facts = self.tree.structs.facts(ty);
        if facts.has_sampler || ty.base == Base::Void {
            return self.refuse(at, format!("the type {} has no constructor", self.spell(ty)));
        }
        let is_sound = match ty.numeric() {
            Some(numeric) => self.check_components(numeric, &arguments, at),
            None => {
                self.report.within(at, facts.scalars as usize, TYPE_SCALARS)
                    && self.check_parts(ty, &arguments, at)
            }
        };
        if !is_sound {
            return self.poison(at);
        }
        let is_constant = arguments.iter().all(|&argument| self.tree.constant(argument).is_some());
        if is_constant && !self.report.within(at, facts.scalars as usize, CONSTANT_SCALARS) {
            return self.poison(at);
        }
        let values =
            arguments.iter().filter_map(|&argument| Some((self.ty(argument), self.tree.constant(argument)?)));
        let folded = is_constant.then(|| fold::construct(ty, &values.collect::<Vec<_>>()));
        self.folded_or(folded, ExprKind::Construct(arguments), ty, at)
    }

    /// The arguments of an array or struct: one for each part, of exactly its type.
    fn check_parts(&mut self, ty: Type, arguments: &[ExprId], at: Span) -> bool {
        let count = if ty.is_array() { ty.length as usize } else { self.tree.structs.members(ty).len() };
        if arguments.len() != count {
            let plural = if count == 1 { "" } else { "s" };
            let message =
                format!("{} takes {count} argument{plural}, not {}", self.spell(ty), arguments.len());
            self.report.error(at, message);
            return false;
        }
        arguments.iter().enumerate().all(|(index, &argument)| {
            let wanted = self.tree.structs.members(ty).get(index).map_or(ty.element(), |member| member.ty);
            self.check_same(wanted, self.ty(argument), self.at(argument), |it, wanted, found| {
                format!("argument {} of {} must be {wanted}, and this is {found}", index + 1, it.spell(ty))
            })
        })
    }

    /// The arguments of a scalar, vector or matrix.
    fn check_components(&mut self, wanted: Numeric, arguments: &[ExprId], at: Span) -> bool {
        let mut count = 0;
        for &argument in arguments {
            let fault = match self.ty(argument).numeric() {
                None => format!("cannot be made from {}", self.spell(self.ty(argument))),
                Some(_) if count >= wanted.size() => "has all its components before this argument".into(),
                Some(given)
                    if arguments.len() == 1
                        && (given.is_scalar() || given.is_matrix() && wanted.is_matrix()) =>
                {
                    return true;
                }
                Some(given) if given.is_matrix() && wanted.is_matrix() => {
                    "takes a matrix only as its one argument".into()
                }
                Some(given) => {
                    count += given.size();
                    continue;
                }
            };
            self.report.error(self.at(argument), format!("{} {fault}", self.spell(wanted.into())));
            return false;
        }
        if count < wanted.size() {
            let message =
                format!("{} needs {} components, and gets {count}", self.spell(wanted.into()), wanted.size());
            self.report.error(at, message);
        }
        count >= wanted.size()
    }
}
