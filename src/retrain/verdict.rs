//! From a unit's new weights to its report: the true errors, and the verdict.

use super::checked::Outcome;
use super::family::Readings;
use super::likeness::Likeness;
use super::reference::Reference;
use super::tolerance::Miss;
use super::uncertainty::{Expected, guard_band, guard_factor};
use super::{Retrainer, Route, Status, Tolerance, UnitReport};
use crate::dataset::Dataset;
use crate::model::Scaling;
use crate::network::Batch;

/// One target's errors, in scaled values.
#[derive(Clone, Copy, Default)]
pub struct Errors {
    pub used: f64,
    pub before: f64,
    pub after: f64,
    /// `after`, with each reading weighed against the usual one.
    pub weighted: f64,
    pub verified: f64,
    pub verification: f64,
    worst: f64,
    worst_row: usize,
}

pub struct Case<'a> {
    pub retrainer: &'a Retrainer,
    pub data: &'a Dataset,
    pub unit: &'a Readings,
    pub outcome: Outcome,
    pub errors: Vec<Errors>,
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

    pub fn reference(&self) -> &'a Reference {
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
    pub fn is_worse(&self) -> bool {
        let (reference, unit) = (self.reference(), self.unit);
        let is_plain = self.data.row_weights().is_none() && self.data.deviations().is_none();
        if reference.is_regression() && is_plain {
            let rise = |(errors, scaling): (&Errors, &Scaling)| (errors.after - errors.before) * scaling.scale.powi(2);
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
        let Errors { used, after, weighted, .. } = self.errors[target];
        Expected::of_unit(self.reference(), &self.outcome, target, after / used.max(1.0), (after / weighted).max(1.0))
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
        let likeness = Likeness::new(reference, &outcome.change, outcome.recentring.is_some(), self.retrainer.spread());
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
            too_few_rows_to_judge: reference.is_short,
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
}
