//! Bishop's step as he gives it, and nothing more: Δw = −A⁻¹ ΔT (eqs. 13 to 16). With weight decay, A is A + α I.

use super::Route;
use super::checked::Outcome;
use super::family::Readings;
use super::points::row_blocks;
use super::reference::Reference;
use crate::error::{Result, ensure};
use crate::linalg::{Eigen, Matrix, add_scaled, moved};
use crate::network::{Order, check_result};

/// Eigenvalues this small against the largest are rounding.
const LEAST_CUTOFF: f64 = 1e-12;

pub struct Paper {
    /// A⁻¹, less the eigenvalues that were dropped.
    pub inverse: Matrix,
    pub cutoff: f64,
}

impl Paper {
    pub fn new(reference: &Reference, cutoff: Option<f64>) -> Result<Self> {
        let network = &reference.model.network;
        let mut hessian = network.topology.hessian(&network.weights, reference.data.batch(), Order::Exact);
        hessian.add_to_diagonal(reference.model.weight_decay());
        let Eigen { values, vectors } = Eigen::of_upper_triangle(&hessian)?;
        let (highest, lowest) = (values[0], values[values.len() - 1]);
        let largest = highest.abs().max(lowest.abs()).max(f64::MIN_POSITIVE);
        // A minimum has no negative curvature, so the negative eigenvalues show how small a one can be trusted.
        let cutoff = cutoff.unwrap_or((-10.0 * lowest / largest).clamp(LEAST_CUTOFF, 0.1));
        let inverted =
            |value: &f64| if value.abs() >= cutoff * largest && value.is_normal() { value.recip() } else { 0.0 };
        let mut scaled = vectors.clone();
        scaled.scale_rows(&values.iter().map(inverted).collect::<Vec<_>>());
        Ok(Self { inverse: vectors.transposed().times(&scaled), cutoff })
    }

    pub fn retrain(&self, reference: &Reference, unit: &Readings) -> Result<Outcome> {
        let (network, data, points) = (&reference.model.network, &reference.data, &reference.points);
        let (rows, wanted) = (unit.inputs.rows(), data.inputs.rows());
        ensure!(
            rows == wanted,
            InvalidData,
            "the paper's step needs the reference's {wanted} rows in order, not {rows}"
        );
        let same_readings =
            unit.weights.values().iter().zip(points.weights.values()).all(|(a, b)| (*a > 0.0) == (*b > 0.0));
        ensure!(
            same_readings,
            InvalidData,
            "the paper's step needs the same readings as the reference, with none left out"
        );
        let [inputs, targets] = [(&unit.inputs, &data.inputs), (&unit.targets, &data.targets)].map(|(to, from)| {
            let mut shift = to.clone();
            add_scaled(shift.values_mut(), -1.0, from.values());
            shift
        });
        let shifted = network.shifted_gradient(data.batch(), &inputs, &targets);
        let weights = moved(&network.weights, -1.0, &self.inverse.times_vector(&shifted));
        check_result(&weights)?;
        let outputs = network.topology.predict(&weights, &unit.inputs);
        let route = if weights == network.weights { Route::Unchanged } else { Route::OneStep };
        let change = points.gap(&unit.outputs, &unit.targets);
        let (is_full, freedom) = (reference.is_plenty(points.count), reference.parameters);
        let misses = vec![0.0; reference.targets()];
        Ok(Outcome {
            weights,
            outputs,
            route,
            outliers: Vec::new(),
            change,
            is_full,
            freedom,
            misses,
            sketch: None,
            recentring: None,
        })
    }

    /// The step as a matrix, for Δx = 0, where ΔT = −Jᵀ Δt: a row of Δw for a unit change in each reading.
    pub fn response(&self, reference: &Reference) -> Matrix {
        let points = &reference.points;
        let mut response = Matrix::zeros(0, self.inverse.columns());
        for rows in row_blocks(&points.network, points.inputs.rows()) {
            response.append(&points.jacobian(&rows.collect::<Vec<_>>()).times(&self.inverse));
        }
        // From the weights of the linearised network back to those of E.
        let given = |at: usize| reference.data.weights.as_ref().map_or(1.0, |weights| weights.values()[at]);
        let factor =
            |at: usize| if given(at) > 0.0 { points.roots[at] * given(at) / points.weights.values()[at] } else { 0.0 };
        response.scale_rows(&(0..points.roots.len()).map(factor).collect::<Vec<_>>());
        response
    }
}
