//! Learning a family from its members: screen them, find each one's change, tune the kernel with each left out in turn,
//! and record how each fares when judged by the others.

use super::estimate::Residual;
use super::grid::Grid;
use super::plan::Planner;
use super::recentre::Recentring;
use super::reference::Reference;
use super::response::{Family, HEAVIEST_TAIL, Member, Response, Scores};
use super::rows::Rows;
use super::survey::{Outline, Survey};
use super::view::{LENGTHS, NOISE_VARIATION, View};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::linalg::{Matrix, add_scaled, ascending_order, median, order_by, scale};
use crate::model::Model;
use crate::parallel::{Desk, Tick};
use crate::random::sample_rows;
use crate::retrain::geometry::{nearest_each, square_distance};
use crate::retrain::process::{Kernel, Sample, tune};
use crate::retrain::readings::{Readings, Unit, compare};
use crate::retrain::statistics::{MeanSquare, PRIOR_PILOTS, Spread, mean};
use serde::{Deserialize, Serialize};
use statrs::distribution::{Continuous, StudentsT};

/// More pilots than this teach little more, and cost every unit time.
pub const MOST_PILOTS: usize = 48;
/// A kernel is tuned on this many rows of each member, and on members until it has 32 times as many.
const TUNING_ROWS: usize = 48;

/// A pilot that was kept out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RejectedPilot {
    /// Its place among the pilots that were given, or in the fleet.
    pub index: usize,
    /// Its serial, if it came in a fleet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serial: Option<String>,
    /// Why.
    pub reason: String,
}

/// A member while it is studied.
struct Candidate {
    /// `None` for the reference.
    index: Option<usize>,
    /// Without its readings, which join it at the end, so that a survey is light to send.
    member: Member,
    /// Its rows as they came; recentred; and those without its bad readings.
    readings: Readings,
    rows: Readings,
    clean: Readings,
}

impl Family {
    /// Also gives the pilots that were kept out, by their place among `pilots`.
    pub async fn learn(
        model: &Model,
        (name, data): (&str, &Dataset),
        pilots: &[(String, &Dataset)],
        rate: f64,
        desk: Option<&Desk>,
        tick: Tick<'_>,
    ) -> Result<(Self, Vec<RejectedPilot>)> {
        let (reference, modes) = Reference::new(model, data).map_err(|error| error.within("the reference"))?;
        let alone = Self::alone(Grid::new(&reference, &modes)?, reference, rate)?;
        let (mut candidates, mut rejected) = (Vec::new(), Vec::new());
        let mut reject =
            |index, reason: &str| rejected.push(RejectedPilot { index, serial: None, reason: reason.into() });
        for (index, (name, pilot)) in pilots.iter().enumerate() {
            let readings = Unit::new(model, pilot).map_err(|error| error.within(name))?.fitted;
            let is_short = |m| 2 * readings.measured(m).count() < alone.reference.readings.measured(m).count();
            match (0..alone.reference.targets()).any(is_short) {
                true => reject(index, "It has under half the reference's readings."),
                false => candidates.push((index, readings.targets)),
            }
        }
        // Only the targets are kept, since a large fleet's readings would take twice its memory. They seldom tie.
        let readings = |at: usize| Unit::new(model, pilots[candidates[at].0].1).unwrap_or_default().fitted;
        let order = order_by(candidates.len(), &|a, b| {
            compare(candidates[a].1.values(), candidates[b].1.values()).then_with(|| readings(a).compare(&readings(b)))
        });
        let sampled = sample_rows(candidates.len(), MOST_PILOTS).into_iter();
        let sampled = sampled.map(|at| (Some(candidates[order[at]].0), readings(order[at])));
        let all = [(None, alone.reference.readings.clone())].into_iter().chain(sampled);
        let mut candidates: Vec<Candidate> = all.map(|(index, readings)| alone.candidate(index, readings)).collect();
        candidates.iter_mut().for_each(|own| own.member.name = own.index.map_or(name, |at| &pilots[at].0).into());

        // Gross faults show with no family. Finer ones show against the others, and the family is then learnt again.
        let mut scores = alone.first_scores(&mut candidates, desk, tick).await?;
        let (mut family, fewest) = (None, (2 * candidates.len()).div_ceil(3));
        for _ in 0..2 {
            let count = candidates.len();
            for (at, reason) in faults(&scores, alone.test_rate()).into_iter().enumerate().rev() {
                if let (Some(index), Some(reason), true) = (candidates[at].index, reason, candidates.len() > fewest) {
                    reject(index, reason);
                    candidates.remove(at);
                }
            }
            if candidates.len() > 1 && (family.is_none() || candidates.len() < count) {
                let learnt = alone.with_members(&candidates, desk, tick).await?;
                scores = learnt.responses.iter().map(|response| response.scores.clone()).collect();
                family = Some(learnt);
            }
        }
        let order = order_by(rejected.len(), &|a, b| rejected[a].index.cmp(&rejected[b].index));
        family
            .iter_mut()
            .flat_map(|family| &mut family.members)
            .zip(candidates)
            .for_each(|(member, own)| member.readings = own.readings);
        Ok((family.unwrap_or(alone), order.iter().map(|&at| rejected[at].clone()).collect()))
    }

    /// With no pilots.
    fn alone(grid: Grid, reference: Reference, false_alarm_rate: f64) -> Result<Self> {
        let members = vec![Member { name: String::new(), readings: reference.readings.clone(), shift: 0.0 }];
        let mut family = Self { reference, grid, members, responses: Vec::new(), probes: Vec::new(), false_alarm_rate };
        let (points, Reference { readings, noise, .. }) = (family.grid_points(), &family.reference);
        for (target, noise) in noise.iter().enumerate() {
            let residual = |(point, &row): (usize, &usize)| {
                let error = readings.targets[(row, target)] - points.outputs[(point, target)];
                readings.is_measured(row, target).then(|| error * readings.precisions[(row, target)].sqrt())
            };
            let residuals: Vec<_> = family.grid.rows.iter().enumerate().map(residual).collect();
            let known: Vec<f64> = residuals.iter().flatten().copied().collect();
            let tail = if noise.freedom > 0.5 * known.len() as f64 { tail(&known) } else { HEAVIEST_TAIL };
            family.responses.push(Response {
                residuals: vec![residuals],
                tail,
                ..Response::new(&family.reference, &points, target)
            });
        }
        family.probes = Planner::new(&family, &View::new(&family, None, None)).take(PROBES).collect();
        Ok(family)
    }

    fn candidate(&self, index: Option<usize>, readings: Readings) -> Candidate {
        let recentred = Recentring::find(&self.reference, &self.grid, &readings);
        let shift = recentred.as_ref().map_or(0.0, |(map, _)| map.size(&self.reference, &self.grid));
        let rows = recentred.map_or(readings.clone(), |(_, rows)| rows);
        Candidate { index, member: Member { shift, ..Default::default() }, readings, clean: rows.clone(), rows }
    }

    async fn survey(
        &self,
        plan: Option<Vec<usize>>,
        candidates: &[Candidate],
        desk: Option<&Desk>,
        tick: Tick<'_>,
    ) -> Result<Vec<Outline>> {
        Survey::new(self, plan).outlines(&candidates.iter().map(|own| &own.rows).collect::<Vec<_>>(), desk, tick).await
    }

    /// Each candidate's scatter, and its distance from the median table. Also finds its bad readings.
    async fn first_scores(
        &self,
        candidates: &mut [Candidate],
        desk: Option<&Desk>,
        tick: Tick<'_>,
    ) -> Result<Vec<Vec<Scores>>> {
        if candidates.len() == 1 {
            return Ok(Vec::new());
        }
        let estimates = self.survey(None, candidates, desk, tick).await?;
        candidates.iter_mut().zip(&estimates).for_each(|(own, found)| own.clean = own.rows.without(&found.outliers));
        let of_target = |target: usize| {
            let tables: Vec<&[f64]> = estimates.iter().map(|estimate| &estimate.targets[target].table[..]).collect();
            let distances = distances(&tables, self.grid.rows.len());
            // The reference's model was fitted to it, so its own scatter says nothing yet.
            let pilots: Vec<MeanSquare> =
                estimates[1..].iter().map(|estimate| estimate.targets[target].scores.scatter).collect();
            let middle = ascending_order(&pilots.iter().map(|own| own.value).collect::<Vec<_>>())[pilots.len() / 2];
            let scatter = |at: usize| pilots[at.checked_sub(1).unwrap_or(middle)];
            let scores = |at: usize| Scores { scatter: scatter(at), distance: distances[at], replayed: Vec::new() };
            (0..estimates.len()).map(scores).collect()
        };
        Ok((0..self.reference.targets()).map(of_target).collect())
    }

    /// `self` has no pilots. A handful may mislead, so what they teach is kept only if it predicts them better.
    async fn with_members(&self, candidates: &[Candidate], desk: Option<&Desk>, tick: Tick<'_>) -> Result<Self> {
        let taught = self.taught_by(candidates, desk, tick).await?;
        if candidates.len() as f64 > PRIOR_PILOTS {
            return Ok(taught);
        }
        let mut untaught = Self { members: taught.members.clone(), ..self.clone() };
        for response in &mut untaught.responses {
            response.tables = Matrix::zeros(candidates.len(), self.grid.count());
            response.influences = vec![1.0; candidates.len()];
            response.residuals.resize(candidates.len(), vec![None; self.grid.rows.len()]);
        }
        untaught.score(candidates, desk, tick).await?;
        // The reference is left out, since with nothing taught the prior's mean is its own model.
        let error = |family: &Self| {
            let pilots = family.responses.iter().flat_map(|response| &response.scores[1..]);
            mean(pilots.flat_map(|scores| &scores.replayed).map(|replayed| replayed.error.ln()))
        };
        Ok(if error(&untaught) < error(&taught) { untaught } else { taught })
    }

    async fn taught_by(&self, candidates: &[Candidate], desk: Option<&Desk>, tick: Tick<'_>) -> Result<Self> {
        let mut family = self.clone();
        family.grid.extend(&self.reference, &candidates[1..].iter().map(|own| &own.clean).collect::<Vec<_>>());
        for response in &mut family.responses {
            response.tables = Matrix::zeros(1, family.grid.count());
        }
        // First a kernel for the pilots' changes from the reference, and under it each one's change.
        let unpiloted = View::new(&family, None, None);
        family.tune(candidates[1..].iter().map(|own| (&unpiloted, &own.clean)), tick)?;
        let estimates = family.survey(None, candidates, desk, tick).await?;
        family.members = candidates.iter().map(|own| own.member.clone()).collect();
        for response in &mut family.responses {
            response.basis = response.kernel.clone();
            response.kernel = Kernel { pilots: 1.0, ..response.kernel.clone().times(0.1) };
        }
        family.record_residuals(candidates, &estimates);
        family.record_changes(&estimates)?;

        // Then a kernel for what the others' changes leave of each.
        let views: Vec<View> = (0..candidates.len()).map(|member| View::new(&family, Some(member), None)).collect();
        family.tune(views.iter().zip(candidates.iter().map(|own| &own.clean)), tick)?;
        // A few members can miss a way in which units differ, so a share of the first kernel is kept.
        for Response { kernel, basis, .. } in &mut family.responses {
            add_scaled(&mut kernel.constant, (candidates.len() as f64).powi(-2), &basis.constant);
            add_scaled(&mut kernel.smooth, (candidates.len() as f64).powi(-2), &basis.smooth);
        }
        let estimates = family.score(candidates, desk, tick).await?;
        // The others know best what a member does where it was not measured. This comes after the scores, which it would flatter.
        if family.grid.coverage.iter().any(|&share| share < 1.0) {
            family.record_changes(&estimates)?;
        }
        Ok(family)
    }

    /// Sets the probes, the scores and the tails. Gives each member's estimate by the others.
    async fn score(&mut self, candidates: &[Candidate], desk: Option<&Desk>, tick: Tick<'_>) -> Result<Vec<Outline>> {
        let plan: Vec<usize> =
            Planner::new(self, &View::new(self, None, None)).take(LENGTHS[LENGTHS.len() - 1]).collect();
        self.probes = plan.iter().copied().take(PROBES).collect();
        let estimates = self.survey(Some(plan), candidates, desk, tick).await?;
        for (target, response) in self.responses.iter_mut().enumerate() {
            response.scores = estimates.iter().map(|estimate| estimate.targets[target].scores.clone()).collect();
            let residuals = estimates.iter().flat_map(|estimate| &estimate.targets[target].residuals);
            response.tail = tail(&residuals.filter(|own| !own.is_bad).map(|own| own.score).collect::<Vec<_>>());
        }
        Ok(estimates)
    }

    /// Sets each target's kernel and noise from some units, each under its own view.
    fn tune<'a>(&mut self, units: impl Iterator<Item = (&'a View, &'a Readings)>, tick: Tick) -> Result<()> {
        let (units, points): (Vec<_>, _) = (units.collect(), self.grid_points());
        let wanted = 32 * TUNING_ROWS / self.reference.readings.rows().min(TUNING_ROWS);
        for target in 0..self.reference.targets() {
            tick()?;
            let sample = |(view, unit): (&View, &Readings)| {
                let rows = Rows::covering(self, unit, target, [TUNING_ROWS; 2]);
                let mut own = rows.marginal(self, &view.priors[target], unit, target);
                own.noise
                    .iter_mut()
                    .zip(self.responses[target].noise_at(&own.sites))
                    .for_each(|(noise, part)| *noise /= part);
                let values = rows
                    .numbers
                    .iter()
                    .zip(&own.means)
                    .map(|(&row, mean)| unit.targets[(row, target)] - mean)
                    .collect();
                Sample { sites: own.sites, values, noise: own.noise }
            };
            let mut samples: Vec<Sample> =
                sample_rows(units.len(), wanted).into_iter().map(|at| sample(units[at])).collect();
            samples.retain(|sample| sample.values.iter().any(|&value| value != 0.0));
            // No network follows a change more closely than to about a thousandth of it.
            let change = median(
                &samples.iter().map(|own| mean(own.values.iter().map(|value| value * value))).collect::<Vec<_>>(),
            );
            let least_noise = self.reference.least_noise(target).max(1e-6 * change);
            let noise = units[0].0.priors[target].hyperprior.noise.max(least_noise);
            let response = &mut self.responses[target];
            let start: Vec<f64> = response.noise_shares.iter().map(|share| noise * share.max(0.1)).collect();
            let (kernel, parts) = tune(&response.kernel, &start, least_noise, 2.0, &samples);
            (response.kernel, response.noise_shares) = (kernel, parts);
            response.noise = mean(response.noise_at(&response.sites(&self.reference, &points, target)));
            scale(&mut response.noise_shares, response.noise.recip());
        }
        Ok(())
    }

    fn record_changes(&mut self, estimates: &[Outline]) -> Result<()> {
        let (points, Self { grid, responses, .. }) = (self.grid_points(), &mut *self);
        for (target, response) in responses.iter_mut().enumerate() {
            let change =
                |at: usize, point: usize| estimates[at].targets[target].table[point] - points.outputs[(point, target)];
            response.tables = Matrix::from_fn(estimates.len(), grid.count(), change);
            let tables: Vec<&[f64]> = (0..estimates.len()).map(|at| response.tables.row(at)).collect();
            // As in fitting a Student distribution, so that the odd unit does not set the covariance of the usual ones.
            response.influences =
                distances(&tables, grid.rows.len()).iter().map(|distance| 2.0 / (1.0 + distance)).collect();
        }
        self.interpolate()
    }

    fn record_residuals(&mut self, candidates: &[Candidate], estimates: &[Outline]) {
        let Self { reference, grid, responses, .. } = self;
        for (target, response) in responses.iter_mut().enumerate() {
            let by_point = |(Candidate { rows, .. }, estimate): (&Candidate, &Outline)| {
                let (nearest, mut found) = (
                    nearest_each(&grid.places, grid.measured(), &reference.places(&rows.inputs)),
                    vec![None; grid.rows.len()],
                );
                for &Residual { row, value, .. } in &estimate.targets[target].residuals {
                    let (point, _) = nearest[row];
                    if found[point].is_none() || estimate.nearest[point] == row {
                        found[point] = Some(value * rows.precisions[(row, target)].sqrt());
                    }
                }
                found
            };
            response.residuals = candidates.iter().zip(estimates).map(by_point).collect();
        }
    }
}

/// Each table's mean square distance from the median table over its first `points`, against the median distance.
fn distances(tables: &[&[f64]], points: usize) -> Vec<f64> {
    let middle: Vec<f64> =
        (0..points).map(|at| median(&tables.iter().map(|table| table[at]).collect::<Vec<_>>())).collect();
    let distances: Vec<f64> = tables.iter().map(|table| square_distance(table, &middle)).collect();
    // The table that is the median lies at no distance, which says nothing of the spread.
    let usual = median(&distances).max(f64::MIN_POSITIVE);
    distances.iter().map(|distance| (distance / usual).clamp(1.0, 1e100)).collect()
}

/// Units are compared at this many points: enough for the few ways in which a family varies most.
const PROBES: usize = 8;

/// For each member, why it does not belong, if it does not. `scores` has a list for each target.
fn faults(scores: &[Vec<Scores>], rate: f64) -> Vec<Option<&'static str>> {
    let mut faults = vec![None; scores.first().map_or(0, Vec::len)];
    for scores in scores {
        let scatters: Vec<MeanSquare> = scores.iter().map(|own| own.scatter).collect();
        let distances: Vec<MeanSquare> =
            scores.iter().map(|own| MeanSquare { value: own.distance, freedom: f64::INFINITY }).collect();
        for (values, variation, reason) in [
            (scatters, NOISE_VARIATION, "It is far noisier than the others."),
            // As in a family that varies in one way alone, which is the widest spread there is.
            (distances, 2.0, "It is unlike the others."),
        ] {
            let (_, limit) = Spread::robust(&values, variation, rate);
            faults
                .iter_mut()
                .zip(&values)
                .filter(|(_, own)| own.value >= limit)
                .for_each(|(fault, _)| *fault = Some(reason));
        }
    }
    faults
}

/// The heaviest Student tail that these residuals allow: the lower end of a 95% likelihood interval.
fn tail(residuals: &[f64]) -> f64 {
    let likelihood = |tail: f64| {
        // The scale, by EM.
        let next = |variance: f64| mean(residuals.iter().map(|r| (tail + 1.0) * r * r / (tail + r * r / variance)));
        let variance = (0..10).fold(mean(residuals.iter().map(|r| r * r)), |variance, _| next(variance));
        let Ok(student) = StudentsT::new(0.0, variance.sqrt(), tail) else { return (tail, 0.0) };
        let shape: f64 = residuals.iter().map(|r| (r * r / variance / tail).ln_1p()).sum();
        (tail, residuals.len() as f64 * student.ln_pdf(0.0) - 0.5 * (tail + 1.0) * shape)
    };
    let tried = [1.0, 1.5, 2.0, 3.0, 5.0, 10.0].map(|factor| likelihood(factor * HEAVIEST_TAIL));
    let best = tried.iter().map(|own| own.1).fold(f64::MIN, f64::max);
    tried.iter().find(|own| own.1 >= best - 1.92).map_or(HEAVIEST_TAIL, |own| own.0)
}
