//! Evaluates expressions, from left to right.

use smallvec::SmallVec;
use spirv::Op;

use super::{Id, Ids, Writer, references};
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::tree::{Binary, Expr, ExprId, ExprKind};
use crate::frontend::glsl::es::types::{Numeric, Scalar, Type};

impl Writer<'_> {
    pub(super) fn ty(&self, expr: ExprId) -> Type {
        self.tree.expressions[expr].ty
    }

    /// The type of an expression that the checker has found to be a scalar, vector or matrix.
    pub(super) fn numeric(&self, expr: ExprId) -> Numeric {
        self.ty(expr).numeric().expect("the checker allows only numbers and booleans here")
    }

    /// Moves to `at` if it is on another line. Only statements and calls get a column of their own.
    fn follow_line(&mut self, at: Span) {
        let (new, old) = (self.report.sources.position(at), self.debug.position);
        if (new.file, new.line) != (old.file, old.line) {
            self.debug.position = new;
        }
    }

    pub(super) fn value(&mut self, key: ExprId) -> Id {
        let (expr, outer) = (&self.tree.expressions[key], self.debug.position);
        match &expr.kind {
            ExprKind::Constant(scalars) => return self.constant(expr.ty, scalars.start as usize),
            ExprKind::Variable(_) => {}
            ExprKind::Call(..) | ExprKind::Texture(..) => {
                self.debug.position = self.report.sources.position(expr.at)
            }
            _ => self.follow_line(expr.at),
        }
        let value = self.evaluate(key, expr);
        self.debug.position = outer;
        value
    }

    fn evaluate(&mut self, key: ExprId, expr: &Expr) -> Id {
        match expr.kind {
            ExprKind::Error | ExprKind::Constant(_) => {
                unreachable!("an error is never written, and a constant is no instruction")
            }
            ExprKind::Index(base, index) if self.ty(base).numeric().is_some_and(|it| !it.is_matrix()) => {
                let operands = [self.value(base), self.value(index)];
                self.emit(Op::VectorExtractDynamic, expr.ty, &operands)
            }
            ExprKind::Member(base, index) if !self.is_in_memory(base) => {
                let whole = self.value(base);
                self.extract(whole, expr.ty, index)
            }
            ExprKind::Variable(_) | ExprKind::Member(..) | ExprKind::Index(..) => {
                let place = self.place(key);
                self.load(&place)
            }
            ExprKind::Swizzle(base, ref lanes) => {
                let whole = self.value(base);
                self.pick(whole, self.numeric(base), lanes)
            }
            ExprKind::Unary(operator, operand) => {
                let value = self.value(operand);
                self.unary(operator, self.numeric(operand), value)
            }
            ExprKind::Binary(..) => self.run(key),
            ExprKind::Assign(operator, target, value) => self.assign(operator, target, value).1,
            ExprKind::Postfix(operator, target, value) => self.assign(Some(operator), target, value).0,
            ExprKind::Conditional(condition, yes, no) => self.conditional(condition, yes, no),
            ExprKind::Construct(ref arguments) => self.construct(expr.ty, arguments),
            ExprKind::Call(function, ref arguments) => self.call(function, arguments),
            ExprKind::Intrinsic(intrinsic, ref arguments) => {
                self.intrinsic(intrinsic, self.numeric(key), arguments)
            }
            ExprKind::Texture(lookup, ref arguments) => self.lookup(lookup, expr.ty, arguments),
        }
    }

    /// A run of operators such as `a + b - c`, which may be of any length.
    fn run(&mut self, mut first: ExprId) -> Id {
        let mut links: SmallVec<[_; 8]> = SmallVec::new();
        while let Expr { kind: ExprKind::Binary(operator, left, right), ty, at, .. } =
            self.tree.expressions[first]
        {
            links.push((operator, left, right, ty, at));
            first = left;
        }
        links.last().iter().for_each(|link| self.follow_line(link.4));
        let mut value = self.value(first);
        for (operator, left, right, ty, at) in links.into_iter().rev() {
            self.follow_line(at);
            value = match operator {
                Binary::Sequence => self.value(right),
                Binary::And if !self.tree.expressions[right].is_harmless => {
                    self.branches(value, ty, Some(right), None)
                }
                Binary::Or if !self.tree.expressions[right].is_harmless => {
                    self.branches(value, ty, None, Some(right))
                }
                _ => {
                    let operand = self.value(right);
                    self.binary(operator, (value, self.ty(left)), (operand, self.ty(right)), ty)
                }
            };
        }
        value
    }

    /// The old value, if there is an operator, and the new one.
    fn assign(&mut self, operator: Option<Binary>, target: ExprId, value: ExprId) -> (Id, Id) {
        let (place, given) = (self.place(target), self.value(value));
        let (mut old, mut new) = (given, given);
        if let Some(operator) = operator {
            old = self.load(&place);
            new = self.binary(operator, (old, self.ty(target)), (given, self.ty(value)), self.ty(target));
        }
        self.save(&place, new);
        (old, new)
    }

    fn conditional(&mut self, condition: ExprId, yes: ExprId, no: ExprId) -> Id {
        let (condition, ty) = (self.value(condition), self.ty(yes));
        let is_harmless = [yes, no].iter().all(|&side| self.tree.expressions[side].is_harmless);
        let Some(vector) = ty.numeric().filter(|it| is_harmless && !it.is_matrix()) else {
            return self.branches(condition, ty, Some(yes), Some(no));
        };
        let (yes, no) = (self.value(yes), self.value(no));
        let condition = self.splat(condition, Numeric::vector(Scalar::Bool, 1), vector.rows);
        self.emit(Op::Select, ty, &[condition, yes, no])
    }

    /// Evaluates only the side that `condition` picks. An absent side has the value of the condition.
    fn branches(&mut self, condition: Id, ty: Type, yes: Option<ExprId>, no: Option<ExprId>) -> Id {
        let (merge, mut incoming) = (self.id(), Ids::new());
        let labels = [yes, no].map(|side| side.map_or(merge, |_| self.id()));
        let head = self.block.unwrap_or_default();
        self.select(condition, labels, merge);
        for (side, label) in [yes, no].into_iter().zip(labels) {
            let Some(side) = side else {
                incoming.extend([self.scalar(Scalar::Bool, yes.is_none().into()), head]);
                continue;
            };
            self.begin_block(label);
            incoming.extend([self.value(side), self.block.unwrap_or_default()]);
            self.jump(merge);
        }
        self.begin_block(merge);
        let result = (self.type_id(ty), self.id());
        if ty != Type::VOID {
            self.append(Op::Phi, Some(result), references(&incoming).collect());
        }
        result.1
    }

    /// `value` if it has `rows` components already, or else that many copies of it.
    pub(super) fn splat(&mut self, value: Id, ty: Numeric, rows: u8) -> Id {
        if !ty.is_scalar() || rows == 1 {
            return value;
        }
        self.emit(Op::CompositeConstruct, Type::vector(ty.scalar, rows), &[value; 4][..rows.into()])
    }

    /// Converts each component of a scalar or vector.
    fn convert(&mut self, value: Id, from: Numeric, to: Scalar) -> Id {
        let ty = from.of(to);
        let op = match (from.scalar, to) {
            (from, to) if from == to => return value,
            (Scalar::Bool, _) => {
                let operands = [value, self.filled(ty, true), self.filled(ty, false)];
                return self.emit(Op::Select, ty, &operands);
            }
            (_, Scalar::Bool) => {
                let zero = self.filled(from, false);
                return self.each(Binary::NotEqual, from, ty, value, zero);
            }
            (Scalar::Float, Scalar::Int) => Op::ConvertFToS,
            (Scalar::Float, _) => Op::ConvertFToU,
            (Scalar::Int, Scalar::Float) => Op::ConvertSToF,
            (_, Scalar::Float) => Op::ConvertUToF,
            _ => Op::Bitcast,
        };
        self.emit(op, ty, &[value])
    }

    /// The first `count` components of a value, as vectors and scalars of the type `to`, each with its size.
    fn pieces(
        &mut self,
        value: Id,
        from: Numeric,
        mut count: usize,
        to: Scalar,
        pieces: &mut SmallVec<[(Id, u8); 4]>,
    ) {
        for column in 0..from.columns {
            let taken = count.min(from.rows.into());
            if taken == 0 {
                return;
            }
            let whole = if from.is_matrix() {
                self.extract(value, from.column().into(), column.into())
            } else {
                value
            };
            let piece = self.pick(whole, from.column(), &[0, 1, 2, 3][..taken]);
            pieces.push((self.convert(piece, Numeric::vector(from.scalar, taken as u8), to), taken as u8));
            count -= taken;
        }
    }

    fn construct(&mut self, ty: Type, arguments: &[ExprId]) -> Id {
        let values: Ids = arguments.iter().map(|&argument| self.value(argument)).collect();
        let Some(wanted) = ty.numeric() else { return self.emit(Op::CompositeConstruct, ty, &values) };
        let first = self.numeric(arguments[0]);
        if first == wanted {
            return values[0];
        }
        let is_resized = first.is_matrix() && wanted.is_matrix();
        let (mut pieces, mut missing) =
            (SmallVec::new(), if is_resized { first.size() } else { wanted.size() });
        for (&argument, value) in arguments.iter().zip(values) {
            let given = self.numeric(argument);
            self.pieces(value, given, missing, wanted.scalar, &mut pieces);
            missing = missing.saturating_sub(given.size());
        }
        match pieces[..] {
            _ if wanted.is_matrix() => self.matrix(wanted, &pieces, is_resized.then_some(first)),
            [(only, rows)] => self.splat(only, Numeric::vector(wanted.scalar, rows), wanted.rows),
            _ => self.emit(Op::CompositeConstruct, ty, &pieces.iter().map(|piece| piece.0).collect::<Ids>()),
        }
    }

    /// A matrix from all its components, from the one on its diagonal, or from those of a `source` of another shape.
    fn matrix(&mut self, ty: Numeric, pieces: &[(Id, u8)], source: Option<Numeric>) -> Id {
        if pieces.len() == usize::from(ty.columns) && pieces.iter().all(|piece| piece.1 == ty.rows) {
            return self.emit(
                Op::CompositeConstruct,
                ty,
                &pieces.iter().map(|piece| piece.0).collect::<Ids>(),
            );
        }
        let mut given: SmallVec<[Id; 16]> = SmallVec::new();
        for &(piece, rows) in pieces {
            given.extend((0..rows).map(|row| self.pick(piece, Numeric::vector(Scalar::Float, rows), &[row])));
        }
        let mut columns = Ids::new();
        for column in 0..ty.columns {
            let entry = |row: u8| match source {
                Some(source) if column < source.columns && row < source.rows => {
                    given[usize::from(column * source.rows + row)]
                }
                None if given.len() > 1 => given[usize::from(column * ty.rows + row)],
                None if column == row => given[0],
                _ => self.filled(ty.component(), column == row),
            };
            let entries: Ids = (0..ty.rows).map(entry).collect();
            columns.push(self.emit(Op::CompositeConstruct, ty.column(), &entries));
        }
        self.emit(Op::CompositeConstruct, ty, &columns)
    }
}
