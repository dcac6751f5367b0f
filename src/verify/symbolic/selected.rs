//! The symbolic value of each operation of a selected program.

use super::term::{Term, Word};
use super::{
    Expected, Store, Surface, Words, cube, destination, interpolated, loaded, neighbour, raw_pixel, texel,
};
use crate::backend::fragment::machine::{
    self, Addressing, Alu, Combine, Feed, Fetch, Function, InstId, Interpolant, Kind, Machine, Operand,
    PerInst, Source, Target, Test,
};
use crate::model::program::{CellSource, Part};

struct Evaluator<'a> {
    machine: &'a Machine,
    uniforms: Vec<Term>,
    /// The registers that the instructions so far have written, and where those of each start.
    words: Vec<Word>,
    starts: PerInst<usize>,
    kills: Vec<Term>,
    expected: Expected,
}

/// What `machine` does, and the terms of some of its operands.
pub(super) fn evaluate(
    machine: &Machine,
    operands: impl IntoIterator<Item = Operand>,
) -> (Expected, Vec<Term>) {
    let count = machine.insts.len();
    let load = |uniform: &machine::Uniform| {
        let part = if uniform.narrow { Part::Fx10Low } else { Part::Fp20 };
        loaded(uniform.source, part).read(part)
    };
    let mut evaluator = Evaluator {
        machine,
        uniforms: machine.uniforms.iter().map(load).collect(),
        starts: PerInst::with_capacity(count),
        words: Vec::with_capacity(count + count / 2),
        kills: Vec::new(),
        expected: Expected { results: Vec::with_capacity(count), ..Expected::default() },
    };
    for inst in &machine.insts {
        let start = evaluator.words.len();
        evaluator.instruction(&inst.kind);
        evaluator.starts.push(start);
    }
    let terms = operands.into_iter().map(|operand| evaluator.operand(operand)).collect();
    let Evaluator { mut kills, mut expected, .. } = evaluator;
    kills.sort_unstable();
    expected.stores.iter_mut().for_each(|store| store.kills.clone_from(&kills));
    (expected, terms)
}

impl Evaluator<'_> {
    fn instruction(&mut self, kind: &Kind) {
        let single = match *kind {
            Kind::Fetch(ref fetch) => return self.words.extend_from_slice(&self.fetch(fetch)),
            Kind::LoadColor(load) => {
                return self.words.extend_from_slice(&destination(
                    load.target,
                    load.channels,
                    load.dependent,
                ));
            }
            Kind::Alu(ref alu) => self.slot(alu),
            Kind::Varying(interpolant) => varying(interpolant),
            Kind::Function(function, feed) => Word::fp20(self.feed(feed).through(name(function))),
            Kind::Store(store) => {
                self.store(store);
                Word::UNWRITTEN
            }
        };
        self.words.push(single);
    }

    fn value(&self, inst: InstId, offset: usize, part: Part) -> Term {
        self.words[self.starts[inst] + offset].read(part)
    }

    fn feed(&self, feed: Feed) -> Term {
        match feed {
            Feed::Varying(interpolant) => varying(interpolant).read(Part::Fp20),
            Feed::Inst(inst) => self.value(inst, 0, Part::Fp20),
        }
    }

    fn operand(&self, operand: Operand) -> Term {
        let term = match operand.source {
            Source::Zero => Term::ZERO,
            Source::One => Term::ONE,
            Source::PosX => Term::of("posx"),
            Source::PosY => Term::of("posy"),
            Source::Face => Term::of("face"),
            Source::Uniform(index) => self.uniforms[index as usize],
            Source::Value { inst, offset, part } => self.value(inst, offset.into(), part),
            Source::Quad { inst, corner } => neighbour(self.value(inst, 0, Part::Fp20), corner.into()),
        };
        term.modified([operand.double, operand.minus_one, operand.abs, operand.neg])
    }

    fn slot(&mut self, alu: &Alu) -> Word {
        let [a, b, c] = [self.operand(alu.a), self.operand(alu.b), self.operand(alu.c)];
        let (first, second) = (a * b, c * alu.d.map_or(Term::ONE, |d| self.operand(d)));
        let test = alu.test.map(|test| match test {
            Test::Zero => "==0",
            Test::Positive => ">0",
            Test::NotNegative => ">=0",
        });
        let finish = |term: Term| term.finished(test, alu.scale, alu.sat);
        let result = finish(match alu.combine {
            Combine::Dual => return Word::dual(finish(first), finish(second)),
            Combine::Add => first + second,
            Combine::Min => first.with("min", second),
            Combine::Max => first.with("max", second),
            Combine::Select => Term::of(("select", a, b, second)),
        });
        self.expected.results.push(result);
        // The half pixel may join the sum that removes the offset of `posy`.
        let stands_alone = alu.exact && alu.a.source != Source::PosY;
        self.expected.exact.extend(stands_alone.then_some((self.starts.len(), result)));
        match alu.target {
            Target::Row(part) => return Word::rounded(part, result),
            Target::Boolean => self.expected.booleans.extend([result]),
            Target::Kill => self.kills.push(result),
            Target::Quad => {}
        }
        Word::fp20(result)
    }

    fn fetch(&self, fetch: &Fetch) -> Words {
        let [s, t, r, level] = fetch.feeds.map(|feed| feed.map_or(Term::ZERO, |feed| self.feed(feed)));
        let coordinates: &[Term] = match fetch.addressing {
            Addressing::Plain if fetch.feeds[2].is_some() => &[s, t, r],
            Addressing::Plain => &[s, t],
            Addressing::Projective => &[s * r.through("rcp"), t * r.through("rcp")],
            Addressing::Cube => &cube([s, t, r]),
        };
        let sampler = self.machine.samplers[usize::from(fetch.unit)];
        texel(sampler, coordinates, (fetch.level, level), fetch.channels, fetch.dependent)
    }

    fn store(&mut self, store: machine::Store) {
        let (surface, data) = match store {
            machine::Store::Color(machine::Color { target, channels, writers, logic }) => {
                let data =
                    channels.places().zip(writers).map(|((_, _, part), writer)| self.value(writer, 0, part));
                match logic {
                    true => (Surface::Logic(target), data.chain(raw_pixel(target)).collect()),
                    false => (Surface::Color(target), data.collect()),
                }
            }
            machine::Store::Depth => (Surface::Depth, vec![interpolated(CellSource::Depth)]),
            machine::Store::Stencil => (Surface::Stencil, vec![Term::of("stencil")]),
            machine::Store::Coverage => (Surface::Coverage, Vec::new()),
        };
        self.expected.stores.push(Store { surface, data, kills: Vec::new() });
    }
}

fn varying(interpolant: Interpolant) -> Word {
    match interpolant {
        Interpolant::Fp20 { source, sat, .. } => Word::fp20(interpolated(source).finished(None, 1.0, sat)),
        Interpolant::Fx10 { low, high: Some(high) } => Word::dual(interpolated(low), interpolated(high)),
        Interpolant::Fx10 { low, high: None } => Word::rounded(Part::Fx10Low, interpolated(low)),
        Interpolant::Depth => Word::fp20(interpolated(CellSource::Depth)),
    }
}

/// The hardware's name for it.
fn name(function: Function) -> &'static str {
    match function {
        Function::Rcp => "rcp",
        Function::Rsq => "rsq",
        Function::Log2 => "lg2",
        Function::Exp2 => "ex2",
        Function::Sqrt => "sqrt",
        Function::Sin => "sin",
        Function::Cos => "cos",
        Function::Fract => "frc",
        Function::PreExp2 => "preex2",
        Function::PreSin => "presin",
        Function::PreCos => "precos",
    }
}
