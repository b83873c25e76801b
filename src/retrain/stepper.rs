//! Bishop's step, damped and checked: the change in the real network's weights that brings its outputs to a goal.
//!
//! The network is linear in its output weights, so moving those has no Taylor error, while moving the hidden weights
//! reaches more shapes. Neither suits every unit, so both are factorised and the true error picks.

use super::design::{Design, Modes, RIDGES, RUNGS};
use super::prior::{Prior, gains_and_offsets};
use super::reference::Reference;
use crate::error::Result;
use crate::linalg::{Matrix, add_scaled, moved, multiply_each, scale, square_norm};
use crate::random::sample_rows;

/// The ridge is lowered until the linear model misses by this share of what is good enough.
const AIM: f64 = 0.3;
/// A step is tried only if it promises to cut the best miss so far to this fraction.
const WORTH_TRYING: f64 = 0.8;
/// Where a step falls short of its promise, the ridge is raised by this many rungs at a time.
const RETREAT: usize = 2;

pub struct Stepper {
    /// For the output weights alone. The reference's own design serves for all the weights.
    pub of_outputs: Design,
    /// For each of the two, the lowest rung that weight decay allows. That keeps the weights tame.
    floors: [usize; 2],
}

/// Outputs to reach, at the reference's rows or near them.
pub struct Goal<'a> {
    pub inputs: &'a Matrix,
    pub outputs: Matrix,
    /// The whitened square error that is good enough.
    pub enough: f64,
}

/// Weights, and how far they are from the goal.
pub struct Attempt {
    pub weights: Vec<f64>,
    pub outputs: Matrix,
    /// Whitened.
    pub gap: Vec<f64>,
    pub miss: f64,
}

impl Goal<'_> {
    pub fn attempt(&self, reference: &Reference, weights: Vec<f64>) -> Attempt {
        let outputs = reference.model.network.topology.predict(&weights, self.inputs);
        self.judge(reference, weights, outputs)
    }

    pub fn judge(&self, reference: &Reference, weights: Vec<f64>, outputs: Matrix) -> Attempt {
        let gap = reference.points.gap(&outputs, &self.outputs);
        // NaN becomes the largest miss.
        Attempt { miss: square_norm(&gap).min(f64::MAX), weights, outputs, gap }
    }
}

impl Stepper {
    /// `saved` holds the factors, if they were found before.
    pub fn new(reference: &Reference, saved: Option<Modes>) -> Result<Self> {
        let prior = Prior::of_outputs(&reference.points);
        let floors = [&prior, &reference.belief.prior].map(|prior| {
            let least = reference.model.weight_decay() * prior.largest_variance();
            RIDGES.iter().rposition(|&ridge| ridge >= least).unwrap_or(0)
        });
        Ok(Self { of_outputs: Design::new(reference.points.clone(), &prior, saved)?, floors })
    }

    fn choices<'a>(&'a self, reference: &'a Reference) -> [(&'a Design, usize); 2] {
        [(&self.of_outputs, self.floors[0]), (&reference.estimator.design, self.floors[1])]
    }

    /// The best single linear step from `from`, if any comes nearer.
    pub fn step(&self, reference: &Reference, goal: &Goal, from: &Attempt) -> Option<Attempt> {
        let (mut best, mut pulled): (Option<Attempt>, _) = (None, None);
        for (design, floor) in self.choices(reference) {
            let coefficients = design.coefficients(&from.gap, &mut pulled);
            let beyond = (from.miss - square_norm(&coefficients)).max(0.0);
            let mut left = coefficients.clone();
            let mut promise = |rung: usize| {
                left.copy_from_slice(&coefficients);
                multiply_each(&mut left, design.shrinks.row(rung));
                beyond + square_norm(&left)
            };
            // The promise falls with each rung. Past the aim, or close to the most it can give, more is only risk.
            let aim = (AIM * goal.enough).max(1.1 * promise(floor));
            let mut rung = RUNG_NUMBERS[..floor].partition_point(|&rung| promise(rung) > aim);
            let mut last_miss = f64::INFINITY;
            while promise(rung) < WORTH_TRYING * best.as_ref().unwrap_or(from).miss {
                let mut weights = design.step(&coefficients, rung);
                add_scaled(&mut weights, 1.0, &from.weights);
                let attempt = goal.attempt(reference, weights);
                let miss = attempt.miss;
                if miss <= goal.enough.min(from.miss) {
                    return Some(attempt);
                }
                if miss < best.as_ref().unwrap_or(from).miss {
                    best = Some(attempt);
                }
                if rung < RETREAT || (miss > last_miss && last_miss < from.miss) {
                    break;
                }
                // Taylor error falls quickly with the ridge, so one that is far too large calls for a longer retreat.
                (last_miss, rung) =
                    (miss, rung.saturating_sub(if miss > 100.0 * from.miss { 2 * RETREAT } else { RETREAT }));
            }
        }
        best
    }

    /// The step as one fixed matrix, for units that are never checked. Its damping is the one that does best, noise
    /// included, on trial changes of mean square `change`.
    pub fn response(&self, reference: &Reference, change: f64) -> Matrix {
        let points = &reference.points;
        let mut trials: Vec<Vec<f64>> =
            gains_and_offsets(&points.network).iter().map(|step| points.push(step)).collect();
        // Units differ in shape too.
        let mut bent = points.outputs.values().to_vec();
        bent.iter_mut().zip(&points.roots).for_each(|(y, root)| *y = y.powi(2) * root);
        trials.push(bent);
        trials.retain(|trial| square_norm(trial).is_normal());
        trials.iter_mut().for_each(|trial| {
            let size = square_norm(trial);
            scale(trial, (change * points.count / size).sqrt());
        });
        let trials: Vec<Vec<f64>> = sample_rows(trials.len(), 8).iter().map(|&at| trials[at].clone()).collect();

        let (mut best, mut least) = ((&self.of_outputs, 0), f64::INFINITY);
        for (design, floor) in self.choices(reference) {
            let all: Vec<Vec<f64>> = trials.iter().map(|trial| design.coefficients(trial, &mut None)).collect();
            for rung in (0..=floor).rev().step_by(RETREAT) {
                // Noise in both units drives every mode that is kept, and the weak ones far.
                let jolts = (0..design.modes.strengths.len())
                    .map(|k| (2.0 * reference.noise).sqrt() * [1.0, -1.0, -1.0][k % 3]);
                let jolts: Vec<f64> = jolts.collect();
                let miss = |(trial, coefficients): (&Vec<f64>, &Vec<f64>)| {
                    let mut weights = design.step(&moved(coefficients, 1.0, &jolts), rung);
                    add_scaled(&mut weights, 1.0, &points.network.weights);
                    let goal =
                        Goal { inputs: &points.inputs, outputs: points.changed(&points.outputs, trial), enough: 0.0 };
                    goal.attempt(reference, weights).miss
                };
                let total: f64 = trials.iter().zip(&all).map(miss).sum();
                if total < least {
                    (best, least) = ((design, rung), total);
                }
            }
        }
        best.0.response(best.1)
    }
}

const RUNG_NUMBERS: [usize; RUNGS] = {
    let mut numbers = [0; RUNGS];
    let mut rung = 0;
    while rung < RUNGS {
        numbers[rung] = rung;
        rung += 1;
    }
    numbers
};
