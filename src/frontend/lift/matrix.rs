//! Matrix operations. Each element of a product is one `Dot`, with the left matrix's element first in each pair.

use smallvec::SmallVec;

use super::expr::Expr;
use super::glsl::cross;

/// The columns, all of one length.
pub(super) type Matrix<'a> = SmallVec<[Expr<'a>; 4]>;

fn row<'a>(matrix: &[Expr<'a>], index: usize) -> Expr<'a> {
    Expr::from_fn(matrix[0].math, matrix.len(), |column| matrix[column].get(index))
}

pub(super) fn transpose<'a>(matrix: &[Expr<'a>]) -> Matrix<'a> {
    (0..matrix[0].len()).map(|index| row(matrix, index)).collect()
}

pub(super) fn times_vector<'a>(matrix: &[Expr<'a>], vector: Expr<'a>) -> Expr<'a> {
    Expr::from_fn(vector.math, matrix[0].len(), |index| row(matrix, index).dot(vector).value())
}

pub(super) fn vector_times<'a>(vector: Expr<'a>, matrix: &[Expr<'a>]) -> Expr<'a> {
    Expr::from_fn(vector.math, matrix.len(), |column| matrix[column].dot(vector).value())
}

/// The rows of the adjugate, and the determinant. `None` unless the matrix is square.
fn adjugate<'a>(matrix: &[Expr<'a>]) -> Option<(Matrix<'a>, Expr<'a>)> {
    let math = matrix[0].math;
    let pair = |a: Expr<'a>, b: Expr<'a>| Expr::from_fn(math, 2, |lane| [a, b][lane].value());
    let rows: Matrix<'a> = match (matrix, matrix[0].len()) {
        (&[a, b], 2) => [pair(b.lane(1), -b.lane(0)), pair(-a.lane(1), a.lane(0))].into_iter().collect(),
        (&[a, b, c], 3) => [cross(b, c), cross(c, a), cross(a, b)].into_iter().collect(),
        (&[a, b, c, d], 4) => {
            let (front, back) = (minors(a, b), minors(c, d));
            [cofactors(b, back), -cofactors(a, back), cofactors(d, front), -cofactors(c, front)].into()
        }
        _ => return None,
    };
    let determinant = matrix[0].dot(rows[0]);
    Some((rows, determinant))
}

/// The six 2x2 minors of two columns: those of the first three rows, and those with the last.
fn minors<'a>(a: Expr<'a>, b: Expr<'a>) -> (Expr<'a>, Expr<'a>) {
    (cross(a, b), a.swizzle(&[0, 1, 2]) * b.lane(3) - b.swizzle(&[0, 1, 2]) * a.lane(3))
}

/// The vector at right angles to `column` and to the two columns that gave the minors.
fn cofactors<'a>(column: Expr<'a>, (upper, lower): (Expr<'a>, Expr<'a>)) -> Expr<'a> {
    let head = cross(column, lower) + upper * column.lane(3);
    let last = -upper.dot(column);
    Expr::from_fn(column.math, 4, |lane| if lane < 3 { head.get(lane) } else { last.value() })
}

pub(super) fn determinant<'a>(matrix: &[Expr<'a>]) -> Option<Expr<'a>> {
    Some(adjugate(matrix)?.1)
}

pub(super) fn inverse<'a>(matrix: &[Expr<'a>]) -> Option<Matrix<'a>> {
    let (rows, determinant) = adjugate(matrix)?;
    let scaled: Matrix<'a> = rows.iter().map(|&row| row / determinant).collect();
    Some(transpose(&scaled))
}
