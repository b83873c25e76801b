//! Ridge regression in the linearised network, factorised once for every ridge on a ladder.
//!
//! With J Fᵀ = U S Vᵀ for a prior Σ = FᵀF, a whitened residual d has the coefficients c = Uᵀd, and
//!
//! ```text
//! Δw = (JᵀJ + λ Σ⁻¹)⁻¹ Jᵀ d = Σₖ pₖ sₖ cₖ / (sₖ² + λ),    pₖ = Fᵀ vₖ.
//! ```
//!
//! That is Bishop's eq. 16 with the damping λ Σ⁻¹. The factors come from the smaller of J Σ Jᵀ and F JᵀJ Fᵀ.

use super::points::{Points, row_blocks};
use super::prior::Prior;
use crate::error::Result;
use crate::linalg::{Eigen, Matrix, multiply_each};
use std::sync::{Arc, OnceLock};

/// The ridges fall by √10 a rung, from a change lost in the noise to noise lost in rounding.
pub const RUNGS: usize = 29;
pub const RIDGES: [f64; RUNGS] = {
    let mut ridges = [1e2; RUNGS];
    let mut rung = 1;
    while rung < RUNGS {
        ridges[rung] = ridges[rung - 1] * 0.316_227_766_016_837_94;
        rung += 1;
    }
    ridges
};

/// A mode this far below the strongest is rounding.
const WEAKEST: f64 = 1e-14;

const FEW_READINGS: usize = 32;

/// The factors: what a saved retrainer keeps.
#[derive(Clone)]
pub struct Modes {
    /// s², falling.
    pub strengths: Vec<f64>,
    /// A row pₖ per mode.
    pub steps: Matrix,
    /// A row uₖ per mode; or, with more readings than modes, no columns, and the network's passes stand in.
    pub shapes: Matrix,
}

pub struct Design {
    pub points: Arc<Points>,
    pub modes: Modes,
    /// λ / (s² + λ): the part of each mode that each rung leaves unfitted.
    pub shrinks: Matrix,
    leverages: OnceLock<Matrix>,
}

impl Design {
    /// `saved` holds the factors, if they were found before.
    pub fn new(points: Arc<Points>, prior: &Prior, saved: Option<Modes>) -> Result<Self> {
        let (readings, weights) = (points.roots.len(), points.network.weights.len());
        // With few readings U is worth having even where it is not the smaller factor.
        let is_wide = readings <= weights && readings <= prior.rank(weights).max(FEW_READINGS);
        let modes = if let Some(modes) = saved {
            modes
        } else if is_wide {
            let features = prior.features(points.jacobian(&(0..points.inputs.rows()).collect::<Vec<_>>()));
            let (strengths, shapes) = strong_part(&features.gram())?;
            let mut right = shapes.times(&features);
            right.scale_rows(&inverse_roots(&strengths));
            Modes { steps: prior.in_weights(right), strengths, shapes }
        } else {
            let (strengths, right) = strong_part(&prior.features(prior.features(points.gram()).transposed()))?;
            Modes { steps: prior.in_weights(right), shapes: Matrix::zeros(strengths.len(), 0), strengths }
        };
        let strengths = &modes.strengths;
        let shrinks = Matrix::from_fn(RUNGS, strengths.len(), |rung, k| RIDGES[rung] / (strengths[k] + RIDGES[rung]));
        Ok(Self { points, modes, shrinks, leverages: Default::default() })
    }

    fn has_shapes(&self) -> bool {
        self.modes.shapes.columns() > 0
    }

    /// c = Uᵀd. `pulled` keeps Jᵀd for other designs on the same points.
    pub fn coefficients(&self, residuals: &[f64], pulled: &mut Option<Vec<f64>>) -> Vec<f64> {
        if self.has_shapes() {
            return self.modes.shapes.times_vector(residuals);
        }
        let mut coefficients = self.modes.steps.times_vector(pulled.get_or_insert_with(|| self.points.pull(residuals)));
        multiply_each(&mut coefficients, &inverse_roots(&self.modes.strengths));
        coefficients
    }

    /// Δw.
    pub fn step(&self, coefficients: &[f64], rung: usize) -> Vec<f64> {
        let mut parts = self.gains(rung);
        multiply_each(&mut parts, coefficients);
        self.modes.steps.combine_rows(&parts)
    }

    /// J Δw, whitened.
    pub fn fitted(&self, coefficients: &[f64], rung: usize) -> Vec<f64> {
        if !self.has_shapes() {
            return self.points.push(&self.step(coefficients, rung));
        }
        let kept: Vec<f64> =
            coefficients.iter().zip(self.shrinks.row(rung)).map(|(c, shrink)| c - c * shrink).collect();
        self.modes.shapes.combine_rows(&kept)
    }

    /// s / (s² + λ).
    fn gains(&self, rung: usize) -> Vec<f64> {
        self.modes.strengths.iter().map(|strength| strength.sqrt() / (strength + RIDGES[rung])).collect()
    }

    /// s² / (s² + λ).
    fn kept(&self, rung: usize) -> Vec<f64> {
        self.shrinks.row(rung).iter().map(|shrink| 1.0 - shrink).collect()
    }

    /// The degrees of freedom that the fit spends.
    pub fn freedom(&self, rung: usize) -> f64 {
        self.shrinks.row(rung).iter().map(|shrink| 1.0 - shrink).sum()
    }

    /// How far each reading pulls its own fit, from 0 to 1.
    pub fn leverages(&self, rung: usize) -> &[f64] {
        let for_every_rung = || {
            let kept = Matrix::from_fn(RUNGS, self.shrinks.columns(), |rung, mode| 1.0 - self.shrinks[(rung, mode)]);
            let mut leverages = Matrix::zeros(0, RUNGS);
            self.for_each_block(&mut |shapes| leverages.append(&shapes.squared().times_transposed(&kept)));
            leverages.transposed()
        };
        self.leverages.get_or_init(for_every_rung).row(rung)
    }

    /// The step as a matrix: a row of Δw for a unit change in each reading.
    pub fn response(&self, rung: usize) -> Matrix {
        let mut steps = self.modes.steps.clone();
        steps.scale_rows(&self.gains(rung));
        let mut response = Matrix::zeros(0, steps.columns());
        self.for_each_block(&mut |shapes| response.append(&shapes.times(&steps)));
        response.scale_rows(&self.points.roots);
        response
    }

    /// U, some readings at a time.
    fn for_each_block(&self, visit: &mut dyn FnMut(Matrix)) {
        if self.has_shapes() {
            return visit(self.modes.shapes.transposed());
        }
        let mut steps = self.modes.steps.clone();
        steps.scale_rows(&inverse_roots(&self.modes.strengths));
        for rows in row_blocks(&self.points.network, self.points.inputs.rows()) {
            visit(self.points.jacobian(&rows.collect::<Vec<_>>()).times_transposed(&steps));
        }
    }

    /// The variance, in units of σ², that is left in each prediction at `inputs`.
    pub fn variances(&self, prior: &Prior, rung: usize, inputs: &Matrix) -> Vec<f64> {
        let (network, kept, mut variances) = (&self.points.network, self.kept(rung), Vec::new());
        for rows in row_blocks(network, inputs.rows()) {
            let jacobian = network.topology.jacobian(&network.weights, &inputs.select_rows(&rows.collect::<Vec<_>>()));
            let explained = jacobian.times_transposed(&self.modes.steps).squared().times_vector(&kept);
            let left = prior.variances(jacobian).into_iter().zip(explained).map(|(all, known)| (all - known).max(0.0));
            variances.extend(left.map(|left| left / RIDGES[rung]));
        }
        variances
    }
}

fn strong_part(gram: &Matrix) -> Result<(Vec<f64>, Matrix)> {
    let Eigen { mut values, mut vectors } = Eigen::of_upper_triangle(gram)?;
    let floor = values.first().map_or(0.0, |strongest| WEAKEST * strongest).max(f64::MIN_POSITIVE);
    values.retain(|&value| value > floor);
    vectors.truncate(values.len());
    Ok((values, vectors))
}

fn inverse_roots(strengths: &[f64]) -> Vec<f64> {
    strengths.iter().map(|strength| strength.sqrt().recip()).collect()
}
