//! Operators, assignments and conditions.

use super::{Checker, conversion_help, fold};
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::token::Token;
use crate::frontend::glsl::es::tree::{Binary, ExprId, ExprKind, Unary};
use crate::frontend::glsl::es::types::{Numeric, Scalar, Type};

/// The result of an operator on numbers or booleans, other than `==` and `!=`.
fn numeric_result(operator: Binary, a: Numeric, b: Numeric) -> Option<Numeric> {
    use Binary::*;
    let is_alike = a.scalar == b.scalar && a.scalar != Scalar::Bool;
    let each = if a.is_scalar() { Some(b) } else { (a == b || b.is_scalar()).then_some(a) };
    match operator {
        And | Or | Xor => (a == b && Type::from(a) == Type::BOOL).then_some(a),
        Less | Greater | LessEqual | GreaterEqual => {
            (is_alike && a == b && a.is_scalar()).then(|| a.of(Scalar::Bool))
        }
        ShiftLeft | ShiftRight => {
            (a.scalar.is_integer() && b.scalar.is_integer() && (b.is_scalar() || a.rows == b.rows))
                .then_some(a)
        }
        _ if !is_alike => None,
        Remainder | BitAnd | BitOr | BitXor => each.filter(|_| a.scalar.is_integer()),
        Multiply if a.is_matrix() && !b.is_scalar() => {
            (a.columns == b.rows).then_some(Numeric { columns: b.columns, ..a })
        }
        Multiply if b.is_matrix() && !a.is_scalar() => {
            (a.rows == b.rows).then_some(Numeric { rows: b.columns, ..a })
        }
        _ => each,
    }
}

impl Checker<'_> {
    fn reserved_operator(&mut self, operator: Token) {
        let what = format!("operator {}", self.names.describe(operator));
        self.needs_es_300(operator.at, &what);
    }

    fn wrong_operand(&mut self, operator: Token, ty: Type) -> ExprId {
        if !ty.is_error() {
            let message =
                format!("{} cannot be applied to {}", self.names.describe(operator), self.spell(ty));
            self.report.error(operator.at, message);
        }
        self.poison(operator.at)
    }

    pub fn unary(&mut self, operator: Unary, token: Token, operand: ExprId) -> ExprId {
        if operator == Unary::Complement {
            self.reserved_operator(token);
        }
        let ty = self.ty(operand);
        let fits = |numeric: &Numeric| match operator {
            Unary::Plus | Unary::Negate => numeric.scalar != Scalar::Bool,
            Unary::Not => ty == Type::BOOL,
            Unary::Complement => numeric.scalar.is_integer(),
        };
        let Some(numeric) = ty.numeric().filter(fits) else { return self.wrong_operand(token, ty) };
        let folded = self.tree.constant(operand).map(|value| fold::unary(operator, numeric.scalar, value));
        self.folded_or(folded, ExprKind::Unary(operator, operand), ty, token.at)
    }

    /// `++` or `--`.
    pub fn step(&mut self, operator: Binary, token: Token, target: ExprId, is_postfix: bool) -> ExprId {
        let ty = self.ty(target);
        let Some(numeric) = ty.numeric().filter(|it| it.scalar != Scalar::Bool) else {
            return self.wrong_operand(token, ty);
        };
        self.check_writable(target);
        let one = fold::convert(1, Scalar::Int, numeric.scalar);
        let one = self.constant(numeric.component().into(), &[one], token.at);
        let kind = if is_postfix {
            ExprKind::Postfix(operator, target, one)
        } else {
            ExprKind::Assign(Some(operator), target, one)
        };
        self.node(kind, ty, token.at)
    }

    /// Whether values of a type can be copied or compared whole. If not, says so.
    pub(super) fn check_whole(&mut self, ty: Type, at: Span, verb: &str) -> bool {
        let facts = self.tree.structs.facts(ty);
        if facts.has_sampler || ty == Type::VOID {
            self.report.error(at, format!("cannot {verb} values of the type {}", self.spell(ty)));
            return false;
        }
        if self.is_es_100() && facts.has_array {
            let (message, help) =
                (format!("GLSL ES 1.00 cannot {verb} {}", self.spell(ty)), "take the elements one by one");
            if ty.is_array() {
                self.report.error(at, message).help(help);
                return false;
            }
            self.report.tolerate(at, message + ", which holds an array").help(help);
        }
        true
    }

    /// The type of `a OPERATOR b`, or the error type.
    fn result(&mut self, operator: Binary, token: Token, a: Type, b: Type) -> Type {
        use Binary::*;
        if matches!(operator, Remainder | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight)
            && self.is_es_100()
        {
            self.reserved_operator(token);
            return Type::ERROR;
        }
        let result = match operator {
            _ if a.is_error() || b.is_error() => Some(Type::ERROR),
            Equal | NotEqual if a != b => None,
            Equal | NotEqual => {
                Some(if self.check_whole(a, token.at, "compare") { Type::BOOL } else { Type::ERROR })
            }
            _ => {
                a.numeric().zip(b.numeric()).and_then(|(a, b)| numeric_result(operator, a, b)).map(Type::from)
            }
        };
        result.unwrap_or_else(|| {
            let message = format!(
                "{} cannot be applied to {} and {}",
                self.names.describe(token),
                self.spell(a),
                self.spell(b)
            );
            let remark = self.report.error(token.at, message);
            conversion_help(a, b).map(|help| remark.help(help));
            Type::ERROR
        })
    }

    pub fn binary(&mut self, operator: Binary, token: Token, left: ExprId, right: ExprId) -> ExprId {
        let (a, b) = (self.ty(left), self.ty(right));
        let ty = self.result(operator, token, a, b);
        if ty.is_error() {
            return self.poison(token.at);
        }
        let values = self.tree.constant(left).zip(self.tree.constant(right));
        let folded = values.map(|(x, y)| fold::binary(operator, (a, x), (b, y), &self.tree.structs));
        // Comparing large constants takes time, so it counts as making them.
        if let Some((x, _)) = values.filter(|_| a.numeric().is_none()) {
            let copy = x.to_vec();
            self.constant(a, &copy, token.at);
        }
        self.folded_or(folded, ExprKind::Binary(operator, left, right), ty, token.at)
    }

    /// `first, second`.
    pub fn sequence(&mut self, first: ExprId, second: ExprId, at: Span) -> ExprId {
        let ty = self.ty(second);
        match &self.tree.expressions[second].kind {
            ExprKind::Error => second,
            // Only ES 1.00 counts this as a constant expression.
            ExprKind::Constant(_) if self.is_es_100() && self.tree.constant(first).is_some() => second,
            _ => self.node(ExprKind::Binary(Binary::Sequence, first, second), ty, at),
        }
    }

    /// Whether `found` is the type `wanted`. If not, reports that with what `message` makes of the two.
    pub(super) fn check_same(
        &mut self,
        wanted: Type,
        found: Type,
        at: Span,
        message: impl FnOnce(&Self, String, String) -> String,
    ) -> bool {
        if wanted != found && !wanted.is_error() && !found.is_error() {
            let message = message(self, self.spell(wanted), self.spell(found));
            let remark = self.report.error(at, message);
            conversion_help(wanted, found).map(|help| remark.help(help));
        }
        wanted == found && !wanted.is_error()
    }

    pub fn assign(
        &mut self,
        operator: Option<Binary>,
        token: Token,
        target: ExprId,
        value: ExprId,
    ) -> ExprId {
        self.check_writable(target);
        let (ty, given) = (self.ty(target), self.ty(value));
        let found = operator.map_or(given, |operator| self.result(operator, token, ty, given));
        let fits = self
            .check_same(ty, found, token.at, |_, wanted, found| format!("cannot assign {found} to {wanted}"));
        // A sampler has had its error.
        if !fits || self.tree.structs.facts(ty).has_sampler || !self.check_whole(ty, token.at, "assign") {
            return self.poison(token.at);
        }
        self.node(ExprKind::Assign(operator, target, value), ty, token.at)
    }

    /// Reports a condition that is no `bool`. `at` is its start.
    pub fn condition(&mut self, ty: Type, at: Span) -> bool {
        if ty != Type::BOOL && !ty.is_error() {
            let message = format!("a condition must be a `bool`, and this is {}", self.spell(ty));
            self.report
                .error(at, message)
                .help("compare it with something, or use `any` or `all` on a `bvec`");
        }
        ty == Type::BOOL
    }

    /// `condition ? yes : no`.
    pub fn conditional(&mut self, condition: ExprId, yes: ExprId, no: ExprId, at: Span) -> ExprId {
        let ty = self.ty(yes);
        let is_sound = self.condition(self.ty(condition), at)
            & self.check_same(ty, self.ty(no), at, |_, yes, no| {
                format!("the two sides of `?:` are {yes} and {no}")
            });
        if !is_sound || ty != Type::VOID && !self.check_whole(ty, at, "choose between") {
            return self.poison(at);
        }
        match [condition, yes, no].map(|operand| self.tree.constant(operand)) {
            [Some([0]), Some(_), Some(_)] => no,
            [Some(_), Some(_), Some(_)] => yes,
            _ => self.node(ExprKind::Conditional(condition, yes, no), ty, at),
        }
    }
}
