//! The graph under construction, behind a shared reference so that [`Expr`] can have operators.
//!
//! No method holds a borrow while it calls out, so the cells never conflict.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::expr::Expr;
use super::{limits, refusal};
use crate::ir::range::{Range, Ranges};
use crate::ir::{Graph, Op, Table, Value};
use crate::isa::number::FP20_BITS;
use crate::model::diagnostic::{Diagnostic, Outcome};
use crate::model::interface::Stage;
use crate::model::source::Origin;

/// Room for the values of most shaders that have loops.
const USUAL_UNROLLED_VALUES: usize = 256;
/// A refusal is kept for every line that meets it, so a huge name in it is cut short.
const LONGEST_MESSAGE: usize = 512;

pub(super) struct Math {
    pub stage: Stage,
    pub graph: RefCell<Graph>,
    /// The origin of new values.
    pub origin: Cell<Origin>,
    /// The dividend and the divisor behind each product that the source wrote as a division.
    pub quotients: RefCell<FxHashMap<Value, [Value; 2]>>,
    bounds: RefCell<Ranges>,
    refusals: RefCell<Vec<Diagnostic>>,
    known_refusals: RefCell<FxHashMap<(Origin, String), u32>>,
    /// Integer constants that no f32 holds. They are opaque in the graph, but still fold.
    wide_integers: RefCell<FxHashMap<Value, i32>>,
    opaque_count: Cell<u32>,
    /// What [`Math::assume`] was told, which the analysis of a copy would not find.
    assumed: RefCell<FxHashMap<Value, Range>>,
    /// The first loop, and for values from there on whether they follow from any loop.
    first_loop: Cell<Option<Value>>,
    follows_loop: RefCell<Table<bool>>,
}

impl Math {
    pub fn new(stage: Stage, expected_values: usize) -> Self {
        Math {
            stage,
            graph: RefCell::new(Graph::with_capacity(expected_values.min(limits::VALUES))),
            origin: Cell::default(),
            quotients: RefCell::default(),
            bounds: RefCell::default(),
            refusals: RefCell::default(),
            known_refusals: RefCell::default(),
            wide_integers: RefCell::default(),
            opaque_count: Cell::new(0),
            assumed: RefCell::default(),
            first_loop: Cell::new(None),
            follows_loop: RefCell::default(),
        }
    }

    /// Takes the graph, and gives it with the refusals.
    pub fn finish(&self) -> (Graph, Vec<Diagnostic>) {
        (self.graph.take(), self.refusals.borrow().clone())
    }

    /// An empty graph for [`Math::copy_of`], with the refusals of this one.
    pub fn successor(&self) -> Math {
        let (refusals, known_refusals) = (self.refusals.clone(), self.known_refusals.clone());
        Math { refusals, known_refusals, ..Math::new(self.stage, USUAL_UNROLLED_VALUES) }
    }

    /// A copy of the value `old` of `earlier`, which is `op`, with all that is known of it.
    pub fn copy_of(&self, earlier: &Math, old: Value, op: Op, args: &[Value]) -> Value {
        let new = match op {
            Op::Opaque(refusal) => match earlier.wide_integers.borrow().get(&old) {
                Some(&number) => self.integer(number),
                None => self.opaque(refusal, args),
            },
            _ => self.emit(op, args),
        };
        if let Some(&known) = earlier.assumed.borrow().get(&old) {
            self.assume(new, known);
        }
        new
    }

    /// A new [`Op::Loop`].
    pub fn open_loop(&self) -> Value {
        let start = self.emit(Op::Loop, &[]);
        self.first_loop.set(self.first_loop.get().or(Some(start)));
        start
    }

    pub fn has_loops(&self) -> bool {
        self.first_loop.get().is_some()
    }

    /// Whether a value depends on a variable or a result of a loop.
    pub fn follows_loop(&self, value: Value) -> bool {
        let Some(first) = self.first_loop.get().filter(|&first| first <= value) else { return false };
        let (graph, mut table) = (self.graph.borrow(), self.follows_loop.borrow_mut());
        for &next in graph.values_from(first.index() + table.len()) {
            let follows =
                graph[next].op == Op::Loop || graph.args(next).iter().any(|&arg| arg >= first && table[arg]);
            table.insert(next, follows);
        }
        table[value]
    }

    /// The significant bits of the stage's floats.
    pub fn precision(&self) -> u32 {
        if self.stage == Stage::Fragment { FP20_BITS } else { f32::MANTISSA_DIGITS }
    }

    pub fn len(&self) -> usize {
        self.graph.borrow().len()
    }

    /// Fails once the graph is past its limit.
    pub fn check_size(&self) -> Outcome<()> {
        if self.len() > limits::VALUES { Err(limits::exceeded(limits::VALUES, "values")) } else { Ok(()) }
    }

    pub fn emit(&self, op: Op, args: &[Value]) -> Value {
        self.emit_at(op, args, self.origin.get())
    }

    pub fn emit_at(&self, op: Op, args: &[Value], origin: Origin) -> Value {
        self.graph.borrow_mut().add(op, args, origin)
    }

    /// A uniform or an input. It gets its origin at the end, from its first live use.
    pub fn leaf(&self, op: Op) -> Value {
        self.emit_at(op, &[], Origin::NONE)
    }

    pub fn constant(&self, number: f32) -> Value {
        self.graph.borrow_mut().constant(number)
    }

    pub fn op(&self, value: Value) -> Op {
        self.graph.borrow()[value].op
    }

    pub fn args(&self, value: Value) -> SmallVec<[Value; 4]> {
        SmallVec::from_slice(self.graph.borrow().args(value))
    }

    pub fn as_const(&self, value: Value) -> Option<f32> {
        self.graph.borrow().as_const(value)
    }

    /// An integer constant. Unsigned ones are given as their bits, so `0xffffffffu` is -1.
    pub fn integer(&self, number: i32) -> Value {
        if f64::from(number as f32) == f64::from(number) {
            return self.constant(number as f32);
        }
        let value = self.refuse(&refusal::WIDE_INTEGER, &[]);
        self.wide_integers.borrow_mut().insert(value, number);
        value
    }

    /// The 32 bits of an integer that is a constant.
    pub fn as_integer(&self, value: Value) -> Option<i32> {
        match self.op(value) {
            Op::Const(bits) => Some(f32::from_bits(bits) as i64 as i32),
            Op::Opaque(_) => self.wide_integers.borrow().get(&value).copied(),
            _ => None,
        }
    }

    pub fn bounds(&self, value: Value) -> Range {
        self.bounds.borrow_mut().get(&self.graph.borrow(), value, |_| Range::ANY)
    }

    /// Records bounds that hold for a value wherever it is used.
    pub fn assume(&self, value: Value, bounds: Range) {
        self.bounds.borrow_mut().narrow(&self.graph.borrow(), value, bounds);
        self.assumed.borrow_mut().insert(value, self.bounds(value));
    }

    /// Records a refusal at the current line, and gives its number.
    pub fn refusal(&self, diagnostic: impl Into<Diagnostic>) -> u32 {
        let mut diagnostic: Diagnostic = diagnostic.into();
        if let Some((end, _)) = diagnostic.message.char_indices().nth(LONGEST_MESSAGE) {
            diagnostic.message = diagnostic.message[..end].to_owned();
        }
        let origin = diagnostic.origin.or(self.origin.get());
        let mut refusals = self.refusals.borrow_mut();
        *self.known_refusals.borrow_mut().entry((origin, diagnostic.message.clone())).or_insert_with(|| {
            refusals.push(diagnostic.at(origin).in_stage(self.stage));
            refusals.len() as u32 - 1
        })
    }

    /// A new value that cannot be compiled.
    pub fn opaque(&self, refusal: u32, args: &[Value]) -> Value {
        // A serial number keeps two unknown values from being taken as equal, and their difference as 0.
        let serial = self.opaque_count.replace(self.opaque_count.get() + 1);
        let mut args: SmallVec<[Value; 8]> = SmallVec::from_slice(args);
        args.push(self.constant(serial as f32));
        self.emit(Op::Opaque(refusal), &args)
    }

    pub fn refuse(&self, diagnostic: impl Into<Diagnostic>, args: &[Value]) -> Value {
        self.opaque(self.refusal(diagnostic), args)
    }

    /// One value as an expression.
    pub fn expr(&self, value: Value) -> Expr<'_> {
        Expr::from_fn(self, 1, |_| value)
    }

    /// A constant as an expression.
    pub fn number(&self, number: f32) -> Expr<'_> {
        self.expr(self.constant(number))
    }
}
