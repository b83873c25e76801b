//! Gradient descent, with Toulson's momentum or without: Δ ← α Δ − ε ∂E/∂w, for the whole batch or for each
//! shuffled part of it. One step here is one pass through the rows.

use super::{Objective, Point, Rule};
use crate::linalg::{add_scaled, scale};
use crate::random::Random;

/// Toulson's rule is rows × ε from 1 to 10. It is often past what linear outputs can bear, so the default rate
/// starts at the lower figure, is cut wherever the error rises, and creeps back up to the higher at most.
const FIRST_RATE: f64 = 1.0;
const MOST_RATE: f64 = 10.0;
const CUT: f64 = 0.5;
const GROWTH: f64 = 1.05;
/// α reaches half its value after this many updates, so that the start does not rush into a poor minimum.
const RAMP: f64 = 5.0;

pub struct Momentum {
    /// ε as given, or else as adapted so far.
    rate: Option<f64>,
    is_adaptive: bool,
    momentum: f64,
    batch_size: Option<usize>,
    random: Random,
    velocity: Vec<f64>,
    updates: f64,
}

impl Momentum {
    pub fn new(rate: Option<f64>, momentum: f64, batch_size: Option<usize>, seed: u64) -> Self {
        let random = Random::new(seed);
        Self { rate, is_adaptive: rate.is_none(), momentum, batch_size, random, velocity: Vec::new(), updates: 0.0 }
    }

    fn update(&mut self, weights: &mut [f64], gradient: &[f64], rate: f64) {
        self.velocity.resize(weights.len(), 0.0);
        scale(&mut self.velocity, self.momentum * self.updates / (self.updates + RAMP));
        add_scaled(&mut self.velocity, -rate, gradient);
        add_scaled(weights, 1.0, &self.velocity);
        self.updates += 1.0;
    }

    fn pass(&mut self, objective: &dyn Objective, from: &Point, rate: f64) -> Point {
        let mut weights = from.weights.clone();
        match self.batch_size.filter(|&size| size < objective.rows()) {
            None => self.update(&mut weights, &from.gradient, rate),
            Some(size) => {
                for rows in self.random.shuffled(objective.rows()).chunks(size) {
                    let gradient = objective.gradient_of_rows(&weights, rows);
                    self.update(&mut weights, &gradient, rate);
                }
            }
        }
        objective.at(weights)
    }
}

impl Rule for Momentum {
    fn step(&mut self, objective: &dyn Objective, from: &Point) -> Option<Point> {
        let rows = self.batch_size.unwrap_or(usize::MAX).min(objective.rows()) as f64;
        let rate = self.rate.unwrap_or(FIRST_RATE / rows);
        let was_still = self.velocity.is_empty();
        let to = self.pass(objective, from, rate);
        if !self.is_adaptive {
            return Some(to);
        }
        // Small batches jostle the error, and a rise of that size says little against the rate.
        let is_noisy = rows < objective.rows() as f64;
        if to.value < from.value {
            self.rate = Some((rate * GROWTH).min(MOST_RATE / rows));
            return Some(to);
        }
        if is_noisy && to.value < 2.0 * from.value {
            self.rate = Some(rate / (GROWTH * GROWTH));
            return Some(to);
        }
        self.rate = Some(rate * CUT);
        self.velocity.clear();
        let is_stuck = was_still && to.weights == from.weights;
        (!is_stuck).then(|| from.clone())
    }
}
