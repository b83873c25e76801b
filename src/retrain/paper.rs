//! Bishop's step as he gives it, and nothing more: Δw = −A⁻¹ ΔT (eqs. 13 to 16). With weight decay, A is A + α I.

use super::Route;
use super::checked::Outcome;
use super::family::Readings;
use super::points::row_blocks;
use super::prior::Prior;
use super::reference::Reference;
use super::stepper::Goal;
use crate::error::{Result, ensure};
use crate::linalg::{Eigen, Matrix, add_scaled, ascending_order, moved, multiply_each};
use crate::network::{Order, check_result};
use crate::random::Random;

/// Eigenvalues this small against the largest are rounding.
const LEAST_CUTOFF: f64 = 1e-12;
const MOST_CUTOFF: f64 = 0.1;
/// The default cutoff is tried on this many simulated units, which differ by this fraction of the targets' variation.
const TRIALS: u64 = 6;
const TRIAL_CHANGE: f64 = 0.05;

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
        let inverted = |cutoff: f64| -> Vec<f64> {
            let is_kept = |value: f64| value.abs() >= cutoff * largest && value.is_normal();
            values.iter().map(|&value| if is_kept(value) { value.recip() } else { 0.0 }).collect()
        };
        // A minimum has no negative curvature, so the negative eigenvalues show how small a one can be trusted.
        let least = (-10.0 * lowest / largest).clamp(LEAST_CUTOFF, MOST_CUTOFF);
        let cutoff = cutoff.unwrap_or_else(|| best_cutoff(reference, &vectors, least, &inverted));
        let mut scaled = vectors.clone();
        scaled.scale_rows(&inverted(cutoff));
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

/// Of the cutoffs from `least` up, the one whose step leaves the least true error on changes drawn from the broad prior.
fn best_cutoff(reference: &Reference, vectors: &Matrix, least: f64, inverted: &dyn Fn(f64) -> Vec<f64>) -> f64 {
    let (points, network) = (&reference.points, &reference.model.network);
    let directions = Prior::broad(&reference.estimator.design).to_matrix(network.weights.len());
    let cutoffs: Vec<f64> = std::iter::successors(Some(least), |cutoff| Some(cutoff * 10f64.sqrt()))
        .take_while(|&cutoff| cutoff <= MOST_CUTOFF)
        .collect();
    let mut scores = vec![0.0; cutoffs.len()];
    for trial in 0..TRIALS {
        let (mut random, size) = (Random::new(trial), TRIAL_CHANGE * (3.0 * reference.variation).sqrt());
        let change = points.push(
            &directions.combine_rows(&(0..directions.rows()).map(|_| size * random.signed()).collect::<Vec<_>>()),
        );
        let (rows, inputs, targets) = (points.inputs.rows(), points.inputs.columns(), reference.targets());
        let shift = points.changed(&Matrix::zeros(rows, targets), &change);
        let along = vectors.times_vector(&network.shifted_gradient(
            reference.data.batch(),
            &Matrix::zeros(rows, inputs),
            &shift,
        ));
        let goal = Goal { inputs: &points.inputs, outputs: points.changed(&points.outputs, &change), enough: 0.0 };
        for (score, &cutoff) in scores.iter_mut().zip(&cutoffs) {
            let mut parts = inverted(cutoff);
            multiply_each(&mut parts, &along);
            *score += goal.attempt(reference, moved(&network.weights, -1.0, &vectors.combine_rows(&parts))).miss;
        }
    }
    ascending_order(&scores).first().map_or(least, |&best| cutoffs[best])
}
