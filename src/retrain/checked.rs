//! The default route. Estimate the unit's change in the linearised network, which completes its table; step the real
//! network there; check the true error; and repeat or refit while that pays.

use super::Route;
use super::family::{Family, Readings, Sketch};
use super::outliers::{screen, screen_refitted};
use super::pilots::Spread;
use super::points::sum_by_target;
use super::recentre::Recentring;
use super::reference::Reference;
use super::refit::{Patience, refit};
use super::stepper::{Attempt, Goal, Stepper};
use crate::error::Result;
use crate::linalg::{Matrix, add_scaled, square_norm};
use crate::model::Scaled;
use crate::network::{Batch, Network};

/// A miss of this share of the mean square error that remains anyway is good enough: it adds 2.5% to the rms.
const ENOUGH: f64 = 0.05;
/// A refit costs many steps, so only a miss of this share calls for one.
const WORTH_A_REFIT: f64 = 0.25;
/// A repeat must cut the miss to this fraction for another to be tried.
const PAYS: f64 = 0.8;
const MOST_REPEATS: usize = 8;
const TO_OWN_ROWS: Patience = Patience { idle_iterations: 3, least_gain: 5e-3, enough: 0.0 };

/// What the default route prepares.
pub struct Checked {
    pub family: Family,
    pub stepper: Stepper,
    /// How the pilots vary, if there are any.
    pub spread: Option<Spread>,
}

/// A unit's new weights, and what is known of them.
pub struct Outcome {
    pub weights: Vec<f64>,
    /// At the unit's rows.
    pub outputs: Matrix,
    pub route: Route,
    pub outliers: Vec<usize>,
    /// The unit's change at the reference's readings, whitened.
    pub change: Vec<f64>,
    /// Whether its own rows cover the range and show its error.
    pub is_full: bool,
    /// The degrees of freedom spent on its rows.
    pub freedom: f64,
    /// For each target, the mean square by which the weights miss the estimate, in scaled values.
    pub misses: Vec<f64>,
    /// Absent for the paper's step.
    pub sketch: Option<Sketch>,
    /// The map from the unit's inputs to those of the sketch, if they differ.
    pub recentring: Option<Recentring>,
}

impl Checked {
    pub fn retrain(&self, reference: &Reference, unit: &Readings, refine: bool) -> Result<Outcome> {
        let Some((recentring, moved)) = Recentring::find(reference, unit) else {
            return self.screen_and_fit(reference, unit, refine);
        };
        let mut outcome = self.screen_and_fit(reference, &moved, refine)?;
        let mut network = Network { weights: outcome.weights, ..reference.model.network.clone() };
        recentring.fold_into(&mut network);
        // It is judged against its family by its whole change, the move included.
        add_scaled(&mut outcome.change, 1.0, &reference.points.gap(&unit.outputs, &moved.outputs));
        let outputs = network.topology.predict(&network.weights, &unit.inputs);
        let route = if outcome.route == Route::Unchanged { Route::OneStep } else { outcome.route };
        Ok(Outcome { weights: network.weights, outputs, route, recentring: Some(recentring), ..outcome })
    }

    fn screen_and_fit(&self, reference: &Reference, unit: &Readings, refine: bool) -> Result<Outcome> {
        let (sketch, outliers) = screen(reference, &self.family, unit)?;
        let mut outcome = self.fit(reference, unit, sketch, outliers, refine);
        let is_refitted = outcome.is_full && outcome.route == Route::Refit && reference.is_regression();
        let Some(sketch) = outcome.sketch.as_ref().filter(|_| is_refitted) else { return Ok(outcome) };
        let outliers = screen_refitted(reference, unit, sketch, &outcome.outputs);
        if outliers != outcome.outliers {
            let data = unit.scaled(unit.weights_without(&outliers));
            outcome.weights = refit(&reference.model, data, outcome.weights, TO_OWN_ROWS);
            outcome.outputs = reference.model.network.topology.predict(&outcome.weights, &unit.inputs);
            outcome.outliers = outliers;
        }
        Ok(outcome)
    }

    fn fit(
        &self,
        reference: &Reference,
        unit: &Readings,
        sketch: Sketch,
        outliers: Vec<usize>,
        refine: bool,
    ) -> Outcome {
        let (points, network, targets) = (&reference.points, &reference.model.network, reference.targets());
        let is_full = is_full(reference, &sketch);
        let is_reference = sketch.is_aligned && unit.targets == reference.data.targets && unit.inputs == points.inputs;
        let mut change = sketch.change(reference, &self.family.belief);
        if is_reference {
            change.fill(0.0);
        }

        let (inputs, start) =
            if sketch.is_aligned { (&unit.inputs, &unit.outputs) } else { (&points.inputs, &points.outputs) };
        let unknown =
            (0..targets).map(|m| sketch.mean_variance(m) / reference.unwhiten[m]).sum::<f64>() / targets as f64;
        let remaining = points.count * (sketch.estimate.noise().max(reference.noise) + unknown);
        let goal = Goal { inputs, outputs: points.changed(start, &change), enough: ENOUGH * remaining };
        let (mut best, mut route) = self.approach(reference, &goal, start, refine);
        if refine && !is_full && best.miss > WORTH_A_REFIT * remaining && reference.is_regression() {
            let table =
                Scaled { inputs: inputs.clone(), targets: goal.outputs.clone(), weights: Some(points.weights.clone()) };
            let patience = Patience { idle_iterations: 1, least_gain: 0.05, enough: 0.5 * WORTH_A_REFIT * remaining };
            let refitted = goal.attempt(reference, refit(&reference.model, table, best.weights.clone(), patience));
            if refitted.miss < best.miss {
                (best, route) = (refitted, Route::Refit);
            }
        }

        let Attempt { weights, outputs, gap, .. } = best;
        let mut misses = sum_by_target(targets, gap.len(), |at| gap[at] * gap[at]);
        misses
            .iter_mut()
            .zip(&reference.unwhiten)
            .for_each(|(miss, unwhiten)| *miss *= unwhiten * targets as f64 / points.count);
        let outputs = if sketch.is_aligned { outputs } else { network.topology.predict(&weights, &unit.inputs) };
        let freedom =
            if is_reference { reference.parameters } else { sketch.estimator.design.freedom(sketch.estimate.rung) };
        let mut outcome = Outcome {
            weights,
            outputs,
            route,
            outliers,
            change,
            is_full,
            freedom,
            misses,
            sketch: None,
            recentring: None,
        };
        if refine && is_full && !is_reference {
            refit_if_it_pays(reference, unit, &sketch, &mut outcome);
        }
        Outcome { sketch: Some(sketch), ..outcome }
    }

    fn approach(&self, reference: &Reference, goal: &Goal, start: &Matrix, refine: bool) -> (Attempt, Route) {
        let mut best = goal.judge(reference, reference.model.network.weights.clone(), start.clone());
        let mut route = Route::Unchanged;
        for repeat in 0..=if refine { MOST_REPEATS } else { 0 } {
            // The first step is always worth its cost, unless there is next to nothing to do.
            if best.miss <= goal.enough * if repeat == 0 { 0.01 } else { 1.0 } {
                break;
            }
            let Some(next) = self.stepper.step(reference, goal, &best) else { break };
            let has_paid = next.miss < PAYS * best.miss;
            (best, route) = (next, if repeat == 0 { Route::OneStep } else { Route::RepeatedSteps });
            if !has_paid {
                break;
            }
        }
        (best, route)
    }
}

/// Whether a unit's rows alone would pin the network down across its whole range.
fn is_full(reference: &Reference, sketch: &Sketch) -> bool {
    let points = sketch.points();
    // Under a prior as wide as the reference's own, they leave less doubt than the noise does.
    let doubts = sketch.estimator.variances.row(reference.rung);
    let is_covered = || doubts.iter().zip(&reference.unwhiten).all(|(doubt, noise)| doubt < noise);
    // Repeats show the noise, but not the error between the points.
    let distinct = || match sketch.is_aligned {
        true => reference.distinct,
        false => points.count * reference.grid.distinct_share(&points.inputs),
    };
    reference.is_plenty(points.count) && (sketch.is_aligned || is_covered()) && reference.is_plenty(distinct())
}

/// A refit frees every weight. It is tried where the steps leave more error than the reference had, and kept where
/// it lowers the cross-validated error.
fn refit_if_it_pays(reference: &Reference, unit: &Readings, sketch: &Sketch, outcome: &mut Outcome) {
    let (points, topology) = (sketch.points(), &reference.model.network.topology);
    let count = points.count;
    let by_chance = 1.05 + 3.0 * (2.0 / count).sqrt();
    if square_norm(&points.gap(&outcome.outputs, &unit.targets))
        <= by_chance * reference.noise * (count - outcome.freedom)
    {
        return;
    }
    let data = unit.scaled(points.weights.clone());
    let held_out = |batch: Batch, weights: &[f64], freedom: f64| {
        topology.losses(weights, batch, None).iter().sum::<f64>() / (count - freedom).powi(2)
    };
    let weights = refit(&reference.model, data.clone(), outcome.weights.clone(), TO_OWN_ROWS);
    let freedom = reference.parameters.max(outcome.freedom);
    if held_out(data.batch(), &weights, freedom) < held_out(data.batch(), &outcome.weights, outcome.freedom) {
        outcome.outputs = topology.predict(&weights, &unit.inputs);
        (outcome.weights, outcome.route, outcome.freedom) = (weights, Route::Refit, freedom);
    }
}
