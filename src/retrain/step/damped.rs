//! Bishop's step, damped and checked: the change in the real network's weights that brings its outputs to a goal.
//!
//! The network is linear in its output weights, so moving those has no Taylor error, while moving the hidden weights
//! reaches more shapes. Neither suits every unit, so both are factorised and the true error picks.

use super::Route;
use super::search::Search;
use crate::error::Result;
use crate::linalg::{Matrix, add_scaled, square_norm};
use crate::network::Network;
use crate::parallel::Tick;
use crate::retrain::family::{Family, View};
use crate::retrain::linear::{Linearised, Modes};
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;

/// A step, or a repeat, must promise to cut the miss to this fraction to be worth a forward pass.
const PAYS: f64 = 0.8;

/// What a saved retrainer keeps of a [`Stepper`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Factors {
    /// For the output weights alone, and for all.
    modes: [Modes; 2],
    /// The least damping: the weight decay, which keeps the weights tame enough for float.
    floor: f64,
    /// The whitened square of the shared misfit that no step can remove.
    pub misfit: f64,
}

#[derive(Clone, Debug)]
pub struct Stepper {
    pub linear: Linearised,
    pub factors: Factors,
}

/// Weights, and how far they are from the goal.
pub struct Attempt {
    pub weights: Vec<f64>,
    /// Whitened.
    gap: Vec<f64>,
    pub miss: f64,
}

fn on_grid(Family { reference, grid, .. }: &Family) -> Linearised {
    let precision = |point: usize, m: usize| {
        let stated = grid.rows.get(point).map(|&row| reference.readings.precisions[(row, m)]).filter(|&own| own > 0.0);
        let noise = reference.noise[m].value;
        reference.balance[m] * stated.unwrap_or(1.0) * grid.coverage[point] * (noise / (noise + grid.doubt(point, m)))
    };
    let precisions = Matrix::from_fn(grid.count(), reference.targets(), precision);
    Linearised::new(&reference.model.network, grid.inputs.clone(), precisions)
}

impl Stepper {
    pub fn new(family: &Family, view: &View, tick: Tick) -> Result<Self> {
        let mut stepper = Self::on(on_grid(family), family.reference.ridge, tick)?;
        let (linear, Factors { modes: [_, all], floor, misfit }) = (&stepper.linear, &mut stepper.factors);
        let targets = view.priors.len();
        let shared =
            |(at, root): (usize, &f64)| root * view.priors[at % targets].misfits.get(at / targets).unwrap_or(&0.0);
        let shared: Vec<f64> = linear.roots.iter().enumerate().map(shared).collect();
        let coefficients = all.coefficients(linear, &shared, &OnceCell::new());
        *misfit = (square_norm(&shared) - square_norm(&coefficients)).max(0.0) + all.remainder(&coefficients, *floor);
        Ok(stepper)
    }

    fn on(linear: Linearised, floor: f64, tick: Tick) -> Result<Self> {
        let blocks = linear.network.topology.blocks.iter().filter(|block| block.is_output);
        let outputs: Vec<usize> = blocks.flat_map(|block| block.weights()).collect();
        let last_layer = Modes::new(&linear, &outputs)?;
        tick()?;
        let modes = [last_layer, Modes::of_all(&linear)?];
        Ok(Self { linear, factors: Factors { modes, floor, misfit: 0.0 } })
    }

    /// `None` if the factors do not fit the family.
    pub fn restore(family: &Family, factors: Factors) -> Option<Self> {
        let linear = on_grid(family);
        factors.modes.iter().all(|modes| modes.is_whole(&linear)).then_some(Self { linear, factors })
    }

    fn attempt(&self, goal: &Matrix, weights: Vec<f64>) -> Attempt {
        let Linearised { network, inputs, outputs, .. } = &self.linear;
        let gap = match weights == network.weights {
            true => self.linear.gap(outputs, goal),
            false => self.linear.gap(&network.topology.predict(&weights, inputs), goal),
        };
        // NaN becomes the largest miss.
        Attempt { miss: square_norm(&gap).min(f64::MAX), weights, gap }
    }

    /// One step, and if `repeats` more with the same factors while they pay, until the miss is `enough`.
    pub fn approach(&self, goal: &Matrix, start: &Network, enough: f64, repeats: bool) -> (Attempt, Route) {
        let (mut best, mut route) = (self.attempt(goal, start.weights.clone()), Route::Unchanged);
        while let Some(next) = self.step(goal, &best, enough) {
            let has_paid = next.miss < PAYS * best.miss;
            (best, route) = (next, if route == Route::Unchanged { Route::OneStep } else { Route::RepeatedSteps });
            if !(repeats && has_paid && best.miss > enough) {
                break;
            }
        }
        (best, route)
    }

    /// The dampings to choose among: from the strongest mode down to the floor, by factors of √10.
    fn ridges(&self, modes: &Modes) -> Vec<f64> {
        let floor = self.factors.floor.max(modes.least_ridge());
        let all = std::iter::successors(modes.strengths.first().copied(), |ridge| Some(ridge / 10f64.sqrt()));
        all.take_while(|&ridge| ridge > floor).chain([floor]).collect()
    }

    /// The best single linear step from `from`, if any comes nearer.
    fn step(&self, goal: &Matrix, from: &Attempt, enough: f64) -> Option<Attempt> {
        let (pulled, enough, mut best) = (OnceCell::new(), enough.min(from.miss), None::<Attempt>);
        let [mut of_outputs, mut of_all] = self.factors.modes.each_ref().map(|modes| {
            let coefficients = modes.coefficients(&self.linear, &from.gap, &pulled);
            Search::new(modes, coefficients, self.ridges(modes), from.miss, enough)
        });
        loop {
            let is_safe_enough = of_outputs.expected() <= of_all.expected().max(PAYS * enough);
            let search = if is_safe_enough { &mut of_outputs } else { &mut of_all };
            let least = best.as_ref().unwrap_or(from).miss;
            let Some(mut weights) = search.step().filter(|_| search.expected() < PAYS * least) else { return best };
            add_scaled(&mut weights, 1.0, &from.weights);
            let attempt = self.attempt(goal, weights);
            if attempt.miss < enough {
                return Some(attempt);
            }
            search.learn(attempt.miss);
            if attempt.miss < least {
                best = Some(attempt);
            }
        }
    }

    /// The step as one fixed matrix, for units that are never checked: a row of Δw for a unit change in each of the
    /// reference's readings. Its damping is the one that does best on some `trials`, which are tables at its points.
    pub fn response(family: &Family, trials: &[Matrix]) -> Result<Matrix> {
        let (reference, grid) = (&family.reference, &family.grid);
        let (network, data) = (&reference.model.network, reference.scaled());
        let precision = |row, m: usize| reference.balance[m] * data.weights.as_ref().map_or(1.0, |all| all[(row, m)]);
        let precisions = Matrix::from_fn(data.inputs.rows(), reference.targets(), precision);
        let whole =
            Self::on(Linearised::new(network, data.inputs.clone(), precisions), reference.ridge, &mut || Ok(()))?;
        let rows: Vec<usize> = grid.measured().map(|point| grid.row_number(reference, point)).collect();
        let at_points =
            Linearised::new(network, data.inputs.select_rows(&rows), whole.linear.precisions.select_rows(&rows));
        let (sample, changes) =
            (Self { linear: at_points, factors: whole.factors.clone() }, data.targets.select_rows(&rows));
        // The points may be a sample of the rows, and then count for more.
        let weight = data.inputs.rows() as f64 / rows.len() as f64;
        let error = |modes: &Modes, ridge: f64| -> f64 {
            let response = modes.response(&sample.linear, ridge);
            let miss = |trial: &Matrix| {
                let mut weights = network.weights.clone();
                add_scaled(&mut weights, weight, &response.combine_rows(&sample.linear.gap(&changes, trial)));
                sample.attempt(trial, weights).miss
            };
            trials.iter().map(miss).sum()
        };
        let choices = whole.factors.modes.iter().flat_map(|modes| {
            whole.ridges(modes).into_iter().rev().step_by(2).map(move |ridge| (error(modes, ridge), modes, ridge))
        });
        let (_, modes, ridge) = choices.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always the floor");
        let mut response = modes.response(&whole.linear, ridge);
        response.scale_rows(&whole.linear.roots);
        Ok(response)
    }
}
