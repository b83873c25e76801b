//! Moving the real network: Bishop's step as he gives it, and the default route of a damped step, a check and a refit.

mod damped;
mod paper;
mod refit;
mod search;

pub use damped::{Factors, Stepper};
pub use paper::Paper;

use super::family::{Estimate, Family};
use super::readings::Readings;
use crate::linalg::Matrix;
use crate::network::Network;
use refit::Table;
use serde::{Deserialize, Serialize};

/// A miss of this share of the mean square error that remains anyway is good enough: it adds 2.5% to the rms.
const ENOUGH: f64 = 0.05;
/// A refit costs many steps, so only a miss that adds 7% to the rms calls for one.
const WORTH_A_REFIT: f64 = 0.15;

/// How a unit's weights were reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    /// They are the reference's, or those of the unit's previous model.
    Unchanged,
    /// By one linear step.
    OneStep,
    /// By several, with the same factorisation.
    RepeatedSteps,
    /// By Levenberg-Marquardt.
    Refit,
    /// By training on from the refit, with a weight decay of the unit's own.
    TrainedOn,
    /// By training from new weights, in the same topology and scaling.
    TrainedAfresh,
}

impl Route {
    pub(crate) const NAMES: [&str; 6] =
        ["unchanged", "one-step", "repeated-steps", "refit", "trained-on", "trained-afresh"];

    /// As in JSON and CSV.
    pub fn as_str(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// Weights for a unit, from `start`. On its good rows they are never worse than those.
pub fn fit(
    family: &Family,
    stepper: &Stepper,
    estimate: &Estimate,
    unit: &Readings,
    start: &Network,
    refine: bool,
) -> (Vec<f64>, Route) {
    let good = if estimate.outliers.is_empty() { unit } else { &unit.without(&estimate.outliers) };
    let (data, reference) = (good.scaled(&vec![1.0; estimate.targets.len()]), &family.reference);
    let losses_at = |weights: &[f64]| start.topology.losses(weights, data.batch(), None);
    let error = |losses: &[f64]| -> f64 {
        losses.iter().zip(reference.model.target_scaling()).map(|(loss, own)| loss * own.scale * own.scale).sum()
    };
    let goal = Matrix::from_fn(family.grid.count(), reference.targets(), |point, target| {
        let value = estimate.targets[target].table[point];
        if reference.is_regression() { value } else { value.clamp(0.0, 1.0) }
    });
    let (mut weights, mut route, has_missed) = step_to(&goal, family, stepper, estimate, start, refine);
    let mut losses = losses_at(&weights);
    if refine && (has_missed || (estimate.layout.is_full && refit::is_underfitted(reference, good, &losses))) {
        (weights, route) = Table::new(family, estimate, good, &goal).refit(&start.weights, weights, route);
        losses = losses_at(&weights);
    }
    if route == Route::Unchanged || error(&losses) <= error(&losses_at(&start.weights)) {
        (weights, route)
    } else {
        (start.weights.clone(), Route::Unchanged)
    }
}

/// The weights that linear steps reach, and whether they miss the goal by enough to call for a refit.
fn step_to(
    goal: &Matrix,
    family: &Family,
    stepper: &Stepper,
    estimate: &Estimate,
    start: &Network,
    repeats: bool,
) -> (Vec<f64>, Route, bool) {
    let (reference, linear, targets) = (&family.reference, &stepper.linear, goal.columns());
    let unknown = |(at, root): (usize, &f64)| root * root * estimate.targets[at % targets].variances[at / targets];
    let noise: f64 = (0..targets).map(|m| reference.balance[m] * estimate.noise(m).max(reference.noise[m].value)).sum();
    let remaining = linear.roots.iter().enumerate().map(unknown).sum::<f64>() + family.grid.rows.len() as f64 * noise;

    let shared = stepper.factors.misfit;
    // A probability is linear in the weights only while it moves by less than its variance, so a refit takes it on.
    let mut near = goal.clone();
    for (value, &y) in near.values_mut().iter_mut().zip(linear.outputs.values()).filter(|_| !reference.is_regression())
    {
        *value = y + (*value - y).max(-y * (1.0 - y)).min(y * (1.0 - y));
    }
    let (stepped, route) = stepper.approach(&near, start, shared + ENOUGH * remaining, repeats);
    (stepped.weights, route, near != *goal || stepped.miss > shared + WORTH_A_REFIT * remaining)
}
