//! A unit against its tolerance. A measured point is judged by its error, and any other by a guard band.

use super::case::{Case, Observed, rms_of};
use super::report::{Finding, FindingCode::*, brief};
use super::tolerance::Specification;
use crate::retrain::family::scale_of_worst;
use crate::retrain::geometry::{SAME_POINT, nearest, spread_out};
use crate::retrain::statistics::{PRIOR_PILOTS, student_limit};

#[derive(Default)]
pub(super) struct Conformity {
    pub findings: Vec<(Finding, String)>,
    /// For each target, in the data's units.
    pub margins: Vec<f64>,
    /// The largest share of a limit that is taken up.
    pub usage: f64,
    pub next_point: Option<usize>,
    /// Of the bound that chose it.
    urgency: f64,
}

/// An error, or a bound on one, in the data's units.
#[derive(Clone, Copy)]
struct Bound<T> {
    error: f64,
    limit: f64,
    at: T,
}

impl<T> Bound<T> {
    fn usage(&self) -> f64 {
        self.error / self.limit.max(f64::MIN_POSITIVE)
    }

    fn figures(&self) -> [String; 2] {
        [self.error, self.limit].map(|figure| brief(figure, 3))
    }
}

impl Conformity {
    /// Takes in some bounds of the present target, and gives the worst if it is over its limit.
    fn worst<T>(&mut self, bounds: impl IntoIterator<Item = Bound<T>>) -> Option<Bound<T>> {
        let margin = self.margins.last_mut()?;
        let bounds = bounds.into_iter().inspect(|bound| *margin = margin.min(bound.limit - bound.error));
        let worst = bounds.max_by(|a, b| a.usage().total_cmp(&b.usage()))?;
        self.usage = self.usage.max(worst.usage());
        (worst.error > worst.limit).then_some(worst)
    }

    /// Only the most urgent request for a point is kept.
    fn ask(&mut self, point: usize, urgency: f64, finding: Finding, reason: String) {
        if urgency > self.urgency {
            self.findings.retain(|(finding, _)| !matches!(finding.code, TooFewPoints | DoubtfulReading));
            self.findings.push((finding, reason));
            (self.next_point, self.urgency) = (Some(point), urgency);
        }
    }
}

impl Case<'_> {
    /// The reference's points at which the unit has no reading of this target, good or bad.
    pub(super) fn unmeasured_points(&self, target: usize) -> Vec<usize> {
        let (reference, grid) = (&self.family.reference, &self.family.grid);
        let (mut is_measured, mut places) = (vec![false; grid.rows.len()], grid.places.select_rows(&[]));
        for rows in [&self.unit.fitted, &self.unit.verification] {
            let own = rows.select(&rows.measured(target).collect::<Vec<_>>());
            grid.settings(reference, &own).into_iter().for_each(|point| is_measured[point] = true);
            places.append(&reference.places(&own.inputs));
        }
        let is_wanted = |point: usize| !is_measured[point] && reference.readings.is_measured(grid.rows[point], target);
        let points: Vec<usize> = grid.measured().filter(|&point| is_wanted(point)).collect();
        // As many points as the reference has, but placed otherwise, are a full measurement too if they leave no gap.
        let is_near = |&point: &usize| {
            nearest(&places, 0..places.rows(), grid.places.row(point)).1 < 2.0 * grid.spacings[point].max(grid.spacing)
        };
        let distinct = || spread_out(&places, &places.select_rows(&[]), SAME_POINT, grid.rows.len()).len();
        if places.rows() >= grid.rows.len() && points.iter().all(is_near) && distinct() == grid.rows.len() {
            Vec::new()
        } else {
            points
        }
    }

    /// `fitted` and `checked` hold each target's errors at the rows used and at the verification rows.
    pub(super) fn conformity(
        &self,
        specification: &Specification,
        fitted: &[Vec<Observed>],
        checked: &[Vec<Observed>],
    ) -> Conformity {
        let mut conformity = Conformity::default();
        for target in (0..fitted.len()).filter(|_| !specification.tolerance.is_empty()) {
            conformity.margins.push(f64::MAX);
            let judge = Judge {
                case: self,
                specification,
                target,
                unmeasured: self.unmeasured_points(target),
                span: self.family.reference.span(target),
            };
            judge.rms(&mut conformity, &fitted[target], &checked[target]);
            if judge.limit(1.0).is_finite() {
                let confirmed = self.confirmed_errors(target);
                judge.measured_points(&mut conformity, fitted[target].iter().chain(&checked[target]).chain(&confirmed));
                judge.other_points(&mut conformity);
            }
        }
        conformity
    }
}

/// Of one target.
struct Judge<'a> {
    case: &'a Case<'a>,
    specification: &'a Specification,
    target: usize,
    unmeasured: Vec<usize>,
    span: f64,
}

impl Judge<'_> {
    fn limit(&self, reading: f64) -> f64 {
        self.specification.tolerance.point_limit(self.target, self.span, reading)
    }

    /// At a point of the grid, if the table is off by `shift` and then by `band`, in scaled values.
    fn bound<T>(&self, point: usize, shift: f64, band: f64, at: T) -> Bound<T> {
        let (scaling, miss) = (self.case.scaling(self.target), self.case.misses[(point, self.target)]);
        let reading = scaling.offset + scaling.scale * self.case.estimate.targets[self.target].table[point];
        Bound { error: scaling.scale * ((miss - shift).abs() + band), limit: self.limit(reading), at }
    }

    fn setting(&self, error: &Observed) -> usize {
        self.case.family.grid.settings(&self.case.family.reference, &error.rows.select(&[error.row]))[0]
    }

    fn rms(&self, conformity: &mut Conformity, fitted: &[Observed], checked: &[Observed]) {
        let Self { case, target, .. } = *self;
        let (limit, expected) = (self.specification.tolerance.rms_limit(target), &case.errors[target]);
        let variances = &case.estimate.targets[target].variances;
        let next = self.unmeasured.iter().copied().max_by(|&a, &b| variances[a].total_cmp(&variances[b]));
        let score = case.view.rms_score(case.family, target, case.points(target));
        let guard = next.map_or(1.0, |_| score.limit(self.specification.risk).powi(2) / score.mean_square);
        let bound = expected.total() + (guard - 1.0).max(0.0) * (expected.noise + expected.table);
        // Any rows can hold a unit back, but only a full table shows its rms.
        let seen = rms_of(checked).max(rms_of(fitted));
        let shown = if case.estimate.layout.is_full { seen } else { 0.0 };
        let Some(worst) = conformity.worst([Bound { error: case.rms(target, bound).max(seen), limit, at: () }]) else {
            return;
        };
        let (name, [error, most]) = (case.name(target), worst.figures());
        match next.filter(|_| shown <= limit) {
            Some(point) => {
                let reason = format!(
                    "The rms error of {name} may be {error}, over the limit of {most}, until more points are measured."
                );
                conformity.ask(
                    point,
                    worst.usage(),
                    Finding::new(TooFewPoints, target).with(worst.error, limit),
                    reason,
                );
            }
            None => {
                let error = if next.is_some() { shown } else { worst.error };
                let reason = format!("The rms error of {name} is {}, over the limit of {most}.", brief(error, 3));
                conformity.findings.push((Finding::new(OutOfTolerance, target).with(error, limit), reason));
            }
        }
    }

    fn measured_points<'a>(&self, conformity: &mut Conformity, errors: impl Iterator<Item = &'a Observed<'a>> + Clone) {
        let Self { case, target, .. } = *self;
        let bounds = errors.map(|own| Bound { error: own.error, limit: self.limit(own.reading), at: own });
        let Some(worst) = conformity.worst(bounds.clone()) else { return };
        let (Observed { rows, row, .. }, breaches) =
            (*worst.at, bounds.filter(|bound| bound.error > bound.limit).count());
        let finding = |code| case.at_rows(Finding::new(code, target).with(worst.error, worst.limit), rows.numbers(row));
        let ([error, limit], number, place) =
            (worst.figures(), rows.numbers(row)[0], case.place(&finding(OutOfTolerance)));
        let reason = format!(
            "The error of {} is {error} at row {number} ({place}), over the limit of {limit}.",
            case.name(target)
        );
        // From few points the network is fitted loosely, so an error that the completed table does not share is no fault.
        let residuals = &case.estimate.targets[target].residuals;
        let scale = case.scaling(target).scale;
        let is_shared = std::ptr::eq(rows, &case.unit.fitted)
            && residuals.iter().any(|own| own.row == row && scale * own.value.abs() > worst.limit);
        if let Some(next) =
            self.nearest_unmeasured(self.setting(worst.at)).filter(|_| !is_shared && !case.estimate.layout.is_full)
        {
            conformity.ask(next, worst.usage(), finding(TooFewPoints), format!("{reason} More points may mend that."));
        // While measuring goes on, one reading may be the rig's fault, and among few it drags its neighbours along.
        } else if (breaches == 1 || !case.estimate.layout.is_full)
            && !self.unmeasured.is_empty()
            && !rows.is_repeated(row)
        {
            conformity.ask(
                self.setting(worst.at),
                f64::INFINITY,
                finding(DoubtfulReading),
                format!("{reason} Repeat that reading."),
            );
        } else {
            conformity.findings.push((finding(OutOfTolerance), reason));
        }
    }

    fn other_points(&self, conformity: &mut Conformity) {
        let Self { case, target, .. } = *self;
        let (grid, variances, name) = (&case.family.grid, &case.estimate.targets[target].variances, case.name(target));
        let finding = |code, bound: &Bound<usize>| {
            case.at_point(Finding::new(code, target).with(bound.error, bound.limit), bound.at)
        };

        // Nothing was replayed between the reference's points, so the band there is Student's.
        let width =
            student_limit(self.specification.risk / 2.0, PRIOR_PILOTS + case.family.reference.noise[target].freedom);
        let known = |point: usize| if self.unmeasured.is_empty() { variances[point] } else { 0.0 };
        let band = |point| width * (case.errors[target].gain * grid.doubt(point, target) + known(point)).sqrt();
        // A wide band that is mostly the unit's own doing is no fault of the reference's.
        let advice =
            |point| if grid.doubt(point, target) > known(point) { " Give the reference a point there." } else { "" };
        if let Some(worst) = conformity.worst(grid.between().map(|point| self.bound(point, 0.0, band(point), point))) {
            let (finding, [error, limit]) = (finding(CoarseReference, &worst), worst.figures());
            let reason = format!(
                "Between the reference's points, near {}, the error of {name} may reach {error}, over the limit of {limit}.{}",
                case.place(&finding),
                advice(worst.at)
            );
            match self
                .nearest_unmeasured(worst.at)
                .filter(|_| case.scaling(target).scale * band(worst.at) <= worst.limit)
            {
                Some(point) => self.ask_near(conformity, point, worst),
                None => conformity.findings.push((finding, reason)),
            }
        }
        if self.unmeasured.is_empty() {
            return;
        }

        // The replayed guard band is for the worst of all these points, so each gets its part by its own deviation.
        let deviation = |point: usize| (variances[point] + case.noise_at(point, target)).sqrt();
        let shares: Vec<f64> = self
            .unmeasured
            .iter()
            .map(|&point| deviation(point) / self.bound(point, 0.0, 0.0, ()).limit.max(f64::MIN_POSITIVE))
            .collect();
        let many = scale_of_worst(shares.iter().map(|share| share.min(f64::MAX)))
            / shares.iter().fold(0.0, |most, share| share.max(most));
        let score = case.view.worst_score(case.family, case.points(target));
        let width = score.limit(self.specification.risk) * many.max(1.0);
        // The network's miss is seldom greatest where the table's error is, so the two add as squares.
        let band = |point: usize| {
            (width * deviation(point)).hypot(case.misses[(point, target)]) - case.misses[(point, target)].abs()
        };
        if let Some(worst) =
            conformity.worst(self.unmeasured.iter().map(|&point| self.bound(point, 0.0, band(point), point)))
        {
            self.ask_near(conformity, worst.at, worst);
        }
        // Any one reading may be bad, so the usual worst error must also pass with each left out in turn.
        let usual = 2.0;
        let without = |(row, points, changes): (usize, &[usize], Vec<[f64; 2]>)| {
            let bound = |(point, [shift, added]): (usize, [f64; 2])| {
                self.bound(point, shift, usual * (variances[point] + added).sqrt(), (point, row, shift))
            };
            let measured = points.iter().copied().take_while(|point| grid.measured().contains(point));
            measured.zip(changes).map(bound).max_by(|a, b| a.usage().total_cmp(&b.usage()))
        };
        let Some(worst) = conformity.worst(case.estimate.influences(target).filter_map(without)) else { return };
        let ((point, row, shift), rows) = (worst.at, &case.unit.fitted);
        let at_point = Bound { error: worst.error, limit: worst.limit, at: point };
        // More than half of the bound is that reading's own pull.
        if 2.0 * case.scaling(target).scale * shift.abs() > worst.error
            && !rows.is_repeated(row)
            && conformity.next_point.is_none()
        {
            let finding = case.at_rows(finding(DoubtfulReading, &at_point), rows.numbers(row));
            let ([error, limit], number, place) = (worst.figures(), finding.rows[0], case.place(&finding));
            let reason = format!(
                "If row {number} ({place}) is a bad reading, the error of {name} may reach {error}, over the limit of {limit}. Repeat that reading."
            );
            conformity.ask(
                self.setting(&Observed { rows, row, reading: 0.0, error: 0.0 }),
                worst.usage(),
                finding,
                reason,
            );
        } else if let Some(next) = self.nearest_unmeasured(point) {
            self.ask_near(conformity, next, at_point);
        }
    }

    fn nearest_unmeasured(&self, point: usize) -> Option<usize> {
        let places = &self.case.family.grid.places;
        self.unmeasured.first().map(|_| nearest(places, self.unmeasured.iter().copied(), places.row(point)).0)
    }

    fn ask_near(&self, conformity: &mut Conformity, next: usize, worst: Bound<usize>) {
        let finding =
            self.case.at_point(Finding::new(TooFewPoints, self.target).with(worst.error, worst.limit), worst.at);
        let (name, place, [error, limit]) = (self.case.name(self.target), self.case.place(&finding), worst.figures());
        let reason = format!(
            "The error of {name} may reach {error} at {place}, over the limit of {limit}, until more points are measured."
        );
        conformity.ask(next, worst.usage(), finding, reason);
    }
}
