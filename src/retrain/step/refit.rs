//! Where steps fall short: Levenberg-Marquardt, and if that stalls, training on or afresh.

use super::Route;
use crate::linalg::{Matrix, dot};
use crate::model::{Model, Scaled};
use crate::optimize::{LevenbergMarquardt, Objective, Point, Rule};
use crate::retrain::family::{Estimate, Family, Reference};
use crate::retrain::readings::Readings;
use crate::retrain::statistics::mean;
use crate::train::{Fit, MOST_DECAY, TrainOptions, Trainer};

/// A fifth of those of training from new weights.
const MOST_ITERATIONS: usize = 60;

/// The variance of a reading about the reference's own model, under the balance.
fn usual_noise(reference: &Reference) -> f64 {
    mean(reference.noise.iter().zip(&reference.balance).map(|(noise, balance)| noise.value * balance))
}

/// A refit ends when two iterations together gain less than this share. What a fit of γ parameters takes out of the sum
/// of N squares varies by √(2γ) / N with the noise alone, so under twice that is lost in chance. But a short table's
/// iterations cost little, so the share is at most 1% for each 50 rows. Without that, 10 of 90 simulated
/// units of 105 rows missed a tight tolerance, against 2.
fn least_gain(Reference { readings, parameters, .. }: &Reference) -> f64 {
    let chance = (2.0 * parameters).sqrt() / readings.reading_count() as f64;
    (2.0 * chance).min(0.01 * readings.rows().div_ceil(50) as f64)
}

/// Whether a network with these `losses` on a unit's rows lies farther from them than the reference's does from its own,
/// by over three standard errors.
pub fn is_underfitted(reference: &Reference, unit: &Readings, losses: &[f64]) -> bool {
    let (count, squares) = (unit.reading_count() as f64, 2.0 * dot(losses, &reference.balance));
    squares > ((count - reference.parameters).max(0.0) + 3.0 * (2.0 * count).sqrt()) * usual_noise(reference)
}

/// A unit's own readings, and its completed table where it has none.
pub struct Table<'a> {
    reference: &'a Reference,
    data: Scaled,
    /// The unit's noise, under the balance.
    noise: f64,
    /// The mean square that the posterior expects of a new reading, likewise.
    expected: f64,
    /// The sum of squares that is as good as none, given how little is known of the completed part.
    enough: f64,
    is_full: bool,
}

impl<'a> Table<'a> {
    pub fn new(family: &'a Family, estimate: &Estimate, unit: &Readings, goal: &Matrix) -> Self {
        let Family { reference, grid, .. } = family;
        let is_full = estimate.layout.is_full;
        // The posterior calls noise whatever its kernel cannot follow. A full unit's network may still follow it, so
        // there it counts against the completed table alone, and not against the readings.
        let unexplained = |m: usize| reference.noise[m].value.max(estimate.noise(m));
        let noise_of = |m: usize| if is_full { reference.noise[m].value } else { unexplained(m) };
        let share = |point: usize, m: usize| {
            noise_of(m) / (unexplained(m) + estimate.targets[m].variances[point] + grid.doubt(point, m))
        };
        // A full unit is not held to guesses, ten times as uncertain as its readings, about regions that it never reaches.
        let is_guess = |point: usize| {
            is_full && !grid.between().contains(&point) && (0..reference.targets()).all(|m| share(point, m) < 0.01)
        };
        let points: Vec<usize> =
            (0..grid.count()).filter(|&point| !estimate.layout.nearest[point].1 && !is_guess(point)).collect();
        let precision = |at: usize, m: usize| reference.balance[m] * grid.coverage[points[at]] * share(points[at], m);
        let mut data = unit.scaled(&reference.balance);
        data.inputs.append(&grid.inputs.select_rows(&points));
        data.targets.append(&goal.select_rows(&points));
        data.weights
            .iter_mut()
            .for_each(|own| own.append(&Matrix::from_fn(points.len(), reference.targets(), precision)));
        let noise = mean((0..reference.targets()).map(|m| reference.balance[m] * noise_of(m)));
        let enough = 0.1 * (points.len() * reference.targets()) as f64 * noise;
        let unknown = |m: usize| mean(estimate.layout.range.iter().map(|&point| estimate.targets[m].variances[point]));
        let expected = mean((0..reference.targets()).map(|m| reference.balance[m] * (unexplained(m) + unknown(m))));
        Self { reference, data, noise, expected, enough, is_full }
    }

    /// It begins again from `start`, since the weights that `route` reached can lie in a narrow valley that is slow to
    /// follow. That saved five real fleets of seven 9 to 22% of their time, and cost one 43% more.
    pub fn refit(&self, start: &[f64], stepped: Vec<f64>, route: Route) -> (Vec<f64>, Route) {
        let (model, usual) = (&self.reference.model, usual_noise(self.reference));
        let decay = (self.reference.ridge * self.noise / usual).min(MOST_DECAY * self.data.reading_count() as f64);
        let fit = Fit::new(model, self.data.clone(), decay);
        let (stepped, descended) = (fit.at(stepped), self.descend(&fit, start));
        let (point, route) = if descended.value < stepped.value { (descended, Route::Refit) } else { (stepped, route) };
        let Some(refitted) =
            model.with_weights(point.weights.clone()).ok().filter(|_| self.has_stalled(&point.weights))
        else {
            return (point.weights, route);
        };

        let refitted = refitted.with_weight_decay(decay);
        let on =
            TrainOptions { start: Some(refitted.clone()), max_iterations: Some(MOST_ITERATIONS), ..Default::default() };
        let mut best = (self.held_out(&refitted), refitted, route);
        for (options, route) in [(on, Route::TrainedOn), (TrainOptions::default(), Route::TrainedAfresh)] {
            if self.has_stalled(&best.1.network.weights)
                && let Some(model) = self.train(&options)
                && let error = self.held_out(&model)
                && error < best.0
            {
                best = (error, model, route);
            }
        }
        (best.1.network.weights, best.2)
    }

    fn descend(&self, fit: &Fit, start: &[f64]) -> Point {
        let least_gain = least_gain(self.reference);
        let (mut rule, mut point) = (LevenbergMarquardt::near_minimum(), fit.at(start.to_vec()));
        let mut values = vec![point.value];
        while values.len() <= MOST_ITERATIONS
            && 2.0 * (point.value - fit.penalty(&point.weights)) > self.enough
            && let Some(next) = rule.step(fit, &point)
        {
            point = next;
            values.push(point.value);
            let is_level = matches!(values[..], [.., before, _, now] if before < (1.0 + least_gain) * now);
            if is_level && !self.has_stalled(&point.weights) {
                break;
            }
        }
        point
    }

    /// The network and the posterior each say what a full unit's noise is, and where they agree within a factor of two
    /// there is nothing more to fit. Where the network does far better, only the reference's fit can say what is
    /// possible. Under four times its rms, training gained real fleets nothing.
    fn has_stalled(&self, weights: &[f64]) -> bool {
        let losses = || self.reference.model.network.topology.losses(weights, self.data.batch(), None);
        self.is_full && self.reference.is_regression() && {
            let left = 2.0 * losses().iter().sum::<f64>() / self.data.reading_count() as f64;
            left > 2.0 * self.expected || (2.0 * left < self.expected && left > 16.0 * usual_noise(self.reference))
        }
    }

    fn train(&self, options: &TrainOptions) -> Option<Model> {
        let model = options.start.clone().unwrap_or_else(|| self.reference.model.clone().with_weight_decay(0.0));
        let mut trainer = Trainer::on(model, self.data.clone(), options).ok()?;
        while trainer.step() {}
        Some(trainer.result().model)
    }

    /// By generalised cross-validation.
    fn held_out(&self, model: &Model) -> f64 {
        let (fit, count) = (Fit::new(model, self.data.clone(), model.weight_decay()), self.data.reading_count() as f64);
        let parameters = fit.gauss_newton(&model.network.weights).effective_parameters().unwrap_or(count);
        let losses = model.network.topology.losses(&model.network.weights, self.data.batch(), None);
        (losses.iter().sum::<f64>() / (count - parameters).max(1.0).powi(2)).min(f64::MAX)
    }
}
