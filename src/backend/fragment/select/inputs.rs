//! The selection of what a fragment reads: uniforms, varyings, built-ins, textures and its neighbours.

use smallvec::smallvec;

use super::form::{Expr, Form};
use super::{Selector, Style};
use crate::backend::fragment::machine::{
    Addressing, Combine, Feed, Fetch, Function, InstId, Interpolant, Kind, Load, Operand, Source, Target,
    Test, Uniform,
};
use crate::ir::{Op, TargetChannel, Value};
use crate::isa::fragment::SAMPLERS;
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::format::{Channels, Level};
use crate::model::interface::{DriverValue, TextureKind};
use crate::model::program::{CellSource, LoadSource, Part};

/// What `posx` exceeds the centre of its pixel by.
const POSITION_BIAS: f32 = 8191.5;

impl Selector<'_> {
    /// An operation without operands.
    pub(super) fn leaf(&mut self, op: Op, value: Value) -> Outcome<Form> {
        let narrow = self.facts.is_narrow(value);
        Ok(Form::Operand(match op {
            Op::Const(bits) => return Ok(Form::Const(f32::from_bits(bits))),
            Op::Undef => return Ok(Form::Const(0.0)),
            Op::FragCoord(component) => return Ok(self.frag_coord(component)),
            Op::Uniform(scalar) => self.uniform(Uniform { source: LoadSource::Uniform(scalar), narrow }),
            Op::Driver(driver) => self.uniform(Uniform { source: LoadSource::Driver(driver), narrow }),
            Op::Varying { place, flat } => self.varying(CellSource::Varying { place, flat }, narrow),
            Op::PointCoord(component) => self.varying(CellSource::PointCoord(component), false),
            Op::FrontFacing => Operand::new(Source::Face),
            Op::Destination(held) | Op::FloatDestination(held) => self.destination(held),
            _ => return Err(Diagnostic::internal("select", format!("{op:?} is not legal")).into()),
        }))
    }

    fn destination(&mut self, TargetChannel { target, channel }: TargetChannel) -> Operand {
        let channels = self.options.target(target).format.channels();
        let load = self.color_loads[usize::from(target)]
            .unwrap_or_else(|| self.push(Kind::LoadColor(Load { target, channels, dependent: false })));
        self.color_loads[usize::from(target)] = Some(load);
        channel_of(load, channels, channel)
    }

    fn varying(&mut self, source: CellSource, narrow: bool) -> Operand {
        if !narrow {
            let column = match source {
                CellSource::Varying { place, .. } => {
                    self.facts.fixed_columns.map(|all| all[usize::from(place.component)])
                }
                _ => None,
            };
            return Operand::result(
                self.push(Kind::Varying(Interpolant::Fp20 { source, sat: false, column })),
                Part::Fp20,
            );
        }
        if let Some(inst) = self.spare_half.take()
            && let Kind::Varying(Interpolant::Fx10 { high, .. }) = &mut self.machine.insts[inst].kind
        {
            *high = Some(source);
            return Operand::result(inst, Part::Fx10High);
        }
        let inst = self.push(Kind::Varying(Interpolant::Fx10 { low: source, high: None }));
        self.spare_half = Some(inst);
        Operand::result(inst, Part::Fx10Low)
    }

    fn driver(&mut self, value: DriverValue) -> Operand {
        self.uniform(Uniform {
            source: LoadSource::Driver(value),
            narrow: value == DriverValue::WindowYScale,
        })
    }

    fn frag_coord(&mut self, component: u8) -> Form {
        let one = Operand::ONE;
        // The position registers start at 8192, where an fp20 has no fraction: that offset must go first.
        let unbiased =
            |this: &Self, terms| Form::Expr(Expr { exact: true, ..this.expr(Combine::Add, terms) });
        match component {
            0 => {
                let x = self.term(1.0, Operand::new(Source::PosX), one);
                unbiased(self, smallvec![x, self.term(-POSITION_BIAS, one, one)])
            }
            1 => {
                let (scale, offset) =
                    (self.driver(DriverValue::WindowYScale), self.driver(DriverValue::WindowYOffset));
                let y = self.term(1.0, Operand::new(Source::PosY), scale);
                let row = unbiased(self, smallvec![y, self.term(1.0, offset, one)]);
                self.add(row, Form::Const(0.5), false, false)
            }
            2 => self.depth(),
            _ => {
                let w = Feed::Varying(Interpolant::Fp20 {
                    source: CellSource::PositionW,
                    sat: false,
                    column: None,
                });
                Form::Fresh(self.push(Kind::Function(Function::Rcp, w)))
            }
        }
    }

    /// The depth arrives as a 20-bit unsigned fraction, which only two signed halves can read.
    fn depth(&mut self) -> Form {
        let load = self.push(Kind::Varying(Interpolant::Depth));
        let mut terms = smallvec![];
        for (part, weight) in [(Part::Fx10Low, 1.0 / 4096.0), (Part::Fx10High, 0.25)] {
            let half = Operand::result(load, part);
            let wrapped = Form::Expr(self.tested(Form::Operand(half.negated()), Test::Positive));
            let wrapped = self.operand(wrapped);
            terms.extend([
                self.term(weight, half, Operand::ONE),
                self.term(4.0 * weight, wrapped, Operand::ONE),
            ]);
        }
        self.sum(terms)
    }

    /// The numerators of two coordinates and their common `Rcp`, if nothing else reads the quotients or that.
    fn projection(&self, coordinates: &[Value]) -> Option<[Value; 3]> {
        let (a, b) = self.graph.operands_of(Op::Mul, coordinates[0])?;
        let (c, d) = self.graph.operands_of(Op::Mul, coordinates[1])?;
        let used = |value: Value, count| self.uses[value].count == count;
        let orders = [(a, b, c, d), (b, a, c, d), (a, b, d, c), (b, a, d, c)];
        let (s, divisor, t, _) =
            orders.into_iter().find(|&(_, q, _, r)| q == r && self.graph[q].op == Op::Rcp)?;
        (used(coordinates[0], 1) && used(coordinates[1], 1) && used(divisor, 2)).then_some([s, t, divisor])
    }

    /// Marks the quotients that a projective fetch computes by itself, so that nothing else does.
    pub(super) fn find_projections(&mut self) {
        let style = self.style;
        for value in self.graph.values().filter(|_| style != Style::Safe) {
            let args = self.graph.args(value);
            if matches!(self.graph[value].op, Op::Sample { kind: TextureKind::D2, .. })
                && self.uses[value].count > 0
                && let Some([_, _, divisor]) = self.projection(args)
            {
                [args[0], args[1], divisor].iter().for_each(|&part| self.uses[part].projected = true);
            }
        }
    }

    pub(super) fn fetch(
        &mut self,
        sampler: u32,
        kind: TextureKind,
        level: Level,
        channels: Channels,
        args: &[Value],
    ) -> Outcome<Form> {
        let (addressing, values) = match (kind, self.projection(args)) {
            (TextureKind::Cube, _) => (Addressing::Cube, [args[0], args[1], args[2]].map(Some)),
            (TextureKind::Array, _) => (Addressing::Plain, [args[0], args[1], args[2]].map(Some)),
            (_, Some([s, t, divisor])) if self.uses[divisor].projected => {
                (Addressing::Projective, [s, t, self.graph.args(divisor)[0]].map(Some))
            }
            _ => (Addressing::Plain, [Some(args[0]), Some(args[1]), None]),
        };
        let values =
            [values[0], values[1], values[2], args.last().copied().filter(|_| level != Level::Implicit)];
        let mut forms = values.map(|value| value.map(|value| self.take(value)));
        if self.style == Style::Safe {
            forms = forms.map(|form| form.map(|form| Form::Operand(self.operand(form))));
        }
        // A varying with a fixed column arrives in no other register, so it may need a move to where the fetch reads.
        let columns = forms.each_ref().map(|form| self.as_varying(form.as_ref()?)?.column());
        let is_a_pair = forms[2..].iter().all(Option::is_none) && channels == Channels::Fixed;
        let in_place = is_a_pair && matches!(columns, [Some(0), Some(1), ..] | [Some(2), Some(3), ..]);
        let mut needs_move = columns.into_iter().map(|column| column.is_some() && !in_place);
        let feeds = forms.map(|form| match (form, needs_move.next()) {
            (Some(form), Some(true)) => Some(Feed::Inst(self.private(form, Part::Fp20))),
            (form, _) => form.map(|form| self.feed(form)),
        });
        let unit = self.unit(sampler)?;
        let fetch = Fetch { unit, addressing, feeds, level, channels, dependent: false };
        Ok(Form::Fetch(self.push(Kind::Fetch(fetch))))
    }

    fn unit(&mut self, sampler: u32) -> Outcome<u8> {
        let samplers = &mut self.machine.samplers;
        let unit = samplers.iter().position(|&known| known == sampler).unwrap_or(samplers.len());
        if unit == SAMPLERS {
            let message = format!("the shader reads more than {SAMPLERS} samplers");
            let refusal = Diagnostic::error(Code::Budget, message).help("merge textures into an atlas");
            return Err(refusal.at(self.origin).into());
        }
        samplers.extend((unit == samplers.len()).then_some(sampler));
        Ok(unit as u8)
    }

    pub(super) fn texel(&mut self, fetch: Value, channel: u8) -> Form {
        match (&self.forms[fetch], self.graph[fetch].op) {
            (&Form::Fetch(inst), Op::Sample { channels, .. }) => {
                Form::Operand(channel_of(inst, channels, channel))
            }
            _ => unreachable!("a texel's operand is a fetch"),
        }
    }

    /// The mean of the quad's two differences, which is the same on a flipped target.
    pub(super) fn derivative(&mut self, op: Op, value: Value) -> Form {
        let [falling, rising] = self.diagonals.get(&value).copied().unwrap_or_else(|| self.share(value));
        let (sign, k) =
            if op == Op::Ddx { (Operand::ONE, 1.0) } else { (self.driver(DriverValue::WindowYScale), -1.0) };
        let terms = smallvec![self.term(1.0, falling, sign), self.term(k, rising, sign)];
        Form::Expr(Expr { scale: 0.5, ..self.expr(Combine::Add, terms) })
    }

    /// The differences of `value` along the quad's diagonals, from left to right.
    fn share(&mut self, value: Value) -> [Operand; 2] {
        let form = self.with(value, |this, form| match this.style {
            Style::Safe => Form::Operand(this.operand(form)),
            _ => form,
        });
        let expr = self.expression(form);
        let inst = self.compute(expr, Target::Quad);
        let corner = |corner| Operand::new(Source::Quad { inst, corner });
        // They are computed at once: the quad's registers last only until the round ends.
        let diagonals = [(0, 3), (2, 1)].map(|(left, right)| {
            let terms = [(1.0, right), (-1.0, left)].map(|(k, at)| self.term(k, corner(at), Operand::ONE));
            let difference = Expr { exact: true, ..self.expr(Combine::Add, terms.into()) };
            self.operand(Form::Expr(difference))
        });
        self.diagonals.insert(value, diagonals);
        diagonals
    }
}

/// A channel of a texel, or of the loaded colour.
fn channel_of(inst: InstId, channels: Channels, channel: u8) -> Operand {
    let (offset, part) = channels.place(channel).expect("only a channel that is carried is read");
    Operand::new(Source::Value { inst, offset, part })
}
