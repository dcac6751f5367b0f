//! An estimate of what selection will make of an expression: its slots, and when its result is ready.
//!
//! Work on operands that several trees read is taken to be done once for all of them, as in the lanes of a vector.

use super::trees::{Readers, Role, Trees};
use crate::ir::{Op, Table, Value};
use crate::opt::cost::Cost;
use crate::opt::mobility::Mobility;
use crate::opt::tuning;

/// The state of an expression. Its outermost sum is still open, since a further term may join it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Price {
    /// The slots of all but the open sum.
    spent: f32,
    /// The packet in which the operands of the open sum can be read.
    pub ready: f32,
    /// The terms of the open sum that are products, and those that are plain operands.
    products: u8,
    plain: u8,
    pub readers: Readers,
    pub mobility: Mobility,
    shape: Shape,
}

/// What modifiers can still do for an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Any,
    Const(f32),
    /// It can have one subtracted.
    Fx10,
}

impl Price {
    fn operand(ready: f32, readers: Readers, mobility: Mobility, shape: Shape) -> Price {
        Price { spent: 0.0, ready, products: 0, plain: 1, readers, mobility, shape }
    }

    pub fn constant(number: f32, readers: Readers) -> Price {
        let is_built_in = [0.0, 1.0, 2.0].contains(&number.abs());
        Price::operand(
            0.0,
            if is_built_in { Readers::MAX } else { readers },
            Mobility::Uniform,
            Shape::Const(number),
        )
    }

    fn open_slots(self) -> u8 {
        self.products + self.plain.saturating_sub(1)
    }

    /// Whether it takes more than one slot, so that another grouping could take fewer.
    pub fn is_compound(self) -> bool {
        self.spent > 0.0 || self.open_slots() > 1
    }

    /// Whether it takes no slot.
    pub fn is_operand(self) -> bool {
        self.open_slots() == 0
    }
}

/// How many readers share work on a value. More than the lanes of a vector is likely chance.
pub(super) fn sharers(readers: Readers) -> u32 {
    readers.count_ones().clamp(1, 4)
}

/// The rules of prices.
#[derive(Clone, Copy)]
pub(super) struct Pricing {
    /// Whether work can move to the vertex stage.
    pub moving: bool,
    /// What a packet of latency counts as, in slots.
    pub latency: f32,
}

impl Pricing {
    /// A short program waits for its longest chain; a long one has other work to do meanwhile.
    pub fn new(values: usize, moving: bool) -> Pricing {
        let latency =
            if values < tuning::long_graph() { tuning::short_latency() } else { tuning::long_latency() };
        Pricing { moving, latency: slots(latency) }
    }

    pub fn moves(self, mobility: Mobility) -> bool {
        self.moving && mobility != Mobility::Fixed
    }

    /// What one slot costs each of its readers.
    pub fn slot(self, readers: Readers, mobility: Mobility) -> f32 {
        let discount = [1.0, 0.65, 0.35, 0.28][sharers(readers) as usize - 1];
        if self.moves(mobility) { discount * slots(tuning::crossing()) } else { discount }
    }

    /// The one figure by which trees are compared.
    pub fn score(self, price: Price) -> f32 {
        let Price { spent, ready, .. } = self.close(price);
        spent + self.latency * ready
    }

    /// `price` once its sum is computed.
    fn close(self, price: Price) -> Price {
        let (slots, each) = (f32::from(price.open_slots()), self.slot(price.readers, price.mobility));
        let (spent, ready) = match price.open_slots() {
            0 => return price,
            _ if self.moves(price.mobility) => (each, 0.0),
            _ => (price.spent + slots * each, price.ready + 0.75 + 0.25 * slots),
        };
        Price { spent, ..Price::operand(ready, price.readers, price.mobility, Shape::Any) }
    }

    /// Whether `part` is computed by itself, for other readers too or in the vertex stage.
    fn stands_alone(self, part: Price, readers: Readers, mobility: Mobility) -> bool {
        (sharers(part.readers) > 2 && sharers(readers) < 2)
            || (self.moves(part.mobility) && !self.moves(mobility))
    }

    pub fn add(self, a: Price, b: Price) -> Price {
        for (x, one) in [(a, b), (b, a)] {
            if x.shape == Shape::Fx10 && matches!(one.shape, Shape::Const(1.0 | -1.0)) {
                return Price { shape: Shape::Any, ..x };
            }
        }
        let (readers, mobility) = (a.readers & b.readers, a.mobility.plus(b.mobility));
        let [a, b] = [a, b]
            .map(|part| if self.stands_alone(part, readers, mobility) { self.close(part) } else { part });
        Price {
            spent: a.spent + b.spent,
            ready: a.ready.max(b.ready),
            products: a.products.saturating_add(b.products).min(100),
            plain: a.plain.saturating_add(b.plain).min(100),
            readers,
            mobility,
            shape: Shape::Any,
        }
    }

    pub fn multiply(self, a: Price, b: Price) -> Price {
        for (x, k) in [(a, b), (b, a)] {
            match k.shape {
                Shape::Const(1.0 | -1.0 | 2.0 | -2.0) => return x,
                Shape::Const(0.5 | -0.5 | 4.0 | -4.0) if !x.is_operand() => return self.close(x),
                _ => {}
            }
        }
        let (readers, mobility) = (a.readers & b.readers, a.mobility.times(b.mobility));
        let product = |a: Price, b: Price, plain| Price {
            spent: a.spent + b.spent,
            ready: a.ready.max(b.ready),
            products: 1,
            plain,
            readers,
            mobility,
            shape: Shape::Any,
        };
        // `a*c + b*c` is one slot, which has no operand left for a further term.
        let distributes =
            |sum: Price| (sum.products, sum.plain) == (0, 2) && !self.stands_alone(sum, readers, mobility);
        match (distributes(a), distributes(b)) {
            (true, _) => product(a, self.close(b), 1),
            (_, true) => product(self.close(a), b, 1),
            _ => product(self.close(a), self.close(b), 0),
        }
    }

    /// The price of `value` as the source has it, given how all earlier values are read.
    pub fn as_written(self, trees: &Trees, value: Value, earlier: &Table<Price>) -> Price {
        let (op, args) = (trees.graph[value].op, trees.graph.args(value));
        let arg = |index: usize| earlier[args[index]];
        let product = |first: usize| self.multiply(arg(first), arg(first + 1));
        let (readers, mobility) = (trees.readers(value), trees.mobility[value]);
        let latency = match (trees.role(value), op) {
            (_, Op::Const(bits)) => return Price::constant(f32::from_bits(bits), readers),
            (Role::Dead, _) => 0.0,
            (Role::Other, Op::Sample { .. }) if args.iter().all(|&arg| earlier[arg].ready == 0.0) => 0.0,
            (Role::Other, _) => Cost::of(trees.graph, value).latency() as f32,
            (_, Op::Add) => return self.add(arg(0), arg(1)),
            (_, Op::Mul | Op::Dot) => {
                return (2..args.len()).step_by(2).fold(product(0), |sum, pair| self.add(sum, product(pair)));
            }
            (_, Op::Mix) => {
                let (from, weight) = (self.close(arg(0)), self.close(arg(2)));
                let span = self.add(arg(1), Price { spent: 0.0, ..from });
                // Selection does not share or move the span.
                let span = Price { readers: readers & span.readers, mobility: Mobility::Fixed, ..span };
                return Price { mobility, ..self.add(self.multiply(span, weight), from) };
            }
            _ => return arg(0),
        };
        let ready = (0..args.len()).map(|index| arg(index).ready).fold(0.0, f32::max) + latency;
        let shape = if trees.is_fx10(value) { Shape::Fx10 } else { Shape::Any };
        Price::operand(if self.moves(mobility) { 0.0 } else { ready }, readers, mobility, shape)
    }

    /// What each reader of `value` pays.
    pub fn as_read(self, trees: &Trees, value: Value, price: Price) -> Price {
        let (closed, readers) = (self.close(price), trees.readers(value));
        match trees.role(value) {
            Role::Inner if trees.uses(value) == 1 => price,
            Role::Inner => Price { spent: closed.spent / trees.uses(value) as f32, ..closed },
            Role::Scaled => {
                Price { spent: slots(tuning::scaling()) / readers.count_ones() as f32, readers, ..closed }
            }
            Role::Root { .. } => Price { spent: 0.0, readers, ..closed },
            Role::Other | Role::Dead => price,
        }
    }
}

/// A tuned price, which counts hundredths of a slot.
fn slots(hundredths: usize) -> f32 {
    hundredths as f32 / 100.0
}
