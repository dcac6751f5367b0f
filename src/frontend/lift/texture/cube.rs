//! The face of a cube map that a direction meets, for work that the hardware's own set-up cannot do: its results
//! are in no format that a program can compute with.

use crate::frontend::lift::expr::Expr;

/// The face that a direction meets. A tie goes to the later axis, as in the hardware.
#[derive(Clone, Copy)]
pub(super) struct Face<'a> {
    /// Whether z is the major axis, and if it is not, whether y is.
    on_z: Expr<'a>,
    on_y: Expr<'a>,
    /// Whether the direction goes against that axis.
    negative: Expr<'a>,
    /// The reciprocal of its size along that axis.
    scale: Expr<'a>,
    /// Where it meets the face, from -1 to 1.
    point: Expr<'a>,
}

/// A vector of the first lanes of `lanes`.
fn vector<'a>(lanes: &[Expr<'a>]) -> Expr<'a> {
    Expr::from_fn(lanes[0].math, lanes.len(), |lane| lanes[lane].value())
}

impl<'a> Face<'a> {
    pub fn new(direction: Expr<'a>) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| direction.lane(axis).abs());
        let mut face = Face { on_z: z.ge(x.max(y)), on_y: y.ge(x), negative: x, scale: x, point: x };
        face.negative = face.by_axis([0, 1, 2].map(|axis| direction.lane(axis))).lt(0.0);
        face.scale = x.max(y).max(z).rcp();
        face.point = face.along(direction).0 * face.scale;
        face
    }

    fn by_axis(&self, [x, y, z]: [Expr<'a>; 3]) -> Expr<'a> {
        self.on_z.select(z, self.on_y.select(y, x))
    }

    fn signed(&self, value: Expr<'a>) -> Expr<'a> {
        self.negative.select(-value, value)
    }

    /// A vector along the face's s and t, and along its normal.
    fn along(&self, vector_in_space: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
        let [x, y, z] = [0, 1, 2].map(|axis| vector_in_space.lane(axis));
        let s = self.by_axis([-self.signed(z), x, self.signed(x)]);
        let t = self.by_axis([-y, self.signed(z), -y]);
        (vector(&[s, t]), self.signed(self.by_axis([x, y, z])))
    }

    /// Its number: +x, -x, +y, -y, +z and -z count from 0.
    pub fn number(&self) -> Expr<'a> {
        self.by_axis([0.0, 2.0, 4.0].map(|first| self.scale.math.number(first))) + self.negative
    }

    /// The coordinates on the face, from 0 to 1.
    pub fn place(&self) -> Expr<'a> {
        self.point * 0.5 + 0.5
    }

    /// How those change when the direction changes by `gradient`.
    pub fn gradient(&self, gradient: Expr<'a>) -> Expr<'a> {
        let (across, outwards) = self.along(gradient);
        (across - self.point * outwards) * (self.scale * 0.5)
    }

    /// The direction of another place on the face.
    pub fn direction(&self, place: Expr<'a>) -> Expr<'a> {
        let point = place * 2.0 - 1.0;
        let (s, t, major) = (point.lane(0), point.lane(1), self.signed(place.math.number(1.0)));
        vector(&[
            self.by_axis([major, s, self.signed(s)]),
            self.by_axis([-t, major, -t]),
            self.by_axis([-self.signed(s), self.signed(t), major]),
        ])
    }
}
