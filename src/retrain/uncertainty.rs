//! The error to expect at points that were not fitted: its mean, an interval at each point, and a guard band.

use super::checked::Outcome;
use super::estimate::{Belief, student_t};
use super::family::Sketch;
use super::reference::Reference;
use super::tolerance::Miss;
use crate::linalg::Matrix;
use crate::model::to_own_units;

/// The share of errors that a guard band covers.
const GUARDED: f64 = 0.95;

/// Predictions with their error bars, in the data's units. A new reading should fall between `lower` and `upper`.
#[derive(Clone, Debug, PartialEq)]
pub struct Intervals {
    /// The model's predictions.
    pub predicted: Matrix,
    /// The low end of each interval.
    pub lower: Matrix,
    /// The high end of each interval.
    pub upper: Matrix,
}

/// One target's mean square error, in scaled values.
#[derive(Clone, Copy)]
pub struct Expected {
    /// What more measuring would not remove: noise, and the model's misfit.
    pub settled: f64,
    /// What it would.
    pub doubt: f64,
}

impl Expected {
    /// From the noise and the doubt of the linearised network, which knows nothing of the reference's own held-out error.
    pub fn from_few_rows(reference: &Reference, target: usize, noise: f64, doubt: f64, readings: f64) -> Self {
        // The size of the change is itself estimated from these few readings.
        let doubt = doubt * (1.0 + 2.0 / readings);
        Self { settled: (noise * reference.unwhiten[target]).max(reference.held_out[target] - doubt), doubt }
    }

    /// `mean_square` is the unit's own, on the readings that it was fitted to.
    pub fn of_unit(reference: &Reference, outcome: &Outcome, target: usize, mean_square: f64) -> Self {
        let readings = outcome.sketch.as_ref().map_or(reference.points.count, |sketch| sketch.points().count);
        match &outcome.sketch {
            _ if outcome.is_full => {
                // Misfit that it shares with the reference was fitted there, and is as much worse elsewhere. Rows
                // that fit better than the reference's did are partly luck, so they earn half the credit.
                let shared = reference.held_out[target] * (mean_square / reference.fitted[target]).min(1.0).sqrt();
                Self { settled: shared.max(mean_square / (1.0 - outcome.freedom / readings).powi(2)), doubt: 0.0 }
            }
            None => Self { settled: mean_square + reference.held_out[target], doubt: 0.0 },
            Some(sketch) => {
                let (noise, doubt) = (sketch.estimate.noise(), sketch.mean_variance(target));
                let Self { settled, doubt } = Self::from_few_rows(reference, target, noise, doubt, readings);
                Self { settled: (settled + outcome.misses[target]).max(mean_square), doubt }
            }
        }
    }

    pub fn total(self) -> f64 {
        self.settled + self.doubt
    }

    /// The mean square with the doubt at the edge of its interval.
    pub fn guarded(self, factor: f64) -> f64 {
        self.settled + factor * factor * self.doubt
    }
}

pub fn guard_factor(readings: f64) -> f64 {
    student_t(GUARDED, readings)
}

/// The worst that a target may be at the reference's `rows`, given the doubt at each. The noise there is taken to be as
/// unlucky as the reference's was, so the band tends to the worst point that measuring every row would find.
pub fn guard_band(
    reference: &Reference,
    target: usize,
    settled: f64,
    factor: f64,
    doubts: &mut dyn Iterator<Item = (usize, f64)>,
) -> Vec<Miss> {
    let scaling = reference.model.target_scaling()[target];
    let band = |(row, doubt): (usize, f64)| {
        let unlucky = reference.roughness[row * reference.targets() + target].max(factor);
        let error = reference.rms(target, unlucky * unlucky * settled + factor * factor * doubt);
        Miss { reading: scaling.offset + scaling.scale * reference.points.outputs[(row, target)], error, row: None }
    };
    doubts.map(band).collect()
}

/// The intervals have the `expected` mean square over the reference's range, and widen where the doubt is greater.
pub fn intervals(
    reference: &Reference,
    unit: Option<(&Sketch, &Belief)>,
    expected: &[f64],
    weights: &[f64],
    inputs: &Matrix,
    level: f64,
) -> Intervals {
    let (topology, targets) = (&reference.model.network.topology, reference.targets());
    let own = reference.estimator.design.variances(&reference.belief.prior, reference.rung, inputs);
    let of_change = unit.map(|(sketch, belief)| sketch.variances(belief, inputs));
    let noise = unit.map_or(reference.noise, |(sketch, _)| sketch.estimate.noise());
    let factor =
        student_t(level, unit.map_or(reference.spare_readings() + 2.0, |(sketch, _)| sketch.estimate.readings));
    let predicted = topology.predict(weights, inputs);
    let [mut predicted, mut lower, mut upper] = [0.0, -factor, factor].map(|factor| {
        Matrix::from_fn(inputs.rows(), targets, |row, m| {
            let (at, y) = (row * targets + m, predicted[(row, m)]);
            let here = topology.head.variance(y) / reference.balance[m] + own[at];
            let here = noise * here + of_change.as_ref().map_or(0.0, |variances| variances[at]);
            let usual = noise * (reference.unwhiten[m] + reference.estimator.variances[(reference.rung, m)]);
            let usual = usual + unit.map_or(0.0, |(sketch, _)| sketch.mean_variance(m));
            let bound = y + factor * (expected[m] * here / usual).sqrt();
            if reference.is_regression() { bound } else { bound.clamp(0.0, 1.0) }
        })
    });
    for matrix in [&mut predicted, &mut lower, &mut upper] {
        to_own_units(matrix, reference.model.target_scaling());
    }
    Intervals { predicted, lower, upper }
}
