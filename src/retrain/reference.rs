//! The reference unit: its rows, and how well its own model fits them. Every unit is judged against this.

use super::design::{Design, Modes};
use super::estimate::{Belief, Estimator};
use super::grid::Grid;
use super::held_out::HeldOut;
use super::points::{Points, sum_by_target};
use super::prior::Prior;
use crate::error::{Result, ensure, fault};
use crate::linalg::{Matrix, add_scaled, median, moved, square_norm};
use crate::model::{Model, Scaled, Scaling, extent, to_scaled};
use crate::network::Head;
use crate::random::sample_rows;
use std::sync::Arc;

/// The rows that stand for the whole range, where a mean over it is wanted.
const PROBE_ROWS: usize = 64;
/// No target weighs more than this many times the usual, however closely it is fitted.
const MOST_BALANCE: f64 = 100.0;
/// Noise below this fraction of a target's variation is rounding.
const LEAST_NOISE: f64 = 1e-10;
/// With fewer readings than these to spare, a fit says too little of its own error.
const FEWEST_SPARE_READINGS: f64 = 3.0;
const LEAST_SPARE_SHARE: f64 = 0.4;
/// A unit's own residuals soon outweigh the noise of the reference, which counts as this many readings at most.
pub const MOST_NOISE_READINGS: f64 = 10.0;

pub struct Reference {
    pub model: Model,
    /// Its inputs and targets in their own units.
    pub given: [Matrix; 2],
    /// Scaled, with the weights that the dataset gave.
    pub data: Scaled,
    /// With those weights times `balance`.
    pub points: Arc<Points>,
    /// A weight for each target that evens out their noise.
    pub balance: Vec<f64>,
    /// What turns a whitened variance into each target's, in scaled values.
    pub unwhiten: Vec<f64>,
    pub grid: Grid,
    /// The number of its readings, with repeats counted once.
    pub distinct: f64,
    /// The targets' variance, whitened.
    pub variation: f64,
    /// Of each target's readings, in scaled values.
    pub target_spreads: Vec<f64>,
    pub target_spans: Vec<f64>,
    /// J at the probe rows.
    pub probes: Matrix,
    /// Its own fit, linearised, with a prior like that of weight decay.
    pub belief: Belief,
    pub estimator: Estimator,
    pub rung: usize,
    /// γ.
    pub parameters: f64,
    /// σ², whitened. It includes the model's misfit.
    pub noise: f64,
    /// The mean square error of each target on its own rows, in scaled values.
    pub fitted: Vec<f64>,
    /// The mean square error to expect of each target at points that were not fitted, in scaled values.
    pub held_out: Vec<f64>,
    /// Each reading's error with its point left out, in scaled values.
    pub left_out: Vec<f64>,
    /// Whether it has too few rows for `held_out` to be more than a guess.
    pub is_short: bool,
    /// Each reading's |r| / (σ √(1 − h)).
    pub roughness: Vec<f64>,
}

impl Reference {
    /// `saved` holds the factors, if they were found before.
    pub fn new(model: Model, given: [Matrix; 2], weights: Option<Matrix>, saved: Option<Modes>) -> Result<Self> {
        let inputs = to_scaled(given[0].clone(), model.input_scaling());
        let data = Scaled { inputs, targets: to_scaled(given[1].clone(), model.target_scaling()), weights };
        let network = &model.network;
        let (targets, readings) = (data.targets.columns(), data.targets.values().len());
        let is_fitted = |at: usize| data.weights.as_ref().is_none_or(|weights| weights.values()[at] > 0.0);
        let counts = sum_by_target(targets, readings, |at| f64::from(is_fitted(at)));
        if let Some(target) = counts.iter().position(|&count| count == 0.0) {
            return Err(fault!(InvalidData, "the reference has no reading of {}", model.target_label(target)));
        }
        let measured = |target| {
            (target..readings).step_by(targets).filter(|&at| is_fitted(at)).map(|at| data.targets.values()[at])
        };
        let spread = |values: Vec<f64>| Scaling::standardising(&values).scale;
        let target_spreads: Vec<f64> = (0..targets).map(|target| spread(measured(target).collect())).collect();
        let target_spans = (0..targets).map(|target| extent(measured(target))).map(|[low, high]| high - low).collect();
        let balance = balance(&model, &data, &counts);
        let points = Arc::new(Points::new(network, data.inputs.clone(), balanced(&data, &balance)));
        let residuals = points.gap(&points.outputs, &data.targets);
        ensure!(square_norm(&residuals).is_finite(), Numerical, "the model's error on the reference overflows");
        let head = network.topology.head;
        let mut unwhiten = sum_by_target(targets, readings, |at| head.variance(points.outputs.values()[at]));
        unwhiten.iter_mut().zip(&balance).for_each(|(sum, balance)| *sum /= balance * data.inputs.rows() as f64);
        let probes = network
            .topology
            .jacobian(&network.weights, &data.inputs.select_rows(&sample_rows(data.inputs.rows(), PROBE_ROWS)));

        // Fitting the linearised network from zero weights retraces training, and so tells what leaving a row out does.
        let least = LEAST_NOISE.powi(2) * square_norm(&target_spreads) / targets as f64;
        let mean_square = (square_norm(&residuals) / points.count).max(least).max(f64::MIN_POSITIVE);
        let prior = Prior::even(&points);
        let design = Design::new(points.clone(), &prior, saved)?;
        let belief =
            Belief { prior, mean: Vec::new(), change: 1.0, firmness: 0.0, noise: mean_square, noise_readings: 1.0 };
        let estimator = Estimator::new(design, &belief, &probes, &mean_variances(&belief.prior, &probes, targets));
        let mut whole = points.push(&network.weights);
        add_scaled(&mut whole, 1.0, &residuals);
        let estimate = estimator.estimate(&belief, &whole, 0.0);
        let (rung, leverages) = (estimate.rung, estimator.design.leverages(estimate.rung));
        let parameters = estimator.design.freedom(rung);
        let noise = mean_square / (1.0 - parameters / points.count).max(0.25);

        let grid = Grid::new(&data.inputs);
        let distinct = points.count * grid.distinct_share(&data.inputs);
        let has_little_to_spare = distinct - parameters < FEWEST_SPARE_READINGS.max(LEAST_SPARE_SHARE * distinct);
        let (left, firsts) = (moved(&whole, -1.0, &estimate.fitted), grid.first_at_same_point(&data.inputs));
        let cross = HeldOut::new(&points, &left, leverages, &firsts, has_little_to_spare);
        let is_short = has_little_to_spare || (cross.is_uneven && !is_plenty(distinct, parameters));
        let unweighted =
            |whitened: &[f64]| points.changed(&Matrix::zeros(data.inputs.rows(), targets), whitened).into_values();
        let mean_squares = |values: &[f64]| {
            let sums = sum_by_target(targets, readings, |at| values[at] * values[at]);
            sums.iter()
                .zip(&counts)
                .map(|(sum, count)| (sum / count).max(least).max(f64::MIN_POSITIVE))
                .collect::<Vec<_>>()
        };
        let (fitted, own) = (mean_squares(&unweighted(&residuals)), mean_squares(&residuals));
        let held_out = (0..targets).map(|m| fitted[m] * (cross.mean_squares[m] / own[m]).max(1.0)).collect();
        let left_out = unweighted(&cross.errors);
        let variation = (0..targets).map(|m| target_spreads[m].powi(2) / unwhiten[m]).sum::<f64>() / targets as f64;
        let roughness =
            residuals.iter().zip(leverages).map(|(r, h)| r.abs() / (noise * (1.0 - h).max(0.05)).sqrt()).collect();
        Ok(Self {
            model,
            given,
            data,
            points,
            balance,
            unwhiten,
            grid,
            distinct,
            variation,
            target_spreads,
            target_spans,
            probes,
            belief,
            estimator,
            rung,
            parameters,
            noise,
            fitted,
            held_out,
            left_out,
            is_short,
            roughness,
        })
    }

    pub fn targets(&self) -> usize {
        self.balance.len()
    }

    /// N − γ: the readings that are left over to show the noise.
    pub fn spare_readings(&self) -> f64 {
        (self.points.count - self.parameters).max(0.0)
    }

    /// Whether this many readings can pin down the whole network, and still show their noise.
    pub fn is_plenty(&self, readings: f64) -> bool {
        is_plenty(readings, self.parameters)
    }

    /// Labels are not readings with noise about a curve, so they are not judged as such.
    pub fn is_regression(&self) -> bool {
        self.model.network.topology.head == Head::Squares
    }

    /// A mean square in scaled values as an rms in a target's own units.
    pub fn rms(&self, target: usize, mean_square: f64) -> f64 {
        mean_square.sqrt() * self.model.target_scaling()[target].scale
    }
}

fn is_plenty(readings: f64, parameters: f64) -> bool {
    readings >= 2.0 * parameters + 20.0
}

/// The prior's variance for each target, averaged over the probe rows.
pub fn mean_variances(prior: &Prior, probes: &Matrix, targets: usize) -> Vec<f64> {
    let variances = prior.variances(probes.clone());
    sum_by_target(targets, variances.len(), |at| variances[at] * targets as f64 / variances.len() as f64)
}

/// Each reading's weight against the median one, times its target's `balance`.
pub fn balanced(data: &Scaled, balance: &[f64]) -> Matrix {
    let Some(weights) = &data.weights else {
        return Matrix::from_fn(data.targets.rows(), balance.len(), |_, m| balance[m]);
    };
    let usual = median(&weights.values().iter().copied().filter(|&weight| weight > 0.0).collect::<Vec<_>>());
    Matrix::from_fn(weights.rows(), balance.len(), |row, m| balance[m] * weights[(row, m)] / usual)
}

fn balance(model: &Model, data: &Scaled, counts: &[f64]) -> Vec<f64> {
    // Each target's noise is drawn towards that of all, as if by this many more readings.
    const POOLING: f64 = 5.0;
    let topology = &model.network.topology;
    let losses = topology.losses(&model.network.weights, data.batch(), None);
    let pooled = losses.iter().sum::<f64>() / counts.iter().sum::<f64>();
    let is_telling = topology.head == Head::Squares && pooled.is_normal() && counts.len() > 1;
    let weight =
        |(loss, count): (&f64, &f64)| (pooled * (count + POOLING) / (loss + POOLING * pooled)).min(MOST_BALANCE);
    losses.iter().zip(counts).map(|pair| if is_telling { weight(pair) } else { 1.0 }).collect()
}
