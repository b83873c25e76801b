//! A belief about the fleet, applied to whatever rows a unit brings. Rows that come again are factorised once.

use super::design::{Design, Modes};
use super::estimate::{Belief, Estimate, Estimator};
use super::points::Points;
use super::prior::Prior;
use super::reference::{MOST_NOISE_READINGS, Reference, balanced, mean_variances};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::linalg::{Matrix, scale};
use crate::model::{Scaled, median_deviations};
use std::sync::{Arc, Mutex, PoisonError};

/// With no pilots, a unit is expected to differ by about this fraction of the targets' variation; but only loosely.
const USUAL_CHANGE: f64 = 0.05;
const LOOSE: f64 = 0.05;
/// Rows within this distance of the reference's can stand in for them.
const NEAR: f64 = 0.1;
const REMEMBERED_PLANS: usize = 8;

pub struct Family {
    pub belief: Belief,
    /// For the reference's own rows.
    pub full: Arc<Estimator>,
    prior_variances: Vec<f64>,
    recent: Mutex<Vec<Arc<Estimator>>>,
}

/// A unit's rows, ready to fit.
#[derive(Clone)]
pub struct Readings {
    pub inputs: Matrix,
    pub targets: Matrix,
    /// Balanced, and zero for what is not fitted.
    pub weights: Matrix,
    /// Of the reference network.
    pub outputs: Matrix,
    /// The noise that its deviations claim, whitened; or 0.
    pub stated_noise: f64,
}

/// A unit in the linearised network.
pub struct Sketch {
    pub estimator: Arc<Estimator>,
    pub estimate: Estimate,
    /// t − y, whitened.
    pub residuals: Vec<f64>,
    /// Whether its rows stand in for the reference's, one for one.
    pub is_aligned: bool,
}

impl Readings {
    pub fn new(reference: &Reference, data: &Dataset) -> Result<Self> {
        let scalings = reference.model.target_scaling();
        let stated = median_deviations(data).into_iter().zip(scalings).zip(&reference.unwhiten);
        let stated: f64 =
            stated.map(|((deviation, scaling), unwhiten)| (deviation / scaling.scale).powi(2) / unwhiten).sum();
        Ok(Self {
            stated_noise: stated / scalings.len() as f64,
            ..Self::from_scaled(reference, reference.model.scale(data)?)
        })
    }

    fn from_scaled(reference: &Reference, data: Scaled) -> Self {
        let (network, weights) = (&reference.model.network, balanced(&data, &reference.balance));
        let outputs = if data.inputs == reference.data.inputs {
            reference.points.outputs.clone()
        } else {
            network.topology.predict(&network.weights, &data.inputs)
        };
        Self { inputs: data.inputs, targets: data.targets, weights, outputs, stated_noise: 0.0 }
    }

    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let [inputs, targets, weights, outputs] =
            [&self.inputs, &self.targets, &self.weights, &self.outputs].map(|matrix| matrix.select_rows(rows));
        Self { inputs, targets, weights, outputs, stated_noise: self.stated_noise }
    }

    /// t − y, times the root of each reading's weight.
    pub fn residuals(&self) -> Vec<f64> {
        let parts = self.targets.values().iter().zip(self.outputs.values()).zip(self.weights.values());
        parts.map(|((target, output), weight)| weight.sqrt() * (target - output)).collect()
    }

    pub fn scaled(&self, weights: Matrix) -> Scaled {
        Scaled { inputs: self.inputs.clone(), targets: self.targets.clone(), weights: Some(weights) }
    }

    /// The weights with some rows left out.
    pub fn weights_without(&self, rows: &[usize]) -> Matrix {
        let mut weights = self.weights.clone();
        rows.iter().for_each(|&row| weights.row_mut(row).fill(0.0));
        weights
    }

    pub fn is_fitted(&self, row: usize) -> bool {
        self.weights.row(row).iter().any(|&weight| weight > 0.0)
    }
}

impl Belief {
    /// With no pilots.
    pub fn broad(reference: &Reference) -> Self {
        Self {
            prior: Prior::broad(&reference.estimator.design),
            mean: Vec::new(),
            change: USUAL_CHANGE.powi(2) * reference.variation,
            firmness: LOOSE,
            noise: reference.noise,
            noise_readings: reference.spare_readings().clamp(1.0, MOST_NOISE_READINGS),
        }
    }
}

impl Family {
    /// `saved` holds the factors, if they were found before.
    pub fn new(reference: &Reference, belief: Belief, saved: Option<Modes>) -> Result<Self> {
        let design = Design::new(reference.points.clone(), &belief.prior, saved)?;
        let prior_variances = mean_variances(&belief.prior, &reference.probes, reference.targets());
        let full = Arc::new(Estimator::new(design, &belief, &reference.probes, &prior_variances));
        Ok(Self { belief, full, prior_variances, recent: Mutex::default() })
    }

    /// Fits a unit's readings, with these `weights`.
    pub fn sketch(&self, reference: &Reference, unit: &Readings, weights: &Matrix) -> Result<Sketch> {
        // A small Δx is handled as Bishop does, with the reference's factors. A short table can afford its own.
        let is_near = || {
            reference.is_plenty(reference.points.count)
                && reference.grid.is_within(NEAR, &unit.inputs, &reference.data.inputs)
        };
        let is_aligned = *weights == reference.points.weights && (unit.inputs == reference.data.inputs || is_near());
        let estimator = if is_aligned { self.full.clone() } else { self.estimator(reference, &unit.inputs, weights)? };
        Ok(Sketch { is_aligned, ..Sketch::new(estimator, &self.belief, unit) })
    }

    fn estimator(&self, reference: &Reference, inputs: &Matrix, weights: &Matrix) -> Result<Arc<Estimator>> {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same =
            |known: &Arc<Estimator>| known.design.points.inputs == *inputs && known.design.points.weights == *weights;
        let known = {
            let mut recent = recent();
            recent.iter().position(is_same).map(|at| recent.remove(at))
        };
        let estimator = match known {
            Some(estimator) => estimator,
            None => {
                let points = Points::new(&reference.model.network, inputs.clone(), weights.clone());
                let design = Design::new(points.into(), &self.belief.prior, None)?;
                Arc::new(Estimator::new(design, &self.belief, &reference.probes, &self.prior_variances))
            }
        };
        let mut recent = recent();
        recent.insert(0, estimator.clone());
        recent.truncate(REMEMBERED_PLANS);
        Ok(estimator)
    }
}

impl Sketch {
    pub fn new(estimator: Arc<Estimator>, belief: &Belief, unit: &Readings) -> Self {
        let residuals = estimator.design.points.gap(&unit.outputs, &unit.targets);
        let estimate = estimator.estimate(belief, &residuals, unit.stated_noise);
        Self { estimator, estimate, residuals, is_aligned: false }
    }

    pub fn points(&self) -> &Points {
        &self.estimator.design.points
    }

    /// The unit's change at the reference's readings, whitened.
    pub fn change(&self, reference: &Reference, belief: &Belief) -> Vec<f64> {
        if self.is_aligned { self.estimate.fitted.clone() } else { reference.points.push(&self.step(belief)) }
    }

    pub fn step(&self, belief: &Belief) -> Vec<f64> {
        self.estimator.step(belief, &self.estimate)
    }

    /// The variance that is left in predictions at `inputs`, in scaled values.
    pub fn variances(&self, belief: &Belief, inputs: &Matrix) -> Vec<f64> {
        let mut variances = self.estimator.design.variances(&belief.prior, self.estimate.rung, inputs);
        scale(&mut variances, self.estimate.noise());
        variances
    }

    /// The same at the reference's rows, which a plan that is used again works out once for each ridge.
    pub fn reference_variances(&self, reference: &Reference, belief: &Belief) -> Vec<f64> {
        let (estimator, rung) = (&self.estimator, self.estimate.rung);
        let find = || estimator.design.variances(&belief.prior, rung, &reference.data.inputs);
        estimator.at_reference[rung].get_or_init(find).iter().map(|variance| variance * self.estimate.noise()).collect()
    }

    /// The mean of the same across the reference's range.
    pub fn mean_variance(&self, target: usize) -> f64 {
        self.estimate.noise() * self.estimator.variances[(self.estimate.rung, target)]
    }
}
