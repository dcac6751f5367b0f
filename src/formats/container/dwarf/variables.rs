//! Writes variables and parameters with their types and location lists.
//!
//! Every scalar is described as a 4-byte float, whatever its type in the source, as that is how AR20 holds it.

use std::ops::Range;

use gimli::write::{AttributeValue as Value, Expression, Location, LocationList, UnitEntryId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::locations::{Places, Token, locate};
use super::{UnitWriter, text};
use crate::model::variables::{Operation, Role, Type, Variable, Variables};

const SCALAR_BYTES: u64 = 4;

impl UnitWriter<'_> {
    /// Adds each variable to the entry that `parent` gives for it.
    pub(super) fn variables(&mut self, all: &Variables, parent: impl Fn(usize) -> Option<UnitEntryId>) {
        if all.variables.is_empty() {
            return;
        }
        let (sizes, float) = (all.sizes(), self.scalar_type("float"));
        let types = self.types(all, &sizes, float);
        let mut lists = FxHashMap::default();
        for (index, (variable, scalars)) in all.variables.iter().zip(locate(all)).enumerate() {
            let name = if variable.name.is_empty() { &all.type_name(variable.ty) } else { &variable.name };
            let id = self.variable(
                variable,
                name,
                parent(index).unwrap_or(self.unit.root()),
                types[variable.ty as usize],
            );
            lists.insert(id, location_list(&scalars, sizes[variable.ty as usize], &all.steps, float));
        }
        // readelf expects the lists in the order of their entries.
        let mut pending = vec![self.unit.root()];
        while let Some(id) = pending.pop() {
            pending.extend(self.unit.get(id).children().rev());
            if let Some(list) = lists.remove(&id).filter(|list| !list.is_empty()) {
                let list = self.unit.locations.add(LocationList(list));
                self.unit.get_mut(id).set(gimli::DW_AT_location, Value::LocationListRef(list));
            }
        }
    }

    fn named(&mut self, parent: UnitEntryId, tag: gimli::DwTag, name: &str) -> UnitEntryId {
        let id = self.unit.add(parent, tag);
        if !name.is_empty() {
            self.unit.get_mut(id).set(gimli::DW_AT_name, Value::String(text(name)));
        }
        id
    }

    fn variable(
        &mut self,
        variable: &Variable,
        name: &str,
        parent: UnitEntryId,
        ty: UnitEntryId,
    ) -> UnitEntryId {
        let is_parameter = variable.role == Role::Parameter && parent != self.unit.root();
        let tag = if is_parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
        let id = self.named(parent, tag, name);
        let declared = self
            .sources
            .site(variable.origin)
            .filter(|site| site.line != 0)
            .map(|site| (self.file(site.file), site.line));
        let entry = self.unit.get_mut(id);
        entry.set(gimli::DW_AT_type, Value::UnitRef(ty));
        if let Some((file, line)) = declared {
            entry.set(gimli::DW_AT_decl_file, Value::FileIndex(Some(file)));
            entry.set(gimli::DW_AT_decl_line, Value::Udata(line.into()));
        }
        id
    }

    fn scalar_type(&mut self, name: &str) -> UnitEntryId {
        let id = self.named(self.unit.root(), gimli::DW_TAG_base_type, name);
        let entry = self.unit.get_mut(id);
        entry.set(gimli::DW_AT_encoding, Value::Encoding(gimli::DW_ATE_float));
        entry.set(gimli::DW_AT_byte_size, Value::Data1(SCALAR_BYTES as u8));
        id
    }

    fn types(&mut self, all: &Variables, sizes: &[u32], float: UnitEntryId) -> Vec<UnitEntryId> {
        let (root, mut ids) = (self.unit.root(), Vec::<UnitEntryId>::with_capacity(all.types.len()));
        for (index, ty) in (0..).zip(&all.types) {
            let name = all.type_name(index);
            ids.push(match *ty {
                Type::Scalar(_) if name == "float" => float,
                Type::Scalar(_) => self.scalar_type(&name),
                Type::Array { part, count } => self.array_type(ids[part as usize], count),
                Type::Vector { part, count } | Type::Matrix { part, count } => {
                    let array = self.array_type(ids[part as usize], count);
                    let id = self.named(root, gimli::DW_TAG_typedef, &name);
                    self.unit.get_mut(id).set(gimli::DW_AT_type, Value::UnitRef(array));
                    id
                }
                Type::Struct { ref members, .. } => {
                    let (id, mut offset) = (self.named(root, gimli::DW_TAG_structure_type, &name), 0);
                    for member in members {
                        let entry = self.named(id, gimli::DW_TAG_member, &member.name);
                        let entry = self.unit.get_mut(entry);
                        entry.set(gimli::DW_AT_type, Value::UnitRef(ids[member.ty as usize]));
                        entry.set(gimli::DW_AT_data_member_location, Value::Udata(offset));
                        offset += SCALAR_BYTES * u64::from(sizes[member.ty as usize]);
                    }
                    self.unit.get_mut(id).set(gimli::DW_AT_byte_size, Value::Udata(offset));
                    id
                }
            });
        }
        ids
    }

    fn array_type(&mut self, element: UnitEntryId, count: u32) -> UnitEntryId {
        let id = self.unit.add(self.unit.root(), gimli::DW_TAG_array_type);
        self.unit.get_mut(id).set(gimli::DW_AT_type, Value::UnitRef(element));
        let range = self.unit.add(id, gimli::DW_TAG_subrange_type);
        self.unit.get_mut(range).set(gimli::DW_AT_count, Value::Udata(count.into()));
        id
    }
}

/// The entries for a variable of `size` scalars: one for each run of bytes at which none of them moves.
fn location_list(
    scalars: &[(u32, Places)],
    size: u32,
    steps: &[Range<u32>],
    float: UnitEntryId,
) -> Vec<Location> {
    let all = scalars.iter().flat_map(|(_, places)| places);
    let mut edges: Vec<u32> = all.flat_map(|(steps, _)| [steps.start, steps.end]).collect();
    edges.sort_unstable();
    edges.dedup();
    let mut list = Vec::new();
    for edge in edges.windows(2) {
        let (mut data, mut described) = (Expression::new(), 0);
        for (scalar, places) in scalars {
            let place = places.get(places.partition_point(|place| place.0.end <= edge[0]));
            let Some((_, tokens)) = place.filter(|place| place.0.start <= edge[0]) else { continue };
            if *scalar > described {
                data.op_piece(SCALAR_BYTES * u64::from(scalar - described));
            }
            describe(&mut data, tokens, float);
            if size > 1 {
                data.op_piece(SCALAR_BYTES);
            }
            described = scalar + 1;
        }
        if described == 0 {
            continue;
        }
        if described < size {
            data.op_piece(SCALAR_BYTES * u64::from(size - described));
        }
        list.extend(bytes_of(&steps[edge[0] as usize..edge[1] as usize]).into_iter().map(|bytes| {
            Location::OffsetPair { begin: bytes.start.into(), end: bytes.end.into(), data: data.clone() }
        }));
    }
    list
}

/// The runs of bytes that some steps take. Each unit of the fragment pipeline has a table of its own.
fn bytes_of(steps: &[Range<u32>]) -> SmallVec<[Range<u32>; 5]> {
    let mut runs = SmallVec::<[Range<u32>; 5]>::new();
    for step in steps.iter().filter(|step| !step.is_empty()) {
        match runs.iter_mut().rev().take(5).find(|run| run.end == step.start) {
            Some(run) => run.end = step.end,
            None => runs.push(step.clone()),
        }
    }
    runs
}

fn describe(data: &mut Expression, tokens: &[Token], float: UnitEntryId) {
    match *tokens {
        [Token::Register(register)] => return data.op_reg(gimli::Register(register.0)),
        [Token::Constant(bits)] => return data.op_implicit_value(bits.to_le_bytes().into()),
        _ => {}
    }
    let mut stack = Stack { data, float };
    for &token in tokens {
        match token {
            Token::Register(register) => stack.data.op_regval_type(gimli::Register(register.0), float),
            Token::Constant(bits) => stack.number(f32::from_bits(bits)),
            Token::Apply(operation) => stack.apply(operation),
        }
    }
    data.op(gimli::DW_OP_stack_value);
}

struct Stack<'a> {
    data: &'a mut Expression,
    float: UnitEntryId,
}

impl Stack<'_> {
    /// A whole number times powers of two, since LLVM cannot read `DW_OP_const_type`.
    fn number(&mut self, number: f32) {
        let (fraction, exponent) = libm::frexpf(number.abs());
        let significand = (fraction * (1 << f32::MANTISSA_DIGITS) as f32) as u32;
        let spare = if significand == 0 { 0 } else { significand.trailing_zeros() };
        let mut exponent =
            if significand == 0 { 0 } else { exponent + spare as i32 - f32::MANTISSA_DIGITS as i32 };
        self.whole(significand >> spare);
        while exponent != 0 {
            let part = exponent.clamp(-30, 30);
            self.whole(1 << part.abs());
            self.data.op(if part < 0 { gimli::DW_OP_div } else { gimli::DW_OP_mul });
            exponent -= part;
        }
        if number < 0.0 {
            self.data.op(gimli::DW_OP_neg);
        }
    }

    fn whole(&mut self, number: u32) {
        self.data.op_constu(number.into());
        self.data.op_convert(Some(self.float));
    }

    fn run(&mut self, operations: &[gimli::DwOp]) {
        operations.iter().for_each(|&operation| self.data.op(operation));
    }

    fn compare(&mut self, comparison: gimli::DwOp) {
        self.data.op(comparison);
        self.data.op_convert(Some(self.float));
    }

    /// Pops a truth. Of the two values below it, keeps the lower if that holds, and else the upper.
    fn choose(&mut self) {
        let branch = self.data.op_bra();
        self.data.op(gimli::DW_OP_swap);
        self.data.set_target(branch, self.data.next_index());
        self.data.op(gimli::DW_OP_drop);
    }

    fn apply(&mut self, operation: Operation) {
        use gimli::constants::*;
        match operation {
            Operation::Neg => self.run(&[DW_OP_neg]),
            Operation::Abs => self.run(&[DW_OP_abs]),
            Operation::Add => self.run(&[DW_OP_plus]),
            Operation::Mul | Operation::And => self.run(&[DW_OP_mul]),
            Operation::Lt => self.compare(DW_OP_lt),
            Operation::Le => self.compare(DW_OP_le),
            Operation::Eq => self.compare(DW_OP_eq),
            Operation::Ne => self.compare(DW_OP_ne),
            Operation::Rcp | Operation::Not => {
                self.number(1.0);
                self.run(&[DW_OP_swap, if operation == Operation::Rcp { DW_OP_div } else { DW_OP_minus }]);
            }
            Operation::Min | Operation::Max | Operation::Or => {
                self.run(&[
                    DW_OP_over,
                    DW_OP_over,
                    if operation == Operation::Min { DW_OP_lt } else { DW_OP_gt },
                ]);
                self.choose();
            }
            Operation::Sat => {
                for (bound, operation) in [(0.0, Operation::Max), (1.0, Operation::Min)] {
                    self.number(bound);
                    self.apply(operation);
                }
            }
            Operation::Select => {
                self.run(&[DW_OP_rot, DW_OP_rot]);
                self.number(0.0);
                self.run(&[DW_OP_ne]);
                self.choose();
            }
            // A `Mix`: from `a, b, t` through `a, t, b * t` and `b * t, a, t` to the sum.
            _ => {
                self.run(&[DW_OP_dup, DW_OP_rot, DW_OP_mul, DW_OP_rot]);
                self.number(1.0);
                self.run(&[DW_OP_swap, DW_OP_minus, DW_OP_mul, DW_OP_plus]);
            }
        }
    }
}
