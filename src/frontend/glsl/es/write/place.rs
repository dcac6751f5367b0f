//! Reads and writes variables and their parts.

use rspirv::dr::Operand;
use spirv::{Op, StorageClass};

use super::types::Layout;
use super::variable::storage;
use super::{Id, Ids, Writer, references};
use crate::frontend::glsl::es::limits::ARGUMENTS;
use crate::frontend::glsl::es::tree::{ExprId, ExprKind, Lanes};
use crate::frontend::glsl::es::types::{Base, Numeric, Scalar, Type};

/// A part of a variable, with its indices evaluated.
pub(super) struct Place {
    root: Id,
    class: StorageClass,
    chain: Ids,
    /// What the chain leads to.
    ty: Type,
    layout: Layout,
    /// The components of that vector that are meant.
    lanes: Option<Lanes>,
}

impl Writer<'_> {
    /// Whether an expression is a variable, or members and elements of one.
    pub(super) fn is_in_memory(&self, mut expr: ExprId) -> bool {
        loop {
            match self.tree.expressions[expr].kind {
                ExprKind::Variable(_) => return true,
                ExprKind::Member(base, _) | ExprKind::Index(base, _) => expr = base,
                _ => return false,
            }
        }
    }

    /// The place of an expression. A value that has none is copied to a new variable.
    pub(super) fn place(&mut self, key: ExprId) -> Place {
        let (tree, expr) = (self.tree, &self.tree.expressions[key]);
        let (mut place, index) = match &expr.kind {
            ExprKind::Member(base, index) => {
                let mut place = self.place(*base);
                place.layout = self.part_layout(place.ty, place.layout, *index);
                (place, self.scalar(Scalar::Int, *index))
            }
            ExprKind::Index(base, index) => {
                let (mut place, mut index) = (self.place(*base), self.value(*index));
                if let Some(lanes) = place.lanes.take() {
                    let numbers = lanes.iter().map(|&lane| self.scalar(Scalar::Int, lane.into())).collect();
                    let table = self.composite(Type::vector(Scalar::Int, lanes.len() as u8), numbers);
                    index = self.emit(Op::VectorExtractDynamic, Type::INT, &[table, index]);
                }
                (place, index)
            }
            ExprKind::Swizzle(base, lanes) => {
                let place = self.place(*base);
                let lanes = lanes
                    .iter()
                    .map(|&lane| place.lanes.as_ref().map_or(lane, |inner| inner[usize::from(lane)]));
                return Place { lanes: Some(lanes.collect()), ..place };
            }
            kind => {
                let (root, (class, layout)) = match *kind {
                    ExprKind::Variable(variable) => {
                        (self.variable(variable), storage(tree.variables[variable].storage))
                    }
                    _ => (self.copy(key), (StorageClass::Function, Layout::Plain)),
                };
                return Place { root, class, chain: Ids::new(), ty: expr.ty, layout, lanes: None };
            }
        };
        place.chain.push(index);
        Place { ty: expr.ty, ..place }
    }

    /// The layout of the part with this index.
    fn part_layout(&self, whole: Type, layout: Layout, index: u32) -> Layout {
        let Type { base: Base::Struct(outer), length: 0 } = whole else { return layout };
        let outer = &self.tree.structs[outer];
        layout.of_member(&outer.members[index as usize], outer.is_block)
    }

    /// A variable that holds the value of an expression.
    fn copy(&mut self, key: ExprId) -> Id {
        let (ty, value) = (self.tree.expressions[key].ty, self.value(key));
        if self.tree.constant(key).is_none() {
            let copy = self.temporary(ty, None);
            self.store(copy, value);
            return copy;
        }
        if let Some(&table) = self.tables.get(&value) {
            return table;
        }
        let table = self.temporary(ty, Some(value));
        self.tables.insert(value, table);
        table
    }

    /// The pointer to what the chain leads to, or to one component of that.
    fn address(&mut self, place: &Place, lane: Option<u8>) -> Id {
        if place.chain.is_empty() && lane.is_none() {
            return place.root;
        }
        let ty = place.ty.indexed().filter(|_| lane.is_some()).map_or(place.ty, |(component, _)| component);
        let (ty, lane) =
            (self.stored_type(ty, place.layout), lane.map(|lane| self.scalar(Scalar::Int, lane.into())));
        let operands = references(&[place.root])
            .chain(references(&place.chain))
            .chain(lane.map(Operand::IdRef))
            .collect();
        let pointer = self.pointer(place.class, ty);
        self.emit_with(Op::AccessChain, pointer, operands)
    }

    pub(super) fn load(&mut self, place: &Place) -> Id {
        let (pointer, ty) = (self.address(place, None), self.stored_type(place.ty, place.layout));
        let stored = self.emit_with(Op::Load, ty, vec![Operand::IdRef(pointer)]);
        let value = self.unpack(stored, place.ty, place.layout);
        match (&place.lanes, place.ty.numeric()) {
            (Some(lanes), Some(vector)) => self.pick(value, vector, lanes),
            _ => value,
        }
    }

    /// Writes only the components that the place names, since the others may be undefined.
    pub(super) fn save(&mut self, place: &Place, value: Id) {
        let Some((lanes, vector)) = place.lanes.as_ref().zip(place.ty.numeric()) else {
            let pointer = self.address(place, None);
            return self.store(pointer, value);
        };
        for (index, &lane) in (0..).zip(lanes) {
            let component =
                if lanes.len() == 1 { value } else { self.extract(value, vector.component().into(), index) };
            let pointer = self.address(place, Some(lane));
            self.store(pointer, component);
        }
    }

    /// Turns a value that is laid out for a uniform into a plain one.
    fn unpack(&mut self, stored: Id, ty: Type, layout: Layout) -> Id {
        if self.effective(ty, layout) == Layout::Plain {
            return stored;
        }
        if let Some(numeric) = ty.numeric() {
            let zero = self.filled(numeric.of(Scalar::Uint), false);
            return self.emit(Op::INotEqual, ty, &[stored, zero]);
        }
        let mut parts = Ids::new();
        self.report.within(self.debug.statement, ty.length as usize, ARGUMENTS);
        for (index, part) in (0..).zip(Self::parts(self.tree, ty)) {
            if self.is_full() {
                return stored;
            }
            let layout = self.part_layout(ty, layout, index);
            let stored_part = self.stored_type(part, layout);
            let value = self.emit_with(
                Op::CompositeExtract,
                stored_part,
                vec![Operand::IdRef(stored), Operand::LiteralBit32(index)],
            );
            parts.push(self.unpack(value, part, layout));
        }
        self.emit(Op::CompositeConstruct, ty, &parts)
    }

    /// The part of a value that has this index and type.
    pub(super) fn extract(&mut self, whole: Id, ty: Type, index: u32) -> Id {
        let ty = self.type_id(ty);
        self.emit_with(Op::CompositeExtract, ty, vec![Operand::IdRef(whole), Operand::LiteralBit32(index)])
    }

    /// Components of a value of the type `vector`.
    pub(super) fn pick(&mut self, value: Id, vector: Numeric, lanes: &[u8]) -> Id {
        if lanes.iter().copied().eq(0..vector.rows) {
            return value;
        }
        if let [lane] = *lanes {
            return self.extract(value, vector.component().into(), lane.into());
        }
        let ty = self.type_id(Type::vector(vector.scalar, lanes.len() as u8));
        let lanes = lanes.iter().map(|&lane| Operand::LiteralBit32(lane.into()));
        self.emit_with(Op::VectorShuffle, ty, references(&[value, value]).chain(lanes).collect())
    }
}
