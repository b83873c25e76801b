//! Levenberg-Marquardt from a warm start, with the model's own weight decay, for as long as that pays.

use crate::model::{Model, Scaled};
use crate::optimize::{LevenbergMarquardt, Objective, Rule};
use crate::train::Fit;

/// It ends when this many iterations running each gain less than this fraction.
const IDLE_ITERATIONS: usize = 3;
const LEAST_GAIN: f64 = 5e-3;
const MOST_ITERATIONS: usize = 60;

/// Also ends once the weighted E, in scaled values, is down to `enough`.
pub fn refit(model: &Model, data: Scaled, weights: Vec<f64>, enough: f64) -> Vec<f64> {
    let fit = Fit::new(model, data, model.weight_decay());
    let (mut rule, mut point, mut idle) = (LevenbergMarquardt::near_minimum(), fit.at(weights), 0);
    for _ in 0..MOST_ITERATIONS {
        let Some(next) = rule.step(&fit, &point) else { break };
        idle = if next.value > (1.0 - LEAST_GAIN) * point.value { idle + 1 } else { 0 };
        point = next;
        if idle == IDLE_ITERATIONS || point.value - fit.penalty(&point.weights) <= enough {
            break;
        }
    }
    point.weights
}
