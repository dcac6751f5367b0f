//! Triangles, lines and points: which pixels each covers by GL's conventions, and with which weights.
//!
//! Each is clipped to the view to find its outline, so that only pixels near it are looked at. A triangle's pixels
//! are then decided in homogeneous coordinates, from the vertices as they are. One on an edge that two triangles
//! share belongs to exactly one of them.

use std::array::from_fn;

use smallvec::SmallVec;

type Position = [f64; 4];
/// In pixels, with y counting GL's rows.
type Point = [f64; 2];

/// What a shape says of the centre of a pixel, which need not be covered.
pub(super) struct Sample {
    pub covered: bool,
    /// The perspective-correct weights of the first two vertices. For a point, its s and its t upwards.
    pub weights: [f64; 2],
    /// From -1 to 1 where it is visible.
    pub z: f64,
}

pub(super) trait Shape {
    /// Whatever it covers is within a pixel of this convex polygon, grown by the margin.
    fn outline(&self) -> (&[Point], f64);

    fn sample(&self, centre: Point) -> Sample;

    fn front_facing(&self) -> bool {
        true
    }
}

/// How far a position is inside each of the six sides of the view.
fn distances([x, y, z, w]: Position) -> [f64; 6] {
    [w + z, w - z, w + x, w - x, w + y, w - y]
}

fn between(from: Position, to: Position, part: f64) -> Position {
    from_fn(|lane| from[lane] + (to[lane] - from[lane]) * part)
}

fn on_screen(position: Position, size: Point) -> Point {
    from_fn(|axis| (position[axis] / position[3] + 1.0) / 2.0 * size[axis])
}

pub(super) struct Triangle {
    positions: [Position; 3],
    /// For each vertex, the plane over clip x and y that gives its weight divided by w.
    planes: [[f64; 3]; 3],
    front_facing: bool,
    size: Point,
    outline: SmallVec<[Point; 9]>,
}

impl Triangle {
    /// A triangle with no area gives `None`.
    pub fn new(positions: [Position; 3], size: Point) -> Option<Triangle> {
        let planes: [[f64; 3]; 3] = from_fn(|i| {
            let ([ax, ay, _, aw], [bx, by, _, bw]) = (positions[(i + 1) % 3], positions[(i + 2) % 3]);
            [ay * bw - aw * by, aw * bx - ax * bw, ax * by - ay * bx]
        });
        let [x, y, _, w] = positions[0];
        let area = planes[0][0] * x + planes[0][1] * y + planes[0][2] * w;
        let planes = planes.map(|plane| plane.map(|term| term * area.signum()));
        // Only the eye has a w of 0 within the view, and a triangle through the eye has no area.
        let outline = clipped(positions)
            .into_iter()
            .filter(|corner| corner[3] > 0.0)
            .map(|corner| on_screen(corner, size));
        (area != 0.0).then(|| Triangle {
            positions,
            planes,
            front_facing: area > 0.0,
            size,
            outline: outline.collect(),
        })
    }
}

/// The part of a triangle that is in view.
fn clipped(triangle: [Position; 3]) -> SmallVec<[Position; 9]> {
    (0..6).fold(SmallVec::from_slice(&triangle), |polygon: SmallVec<_>, side| {
        let mut kept = SmallVec::new();
        for (index, &from) in polygon.iter().enumerate() {
            let to = polygon[(index + 1) % polygon.len()];
            let (here, there) = (distances(from)[side], distances(to)[side]);
            kept.extend((here >= 0.0).then_some(from));
            kept.extend(((here >= 0.0) != (there >= 0.0)).then(|| between(from, to, here / (here - there))));
        }
        kept
    })
}

impl Shape for Triangle {
    fn outline(&self) -> (&[Point], f64) {
        (&self.outline, 0.0)
    }

    fn sample(&self, centre: Point) -> Sample {
        let [x, y] = from_fn(|axis| 2.0 * centre[axis] / self.size[axis] - 1.0);
        let edges = self.planes.map(|[a, b, c]| a * x + b * y + c);
        let inside = (0..3).all(|i| (edges[i], self.planes[i][0], self.planes[i][1]) > (0.0, 0.0, 0.0));
        let blend = |lane: usize| (0..3).map(|i| edges[i] * self.positions[i][lane]).sum::<f64>();
        let z = blend(2) / blend(3);
        Sample {
            covered: inside && z.abs() <= 1.0,
            weights: [0, 1].map(|i| edges[i] / edges.iter().sum::<f64>()),
            z,
        }
    }

    fn front_facing(&self) -> bool {
        self.front_facing
    }
}

/// It covers `width` pixels in each column that it crosses, or in each row if it is steep, but not its last.
pub(super) struct Line {
    /// Its ends once it is clipped, and how far along the whole line each is.
    ends: [Position; 2],
    parts: [f64; 2],
    outline: [Point; 2],
    width: f64,
}

impl Line {
    /// A line with no length in view gives `None`.
    pub fn new([from, to]: [Position; 2], width: f64, size: Point) -> Option<Line> {
        let mut parts = [0f64, 1.0];
        for (here, there) in distances(from).into_iter().zip(distances(to)) {
            match (here < 0.0, there < 0.0) {
                (true, true) => return None,
                (true, false) => parts[0] = parts[0].max(here / (here - there)),
                (false, true) => parts[1] = parts[1].min(here / (here - there)),
                (false, false) => {}
            }
        }
        let ends = parts.map(|part| between(from, to, part));
        let outline = ends.map(|end| on_screen(end, size));
        let is_seen = parts[0] < parts[1] && ends.iter().all(|end| end[3] > 0.0) && outline[0] != outline[1];
        is_seen.then(|| Line { ends, parts, outline, width: width.round().max(1.0) })
    }
}

impl Shape for Line {
    fn outline(&self) -> (&[Point], f64) {
        (&self.outline, self.width / 2.0)
    }

    fn sample(&self, centre: Point) -> Sample {
        let [start, end] = self.outline;
        let [span, reach]: [Point; 2] = [end, centre].map(|point| from_fn(|axis| point[axis] - start[axis]));
        let major = usize::from(span[1].abs() > span[0].abs());
        let crossed = reach[major] / span[major];
        let beside = reach[1 - major] - crossed * span[1 - major];
        let covered =
            (0.0..1.0).contains(&crossed) && (-self.width / 2.0..self.width / 2.0).contains(&beside);

        // The pixels across a wide line are copies of the one that a thin line would have.
        let aside = beside - (beside + 0.5).floor();
        let along = crossed + aside * span[1 - major] / (span[0] * span[0] + span[1] * span[1]);
        let [a, b] = [(1.0 - along) / self.ends[0][3], along / self.ends[1][3]];
        let second = (a * self.parts[0] + b * self.parts[1]) / (a + b);
        Sample { covered, weights: [1.0 - second, second], z: a * self.ends[0][2] + b * self.ends[1][2] }
    }
}

/// A point: a square of pixels round its position.
pub(super) struct Sprite {
    centre: [Point; 1],
    side: f64,
    z: f64,
}

impl Sprite {
    /// A point whose position is out of view gives `None`.
    pub fn new(position: Position, side: f64, size: Point) -> Option<Sprite> {
        let is_seen = position[3] > 0.0 && distances(position).iter().all(|&distance| distance >= 0.0);
        is_seen.then(|| Sprite {
            centre: [on_screen(position, size)],
            side: side.max(1.0),
            z: position[2] / position[3],
        })
    }
}

impl Shape for Sprite {
    fn outline(&self) -> (&[Point], f64) {
        (&self.centre, self.side / 2.0)
    }

    fn sample(&self, centre: Point) -> Sample {
        let weights = from_fn(|axis| 0.5 + (centre[axis] - self.centre[0][axis]) / self.side);
        Sample { covered: weights.iter().all(|part| (0.0..1.0).contains(part)), weights, z: self.z }
    }
}

/// The least and the greatest x of the part of a polygon whose y is within `band`, if it has one.
pub(super) fn extent(polygon: &[Point], [low, high]: [f64; 2]) -> Option<[f64; 2]> {
    let edges = (0..polygon.len()).map(|index| [polygon[index], polygon[(index + 1) % polygon.len()]]);
    let crossing = edges.filter(|[from, to]| from[1].max(to[1]) >= low && from[1].min(to[1]) <= high);
    let ends = crossing.flat_map(|[from, to]| {
        [[from, to], [to, from]].map(|[[x, y], other]| match y.clamp(low, high) {
            within if within == y => x,
            edge => x + (other[0] - x) * (edge - y) / (other[1] - y),
        })
    });
    ends.map(|x| [x, x]).reduce(|[least, greatest], [x, _]| [least.min(x), greatest.max(x)])
}
