//! Ridge regression in the linearised network, factorised once for every ridge λ. With J = U S Vᵀ, a whitened
//! residual d has the coefficients c = Uᵀd, and
//!
//! ```text
//! Δw = (JᵀJ + λ I)⁻¹ Jᵀ d = Σₖ vₖ sₖ cₖ / (sₖ² + λ).
//! ```
//!
//! That is Bishop's eq. 16 with the damping λ. The factors come from the smaller of J Jᵀ and JᵀJ.

use super::Linearised;
use crate::error::Result;
use crate::linalg::{Eigen, Matrix, dot, multiply_each, square_norm};
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Modes {
    /// s², falling.
    pub strengths: Vec<f64>,
    /// A row vₖ per mode.
    pub steps: Matrix,
    /// A row uₖ per mode; or, with more readings than weights, no columns, and the network's passes stand in.
    shapes: Matrix,
}

impl Modes {
    /// Only the `free` weights may change.
    pub fn new(linear: &Linearised, free: &[usize]) -> Result<Self> {
        let (readings, weights) = (linear.roots.len(), linear.network.weights.len());
        let columns = || linear.jacobian(0..linear.inputs.rows()).transposed().select_rows(free);
        let (strengths, own_steps, shapes) = if readings <= free.len() {
            let columns = columns().transposed();
            let (strengths, shapes) = strong_part(&columns.gram())?;
            let steps = paired(&shapes, &columns, &strengths);
            (strengths, steps, shapes)
        } else {
            let (strengths, steps) = strong_part(&linear.gram().select_rows(free).transposed().select_rows(free))?;
            let shapes = if readings <= weights {
                paired(&steps, &columns(), &strengths)
            } else {
                Matrix::zeros(strengths.len(), 0)
            };
            (strengths, steps, shapes)
        };
        let mut steps = Matrix::zeros(strengths.len(), weights);
        for mode in 0..strengths.len() {
            free.iter().zip(own_steps.row(mode)).for_each(|(&weight, &part)| steps[(mode, weight)] = part);
        }
        Ok(Self { strengths, steps, shapes })
    }

    pub fn of_all(linear: &Linearised) -> Result<Self> {
        Self::new(linear, &(0..linear.network.weights.len()).collect::<Vec<_>>())
    }

    /// The least ridge that is not lost in rounding.
    pub fn least_ridge(&self) -> f64 {
        least_strength(&self.strengths)
    }

    /// c. `pulled` keeps Jᵀd for other modes of the same network.
    pub fn coefficients(&self, linear: &Linearised, residuals: &[f64], pulled: &OnceCell<Vec<f64>>) -> Vec<f64> {
        if self.shapes.columns() > 0 {
            return self.shapes.times_vector(residuals);
        }
        let mut coefficients = self.steps.times_vector(pulled.get_or_init(|| linear.pull(residuals)));
        multiply_each(&mut coefficients, &inverse_roots(&self.strengths));
        coefficients
    }

    /// Δw.
    pub fn step(&self, coefficients: &[f64], ridge: f64) -> Vec<f64> {
        let parts = self.strengths.iter().zip(coefficients).map(|(s, c)| c * s.sqrt() / (s + ridge));
        self.steps.combine_rows(&parts.collect::<Vec<_>>())
    }

    /// The square of what that step leaves of the coefficients.
    pub fn remainder(&self, coefficients: &[f64], ridge: f64) -> f64 {
        self.strengths.iter().zip(coefficients).map(|(s, c)| (c * ridge / (s + ridge)).powi(2)).sum()
    }

    /// |Δw|².
    pub fn square_length(&self, coefficients: &[f64], ridge: f64) -> f64 {
        self.strengths.iter().zip(coefficients).map(|(s, c)| s * (c / (s + ridge)).powi(2)).sum()
    }

    /// γ, the degrees of freedom that a fit spends.
    pub fn freedom(&self, ridge: f64) -> f64 {
        self.strengths.iter().map(|strength| strength / (strength + ridge)).sum()
    }

    /// The step as a matrix: a row of Δw for a unit change in each whitened reading.
    pub fn response(&self, linear: &Linearised, ridge: f64) -> Matrix {
        let mut steps = self.steps.clone();
        steps.scale_rows(&self.strengths.iter().map(|strength| (strength + ridge).recip()).collect::<Vec<_>>());
        linear.times(&self.steps.transposed()).times(&steps)
    }

    /// j (JᵀJ + λ I)⁻¹ jᵀ for each row j: the variance of a fitted output, against that of the noise.
    pub fn variances(&self, jacobian: &Matrix, ridge: f64) -> Vec<f64> {
        let along = jacobian.times_transposed(&self.steps).squared();
        let inverses: Vec<f64> = self.strengths.iter().map(|strength| (strength + ridge).recip()).collect();
        let unseen = |row| (square_norm(jacobian.row(row)) - along.row(row).iter().sum::<f64>()).max(0.0);
        (0..jacobian.rows()).map(|row| dot(along.row(row), &inverses) + unseen(row) / ridge).collect()
    }

    /// Whether the parts of a loaded value fit each other and this network.
    pub fn is_whole(&self, linear: &Linearised) -> bool {
        let count = self.strengths.len();
        self.strengths.iter().all(|&strength| strength > 0.0)
            && self.steps.has_shape(count, linear.network.weights.len())
            && (self.shapes.has_shape(count, 0) || self.shapes.has_shape(count, linear.roots.len()))
    }
}

/// Eigenvalues are found to within some tens of roundings of the largest.
fn least_strength(strengths: &[f64]) -> f64 {
    strengths.first().map_or(0.0, |strongest| 50.0 * f64::EPSILON * strongest).max(f64::MIN_POSITIVE)
}

fn strong_part(gram: &Matrix) -> Result<(Vec<f64>, Matrix)> {
    let Eigen { mut values, mut vectors } = Eigen::of_upper_triangle(gram)?;
    let floor = least_strength(&values);
    values.retain(|&value| value > floor);
    vectors.truncate(values.len());
    Ok((values, vectors))
}

/// The singular vectors on the other side of `matrix`.
fn paired(vectors: &Matrix, matrix: &Matrix, strengths: &[f64]) -> Matrix {
    let mut others = vectors.times(matrix);
    others.scale_rows(&inverse_roots(strengths));
    others
}

fn inverse_roots(strengths: &[f64]) -> Vec<f64> {
    strengths.iter().map(|strength| strength.sqrt().recip()).collect()
}
