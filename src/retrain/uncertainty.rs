//! The error to expect at points that were not fitted: its mean, an interval at each point, and a guard band.

use super::checked::Outcome;
use super::estimate::{Belief, student_t};
use super::family::Sketch;
use super::reference::Reference;
use super::tolerance::Miss;
use crate::linalg::{Matrix, add_scaled, moved};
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

/// A unit's part in its intervals.
pub struct UnitDoubt<'a> {
    pub sketch: &'a Sketch,
    pub belief: &'a Belief,
    pub is_full: bool,
}

/// The intervals have the `expected` mean square over the range, and widen where the doubt is greater.
pub fn intervals(
    reference: &Reference,
    unit: Option<UnitDoubt>,
    expected: &[f64],
    weights: &[f64],
    inputs: &Matrix,
    level: f64,
) -> Intervals {
    let (topology, targets) = (&reference.model.network.topology, reference.targets());
    // Variances in units of σ²: at each point, and for each target on average.
    let mut doubts = reference.estimator.design.variances(&reference.belief.prior, reference.rung, inputs);
    let mut usual = moved(&reference.unwhiten, 1.0, reference.estimator.variances.row(reference.rung));
    let mut freedom = reference.spare_readings() + 2.0;
    if let Some(UnitDoubt { sketch: Sketch { estimator, estimate, .. }, belief, is_full }) = unit {
        add_scaled(&mut doubts, 1.0, &estimator.design.variances(&belief.prior, estimate.rung, inputs));
        // A full unit's error was found over its own rows, which need not span the reference's.
        if is_full {
            add_scaled(&mut usual, estimator.design.freedom(estimate.rung) / estimate.readings, &reference.unwhiten);
        } else {
            add_scaled(&mut usual, 1.0, estimator.variances.row(estimate.rung));
        }
        freedom = estimate.readings;
    }
    let (outputs, factor) = (topology.predict(weights, inputs), student_t(level, freedom));
    let bounds = |factor: f64| {
        let mut bounds = Matrix::from_fn(inputs.rows(), targets, |row, m| {
            let y = outputs[(row, m)];
            let here = topology.head.variance(y) / reference.balance[m] + doubts[row * targets + m];
            let bound = y + factor * (expected[m] * here / usual[m]).sqrt();
            if reference.is_regression() { bound } else { bound.clamp(0.0, 1.0) }
        });
        to_own_units(&mut bounds, reference.model.target_scaling());
        bounds
    };
    Intervals { predicted: bounds(0.0), lower: bounds(-factor), upper: bounds(factor) }
}
