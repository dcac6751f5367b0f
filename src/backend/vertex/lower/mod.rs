//! Lowers a legal graph to scalar machine operations.
//!
//! Every live value is lowered, even one that its user absorbs; what nothing reads is left without users.

mod control;
mod leaves;

use smallvec::SmallVec;

use super::analysis::{Analysis, TOP};
use super::layout::{Columns, Layout};
use super::limits::Excess;
use super::operand::{Address, BlockId, Home, Id, LANES, Opcode, Operand, Test};
use super::scalar::{Node, Scalars};
use super::sums::{Summand, Sums};
use crate::ir::{Op, Sink, Table, Value};
use crate::model::source::Origin;
use index_vec::IndexVec;

/// What a shader that does not write its position gets.
const DEFAULT_POSITION: [f32; LANES] = [0.0, 0.0, 0.0, 1.0];

struct Lowering<'a, 'b> {
    facts: &'a Analysis<'a>,
    sums: &'b mut Sums<'a>,
    out: Scalars,
    /// What each IR value became, or [`Operand::NONE`].
    operands: Table<Operand>,
    /// The index and the stride behind each of the program's addresses.
    addresses: IndexVec<Address, (Value, i32)>,
    /// The moves that bring leaves into a condition flag.
    flags: Vec<(Operand, Id)>,
    /// The real assembler lets `abs` leak into the next operand, and drops the index of a modified table read.
    /// So for its sake only a `mov` takes an absolute value, and a table is read without modifiers.
    for_assembler: bool,
    block: BlockId,
    /// The family and the origin of new nodes.
    family: u32,
    origin: Origin,
}

/// The scalar operations of the graph that `facts` describes.
pub(super) fn lower<'a>(facts: &'a Analysis<'a>, sums: &mut Sums<'a>) -> Result<Scalars, Excess> {
    let size = facts.graph.len();
    let attributes = leaves::attributes(facts)?;
    let out = Scalars {
        nodes: IndexVec::with_capacity(size + 16),
        operands: Vec::with_capacity(3 * size),
        columns: Columns::with_capacity(size / 2),
        keeps_components: attributes
            .iter()
            .any(|it| facts.interfaces.vertex.inputs[it.variable as usize].component != 0),
        attributes,
        ..Scalars::default()
    };
    let mut lowering = Lowering {
        facts,
        sums,
        out,
        operands: facts.graph.table(Operand::NONE),
        addresses: IndexVec::default(),
        flags: Vec::new(),
        for_assembler: matches!(facts.layout, Layout::Whole(_)),
        block: BlockId::FIRST,
        family: 0,
        origin: Origin::NONE,
    };
    // Loops come first, with only what they need, so that little is alive across them.
    for &repeat in facts.repeats.iter().filter(|&&repeat| facts[repeat].scope == TOP) {
        lowering.region(&[repeat], TOP);
    }
    for value in facts.values().filter(|&value| facts[value].scope == TOP) {
        lowering.value(value);
    }
    lowering.outputs();
    // The result of a loop is no node of its own, but the last of many values of one. So is a negation that
    // undoes another on its way out of a loop.
    let lineage =
        facts.graph.lineage.iter().filter(|it| !matches!(facts.graph[it.1].op, Op::After | Op::Neg));
    lowering.out.trace_lineage(lineage.map(|&(first, value)| (first, lowering.operands[value])));
    lowering.out.absorb_moves(lowering.for_assembler);
    Ok(lowering.out)
}

impl Lowering<'_, '_> {
    fn emit(&mut self, op: Opcode, args: &[Operand]) -> Id {
        let start = self.out.operands.len() as u32;
        self.out.operands.extend_from_slice(args);
        let id = self.out.nodes.push(Node {
            op,
            args: start..start + args.len() as u32,
            saturate: false,
            test: Test::Always,
            guard: None,
            overwrites: None,
            root: false,
            users: 0,
            block: self.block,
            family: self.family,
            origin: self.origin,
        });
        self.family = self.family.wrapping_add(1);
        id
    }

    fn compute(&mut self, op: Opcode, args: &[Operand]) -> Operand {
        Operand::value(self.emit(op, args))
    }

    fn node(&mut self, id: Id) -> &mut Node {
        &mut self.out.nodes[id]
    }

    /// Lowers a value whose operands are lowered, unless that is done.
    fn value(&mut self, value: Value) {
        let graph = self.facts.graph;
        let op = graph[value].op;
        if self.operands[value] != Operand::NONE || graph.args(value).is_empty() {
            return;
        }
        (self.family, self.origin) = (self.facts[value].family, graph[value].origin);
        self.operands[value] = match op {
            Op::Add | Op::Dot => self.sign(value).unwrap_or_else(|| self.sum(value)),
            Op::Select => self.select(value),
            Op::Pick => self.table(value),
            Op::Repeat => {
                self.repeat(value);
                Operand::ZERO
            }
            Op::After => self.operand(graph.args(value)[1]),
            Op::Not | Op::And | Op::Or => self.logic(op, graph.args(value)),
            _ => self.arithmetic(op, graph.args(value)),
        };
    }

    fn arithmetic(&mut self, op: Op, args: &[Value]) -> Operand {
        let operands: SmallVec<[Operand; 2]> = args.iter().map(|&arg| self.operand(arg)).collect();
        let opcode = match op {
            Op::Neg => return self.negated(operands[0]),
            Op::Abs => return self.absolute(operands[0]),
            Op::Sat => {
                let id = self.emit(Opcode::Mov, &operands);
                self.node(id).saturate = true;
                return Operand::value(id);
            }
            Op::Floor => Opcode::Flr,
            Op::Fract => Opcode::Frc,
            Op::Rcp => Opcode::Rcp,
            Op::Rsq => Opcode::Rsq,
            Op::Log2 => Opcode::Lg2,
            Op::Exp2 => Opcode::Ex2,
            Op::Sin => Opcode::Sin,
            Op::Cos => Opcode::Cos,
            Op::Mul => Opcode::Mul,
            Op::Min => Opcode::Min,
            Op::Max => Opcode::Max,
            Op::Lt => Opcode::Slt,
            Op::Le => Opcode::Sle,
            Op::Eq => Opcode::Seq,
            Op::Ne => Opcode::Sne,
            _ => unreachable!("`compile` refuses {op:?}, or `legalize` rewrites it"),
        };
        self.compute(opcode, &operands)
    }

    fn modifiable(&mut self, operand: Operand) -> Operand {
        if self.for_assembler && operand.address().is_some() {
            self.compute(Opcode::Mov, &[operand])
        } else {
            operand
        }
    }

    fn negated(&mut self, operand: Operand) -> Operand {
        self.modifiable(operand).negated()
    }

    fn absolute(&mut self, operand: Operand) -> Operand {
        let absolute = Operand { negate: false, absolute: true, ..self.modifiable(operand) };
        match absolute.number() {
            Some(number) => Operand::literal(number),
            None if self.for_assembler => self.compute(Opcode::Mov, &[absolute]),
            None => absolute,
        }
    }

    /// A negated operand costs nothing, since the order of 0 and 1 can express it.
    fn logic(&mut self, op: Op, args: &[Value]) -> Operand {
        let graph = self.facts.graph;
        if op == Op::Not {
            let (opcode, [a, b]) = match (graph[args[0]].op, graph.args(args[0])) {
                (Op::Eq, &[a, b]) => (Opcode::Sne, [a, b].map(|arg| self.operand(arg))),
                (Op::Ne, &[a, b]) => (Opcode::Seq, [a, b].map(|arg| self.operand(arg))),
                _ => (Opcode::Seq, [self.operand(args[0]), Operand::ZERO]),
            };
            return self.compute(opcode, &[a, b]);
        }
        let (plain, mixed) =
            if op == Op::And { (Opcode::Min, Opcode::Slt) } else { (Opcode::Max, Opcode::Sle) };
        let (opcode, pair) = match [0, 1].map(|side| graph.operand_of(Op::Not, args[side])) {
            [Some(opposite), _] => (mixed, [opposite, args[1]]),
            [_, Some(opposite)] => (mixed, [opposite, args[0]]),
            [None, None] => (plain, [args[0], args[1]]),
        };
        let operands = pair.map(|arg| self.operand(arg));
        self.compute(opcode, &operands)
    }

    /// `ssg`, if `value` is `(0 < x) - (x < 0)`. The real assembler cannot write its operand.
    fn sign(&mut self, value: Value) -> Option<Operand> {
        let graph = self.facts.graph;
        let (positive, negative) = graph.operands_of(Op::Add, value).filter(|_| !self.for_assembler)?;
        let (zero, x) = graph.operands_of(Op::Lt, positive)?;
        let below = graph.operands_of(Op::Lt, graph.operand_of(Op::Neg, negative)?)?;
        (below == (x, zero) && graph.as_const(zero) == Some(0.0)).then(|| {
            let operand = self.operand(x);
            self.compute(Opcode::Ssg, &[operand])
        })
    }

    fn signed(&mut self, summand: &Summand) -> Operand {
        let operand = self.operand(summand.first);
        if summand.negate { self.negated(operand) } else { operand }
    }

    fn sum(&mut self, value: Value) -> Operand {
        let summands = self.sums.summands(value);
        let is_dot = self.sums.is_dot(value, &summands);
        let mut products: SmallVec<[[Operand; 2]; 8]> = SmallVec::new();
        let mut addends: SmallVec<[Operand; 2]> = SmallVec::new();
        for summand in &summands {
            let first = self.signed(summand);
            match summand.second {
                Some(second) => products.push([first, self.operand(second)]),
                None => addends.push(first),
            }
        }
        if is_dot {
            let is_constant = |addend: Operand| matches!(addend.home(), Home::Constant { .. });
            let times_one =
                |&addend| if is_constant(addend) { [Operand::ONE, addend] } else { [addend, Operand::ONE] };
            products.extend(addends.iter().map(times_one));
            if products.len() == 2 {
                products.push([products[0][0], Operand::ZERO]);
            }
            return self.compute(Opcode::Dot, products.as_flattened());
        }
        let mut total =
            addends.into_iter().reduce(|total, addend| self.compute(Opcode::Add, &[total, addend]));
        for [a, b] in products {
            total = Some(match total {
                Some(total) => self.compute(Opcode::Mad, &[a, b, total]),
                None => self.compute(Opcode::Mul, &[a, b]),
            });
        }
        total.unwrap_or(Operand::ZERO)
    }

    fn outputs(&mut self) {
        let graph = self.facts.graph;
        let mut outputs: Vec<(Sink, Operand, Origin)> = Vec::with_capacity(graph.outputs.len() + LANES);
        for output in graph.outputs.iter().rev() {
            outputs.push((
                output.sink,
                self.operand(output.value),
                output.origin.or(graph[output.value].origin),
            ));
        }
        let defaults = (0..).zip(DEFAULT_POSITION);
        outputs.extend(
            defaults.map(|(lane, number)| (Sink::Position(lane), Operand::literal(number), Origin::NONE)),
        );
        outputs.sort_by_key(|output| output.0);
        outputs.dedup_by_key(|output| output.0);
        self.out.outputs.reserve(outputs.len());
        for (sink, operand, origin) in outputs {
            self.origin = origin;
            let id = self.emit(Opcode::Mov, &[operand]);
            self.node(id).root = true;
            self.out.outputs.push((sink, id));
        }
    }
}
