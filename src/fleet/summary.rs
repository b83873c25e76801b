//! A fleet's reports taken together.

use crate::linalg::median;
use crate::retrain::{Retrainer, Status, UnitReport, brief};
use serde::Serialize;

/// The fleet has drifted once its median unit passes any of these: a departure from the family; an error before
/// retraining, against the targets' standard deviation; an error after, against the reference's.
const MOST_DEPARTURE: f64 = 0.6;
const MOST_CHANGE: f64 = 0.5;
const MOST_MISFIT: f64 = 2.5;
/// A remainder this small against the change is no reason to train again.
const SLIGHT: f64 = 0.02;

/// A fleet's reports taken together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct FleetSummary {
    /// The number of units.
    pub units: usize,
    /// How many are ok.
    pub ok: usize,
    /// How many are suspect.
    pub suspect: usize,
    /// How many failed.
    pub failed: usize,
    /// The share that are ok, from 0 to 1.
    #[serde(rename = "yield")]
    pub yield_share: f64,
    /// Per target, in the data's units.
    pub median_rms_before: Vec<f64>,
    /// Per target, in the data's units.
    pub median_rms_after: Vec<f64>,
    /// Per target, in the data's units.
    pub median_expected_rms: Vec<f64>,
    /// What concerns the fleet as a whole, such as a drift away from the reference.
    pub warnings: Vec<String>,
}

impl Retrainer {
    /// The yield of some units that this retrainer calibrated, and a warning if they have drifted from the reference.
    pub fn summarize(&self, reports: &[&UnitReport]) -> FleetSummary {
        let count = |status| reports.iter().filter(|report| report.status == status).count();
        let middle = |figure: &dyn Fn(&UnitReport) -> Option<f64>| {
            let upper = |sign: f64| {
                median(&reports.iter().filter_map(|report| Some(sign * figure(report)?)).collect::<Vec<_>>())
            };
            // Of an even count, the mean of the two in the middle.
            0.5 * (upper(1.0) - upper(-1.0))
        };
        let by_target = |figures: fn(&UnitReport) -> &Vec<f64>| -> Vec<f64> {
            (0..self.model().target_scaling().len())
                .map(|target| middle(&|report| figures(report).get(target).copied()))
                .collect()
        };
        let (before, after) = (by_target(|report| &report.rms_before), by_target(|report| &report.rms_after));
        let mut warnings = Vec::new();
        let is_off_centre = middle(&|report| (report.rows_used > 0).then_some(report.departure)) > MOST_DEPARTURE;
        let has_drifted = |(target, (usual, variation)): &(usize, (f64, f64))| {
            let (before, after) = (before[*target], after[*target]);
            before > MOST_CHANGE * variation || after > (MOST_MISFIT * usual).max(SLIGHT * before)
        };
        if let Some(target) =
            self.yardsticks().enumerate().find(has_drifted).map(|(target, _)| target).or(is_off_centre.then_some(0))
        {
            warnings.push(format!(
                "The units have drifted from the reference: the median error of {} is {} before retraining and {} after. \
                 Train again on a recent, typical unit.",
                self.model().target_label(target),
                brief(before[target]),
                brief(after[target])
            ));
        }
        if reports.iter().any(|report| report.too_few_rows_to_judge) {
            warnings.push(
                "There are too few rows to judge the error between the points. Measure more, or add verification rows."
                    .into(),
            );
        }
        FleetSummary {
            units: reports.len(),
            ok: count(Status::Ok),
            suspect: count(Status::Suspect),
            failed: count(Status::Failed),
            yield_share: count(Status::Ok) as f64 / reports.len().max(1) as f64,
            median_rms_before: before,
            median_rms_after: after,
            median_expected_rms: by_target(|report| &report.expected_rms),
            warnings,
        }
    }
}
