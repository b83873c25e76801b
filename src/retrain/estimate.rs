//! From a unit's residuals to its most likely change, in the linearised network, where nothing has a Taylor error.
//!
//! Neither the size of the change nor the unit's noise is known. The noise has an inverse-gamma prior, worth ν readings
//! at σ₀², and is integrated out; the ridge is then the rung of the highest evidence, that is of the least
//!
//! ```text
//! (n + ν) ln(ν σ₀² + Q) + Σₖ ln(1 + sₖ² / λ) + firmness × ln²(λ / usual λ),    Q = dᵀ (I + J Σ Jᵀ / λ)⁻¹ d.
//! ```

use super::design::{Design, RIDGES, RUNGS};
use super::points::sum_by_target;
use super::prior::Prior;
use crate::linalg::{Matrix, add_scaled, dot, moved, square_norm};
use std::sync::OnceLock;

/// 1 − leverage is known no better than this.
pub const LEAST_SLACK: f64 = 1e-9;

/// What is expected of a unit.
#[derive(Clone)]
pub struct Belief {
    pub prior: Prior,
    /// μ; empty for no change.
    pub mean: Vec<f64>,
    /// The mean square of a unit's whitened change from μ.
    pub change: f64,
    /// How strongly units keep to that size.
    pub firmness: f64,
    /// σ₀², whitened.
    pub noise: f64,
    /// ν.
    pub noise_readings: f64,
}

impl Belief {
    pub fn usual_ridge(&self) -> f64 {
        (self.noise / self.change).clamp(RIDGES[RUNGS - 1], RIDGES[0])
    }
}

/// A belief and a set of rows: everything that does not depend on the targets.
pub struct Estimator {
    pub design: Design,
    /// J μ, whitened.
    mean_change: Vec<f64>,
    /// The terms of the evidence that do not hold Q, as factors on ν σ₀² + Q.
    penalties: Vec<f64>,
    /// For each rung and target, the mean variance that is left across the reference's range, in units of σ².
    pub variances: Matrix,
    /// For each rung, the same at each of the reference's readings, once it has been needed.
    pub at_reference: [OnceLock<Vec<f64>>; RUNGS],
}

pub struct Estimate {
    pub rung: usize,
    coefficients: Vec<f64>,
    /// The change at the unit's readings, whitened.
    pub fitted: Vec<f64>,
    /// ν σ₀² + Q.
    pub misfit: f64,
    /// n + ν.
    pub readings: f64,
    /// −2 ln evidence is `readings` times the logarithm of this, less ν ln σ₀².
    cost: f64,
}

impl Estimate {
    /// The unit's σ², whitened.
    pub fn noise(&self) -> f64 {
        self.misfit / self.readings
    }
}

impl Estimator {
    /// `probes` is J at rows that stand for the reference's range, and `prior_variances` the prior's mean there.
    pub fn new(design: Design, belief: &Belief, probes: &Matrix, prior_variances: &[f64]) -> Self {
        let (points, targets) = (&design.points, prior_variances.len());
        let mean_change = if belief.mean.is_empty() { Vec::new() } else { points.push(&belief.mean) };
        let penalty = |rung: usize| {
            // One logarithm serves eight factors, whose product cannot underflow.
            let volume: f64 = design.shrinks.row(rung).chunks(8).map(|some| -some.iter().product::<f64>().ln()).sum();
            let surprise = belief.firmness * (RIDGES[rung] / belief.usual_ridge()).ln().powi(2);
            ((volume + surprise) / (points.count + belief.noise_readings)).exp()
        };
        let reach = design.modes.steps.times_transposed(probes);
        let mut explained = Matrix::zeros(0, targets);
        for mode in 0..reach.rows() {
            let reach = reach.row(mode);
            explained.push_row(&sum_by_target(targets, reach.len(), |at| reach[at] * reach[at]));
        }
        let explained = explained.transposed();
        let rows = (probes.rows() / targets).max(1) as f64;
        let variances = Matrix::from_fn(RUNGS, targets, |rung, target| {
            let all = explained.row(target);
            let unmeasured = (prior_variances[target] - all.iter().sum::<f64>() / rows).max(0.0);
            (unmeasured + dot(all, design.shrinks.row(rung)) / rows) / RIDGES[rung]
        });
        Self {
            penalties: (0..RUNGS).map(penalty).collect(),
            mean_change,
            variances,
            at_reference: Default::default(),
            design,
        }
    }

    pub fn has_pilots(&self) -> bool {
        !self.mean_change.is_empty()
    }

    /// `stated` is the noise that the unit claims. It replaces the belief's where it is larger and the residuals agree.
    pub fn estimate(&self, belief: &Belief, residuals: &[f64], stated: f64) -> Estimate {
        let usual = self.with_noise(belief, residuals, belief.noise);
        if !(stated > belief.noise && stated.is_finite()) {
            return usual;
        }
        let claimed = self.with_noise(belief, residuals, stated);
        let advantage =
            usual.readings * (usual.cost / claimed.cost).ln() + belief.noise_readings * (stated / belief.noise).ln();
        if advantage > 0.0 { claimed } else { usual }
    }

    fn with_noise(&self, belief: &Belief, residuals: &[f64], noise: f64) -> Estimate {
        let centred = self.has_pilots().then(|| moved(residuals, -1.0, &self.mean_change));
        let residuals = centred.as_deref().unwrap_or(residuals);
        let coefficients = self.design.coefficients(residuals, &mut None);
        let squares: Vec<f64> = coefficients.iter().map(|c| c * c).collect();
        let beyond = (square_norm(residuals) - squares.iter().sum::<f64>()).max(0.0);
        let (mut rung, mut misfit, mut cost) = (0, f64::INFINITY, f64::INFINITY);
        for (at, (left, penalty)) in self.design.shrinks.times_vector(&squares).iter().zip(&self.penalties).enumerate()
        {
            let total = belief.noise_readings * noise + beyond + left;
            if total * penalty < cost {
                (rung, misfit, cost) = (at, total, total * penalty);
            }
        }
        let mut fitted = self.design.fitted(&coefficients, rung);
        if self.has_pilots() {
            add_scaled(&mut fitted, 1.0, &self.mean_change);
        }
        Estimate {
            rung,
            coefficients,
            fitted,
            misfit,
            readings: self.design.points.count + belief.noise_readings,
            cost,
        }
    }

    /// The Δw of the linearised network. It is never put into the real one.
    pub fn step(&self, belief: &Belief, estimate: &Estimate) -> Vec<f64> {
        let mut step = self.design.step(&estimate.coefficients, estimate.rung);
        if !belief.mean.is_empty() {
            add_scaled(&mut step, 1.0, &belief.mean);
        }
        step
    }

    /// Each reading's leave-one-out residual over its deviation in units of σ: r / √(1 − h).
    pub fn standardised(&self, residuals: &[f64], estimate: &Estimate) -> Vec<f64> {
        let parts = residuals.iter().zip(&estimate.fitted).zip(self.design.leverages(estimate.rung));
        parts
            .map(|((residual, fitted), leverage)| (residual - fitted) / (1.0 - leverage).max(LEAST_SLACK).sqrt())
            .collect()
    }
}

/// The Student t that a share `level` of values lie within, for an even number of degrees of freedom near `freedom`.
pub fn student_t(level: f64, freedom: f64) -> f64 {
    let half = (freedom / 2.0).clamp(1.0, 100.0) as usize;
    // Abramowitz and Stegun 26.7.4, in the sine of their θ.
    let within = |sine: f64| {
        let (mut term, mut sum) = (sine, 0.0);
        for k in 1..=half {
            sum += term;
            term *= (1.0 - sine * sine) * (1.0 - 0.5 / k as f64);
        }
        sum
    };
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..40 {
        let middle = 0.5 * (low + high);
        if within(middle) < level { low = middle } else { high = middle }
    }
    low * (2.0 * half as f64 / (1.0 - low * low)).sqrt()
}

#[cfg(test)]
mod tests {
    #[test]
    fn student_t_matches_the_tables() {
        for (level, freedom, table) in [(0.95, 2.0, 4.303), (0.95, 10.0, 2.228), (0.99, 30.0, 2.750), (0.5, 4.0, 0.741)]
        {
            assert!((super::student_t(level, freedom) - table).abs() < 1e-3);
        }
    }
}
