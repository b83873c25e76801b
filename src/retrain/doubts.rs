//! What an engineer should be told of a unit, in the data's units.

use super::UnitReport;
use super::likeness::{Likeness, SHAPE, parts};
use super::report::brief;
use super::verdict::Case;
use crate::linalg::ascending_order;

/// A unit is noisy past this many times the usual rms, unless so little is left of its change that misfit explains it.
const MOST_NOISE: f64 = 3.0;
const MISFIT_OF_CHANGE: f64 = 0.05;
/// From few rows, the finer part of a change cannot be told from noise.
const MISFIT_OF_CHANGE_FROM_FEW: f64 = 0.25;
/// With pilots, a large change excuses no more than this factor in mean square.
const MOST_EXCUSE: f64 = 2.0;
/// Verification rows disagree past this many times the expected rms.
const MOST_DISAGREEMENT: f64 = 4.0;
/// A unit that is left with this fraction of a target's standard deviation as its error was not calibrated.
const HOPELESS: f64 = 0.5;
const LISTED_ROWS: usize = 5;

impl Case<'_> {
    /// The largest mean square that is not a fault. A large change of shape leaves a misfit, even with no noise at all.
    fn excused_scatter(&self, target: usize, usual: f64) -> f64 {
        let reference = self.reference();
        let (bar, shape) = (MOST_NOISE * MOST_NOISE * usual, parts(&reference.points, &self.outcome.change)[SHAPE]);
        let is_like_pilots = self.outcome.is_full || self.data.rows() >= reference.data.inputs.rows();
        let of_shape = |share: f64| share * share * shape * reference.unwhiten[target];
        match self.retrainer.spread().filter(|spread| spread.is_telling() && is_like_pilots) {
            // The pilots' noise holds the misfit of a usual change already.
            Some(spread) => bar * (shape / spread.usual_parts(reference)[SHAPE]).clamp(1.0, MOST_EXCUSE),
            None => bar.max(of_shape(if self.outcome.is_full { MISFIT_OF_CHANGE } else { MISFIT_OF_CHANGE_FROM_FEW })),
        }
    }

    /// Why the unit counts as not calibrated at all, if it does.
    pub fn hopeless(&self) -> Option<String> {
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
    pub fn doubts(&self, report: &UnitReport, likeness: &Likeness, has_tolerance: bool) -> Vec<String> {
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
            // At the weight of its usual reading, so that those which it states to be noisy are not held against it.
            let scatter = expected.settled * (errors.weighted / errors.after).min(1.0);
            let is_known = self.retrainer.spread().is_some() || !reference.is_short;
            if errors.used == 0.0 {
                doubts.push(format!("{} has no reading, so its calibration is a guess.", name(target)));
            } else if is_known
                && scatter > MOST_NOISE * MOST_NOISE * usual
                && scatter > self.excused_scatter(target, usual)
            {
                let [noise, usual] = [scatter, usual].map(|mean_square| brief(reference.rms(target, mean_square)));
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
