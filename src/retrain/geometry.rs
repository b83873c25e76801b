//! Distances between rows of standardised inputs, which are called places.

use crate::linalg::{Matrix, add_scaled, ascending, lanewise};
use crate::model::Scaling;
use crate::random::{in_turn, sample_rows};
use std::iter::repeat;
use std::ops::Range;

/// Places closer than this are one point: a thousandth of a standard deviation, in each direction.
pub const SAME_POINT: f64 = 1e-3;

/// Noise in a measured input scatters the repeats of one setting of the rig by up to this.
pub const SAME_SETTING: f64 = 10.0 * SAME_POINT;

/// The scaling that standardises each column.
pub fn standardising(matrix: &Matrix) -> Vec<Scaling> {
    (0..matrix.columns()).map(|column| Scaling::standardising(&matrix.column(column).collect::<Vec<_>>())).collect()
}

pub fn square_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Of `rows`, the nearest to `place` and its distance.
pub fn nearest(places: &Matrix, rows: impl IntoIterator<Item = usize>, place: &[f64]) -> (usize, f64) {
    let distances = rows.into_iter().map(|row| (row, square_distance(places.row(row), place)));
    let (row, square) = distances.fold((0, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best });
    (row, square.sqrt())
}

/// The square distance from `place` to each column of `columns`, with a factor on each input's part.
pub fn square_distances(place: &[f64], factors: impl IntoIterator<Item = f64>, columns: &Matrix, squares: &mut [f64]) {
    squares.fill(0.0);
    for (input, (&x, factor)) in place.iter().zip(factors).enumerate() {
        lanewise!([sum = squares] [other = columns.row(input)] [x = x, factor = factor] {
            sum = sum + factor * (x - other) * (x - other)
        });
    }
}

/// For each of some places, the nearest so far of the rows that were offered.
struct Nearest {
    columns: Matrix,
    rows: Vec<f64>,
    squares: Vec<f64>,
    offered: Vec<f64>,
}

impl Nearest {
    fn among(places: &Matrix, rows: Range<usize>, wanted: &Matrix) -> Self {
        let [first, squares, offered] = [0.0, f64::INFINITY, 0.0].map(|value| vec![value; wanted.rows()]);
        let mut nearest = Self { columns: wanted.transposed(), rows: first, squares, offered };
        rows.for_each(|row| nearest.offer(places, row));
        nearest
    }

    fn offer(&mut self, places: &Matrix, row: usize) {
        square_distances(places.row(row), repeat(1.0), &self.columns, &mut self.offered);
        lanewise!([least = &mut self.squares, best = &mut self.rows] [square = &self.offered] [row = row as f64] {
            (best, least) = (best + (least - square).if_positive(row - best), least.at_most(square))
        });
    }
}

/// For each of the `wanted` places, the nearest of these `rows` of `places`, and its distance.
pub fn nearest_each(places: &Matrix, rows: Range<usize>, wanted: &Matrix) -> Vec<(usize, f64)> {
    let Nearest { rows, squares, .. } = Nearest::among(places, rows, wanted);
    rows.iter().zip(squares).map(|(&row, square)| (row as usize, square.sqrt())).collect()
}

/// Up to `most` rows that cover the rest, each over `apart` from the others and from the places `taken`, in ascending
/// order. Each next row is the farthest from those before (Gonzalez 1985).
pub fn spread_out(places: &Matrix, taken: &Matrix, apart: f64, most: usize) -> Vec<usize> {
    let rows = sample_rows(places.rows(), 16 * most);
    let mut gaps = Nearest::among(taken, 0..taken.rows(), &places.select_rows(&rows));
    let mut chosen = Vec::new();
    while chosen.len() < most {
        // A regular grid is full of ties, which rounding must not decide.
        let widest = gaps.squares.iter().fold(0.0, |widest, &gap| if gap > widest { gap } else { widest });
        let is_widest = |&gap: &f64| gap > apart * apart && gap >= (1.0 - 1e-9) * widest;
        let Some(next) = gaps.squares.iter().position(is_widest).map(|at| rows[at]) else { break };
        gaps.offer(places, next);
        chosen.push(next);
    }
    ascending(&chosen)
}

/// One row for each of up to `most` settings of the rig. The repeats take turns, since the first or the farthest is
/// always one that noise has moved the most.
pub fn settings(places: &Matrix, most: usize) -> Vec<usize> {
    let spread = places.select_rows(&spread_out(places, &places.select_rows(&[]), SAME_SETTING, most));
    let mut repeats = vec![Vec::new(); spread.rows()];
    for (row, (setting, distance)) in nearest_each(&spread, 0..spread.rows(), places).into_iter().enumerate() {
        repeats[setting].extend((distance <= SAME_SETTING).then_some(row));
    }
    ascending(&repeats.iter().enumerate().filter_map(|(turn, rows)| in_turn(rows, turn)).collect::<Vec<_>>())
}

/// Up to `most` places halfway between neighbours: two places with no other in the ball between them (Gabriel and Sokal 1969).
pub fn midpoints(places: &Matrix, most: usize) -> Matrix {
    let count = if most > 0 { places.rows() } else { 0 };
    let squares = Matrix::from_fn(count, count, |a, b| square_distance(places.row(a), places.row(b)));
    let mut all = Matrix::zeros(0, places.columns());
    for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
        // The corners of a grid's cell lie on the ball, and count as outside it.
        let diameter = (1.0 - SAME_POINT) * squares[(a, b)];
        if squares.row(a).iter().zip(squares.row(b)).all(|(to_a, to_b)| to_a + to_b >= diameter) {
            all.push_row(&places.row(a).iter().zip(places.row(b)).map(|(a, b)| 0.5 * (a + b)).collect::<Vec<_>>());
        }
    }
    all.select_rows(&spread_out(&all, places, SAME_POINT, most))
}

/// The centres of up to `count` clusters of some places, by a few rounds of k-means from places that are far apart.
pub fn cluster_centres(places: &Matrix, count: usize) -> Matrix {
    let mut centres = places.select_rows(&spread_out(places, &places.select_rows(&[]), 0.0, count));
    for _ in 0..8 {
        // The last centre counts as a member, so no cluster is ever empty.
        let (mut sums, mut sizes) = (centres.clone(), vec![1.0; centres.rows()]);
        for (row, (cluster, _)) in nearest_each(&centres, 0..centres.rows(), places).into_iter().enumerate() {
            add_scaled(sums.row_mut(cluster), 1.0, places.row(row));
            sizes[cluster] += 1.0;
        }
        // A slight, uneven shift takes them off a regular grid's ties, which rounding must not decide.
        let centre = |at, input| sums[(at, input)] / sizes[at] + SAME_POINT / (1.3 + input as f64);
        centres = Matrix::from_fn(sums.rows(), sums.columns(), centre);
    }
    centres
}
