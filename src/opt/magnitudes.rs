//! Deals with the numbers of a fragment graph that fp20 cannot hold.
//!
//! A huge constant is most often a marker, such as the distance of a ray that has hit nothing. Markers become the
//! greatest fp20s, in their own order. A factor that is too large or too small is applied in two halves. What then
//! still depends on the true size of such a number is refused, and a fraction with no bits left gets a warning.

use smallvec::SmallVec;

use super::rule::may_gather;
use crate::ir::range::{Range, Ranges};
use crate::ir::{Graph, Leaves, Op, Table, Value};
use crate::isa::number::{FP20_BITS, FP20_MAX, FP20_MIN_POSITIVE};
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::Stage;

/// From this size on, an fp20 has two bits of fraction at most.
const FRACTIONLESS: f32 = (1 << (FP20_BITS - 2)) as f32;

/// How a value may leave the range of fp20 because of a constant.
#[derive(Clone, Copy, Default)]
struct Excess {
    above: bool,
    below: bool,
    tiny: bool,
    /// Arithmetic has changed it, so it no longer has its rank among the markers.
    computed: bool,
}

impl Excess {
    fn is_huge(self) -> bool {
        self.above || self.below
    }

    fn or(self, other: Excess) -> Excess {
        Excess {
            above: self.above || other.above,
            below: self.below || other.below,
            tiny: self.tiny || other.tiny,
            computed: self.computed || other.computed,
        }
    }
}

fn is_outside(number: f32) -> bool {
    number != 0.0 && !(FP20_MIN_POSITIVE..=FP20_MAX).contains(&number.abs())
}

/// A copy of `graph` whose constants fit, unless they all do.
pub(crate) fn fit(graph: &Graph, leaves: &Leaves, warnings: &mut Vec<Diagnostic>) -> Outcome<Option<Graph>> {
    let sizes = || graph.values().filter_map(|value| graph.as_const(value)).map(f32::abs);
    if !sizes().any(|size| size >= FRACTIONLESS || is_outside(size)) {
        return Ok(None);
    }
    let live = graph.live();
    check(graph, &live, leaves, warnings)?;
    let mut markers: Vec<f32> = sizes().filter(|&size| size > FP20_MAX).collect();
    markers.sort_by(|a, b| b.total_cmp(a));
    markers.dedup();
    // An overflow at run time stays above every marker but infinity.
    let ranked = |number: f32| {
        let rank = markers.partition_point(|&size| size >= number.abs()).min(1 << (FP20_BITS - 2)) as u32;
        let steps = if number.abs() == f32::MAX { 0 } else { rank << (f32::MANTISSA_DIGITS - FP20_BITS) };
        f32::from_bits(FP20_MAX.to_bits() - steps).copysign(number)
    };
    let fitted = |new: &mut Graph, old: Value, args: &[Value], _: &Table<Value>| match graph[old].op {
        Op::Const(_) => graph.as_const(old).filter(|k| k.abs() > FP20_MAX).map(|k| new.constant(ranked(k))),
        op @ (Op::Mul | Op::Dot) => {
            let (mut args, origin): (SmallVec<[Value; 8]>, _) = (args.into(), graph[old].origin);
            for (index, &arg) in graph.args(old).iter().enumerate() {
                if let Some(factor) = graph.as_const(arg).filter(|&factor| is_outside(factor)) {
                    let held = |half: f32| half.abs().clamp(FP20_MIN_POSITIVE, FP20_MAX).copysign(half);
                    let half = held(libm::exp2f((libm::ilogbf(factor) / 2) as f32));
                    args[index ^ 1] = new.with_const(Op::Mul, args[index ^ 1], half, origin);
                    args[index] = new.constant(held(factor / half));
                }
            }
            Some(new.add(op, &args, origin))
        }
        _ => None,
    };
    Ok(sizes().any(is_outside).then(|| graph.rebuild_where(&live, fitted)))
}

/// Follows each constant that does not fit to what reads it.
fn check(graph: &Graph, live: &Table<bool>, leaves: &Leaves, warnings: &mut Vec<Diagnostic>) -> Outcome<()> {
    let mut ranges = Ranges::default();
    let mut excesses = graph.table(Excess::default());
    for value in graph.values().filter(|&value| live[value]) {
        let (op, args, origin) = (graph[value].op, graph.args(value), graph[value].origin);
        let of = |index: usize| excesses[args[index]];
        let any_from = |first: usize| (first..args.len()).map(of).fold(Excess::default(), Excess::or);
        let mut warn = |message: &str, help: &str| {
            let warning = Diagnostic::warning(Code::LostPrecision, message).help(help);
            warnings.extend(
                warnings
                    .iter()
                    .all(|it| it.origin != origin)
                    .then(|| warning.at(origin).in_stage(Stage::Fragment)),
            );
        };
        // One factor would bring the other back into the range, after the harm is done.
        let undoes = |index: usize| {
            let size = graph.as_const(args[index ^ 1]).filter(|&k| !may_gather(k, 0)).map_or(1.0, f32::abs);
            (of(index).is_huge() && (size < 1.0 || of(index ^ 1).tiny)) || (of(index).tiny && size > 1.0)
        };
        let is_refused = match op {
            Op::Mul | Op::Dot => (0..args.len()).any(undoes),
            Op::Lt | Op::Le | Op::Eq | Op::Ne => of(0).is_huge() && of(1).is_huge() && any_from(0).computed,
            _ => false,
        };
        if is_refused {
            let message = "this depends on the size of a constant beyond the range of fp20, 1e-9 to 8e9";
            let help =
                "choose units that bring the constant into that range, or compute this in the vertex shader";
            return Err(Diagnostic::error(Code::Unsupported, message)
                .help(help)
                .at(origin)
                .in_stage(Stage::Fragment)
                .into());
        }
        if matches!(op, Op::Sqrt | Op::Log2) && of(0).is_huge() {
            let message = "a constant beyond the range of fp20 may reach this root or logarithm, and counts there as 8e9";
            warn(message, "use a constant below 8e9");
        }
        if op == Op::Fract
            && lacks_fraction(graph, args[0], |it| ranges.get(graph, it, |op| leaves.range(op)))
        {
            let message = "this fraction has almost no bits left: fp20 has 14 significant bits, and the whole part takes them";
            warn(message, "multiply by less than about 100, or read the noise from a texture");
        }
        let spread =
            |is_huge: bool, tiny: bool| Excess { above: is_huge, below: is_huge, tiny, computed: true };
        excesses[value] = match op {
            Op::Const(bits) => {
                let k = f32::from_bits(bits);
                Excess {
                    above: k > FP20_MAX,
                    below: k < -FP20_MAX,
                    tiny: is_outside(k) && k.abs() < 1.0,
                    computed: false,
                }
            }
            Op::Neg => Excess { above: of(0).below, below: of(0).above, ..of(0) },
            Op::Abs => Excess { above: of(0).is_huge(), below: false, ..of(0) },
            Op::Min => Excess { above: of(0).above && of(1).above, tiny: false, ..any_from(0) },
            Op::Max => Excess { below: of(0).below && of(1).below, tiny: false, ..any_from(0) },
            Op::Select | Op::Pick => any_from(1),
            Op::Add | Op::Mix => Excess { tiny: of(0).tiny && of(1).tiny, ..any_from(0) },
            Op::Mul | Op::Dot => spread(any_from(0).is_huge(), op == Op::Mul && any_from(0).tiny),
            Op::Rcp => spread(of(0).tiny, of(0).is_huge()),
            _ => Excess::default(),
        };
        excesses[value].computed &= excesses[value].is_huge();
    }
    Ok(())
}

/// Whether `x`, or a term of it, has a constant factor that makes most of its values whole numbers.
fn lacks_fraction(graph: &Graph, x: Value, mut range: impl FnMut(Value) -> Range) -> bool {
    let terms = graph.operands_of(Op::Add, x).map_or([x; 2], <[Value; 2]>::from);
    let products = terms.into_iter().filter_map(|term| graph.operands_of(Op::Mul, term));
    products.flat_map(|(a, b)| [(a, b), (b, a)]).any(|(factor, other)| {
        // A number of unknown size is taken to be a quarter at least.
        let size = |range: Range| if range.size().is_finite() { range.size().min(1.0) } else { 0.25 };
        graph
            .as_const(factor)
            .is_some_and(|k| !range(other).whole && k.abs() * size(range(other)) >= FRACTIONLESS)
    })
}
