//! The tests that need no tolerance, and the report. `docs/method.md` gives each test's formula.

use super::case::{Case, Observed, rms_of};
use super::report::{Finding, FindingCode::*, Status, UnitReport, brief};
use super::tolerance::Specification;
use crate::linalg::ascending;
use crate::network::Network;
use crate::retrain::process::is_outlier;
use crate::retrain::statistics::{MeanSquare, Spread, mean};
use crate::retrain::step::Route;

/// A model explains little if it expects this share of its target's variance, which is half the standard deviation.
const LITTLE: f64 = 0.25;

pub(super) type Found = Option<(Finding, String)>;

impl Case<'_> {
    /// Also gives the largest share of a limit that the unit's error and guard band take up. `start` is the network
    /// before retraining, and `shift` the size of the unit's recentring.
    pub fn report(
        &self,
        start: &Network,
        route: Route,
        shift: f64,
        specification: &Specification,
        hash: &str,
    ) -> (UnitReport, f64) {
        let (grid, fitted, targets) = (&self.family.grid, &self.unit.fitted, 0..self.errors.len());
        let before = start.topology.predict(&start.weights, &fitted.inputs);
        let before: Vec<_> = targets.clone().map(|target| self.fitted_errors(&before, target)).collect();
        let after: Vec<_> = targets.clone().map(|target| self.fitted_errors(&self.outputs[0], target)).collect();
        let checked: Vec<_> = targets.clone().map(|target| self.verification_errors(target)).collect();
        let [rms_before, rms_after] =
            [&before, &after].map(|all| all.iter().map(|own| rms_of(own)).collect::<Vec<_>>());

        let mut findings: Vec<_> = self.unit.overloads.iter().map(|&row| self.overload(row)).collect();
        let (mut departure, mut next_point) = ((shift / self.view.most_shift).sqrt(), None);
        findings.extend(self.unlike(None, departure));
        for target in targets.clone() {
            let distance = self.view.distance(self.family, target, &self.estimate.targets[target].table);
            let own = (distance / self.view.most_distances[target]).sqrt();
            departure = departure.max(own);
            findings.extend(self.bad_readings(target).chain(self.verification(target, &checked[target])));
            let fit = self.poor_fit(target, rms_before[target], rms_after[target]);
            findings.extend(
                [self.unmeasured(target), self.noisy(target), self.unlike(Some(target), own), fit]
                    .into_iter()
                    .flatten(),
            );
            findings.extend(self.explains_little(target, rms_after[target], &mut next_point));
        }
        let conformity = self.conformity(specification, &after, &checked);
        findings.extend(conformity.findings);
        // A point that overloads the meter stays unmeasured, and would be asked for without end.
        if let (Some(_), [.., _, _, last]) = (conformity.next_point.or(next_point), &self.unit.overloads[..]) {
            let reason = "Three readings overloaded the meter, so the unit cannot be shown to be good.".into();
            findings.push((self.at_rows(Finding::new(Refused, None), &[*last]), reason));
        }

        let worst = |errors: &[&[Observed]]| {
            let worst = errors.iter().copied().flatten().max_by(|a, b| a.error.total_cmp(&b.error));
            worst.map_or((0.0, 0), |own| (own.error, own.rows.numbers(own.row)[0]))
        };
        let (worst_error, worst_row) = targets.clone().map(|m| worst(&[&after[m], &checked[m]])).unzip();
        let line = |target: usize| {
            let [offset, gain] = self.view.offset_and_gain(self.family, target, &self.estimate.targets[target].table);
            (offset * self.scaling(target).scale, gain)
        };
        let (offset, gain) = targets.clone().map(line).unzip();
        let mut outliers: Vec<usize> =
            self.estimate.outliers.iter().flat_map(|&row| fitted.numbers(row)).copied().collect();
        let rows_used = (0..fitted.rows()).map(|row| fitted.numbers(row).len()).sum::<usize>() - outliers.len();
        outliers.extend(&self.unit.overloads);
        outliers = ascending(&outliers);
        let mut report = UnitReport {
            rms_before,
            worst_before: before.iter().map(|errors| worst(&[errors]).0).collect(),
            rms_after,
            expected_rms: targets.clone().map(|target| self.rms(target, self.errors[target].total())).collect(),
            worst_error,
            worst_row,
            verification_rms: checked
                .iter()
                .filter(|_| self.unit.verification.rows() > 0)
                .map(|own| rms_of(own))
                .collect(),
            margin: conformity.margins,
            offset,
            gain,
            outliers,
            rows_used,
            departure: departure.min(f64::MAX),
            too_few_rows_to_judge: self.errors.iter().any(|own| own.doubt > own.noise),
            ..UnitReport::new(route, findings, hash)
        };
        if report.status == Status::Incomplete {
            report.next_row =
                conformity.next_point.or(next_point).map(|point| grid.row_number(&self.family.reference, point));
        }
        (report, conformity.usage)
    }

    pub(super) fn name(&self, target: usize) -> String {
        self.family.reference.model.target_label(target)
    }

    fn overload(&self, row: usize) -> (Finding, String) {
        let reason = format!("Row {row} is a bad reading: it holds a meter's overload mark. It was left out.");
        (self.at_rows(Finding::new(Overload, None), &[row]), reason)
    }

    fn bad_readings(&self, target: usize) -> impl Iterator<Item = (Finding, String)> {
        self.estimate.targets[target].residuals.iter().filter(|residual| residual.is_bad).map(move |residual| {
            let (rows, error) = (self.unit.fitted.numbers(residual.row), residual.value * self.scaling(target).scale);
            let finding = self.at_rows(Finding::new(BadReading, target).with(error, None), rows);
            let (name, place, error) = (self.name(target), self.place(&finding), brief(error.abs(), 3));
            (finding, format!("Row {} is a bad reading: {name} is {error} off at {place}. It was left out.", rows[0]))
        })
    }

    fn verification(&self, target: usize, errors: &[Observed]) -> Found {
        errors.first()?;
        let variances = self.variances(&self.unit.verification.inputs, &self.outputs[1]);
        let scores = errors.iter().map(|own| (own, own.error / self.rms(target, variances[(own.row, target)])));
        let (worst, score) = scores.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let probability = self.family.test_rate() / errors.len() as f64;
        // One wrong label is no fault, so labels get the absolute test.
        let disagrees = match self.family.reference.is_regression() {
            true => is_outlier(score, self.family.responses[target].tail, self.estimate.freedom(target), probability),
            false => rms_of(errors) > self.family.reference.levels[target].scale,
        };
        disagrees.then(|| {
            let finding =
                self.at_rows(Finding::new(Verification, target).with(worst.error, None), worst.rows.numbers(worst.row));
            let (name, place, error, row) =
                (self.name(target), self.place(&finding), brief(worst.error, 3), finding.rows[0]);
            (finding, format!("The verification row {row} disagrees with the model: {name} is {error} off at {place}."))
        })
    }

    fn unmeasured(&self, target: usize) -> Found {
        let reason = || format!("There is no reading of {}, so it is not calibrated.", self.name(target));
        (self.points(target) == 0).then(|| (Finding::new(NotMeasured, target), reason()))
    }

    fn noisy(&self, target: usize) -> Found {
        let (spread, scatter, rate) =
            (&self.view.scatters[target], self.estimate.scatter(self.family, target), self.family.test_rate());
        let scatter = MeanSquare { value: scatter.value.min(self.network_scatter(target)), ..scatter };
        // With less than one reading to spare, the residuals are the prior's doing.
        let is_rare = |spread: &Spread| scatter.freedom >= 1.0 && spread.tail(scatter) < rate;
        let is_short = 3 * self.points(target) <= 2 * self.family.grid.rows.len();
        let is_rare_from_few = || {
            !is_short
                || self.view.scatter_after(self.family, target, self.points(target)).is_none_or(|own| is_rare(&own))
        };
        (self.family.reference.is_regression() && is_rare(spread) && is_rare_from_few()).then(|| {
            let [rms, usual, limit] =
                [scatter.value, spread.mean, spread.limit(rate, scatter.freedom)].map(|own| self.rms(target, own));
            let reason = format!(
                "{} scatters by {} rms, where the usual is {}.",
                self.name(target),
                brief(rms, 3),
                brief(usual, 3)
            );
            (Finding::new(Noisy, target).with(rms, limit), reason)
        })
    }

    /// A unit that the network follows closely is not noisy, even if the family's kernel cannot follow its shape.
    fn network_scatter(&self, target: usize) -> f64 {
        let (rows, count) = (&self.unit.fitted, self.points(target) as f64);
        let spent = self.family.reference.parameters / self.errors.len() as f64;
        let square = |row| {
            rows.precisions[(row, target)] * (self.outputs[0][(row, target)] - rows.targets[(row, target)]).powi(2)
        };
        if count > 2.0 * spent {
            self.used(target).map(square).sum::<f64>() / (count - spent) / rows.usual_precision(target)
        } else {
            f64::INFINITY
        }
    }

    fn unlike(&self, target: Option<usize>, departure: f64) -> Found {
        (departure > 1.0).then(|| {
            let part = target.map_or("the range of its inputs".into(), |target| self.name(target));
            let whom = if self.family.pilots() == 0 { "the reference" } else { "its family" };
            let reason = format!(
                "It is unlike {whom}: {part} lies {} times as far off as a sound unit's may.",
                brief(departure, 3)
            );
            (Finding::new(UnlikeFamily, target).with(departure, 1.0), reason)
        })
    }

    /// The network's residuals get the test for noise, with all that the readings themselves leave unknown as the usual.
    fn poor_fit(&self, target: usize, before: f64, rms: f64) -> Found {
        let (expected, name) = (&self.errors[target], || self.name(target));
        let usual = expected.noise
            + expected.table
            + expected.doubt
            + self.family.reference.noise[target].value * expected.gain.max(1.0);
        let spread = &self.view.scatters[target];
        // From few points the network is fitted only to within twice that.
        let allowed = self.rms(target, usual) * if self.estimate.layout.is_full { 1.0 } else { 2.0 };
        let ratio = MeanSquare { value: spread.mean * (rms / allowed).powi(2), freedom: self.points(target) as f64 };
        let reason = match () {
            () if !self.family.reference.is_regression() || spread.tail(ratio) >= self.family.test_rate() => {
                return None;
            }
            () if rms > before => format!(
                "The step made the error worse: {} went from {} to {} rms.",
                name(),
                brief(before, 3),
                brief(rms, 3)
            ),
            () => format!(
                "The fit is at fault: the network misses {} by {} rms, and the readings allow {}.",
                name(),
                brief(rms, 3),
                brief(self.rms(target, usual), 3)
            ),
        };
        Some((Finding::new(PoorFit, target).with(rms, self.rms(target, usual)), reason))
    }

    /// The one absolute test. The variance is the unit's or the reference's, whichever is less.
    fn explains_little(&self, target: usize, fitted_rms: f64, next_point: &mut Option<usize>) -> Found {
        let (reference, expected, name) = (&self.family.reference, &self.errors[target], || self.name(target));
        let variance = reference.levels[target].scale.powi(2);
        let most = LITTLE * variance * expected.gain.min(1.0);
        let figures = |own: f64| [own, most].map(|own| self.rms(target, own));
        let of_reference =
            reference.noise[target].value + mean(self.family.grid.range().map(|at| self.family.grid.doubt(at, target)));
        if self.points(target) == 0 || (expected.total() < most && of_reference < LITTLE * variance) {
            return None;
        }
        let ([rms, limit], deviation) = (figures(expected.total()), brief(self.rms(target, variance), 3));
        let variances = &self.estimate.targets[target].variances;
        let next = self.unmeasured_points(target).into_iter().max_by(|&a, &b| variances[a].total_cmp(&variances[b]));
        let (code, reason) = if of_reference >= LITTLE * variance {
            let error = brief(self.rms(target, of_reference), 3);
            (
                ExplainsLittle,
                format!(
                    "Even the reference's model explains little of {}: its error is {error} rms, and the target's deviation {deviation}. Is an input missing?",
                    name()
                ),
            )
        } else if !self.estimate.layout.is_full && expected.noise + expected.doubt < most && next.is_some() {
            *next_point = next;
            (TooFewPoints, format!("So few points say little of {}: its error may be {} rms.", name(), brief(rms, 3)))
        } else if expected.gain < LITTLE * LITTLE {
            (
                ExplainsLittle,
                format!(
                    "{} hardly follows the inputs, as from a stuck sensor: it varies by {} rms, and the reference's by {deviation}.",
                    name(),
                    brief(2.0 * limit, 3)
                ),
            )
        } else {
            let cause = if self.estimate.layout.is_full && 2.0 * fitted_rms < limit {
                "The network follows the readings, but no smooth change of the reference confirms it between them"
            } else if 2.0 * expected.miss > expected.total() {
                "The fit is at fault"
            } else {
                "The readings hardly follow the inputs"
            };
            (
                ExplainsLittle,
                format!(
                    "{cause}: the model explains little of {}, with an expected error of {} rms where the target's deviation is {deviation}.",
                    name(),
                    brief(rms, 3)
                ),
            )
        };
        Some((Finding::new(code, target).with(rms, limit), reason))
    }
}
