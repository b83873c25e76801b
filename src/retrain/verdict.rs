//! From a unit's new weights to its report: the true errors, and what an engineer should be told.

use super::checked::Outcome;
use super::family::Readings;
use super::likeness::Likeness;
use super::reference::Reference;
use super::report::brief;
use super::tolerance::Miss;
use super::uncertainty::{Expected, guard_band, guard_factor};
use super::{Retrainer, Route, Status, Tolerance, UnitReport};
use crate::dataset::Dataset;
use crate::linalg::{ascending_order, square_norm};
use crate::network::Batch;

/// A unit is noisy past this many times the usual rms, unless so little is left of its change that misfit explains it.
const MOST_NOISE: f64 = 3.0;
const MISFIT_OF_CHANGE: f64 = 0.05;
/// From few rows, the finer part of a change cannot be told from noise.
const MISFIT_OF_CHANGE_FROM_FEW: f64 = 0.25;
/// Verification rows disagree past this many times the expected rms.
const MOST_DISAGREEMENT: f64 = 4.0;
/// A unit that is left with this fraction of a target's standard deviation as its error was not calibrated.
const HOPELESS: f64 = 0.5;
const LISTED_ROWS: usize = 5;

/// One target's errors, in scaled values.
#[derive(Clone, Copy, Default)]
struct Errors {
    used: f64,
    before: f64,
    after: f64,
    /// `after`, with each reading weighed against the usual one.
    weighted: f64,
    verified: f64,
    verification: f64,
    worst: f64,
    worst_row: usize,
}

pub struct Case<'a> {
    pub retrainer: &'a Retrainer,
    pub data: &'a Dataset,
    pub unit: &'a Readings,
    pub outcome: Outcome,
    errors: Vec<Errors>,
}

impl<'a> Case<'a> {
    pub fn new(retrainer: &'a Retrainer, data: &'a Dataset, unit: &'a Readings, outcome: Outcome) -> Self {
        let mut case = Self { retrainer, data, unit, outcome, errors: Vec::new() };
        case.measure();
        if case.outcome.sketch.is_some() && case.is_worse() {
            case.outcome.weights.clone_from(&retrainer.reference.model.network.weights);
            (case.outcome.outputs, case.outcome.route) = (unit.outputs.clone(), Route::Unchanged);
            case.measure();
        }
        case
    }

    fn reference(&self) -> &'a Reference {
        &self.retrainer.reference
    }

    pub fn is_used(&self, row: usize) -> bool {
        self.unit.is_fitted(row) && self.outcome.outliers.binary_search(&row).is_err()
    }

    /// Whether a reading is fitted, or else held for verification; `None` if it is neither.
    fn role(&self, row: usize, target: usize) -> Option<bool> {
        if self.unit.weights[(row, target)] > 0.0 {
            return self.outcome.outliers.binary_search(&row).is_err().then_some(true);
        }
        (self.data.is_verification_row(row) && self.data.is_measured(row, target)).then_some(false)
    }

    fn measure(&mut self) {
        let of_target = |target| {
            let mut errors = Errors::default();
            for row in 0..self.data.rows() {
                let (at, Some(is_fitted)) = ((row, target), self.role(row, target)) else { continue };
                let error = (self.outcome.outputs[at] - self.unit.targets[at]).abs();
                if is_fitted {
                    errors.used += 1.0;
                    errors.before += (self.unit.outputs[at] - self.unit.targets[at]).powi(2);
                    errors.after += error * error;
                    errors.weighted += error * error * self.unit.weights[at] / self.reference().balance[target];
                } else {
                    errors.verified += 1.0;
                    errors.verification += error * error;
                }
                if error > errors.worst {
                    (errors.worst, errors.worst_row) = (error, row);
                }
            }
            errors
        };
        self.errors = (0..self.reference().targets()).map(of_target).collect();
    }

    /// Whether the error on the rows used has risen.
    fn is_worse(&self) -> bool {
        let (reference, unit) = (self.reference(), self.unit);
        let is_plain = self.data.row_weights().is_none() && self.data.deviations().is_none();
        if reference.is_regression() && is_plain {
            let rise =
                |(errors, scaling): (&Errors, &crate::Scaling)| (errors.after - errors.before) * scaling.scale.powi(2);
            let rise: f64 = self.errors.iter().zip(reference.model.target_scaling()).map(rise).sum();
            return rise > 0.0 || rise.is_nan();
        }
        let weights = unit.weights_without(&self.outcome.outliers);
        let batch = Batch { inputs: &unit.inputs, targets: &unit.targets, weights: Some(&weights) };
        let error = |weights: &[f64]| {
            let losses = reference.model.network.topology.losses(weights, batch, None);
            let parts = losses.iter().zip(&reference.balance).zip(reference.model.target_scaling());
            parts.map(|((loss, balance), scaling)| loss / balance * scaling.scale.powi(2)).sum::<f64>()
        };
        let rise = error(&self.outcome.weights) - error(&reference.model.network.weights);
        rise > 0.0 || rise.is_nan()
    }

    pub fn expected(&self, target: usize) -> Expected {
        let Errors { used, weighted, .. } = self.errors[target];
        Expected::of_unit(self.reference(), &self.outcome, target, weighted / used.max(1.0))
    }

    pub fn report(&self, tolerance: &Tolerance) -> UnitReport {
        let (reference, outcome) = (self.reference(), &self.outcome);
        let each = |mean_square: &dyn Fn(usize, &Errors) -> f64| -> Vec<f64> {
            self.errors
                .iter()
                .enumerate()
                .map(|(target, errors)| reference.rms(target, mean_square(target, errors)))
                .collect()
        };
        let likeness = Likeness::new(reference, &outcome.change, self.retrainer.spread());
        let is_verified = !self.data.verification_rows().is_empty();
        let mut report = UnitReport {
            status: Status::Ok,
            reasons: Vec::new(),
            route: outcome.route,
            rms_before: each(&|_, errors| errors.before / errors.used.max(1.0)),
            rms_after: each(&|_, errors| errors.after / errors.used.max(1.0)),
            expected_rms: each(&|target, _| self.expected(target).total()),
            worst_error: each(&|_, errors| errors.worst * errors.worst),
            worst_row: self.errors.iter().map(|errors| errors.worst_row).collect(),
            verification_rms: if is_verified {
                each(&|_, errors| errors.verification / errors.verified.max(1.0))
            } else {
                vec![]
            },
            outliers: outcome.outliers.clone(),
            rows_used: (0..self.data.rows()).filter(|&row| self.is_used(row)).count(),
            departure: likeness.departure,
            too_few_rows_to_judge: self.retrainer.has_too_few_rows(),
            retrainer: self.retrainer.hash.clone(),
        };
        if !tolerance.is_empty() {
            report.reasons = self.breaches(tolerance);
        }
        report.reasons.extend(self.hopeless());
        let has_failed = !report.reasons.is_empty();
        let doubts = self.doubts(&report, &likeness, !tolerance.is_empty());
        report.reasons.extend(doubts);
        report.status = if has_failed {
            Status::Failed
        } else if report.reasons.is_empty() {
            Status::Ok
        } else {
            Status::Suspect
        };
        report
    }

    fn breaches(&self, tolerance: &Tolerance) -> Vec<String> {
        let (reference, targets) = (self.reference(), self.reference().targets());
        let guarded = self.outcome.sketch.as_ref().zip(self.retrainer.belief()).filter(|_| !self.outcome.is_full);
        let factor = guarded.map_or(0.0, |(sketch, _)| guard_factor(sketch.estimate.readings));
        let doubts = guarded
            .filter(|_| tolerance.bounds_points())
            .map(|(sketch, belief)| sketch.reference_variances(reference, belief));
        let mut breaches = Vec::new();
        for (target, errors) in self.errors.iter().enumerate() {
            let measured = (0..self.data.rows()).filter(|&row| self.role(row, target).is_some()).map(|row| {
                let error = self.outcome.outputs[(row, target)] - self.unit.targets[(row, target)];
                Miss {
                    reading: self.data.targets()[(row, target)],
                    error: reference.rms(target, error * error),
                    row: Some(row),
                }
            });
            let mut misses: Vec<Miss> = measured.collect();
            let expected = self.expected(target);
            if let Some(doubts) = &doubts {
                let mut doubts = doubts.iter().skip(target).step_by(targets).copied().enumerate();
                misses.extend(guard_band(reference, target, expected.settled, factor, &mut doubts));
            }
            let mean_square = expected.guarded(factor).max(errors.verification / errors.verified.max(1.0));
            breaches.extend(tolerance.breaches(reference, target, reference.rms(target, mean_square), &misses));
        }
        breaches
    }

    /// The largest mean square that is not a fault. A large change leaves a large misfit, even with no noise at all.
    fn excused_scatter(&self, errors: &Errors, usual: f64) -> f64 {
        let bar = MOST_NOISE * MOST_NOISE * usual;
        if let Some(spread) = self.retrainer.spread().filter(|spread| spread.is_telling()) {
            // The pilots' noise holds the misfit of a usual change already.
            return bar * (square_norm(&self.outcome.change) / spread.usual_change(self.reference())).max(1.0);
        }
        let misfit = if self.outcome.is_full { MISFIT_OF_CHANGE } else { MISFIT_OF_CHANGE_FROM_FEW };
        bar.max(misfit * misfit * errors.before / errors.used.max(1.0))
    }

    /// Why the unit counts as not calibrated at all, if it does.
    fn hopeless(&self) -> Option<String> {
        let reference = self.reference();
        let left = |target: usize| self.errors[target].weighted / self.errors[target].used.max(1.0);
        let bar = |target: usize| {
            (HOPELESS * reference.target_spreads[target])
                .powi(2)
                .max(MOST_NOISE * MOST_NOISE * self.retrainer.usual_noise(target))
        };
        let target =
            (0..reference.targets()).find(|&target| self.outcome.sketch.is_some() && left(target) > bar(target))?;
        let (name, left) = (reference.model.target_label(target), brief(reference.rms(target, left(target))));
        Some(format!(
            "{name} is still off by {left} rms, so it does not follow the inputs: a stuck sensor, or rows out of step?"
        ))
    }

    /// Why a person should look.
    fn doubts(&self, report: &UnitReport, likeness: &Likeness, has_tolerance: bool) -> Vec<String> {
        let reference = self.reference();
        let name = |target| reference.model.target_label(target);
        let mut doubts = Vec::new();
        for &row in report.outliers.iter().take(LISTED_ROWS) {
            let error = |m: usize| self.unit.targets[(row, m)] - self.outcome.outputs[(row, m)];
            let size = |m: usize| -self.unit.weights[(row, m)] * error(m).powi(2);
            let target = ascending_order(&(0..reference.targets()).map(size).collect::<Vec<_>>())[0];
            let (reading, off) =
                (brief(self.data.targets()[(row, target)]), brief(reference.rms(target, error(target).powi(2))));
            doubts.push(format!(
                "Row {row} is a bad reading, and was left out: {} reads {reading}, which is off by {off}.",
                name(target)
            ));
        }
        if report.outliers.len() > LISTED_ROWS {
            doubts.push(format!("{} more bad readings were left out.", report.outliers.len() - LISTED_ROWS));
        }
        if let Some((target, gain)) = likeness.unresponsive {
            let (name, gain) = (name(target), brief(100.0 * gain));
            doubts.push(format!(
                "{name} responds by {gain}% of what the reference does: a stuck sensor, or swapped channels?"
            ));
        } else if likeness.departure > 1.0 {
            let (target, change) = likeness.largest;
            let (name, change, times) =
                (name(target), brief(reference.rms(target, change * change)), brief(likeness.departure));
            doubts.push(format!("The unit is unlike its family, by {times} times the limit: {name} differs by {change} rms. The wrong part?"));
        }
        for (target, errors) in self.errors.iter().enumerate().filter(|_| reference.is_regression()) {
            let expected = self.expected(target);
            let usual = self.retrainer.usual_noise(target).max(self.unit.stated_noise * reference.unwhiten[target]);
            let excused = self.excused_scatter(errors, usual);
            if errors.used == 0.0 {
                doubts.push(format!("{} has no reading, so its calibration is a guess.", name(target)));
            } else if expected.settled > excused && (self.retrainer.spread().is_some() || !report.too_few_rows_to_judge)
            {
                let [noise, usual] =
                    [expected.settled, usual].map(|mean_square| brief(reference.rms(target, mean_square)));
                doubts.push(format!("{} scatters by {noise} rms about its fit, where {usual} is usual.", name(target)));
            }
            if errors.verification > MOST_DISAGREEMENT.powi(2) * expected.total() * errors.verified {
                let [found, expected] = [report.verification_rms[target], report.expected_rms[target]].map(brief);
                doubts.push(format!(
                    "On the verification rows {} is off by {found} rms, where {expected} was expected.",
                    name(target)
                ));
            }
        }
        if self.outcome.sketch.is_none() && self.is_worse() {
            doubts.push("The paper's step made the error worse. Raise the cutoff, or use the default method.".into());
        }
        let is_vouched_for = self.retrainer.spread().is_some() || !report.verification_rms.is_empty();
        if has_tolerance && report.too_few_rows_to_judge && !is_vouched_for {
            doubts.push(
                "There are too few rows to judge the tolerance. Add verification rows, or give the retrainer pilots."
                    .into(),
            );
        }
        doubts
    }
}
