//! What retraining says of a unit.

use crate::model::Model;
use serde::{Deserialize, Serialize};

/// The verdict on a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Calibrated, with nothing amiss.
    Ok,
    /// Calibrated, but a person should look.
    Suspect,
    /// It misses the tolerance, or could not be calibrated.
    Failed,
}

/// How a unit's weights were reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    /// They are the reference's.
    Unchanged,
    /// By one linear step.
    OneStep,
    /// By several, with the same factorisation.
    RepeatedSteps,
    /// By Levenberg-Marquardt, from where the steps ended.
    Refit,
}

impl Status {
    /// As in JSON and CSV.
    pub fn as_str(self) -> &'static str {
        ["ok", "suspect", "failed"][self as usize]
    }
}

impl Route {
    /// As in JSON and CSV.
    pub fn as_str(self) -> &'static str {
        ["unchanged", "one-step", "repeated-steps", "refit"][self as usize]
    }
}

/// The verdict on one unit, with its figures. Lists of errors hold one per target, in the data's units; they are empty
/// for a unit whose data were refused. Rows are numbered from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct UnitReport {
    /// The verdict.
    pub status: Status,
    /// Why it is not ok; empty if it is.
    pub reasons: Vec<String>,
    /// How the weights were reached.
    pub route: Route,
    /// Of the reference model, over the rows used.
    pub rms_before: Vec<f64>,
    /// Of the unit's model, over the rows used. With few rows it is near zero by construction.
    pub rms_after: Vec<f64>,
    /// The error to expect across the reference's range, at points that were not fitted.
    pub expected_rms: Vec<f64>,
    /// The largest error in size, over the rows used and the verification rows.
    pub worst_error: Vec<f64>,
    /// The row where it lies.
    pub worst_row: Vec<usize>,
    /// Over the verification rows; empty without them.
    pub verification_rms: Vec<f64>,
    /// Rows judged to be bad readings, and left out of the fit.
    pub outliers: Vec<usize>,
    /// The number of rows that were fitted.
    pub rows_used: usize,
    /// How far the unit lies from its family. Past 1 it is suspect.
    pub departure: f64,
    /// Whether the reference's table is so short that its model all but passes through every point. The expected
    /// error is then a rough guess, which only verification rows can confirm.
    pub too_few_rows_to_judge: bool,
    /// The hash of the retrainer that made it.
    pub retrainer: String,
}

/// A unit's own model, and the verdict on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Retrained {
    /// The unit's model.
    pub model: Model,
    /// The verdict.
    pub report: UnitReport,
}

/// Three significant digits, for a message.
pub(crate) fn brief(value: f64) -> String {
    let rounded = format!("{value:.2e}");
    let Some((digits, power)) = rounded.split_once('e') else { return rounded };
    // By whole numbers, since parsing a float takes a table of 10 kB.
    let whole = |text: &str| text.replace('.', "").parse::<i32>().unwrap_or_default();
    match whole(power) {
        power @ -3..6 => (f64::from(whole(digits)) * 10f64.powi(power + 3) / 1e5).to_string(),
        power => format!("{}e{power}", f64::from(whole(digits)) / 100.0),
    }
}

#[cfg(test)]
mod tests {
    use super::brief;

    #[test]
    fn brief_numbers_are_those_that_three_digits_stand_for() {
        for step in -20_000..20_000 {
            let value = (-1.003f64).powi(step);
            let rounded: f64 = format!("{value:.2e}").parse().unwrap();
            let is_plain = (1e-3..1e6).contains(&rounded.abs());
            assert_eq!(brief(value), if is_plain { format!("{rounded}") } else { format!("{rounded:e}") });
        }
        assert_eq!([0.0, 999_999.0, 0.000_999_9, f64::INFINITY].map(brief), ["0", "1e6", "0.001", "inf"]);
    }
}
