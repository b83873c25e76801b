//! The measuring plan: each next row is the one that most cuts the mean variance of the predictions.
//!
//! In the modes of the reference's rows the prior is the identity, and a reading is a row φ of Φ = U S. With C the
//! covariance so far, measuring it removes |S C φ|² / (φᵀ C φ + λ) from the total variance.

use super::estimate::Belief;
use super::family::Family;
use super::reference::Reference;
use super::tolerance::Tolerance;
use super::uncertainty::{Expected, guard_band, guard_factor};
use crate::linalg::{Matrix, add_scaled, dot, multiply_each, square_norm};
use crate::random::sample_rows;
use serde::Serialize;

/// Of a longer table, a sample of this many rows is chosen from.
const MOST_CANDIDATES: usize = 2000;
/// Below this ridge, rounding would swamp the variance that is left.
const LEAST_RIDGE: f64 = 1e-9;

/// A plan that only the median unit passes would fail half the line. So a tolerance is judged for a unit whose noise
/// and change are this much larger in mean square.
const UNLUCKY_NOISE: f64 = 1.2;
const UNLUCKY_CHANGE: f64 = 2.5;

/// One more row of a measuring plan.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct PlanStep {
    /// The reference's row to measure.
    pub row: usize,
    /// The reference's inputs there.
    pub inputs: Vec<f64>,
    /// Its targets there, for a rig that sets those.
    pub targets: Vec<f64>,
    /// The error to expect of a usual unit, per target, from this row and those before it.
    pub expected_rms: Vec<f64>,
}

pub struct Planner<'a> {
    reference: &'a Reference,
    belief: &'a Belief,
    ridge: f64,
    candidates: Vec<usize>,
    is_taken: Vec<bool>,
    /// S.
    sizes: Vec<f64>,
    /// Φ, and Φ C.
    features: Matrix,
    covariances: Matrix,
    taken: usize,
}

impl<'a> Planner<'a> {
    pub fn new(reference: &'a Reference, family: &'a Family) -> Self {
        let (belief, modes) = (&family.belief, &family.full.design.modes);
        let ridge = belief.usual_ridge().max(LEAST_RIDGE);
        let sizes: Vec<f64> = modes.strengths.iter().take_while(|&&s| s > 1e-3 * ridge).map(|s| s.sqrt()).collect();
        let mut steps = modes.steps.clone();
        steps.truncate(sizes.len());
        let candidates = sample_rows(reference.data.inputs.rows(), MOST_CANDIDATES);
        let features = reference.points.jacobian(&candidates).times_transposed(&steps);
        let is_taken = vec![false; candidates.len()];
        Self {
            reference,
            belief,
            ridge,
            candidates,
            is_taken,
            sizes,
            covariances: features.clone(),
            features,
            taken: 0,
        }
    }

    /// Whether most units would meet `tolerance` from the rows so far.
    pub fn meets(&self, tolerance: &Tolerance) -> bool {
        let (reference, targets) = (self.reference, self.reference.targets());
        let factor = guard_factor((self.taken * targets) as f64 + self.belief.noise_readings);
        (0..targets).all(|target| {
            let Expected { settled, doubt } = self.expected(target);
            let expected = Expected { settled: UNLUCKY_NOISE * settled, doubt: UNLUCKY_CHANGE * doubt };
            let mut doubts = self.doubts(target).map(|(row, doubt)| (row, UNLUCKY_CHANGE * doubt));
            let misses = guard_band(reference, target, expected.settled, factor, &mut doubts);
            tolerance.breaches(reference, target, reference.rms(target, expected.guarded(factor)), &misses).is_empty()
        })
    }

    pub fn expected_rms(&self) -> Vec<f64> {
        (0..self.reference.targets()).map(|target| self.reference.rms(target, self.expected(target).total())).collect()
    }

    fn expected(&self, target: usize) -> Expected {
        let (count, sum) = self.doubts(target).fold((0.0, 0.0), |(count, sum), (_, doubt)| (count + 1.0, sum + doubt));
        let mean = sum / f64::max(count, 1.0);
        Expected::from_few_rows(
            self.reference,
            target,
            self.belief.noise,
            mean,
            (self.taken * self.reference.targets()) as f64,
        )
    }

    /// The variance that is left at each candidate row, in scaled values.
    fn doubts(&self, target: usize) -> impl Iterator<Item = (usize, f64)> {
        let targets = self.reference.targets();
        self.candidates.iter().enumerate().filter_map(move |(index, &row)| {
            let root = self.reference.points.roots[row * targets + target];
            (root > 0.0).then(|| (row, self.variance(index * targets + target) * self.belief.change / (root * root)))
        })
    }

    /// Where the reference model misses its own unit it misses the others too, and that acts as noise.
    fn roughness(&self, reading: usize) -> f64 {
        let targets = self.reference.targets();
        0.5 * (1.0 + self.reference.roughness[self.candidates[reading / targets] * targets + reading % targets].powi(2))
    }

    fn variance(&self, reading: usize) -> f64 {
        dot(self.features.row(reading), self.covariances.row(reading)).max(0.0)
    }
}

impl Iterator for Planner<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let targets = self.reference.targets();
        let (mut best, mut most, mut effect) = (None, f64::NEG_INFINITY, self.sizes.clone());
        for index in (0..self.candidates.len()).filter(|&index| !self.is_taken[index]) {
            let mut gain = 0.0;
            for reading in index * targets..(index + 1) * targets {
                effect.copy_from_slice(&self.sizes);
                multiply_each(&mut effect, self.covariances.row(reading));
                gain += square_norm(&effect) / (self.variance(reading) + self.ridge * self.roughness(reading));
            }
            if gain > most || best.is_none() {
                (best, most) = (Some(index), gain);
            }
        }
        let best = best?;
        for reading in best * targets..(best + 1) * targets {
            let (known, total) = (self.covariances.row(reading).to_vec(), self.variance(reading) + self.ridge);
            for (other, shared) in self.features.times_vector(&known).into_iter().enumerate() {
                add_scaled(self.covariances.row_mut(other), -shared / total, &known);
            }
        }
        self.is_taken[best] = true;
        self.taken += 1;
        Some(self.candidates[best])
    }
}

/// The rows that a planner never offers, for a plan of more rows than it has.
pub fn other_rows(rows: usize) -> impl Iterator<Item = usize> {
    let candidates = sample_rows(rows, MOST_CANDIDATES);
    (0..rows).filter(move |row| candidates.binary_search(row).is_err())
}
