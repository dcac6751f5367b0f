//! Loops that are lifted and unrolled, against the same loops in Rust.

use super::{Unroll, count, lifted_with, live_refusals, run};
use crate::ir::{Op, Shader};
use crate::model::diagnostic::Code;
use crate::model::options::{Options, SpecValue, Specialization};

fn shape(number: usize) -> Shader {
    let specializations = vec![Specialization::new(None, "shape", SpecValue::Bits(number as u32))];
    let module = include_bytes!("../../../../testdata/lift/bounded.frag.spv");
    lifted_with(module, &Options { specializations, ..Options::default() }, Unroll::Eager).unwrap().0
}

fn whole(range: impl Iterator<Item = i32>) -> Vec<f32> {
    range.map(|i| i as f32).collect()
}

fn stepped(start: f32, next: impl Fn(f32) -> f32, goes_on: impl Fn(f32) -> bool) -> Vec<f32> {
    std::iter::successors(Some(start), |&x| Some(next(x))).take_while(|&x| goes_on(x)).collect()
}

/// The most trips of a shape, and what each trip adds; `None` if the fragment is discarded.
fn expected(shape: usize, x: f32, y: f32) -> (usize, Option<Vec<f32>>) {
    let (n, m) = (x as i32, y as i32);
    let below = |end: f32| stepped(0.0, |it| it + 1.0, |it| it < end);
    let halves = |start: f32, end: f32| stepped(start, |it| it + 0.5, |it| it <= end);
    let (most, terms) = match shape {
        0 => (6, whole(0..n.min(6))),
        1 => (5, whole(0..n.min(5))),
        2 => (4, below(1.0 + 2.5 * x.clamp(0.0, 1.0))),
        3 => (5, below(2.5 + 2.0 * x.sin())),
        4 => (4, below(1.5 * (x - x.floor()) + 2.0 * (y - y.floor()))),
        5 => (9, halves(-x.clamp(0.0, 2.0), x.clamp(0.0, 2.0))),
        6 => (4, whole(0..n.clamp(0, 4))),
        7 => (4, whole((1..=n.clamp(0, 4)).rev())),
        8 => (3, whole(n - 1..=n + 1)),
        9 => (3, whole((n..n + 6).step_by(2))),
        10 => (3, whole((n - 1).max(0)..=(n + 1).min(m))),
        11 => (5, halves(x - 1.0, x + 1.0)),
        12 => (3, whole(0..if n <= 3 { n } else { 0 })),
        13 | 22 if n > 3 => return (3 + usize::from(shape == 22), None),
        13 => (3, whole(0..n)),
        14 => (3, whole(0..n & 3)),
        15 => (4, stepped(x.clamp(1.0, 9.0), |it| it * 0.5, |it| it > 1.0)),
        16 => (2048, vec![0.25; usize::try_from(n).unwrap_or(2048)]),
        18 => (3, (0..3).filter(|i| n >> i & 1 == 1).map(|i| y.powi(i + 1)).collect()),
        19 => {
            let hashes =
                std::iter::successors(Some(7u32), |h| Some(h.wrapping_mul(2_654_435_761).wrapping_add(1)));
            (3, hashes.skip(1).take(3).map(|h| (h >> 28) as f32).collect())
        }
        // A uniform's scalar is its flat index.
        20 => (3, whole((0..3).map(|i| (5 * i + m.clamp(0, 4)) * 4 + 1 + 4 * i))),
        21 => (3, vec![1.0; 3]),
        22 => (4, vec![1.0; n.max(0) as usize]),
        _ => (8, whole((0..n.min(4)).flat_map(|i| [i, i]))),
    };
    (most, Some(terms))
}

#[test]
fn a_loop_with_a_provable_bound_takes_no_more_trips_and_computes_what_it_says() {
    for number in (0..=23).filter(|&number| number != 17) {
        let shader = shape(number);
        assert_eq!(live_refusals(&shader).first(), None, "shape {number}");
        let is_assumed = shader.warnings.iter().any(|warning| warning.code == Code::AssumedBound);
        assert_eq!(is_assumed, number == 23, "shape {number}");
        for (x, y) in [
            (-2.5, 1.0),
            (0.0, -2.0),
            (0.75, 0.5),
            (1.25, 7.0),
            (2.0, 2.0),
            (3.5, 3.75),
            (4.0, 9.0),
            (40.0, 41.0),
        ] {
            let (most, terms) = expected(number, x, y);
            let trips = count(&shader, |op| op == Op::Cos);
            assert!(trips == most || number == 22 && trips < most, "shape {number} has {trips} trips");
            let wanted = terms.map(|terms| terms.into_iter().fold(0.3, |s: f32, term| libm::cosf(s + term)));
            let found = run(&shader, &[x, y, 0.0, 0.3]).map(|outputs| outputs[0]);
            assert!(
                found == wanted || number == 23 && x > 4.0,
                "shape {number} at {x}, {y}: {found:?}, {wanted:?}"
            );
        }
    }
}

#[test]
fn a_return_from_a_loop_gives_the_first_trip_that_takes_it() {
    let shader = shape(17);
    for x in [-8.0, 1.0, 2.2, 2.35, 8.0] {
        let sums = std::iter::successors(Some(1.5), |&s| Some(libm::cosf(s + 1.0))).skip(1).take(12);
        let wanted = sums.into_iter().position(|s| s > x / 8.0).map_or(-1.0, |trip| trip as f32);
        assert_eq!(run(&shader, &[x, 0.0, 0.0, 1.5]).unwrap()[0], wanted);
    }
}

/// A fragment shader in GLSL ES with this body, in which `v` is the input and `s` the output.
#[cfg(feature = "glsl")]
fn body(text: &str) -> Shader {
    let text = format!(
        "#version 300 es\nprecision highp float; in vec4 v; out float s; void main() {{ s = v.w; {text} }}"
    );
    let source = crate::GlslSource::new(crate::Stage::Fragment, "a.frag", &text);
    lifted_with(&crate::Glslang::default().compile(source).unwrap(), &Options::default(), Unroll::Usual)
        .unwrap()
        .0
}

#[test]
#[cfg(feature = "glsl")]
fn a_search_keeps_nothing_that_its_way_out_does_not_want() {
    let shader = body(
        "float sum = v.z;
        for (int y = 0; y < 2; y++) for (int x = 0; x < 3; x++) {
            float found = cos(v.x + float(3 * y + x));
            if (found > v.y) { s = found; return; }
            sum = sin(sum);
        }
        s = sum;",
    );
    assert_eq!((count(&shader, |op| op == Op::Cos), count(&shader, |op| op == Op::Select)), (6, 6));
    assert_eq!(shader.warnings.first(), None);
    for (x, y) in [(0.0, 0.5), (2.0, 0.0), (2.0, 0.7), (2.0, 2.0)] {
        let first = (0..6).map(|k| libm::cosf(x + k as f32)).find(|&found| found > y);
        let wanted = first.unwrap_or_else(|| (0..6).fold(0.7, |sum, _| libm::sinf(sum)));
        assert_eq!(run(&shader, &[x, y, 0.7, 0.0]).unwrap(), [wanted]);
    }
}

#[test]
#[cfg(feature = "glsl")]
fn a_mix_bounds_a_count_whatever_bounds_its_weight() {
    for weight in ["smoothstep(0.0, 1.0, v.x)", "abs(normalize(v.xyz).z)", "1.1 * fract(v.x)"] {
        let shader = body(&format!("for (float k = 0.0; k < mix(2.0, 5.5, {weight}); k++) s = cos(s);"));
        assert_eq!((live_refusals(&shader).len(), count(&shader, |op| op == Op::Cos)), (0, 6), "{weight}");
    }
}

#[test]
#[cfg(feature = "glsl")]
fn an_angle_or_a_tested_magnitude_bounds_a_count() {
    for (head, most, trips) in [
        ("for (float k = 0.0; k < 3.0 * atan(v.x); k++)", 5, 4),
        ("for (float k = 0.0; k < atan(v.x, v.y); k++)", 4, 2),
        ("int n = int(v.x); if (abs(n) <= 3) for (int k = -n; k <= n; k++)", 7, 5),
        ("if (abs(v.y + 1.0) < 2.5) for (float k = v.y; k < 0.0; k++)", 4, 1),
    ] {
        let shader = body(&format!("{head} s = cos(s);"));
        assert_eq!((live_refusals(&shader).len(), count(&shader, |op| op == Op::Cos)), (0, most), "{head}");
        let wanted = (0..trips).fold(0.3, |s: f32, _| libm::cosf(s));
        assert_eq!(run(&shader, &[2.0, -0.5, 0.0, 0.3]).unwrap(), [wanted], "{head}");
    }
}

#[test]
fn a_window_of_integers_tests_nothing() {
    for number in [8, 9] {
        assert_eq!(count(&shape(number), |op| matches!(op, Op::Le | Op::Ne | Op::And)), 0);
    }
}

#[test]
fn a_constant_subscript_leaves_a_choice_among_the_rest() {
    let graph = shape(20).graph;
    let picks = graph.values().filter(|&value| graph[value].op == Op::Pick);
    assert_eq!(picks.map(|pick| graph.args(pick).len() - 1).collect::<Vec<_>>(), [5; 3]);
}

#[test]
fn a_loop_without_a_bound_is_refused_for_the_right_reason() {
    let unknown = "not known";
    for (number, words) in (24..).zip([unknown, unknown, unknown, unknown, "too long", "never ends"]) {
        let shader = shape(number);
        let messages: Vec<_> = live_refusals(&shader).iter().map(|it| it.message.contains(words)).collect();
        assert_eq!(messages, [true], "shape {number}: {:?}", live_refusals(&shader));
    }
}
