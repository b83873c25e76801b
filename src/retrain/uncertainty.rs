//! The error to expect at points that were not fitted: its mean, an interval at each point, and a guard band.

use super::checked::Outcome;
use super::estimate::{Belief, student_t};
use super::family::Sketch;
use super::points::Points;
use super::reference::Reference;
use super::tolerance::Miss;
use crate::linalg::{Matrix, add_scaled, moved};
use crate::model::to_own_units;
use crate::random::sample_rows;

/// The share of errors that a guard band covers.
const GUARDED: f64 = 0.95;

/// The error next to a point, against the error at it when it is left out. It finds a curve's sharp corners.
const BETWEEN_POINTS: f64 = 0.4;

const MOST_NEIGHBOURS: usize = 1000;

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

    /// `mean_square` is the unit's own, on the readings that it was fitted to, and `unevenness` how far its noisier
    /// readings raise that above the usual one's.
    pub fn of_unit(reference: &Reference, outcome: &Outcome, target: usize, mean_square: f64, unevenness: f64) -> Self {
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
                let (noise, doubt) = (unevenness * sketch.estimate.noise(), sketch.mean_variance(target));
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
        let at = row * reference.targets() + target;
        let unlucky = reference.roughness[at].max(factor);
        let settled = (unlucky * unlucky * settled).max((BETWEEN_POINTS * reference.left_out[at]).powi(2));
        let error = reference.rms(target, settled + factor * factor * doubt);
        Miss { reading: scaling.offset + scaling.scale * reference.points.outputs[(row, target)], error, row: None }
    };
    doubts.map(band).collect()
}

/// A unit's part in its intervals.
pub struct UnitDoubt<'a> {
    pub outcome: &'a Outcome,
    pub belief: &'a Belief,
}

/// The noise at each of `inputs` against the mean, in mean square: that of the nearest reading, by its weight.
fn local_noise(reference: &Reference, points: &Points, inputs: &Matrix) -> Matrix {
    let mut noise = Matrix::from_fn(inputs.rows(), reference.targets(), |_, _| 1.0);
    for target in 0..reference.targets() {
        let weight = |row: usize| points.weights[(row, target)];
        let mut rows = sample_rows(points.inputs.rows(), MOST_NEIGHBOURS);
        rows.retain(|&row| weight(row) > 0.0);
        let mean = rows.iter().map(|&row| weight(row).recip()).sum::<f64>() / rows.len() as f64;
        if rows.iter().all(|&row| weight(row) == weight(rows[0])) {
            continue;
        }
        for row in 0..inputs.rows() {
            let nearest = reference.grid.nearest(&points.inputs, &rows, inputs.row(row));
            noise[(row, target)] = nearest.map_or(1.0, |nearest| (weight(nearest) * mean).recip());
        }
    }
    noise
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
    let recentred = unit.as_ref().and_then(|unit| unit.outcome.recentring.as_ref()).map(|map| map.apply(inputs));
    let (places, mut points) = (recentred.as_ref().unwrap_or(inputs), &*reference.points);
    // Variances in units of σ²: at each point, and for each target on average.
    let mut doubts = reference.estimator.design.variances(&reference.belief.prior, reference.rung, places);
    let mut usual = moved(&reference.unwhiten, 1.0, reference.estimator.variances.row(reference.rung));
    let mut freedom = reference.spare_readings() + 2.0;
    if let Some(UnitDoubt {
        outcome: &Outcome { sketch: Some(Sketch { ref estimator, ref estimate, .. }), is_full, .. },
        belief,
    }) = unit
    {
        add_scaled(&mut doubts, 1.0, &estimator.design.variances(&belief.prior, estimate.rung, places));
        // A full unit's error was found over its own rows, which need not span the reference's.
        if is_full {
            add_scaled(&mut usual, estimator.design.freedom(estimate.rung) / estimate.readings, &reference.unwhiten);
        } else {
            add_scaled(&mut usual, 1.0, estimator.variances.row(estimate.rung));
        }
        (freedom, points) = (estimate.readings, &estimator.design.points);
    }
    let local = local_noise(reference, points, places);
    let (outputs, factor) = (topology.predict(weights, inputs), student_t(level, freedom));
    let bounds = |factor: f64| {
        let mut bounds = Matrix::from_fn(inputs.rows(), targets, |row, m| {
            let y = outputs[(row, m)];
            let here = local[(row, m)] * (topology.head.variance(y) / reference.balance[m]) + doubts[row * targets + m];
            let bound = y + factor * (expected[m] * here / usual[m]).sqrt();
            if reference.is_regression() { bound } else { bound.clamp(0.0, 1.0) }
        });
        to_own_units(&mut bounds, reference.model.target_scaling());
        bounds
    };
    Intervals { predicted: bounds(0.0), lower: bounds(-factor), upper: bounds(factor) }
}
