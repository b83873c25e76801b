//! Levenberg-Marquardt from a warm start, with the model's own weight decay, for as long as that pays.

use crate::model::{Model, Scaled};
use crate::optimize::{LevenbergMarquardt, Objective, Rule};
use crate::train::Fit;

const MOST_ITERATIONS: usize = 60;

/// When a refit has stopped paying.
pub struct Patience {
    /// This many iterations running have each cut the objective by less than `least_gain` of it.
    pub idle_iterations: usize,
    pub least_gain: f64,
    /// Or the weighted sum of squares, in scaled values, is down to this.
    pub enough: f64,
}

pub fn refit(model: &Model, data: Scaled, weights: Vec<f64>, patience: Patience) -> Vec<f64> {
    let fit = Fit::new(model, data, model.weight_decay());
    let (mut rule, mut point, mut idle) = (LevenbergMarquardt::near_minimum(), fit.at(weights), 0);
    for _ in 0..MOST_ITERATIONS {
        let Some(next) = rule.step(&fit, &point) else { break };
        idle = if next.value > (1.0 - patience.least_gain) * point.value { idle + 1 } else { 0 };
        point = next;
        if idle == patience.idle_iterations || 2.0 * (point.value - fit.penalty(&point.weights)) <= patience.enough {
            break;
        }
    }
    point.weights
}
