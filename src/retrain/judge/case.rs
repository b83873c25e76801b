//! One unit's fit, with the figures that the tests and the error bars share.

use super::report::{Finding, brief};
use crate::error::Result;
use crate::linalg::Matrix;
use crate::model::{Scaling, to_own_units};
use crate::network::{Network, check_result};
use crate::retrain::family::{Estimate, Family, Points, View};
use crate::retrain::geometry::nearest_each;
use crate::retrain::readings::{Readings, Unit};
use crate::retrain::statistics::{mean, student_limit};

/// Predictions with their error bars, in the data's units. A new reading should fall between `lower` and `upper`.
#[derive(Clone, Debug, PartialEq)]
pub struct Intervals {
    /// A row for each row of inputs.
    pub predicted: Matrix,
    /// Likewise.
    pub lower: Matrix,
    /// Likewise.
    pub upper: Matrix,
}

/// Values are scaled, and inputs and networks are recentred, unless their comments say otherwise.
pub struct Case<'a> {
    pub(super) family: &'a Family,
    pub(super) view: &'a View,
    pub(super) unit: &'a Unit,
    /// The dataset's inputs, as they were given.
    given: &'a Matrix,
    pub(super) estimate: &'a Estimate,
    network: &'a Network,
    /// The network's outputs at the fitted rows and at the verification rows, and its gaps from the completed table.
    pub(super) outputs: [Matrix; 2],
    pub(super) misses: Matrix,
    pub(super) errors: Vec<ExpectedError>,
    points: Vec<usize>,
}

/// The mean square error to expect of one target over the unit's range, by its sources.
pub(super) struct ExpectedError {
    /// Of a new reading.
    pub noise: f64,
    /// Of the completed table, which more points would lower.
    pub table: f64,
    /// Of the network against that table.
    pub miss: f64,
    /// Of the reference's model between its points.
    pub doubt: f64,
    /// What replay found the first two to be too low by, and the unit's variance over the reference's.
    pub correction: f64,
    pub gain: f64,
    /// That of a model which has nothing to do with the truth. The sum of the guesses above can be no more.
    most: f64,
}

impl ExpectedError {
    pub fn total(&self) -> f64 {
        (self.noise + self.table + self.miss + self.doubt).min(self.most)
    }
}

/// The model's error at one of the unit's readings, in the data's units.
#[derive(Clone, Copy)]
pub(super) struct Observed<'a> {
    pub rows: &'a Readings,
    pub row: usize,
    pub reading: f64,
    pub error: f64,
}

impl<'a> Case<'a> {
    pub fn new(
        family: &'a Family,
        view: &'a View,
        unit: &'a Unit,
        given: &'a Matrix,
        estimate: &'a Estimate,
        network: &'a Network,
    ) -> Self {
        let predict = |inputs: &Matrix| network.topology.predict(&network.weights, inputs);
        let (outputs, at_grid) =
            ([&unit.fitted.inputs, &unit.verification.inputs].map(predict), predict(&family.grid.inputs));
        let miss = |point, target: usize| at_grid[(point, target)] - estimate.targets[target].table[point];
        let misses = Matrix::from_fn(at_grid.rows(), at_grid.columns(), miss);
        let (errors, points, targets) = (Vec::new(), Vec::new(), 0..family.reference.targets());
        let mut case = Self { family, view, unit, given, estimate, network, outputs, misses, errors, points };
        case.points = targets.clone().map(|target| case.used(target).count()).collect();
        case.errors = targets.map(|target| case.expected_error(target)).collect();
        case
    }

    fn expected_error(&self, target: usize) -> ExpectedError {
        let (grid, own) = (&self.family.grid, &self.estimate.targets[target]);
        let over_range =
            |value: &dyn Fn(usize) -> f64| mean(self.estimate.layout.range.iter().map(|&point| value(point)));
        let variance = |table: &[f64]| {
            let level = over_range(&|point| table[point]);
            over_range(&|point| (table[point] - level).powi(2))
        };
        let gain = variance(&own.table) / self.family.reference.levels[target].scale.powi(2);
        let correction = self.view.rms_score(self.family, target, self.points(target)).mean_square;
        let Scaling { offset: level, scale } = self.family.reference.levels[target];
        let own_spread = mean(self.used(target).map(|row| (self.unit.fitted.targets[(row, target)] - level).powi(2)));
        let model_spread = over_range(&|point| (own.table[point] + self.misses[(point, target)] - level).powi(2));
        ExpectedError {
            most: model_spread + own_spread.max(scale * scale),
            noise: correction * over_range(&|point| self.noise_at(point, target)),
            table: correction * over_range(&|point| own.variances[point]),
            miss: over_range(&|point| self.misses[(point, target)].powi(2)),
            doubt: gain * over_range(&|point| grid.doubt(point, target)),
            correction,
            gain,
        }
    }

    /// The number of points that the target was measured at.
    pub(super) fn points(&self, target: usize) -> usize {
        self.points[target]
    }

    /// The fitted rows with a good reading of this target.
    pub(super) fn used(&self, target: usize) -> impl Iterator<Item = usize> {
        self.unit.fitted.measured(target).filter(|row| self.estimate.outliers.binary_search(row).is_err())
    }

    /// The variance of a new reading at a point of the grid.
    pub(super) fn noise_at(&self, point: usize, target: usize) -> f64 {
        self.noise_like(self.estimate.layout.nearest[point].0, target) * self.view.priors[target].grid.noise[point]
    }

    /// The variance of a reading that is as precise as this row's, where the noise is as usual.
    fn noise_like(&self, row: usize, target: usize) -> f64 {
        let precision = self.unit.fitted.precisions[(row, target)] / self.unit.fitted.numbers(row).len() as f64;
        self.estimate.noise(target) / if precision > 0.0 { precision } else { 1.0 }
    }

    pub(super) fn scaling(&self, target: usize) -> Scaling {
        self.family.reference.model.target_scaling()[target]
    }

    /// A mean square as an rms in the data's units.
    pub(super) fn rms(&self, target: usize, mean_square: f64) -> f64 {
        mean_square.sqrt() * self.scaling(target).scale
    }

    fn observe(&self, rows: &'a Readings, outputs: &Matrix, row: usize, target: usize) -> Observed<'a> {
        let (Scaling { offset, scale }, value) = (self.scaling(target), rows.targets[(row, target)]);
        Observed { rows, row, reading: offset + scale * value, error: scale * (outputs[(row, target)] - value).abs() }
    }

    /// At the rows used, of a network with these `outputs` at the fitted rows.
    pub(super) fn fitted_errors(&self, outputs: &Matrix, target: usize) -> Vec<Observed<'a>> {
        let mut errors = Vec::with_capacity(self.points(target));
        errors.extend(self.used(target).map(|row| self.observe(&self.unit.fitted, outputs, row, target)));
        errors
    }

    /// At rows that were left out, but that a repeat bore out: the unit really reads so.
    pub(super) fn confirmed_errors(&self, target: usize) -> Vec<Observed<'a>> {
        let (rows, outliers) = (&self.unit.fitted, &self.estimate.outliers);
        let copies = |row: usize| {
            outliers
                .iter()
                .filter(|&&own| rows.inputs.row(own) == rows.inputs.row(row))
                .map(|&own| rows.numbers(own).len())
                .sum::<usize>()
        };
        let confirmed = outliers.iter().filter(|&&row| rows.is_measured(row, target) && copies(row) > 1);
        confirmed.map(|&row| self.observe(rows, &self.outputs[0], row, target)).collect()
    }

    pub(super) fn verification_errors(&self, target: usize) -> Vec<Observed<'a>> {
        let rows = &self.unit.verification;
        rows.measured(target).map(|row| self.observe(rows, &self.outputs[1], row, target)).collect()
    }

    /// Places a finding at some of the dataset's rows.
    pub(super) fn at_rows(&self, finding: Finding, rows: &[usize]) -> Finding {
        Finding { rows: rows.to_vec(), inputs: self.given.row(rows[0]).to_vec(), ..finding }
    }

    /// Places a finding at a point of the grid.
    pub(super) fn at_point(&self, finding: Finding, point: usize) -> Finding {
        let mut inputs = self.family.grid.inputs.select_rows(&[point]);
        to_own_units(&mut inputs, self.family.reference.model.input_scaling());
        Finding { inputs: inputs.into_values(), ..finding }
    }

    /// Such as "raw = 1.2, temp = 25".
    pub(super) fn place(&self, finding: &Finding) -> String {
        let names = self.family.reference.model.input_names();
        let name = |input: usize| names.map_or_else(|| format!("input {input}"), |names| names[input].clone());
        let scalings = self.family.reference.model.input_scaling();
        // Scaling and its inverse leave a zero as rounding.
        let value = |input: usize, x: f64| if x.abs() < 1e-12 * scalings[input].scale { 0.0 } else { x };
        let parts =
            finding.inputs.iter().enumerate().map(|(at, &x)| format!("{} = {}", name(at), brief(value(at, x), 6)));
        parts.collect::<Vec<_>>().join(", ")
    }

    /// The mean square by which a new reading at each row of `inputs` may differ from the network's output.
    pub(super) fn variances(&self, inputs: &Matrix, outputs: &Matrix) -> Matrix {
        let Family { reference, grid, .. } = self.family;
        let (points, own) = (Points::new(reference, grid, inputs.clone()), reference.places(&self.unit.fitted.inputs));
        let own_rows = nearest_each(&own, 0..own.rows(), &points.places);
        let grid_points = nearest_each(&grid.places, grid.range(), &points.places);
        let mut variances = Matrix::zeros(inputs.rows(), reference.targets());
        for (target, (prior, expected)) in self.view.priors.iter().zip(&self.errors).enumerate() {
            let marginal = prior.at(self.family, &points);
            let (means, unknown) = self.estimate.at(prior, target, &marginal);
            for (row, (&(own_row, to_own), &(point, _))) in own_rows.iter().zip(&grid_points).enumerate() {
                let noise = self.noise_like(own_row, target) * marginal.noise[row];
                let miss = expected.miss.max((outputs[(row, target)] - means[row]).powi(2));
                // Away from all the points, the error of a smooth curve grows with the distance squared.
                let beyond = (0.5 * to_own.min(points.nearest[row].1) / grid.spacing).powi(4);
                let doubt = expected.gain * grid.doubt(point, target)
                    + beyond * (reference.noise[target].value + expected.doubt);
                variances[(row, target)] = expected.correction * (unknown[row] + noise) + miss + doubt;
            }
        }
        variances
    }

    pub fn intervals(&self, inputs: &Matrix, predicted: Matrix, level: f64) -> Result<Intervals> {
        let (mut lower, mut upper) = (predicted.clone(), predicted.clone());
        let targets = 0..predicted.columns();
        let width = |target| student_limit((1.0 - level) / 2.0, self.estimate.freedom(target));
        let widths: Vec<f64> = targets.clone().map(width).collect();
        let [least, most] =
            if self.family.reference.is_regression() { [f64::NEG_INFINITY, f64::INFINITY] } else { [0.0, 1.0] };
        for rows in crate::network::blocks(inputs.rows(), 1024) {
            let some = inputs.select_rows(&rows.clone().collect::<Vec<_>>());
            let variances = self.variances(&some, &self.network.topology.predict(&self.network.weights, &some));
            for (at, target) in (0..rows.len()).flat_map(|at| targets.clone().map(move |target| (at, target))) {
                let (cell, half) =
                    ((rows.start + at, target), widths[target] * self.rms(target, variances[(at, target)]));
                (lower[cell], upper[cell]) =
                    ((lower[cell] - half).clamp(least, most), (upper[cell] + half).clamp(least, most));
            }
        }
        check_result(upper.values()).map(|()| Intervals { predicted, lower, upper })
    }
}

/// Of some errors, each counted once for every row of the dataset that it stands for.
pub(super) fn rms_of(errors: &[Observed]) -> f64 {
    let (squares, count) = errors.iter().fold((0.0, 0.0), |(squares, count), own| {
        let copies = own.rows.numbers(own.row).len() as f64;
        (squares + copies * own.error * own.error, count + copies)
    });
    (squares / f64::max(count, 1.0)).sqrt()
}
