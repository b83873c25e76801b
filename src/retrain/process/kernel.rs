//! The covariance of a sum of features u, each with a constant coefficient and a smoothly varying one, plus some
//! directions e that were learnt from pilots:
//!
//! ```text
//! k(x, x′) = Σ (constant + smooth × ρ(x, x′)) u(x) u(x′) + pilots × Σ e(x) e(x′),
//! ```
//!
//! where ρ is the Matérn correlation with ν = 5/2 (eq. 4.17).

use crate::linalg::{Exponential, Matrix, dot, lanewise, multiply, square_norm};
use crate::retrain::geometry::square_distances;
use serde::{Deserialize, Serialize};

/// Points, with a row of each part for each point.
#[derive(Clone, Debug)]
pub struct Sites {
    /// Standardised inputs.
    pub places: Matrix,
    pub features: Matrix,
    pub directions: Matrix,
}

impl Sites {
    pub fn count(&self) -> usize {
        self.places.rows()
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let [places, features, directions] =
            [&self.places, &self.features, &self.directions].map(|part| part.select_rows(rows));
        Self { places, features, directions }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kernel {
    /// For each input.
    pub lengths: Vec<f64>,
    /// Variances, for each feature.
    pub constant: Vec<f64>,
    pub smooth: Vec<f64>,
    pub pilots: f64,
}

impl Kernel {
    pub fn times(mut self, factor: f64) -> Self {
        self.constant.iter_mut().chain(&mut self.smooth).chain([&mut self.pilots]).for_each(|part| *part *= factor);
        self
    }

    /// A row for each of `a`, and a column for each of `b`.
    pub fn covariance(&self, a: &Sites, b: &Sites) -> Matrix {
        let mut covariance = self.smooth_products(a, b);
        let (mut squares, places) = (vec![0.0; b.count()], b.places.transposed());
        for row in 0..a.count() {
            self.square_distances(a.places.row(row), &places, &mut squares);
            lanewise!(
                [value = covariance.row_mut(row)] [square = &squares] [one = 1.0, third = 1.0 / 3.0]
                let exponential = Exponential::<V>::new();
                {
                    let r = square.sqrt();
                    let ratio = exponential.of_minus(r);
                    value = value * (square.mul_add(third, one + r) * ratio.above() / ratio.below());
                }
            );
        }
        add_products(&mut covariance, &a.features, &self.constant, &b.features);
        add_products(&mut covariance, &a.directions, &vec![self.pilots; a.directions.columns()], &b.directions);
        covariance
    }

    pub fn variances(&self, sites: &Sites) -> Vec<f64> {
        let squares = sites.features.clone().squared();
        let variance = |row| {
            let own = squares.row(row);
            dot(own, &self.constant) + dot(own, &self.smooth) + self.pilots * square_norm(sites.directions.row(row))
        };
        (0..sites.count()).map(variance).collect()
    }

    pub(super) fn smooth_products(&self, a: &Sites, b: &Sites) -> Matrix {
        a.features.times(&weighted_columns(&b.features, &self.smooth))
    }

    /// r² from `place` to each column of `places`, where r is √5 times the distance in lengths.
    pub(super) fn square_distances(&self, place: &[f64], places: &Matrix, squares: &mut [f64]) {
        square_distances(place, self.lengths.iter().map(|length| 5.0 / (length * length)), places, squares);
    }
}

/// Adds A diag(weights) Bᵀ.
fn add_products(sums: &mut Matrix, a: &Matrix, weights: &[f64], b: &Matrix) {
    if a.columns() > 0 {
        multiply::<true>(sums.values_mut(), b.rows(), a.view(), weighted_columns(b, weights).view());
    }
}

/// diag(weights) Bᵀ.
fn weighted_columns(b: &Matrix, weights: &[f64]) -> Matrix {
    let mut weighted = b.transposed();
    weighted.scale_rows(weights);
    weighted
}
