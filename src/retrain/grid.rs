//! Where rows lie against each other. Distances are in standard deviations of the reference's inputs.

use crate::linalg::{Matrix, ascending_order};
use crate::model::Scaling;

/// Rows this close, as an rms over the inputs, are repeats of one point.
const SAME_POINT: f64 = 0.02;
/// With this many distinct points, later rows are not searched for repeats.
const MOST_POINTS: usize = 2000;

pub struct Grid {
    spreads: Vec<f64>,
}

impl Grid {
    pub fn new(inputs: &Matrix) -> Self {
        Self { spreads: (0..inputs.columns()).map(|input| spread_of(inputs, input).scale).collect() }
    }

    fn square_distance(&self, a: &[f64], b: &[f64]) -> f64 {
        let sum: f64 = a.iter().zip(b).zip(&self.spreads).map(|((a, b), spread)| ((a - b) / spread).powi(2)).sum();
        sum / self.spreads.len() as f64
    }

    /// Whether two tables have the same rows in order, to within an rms of `distance`.
    pub fn is_within(&self, distance: f64, a: &Matrix, b: &Matrix) -> bool {
        let moved = || (0..a.rows()).map(|row| self.square_distance(a.row(row), b.row(row))).sum::<f64>();
        a.rows() == b.rows() && moved() <= distance * distance * a.rows() as f64
    }

    /// The rows of `inputs`, from the nearest to `point`.
    pub fn by_distance(&self, inputs: &Matrix, point: &[f64]) -> Vec<usize> {
        ascending_order(&(0..inputs.rows()).map(|row| self.square_distance(point, inputs.row(row))).collect::<Vec<_>>())
    }

    pub fn nearest(&self, inputs: &Matrix, rows: &[usize], point: &[f64]) -> Option<usize> {
        let distance = |row: &usize| (self.square_distance(point, inputs.row(*row)), *row);
        rows.iter().map(distance).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, row)| row)
    }

    /// For each row, the first that lies at the same point.
    pub fn first_at_same_point(&self, inputs: &Matrix) -> Vec<usize> {
        let mut points: Vec<usize> = Vec::new();
        let first = |row: usize| {
            let is_same =
                |&first: &usize| self.square_distance(inputs.row(row), inputs.row(first)) <= SAME_POINT * SAME_POINT;
            if points.len() == MOST_POINTS {
                return row;
            }
            points.iter().rev().copied().find(is_same).unwrap_or_else(|| {
                points.push(row);
                row
            })
        };
        (0..inputs.rows()).map(first).collect()
    }

    /// The share of the rows that are not repeats.
    pub fn distinct_share(&self, inputs: &Matrix) -> f64 {
        let firsts = self.first_at_same_point(inputs);
        firsts.iter().enumerate().filter(|(row, first)| row == *first).count() as f64 / firsts.len() as f64
    }
}

pub fn spread_of(inputs: &Matrix, input: usize) -> Scaling {
    Scaling::standardising(&inputs.column(input).collect::<Vec<_>>())
}
