//! The reference network, linearised at some rows.
//!
//! A *reading* is one target of one row, and vectors over readings run row by row. A *whitened* value is multiplied by
//! the root of its reading's weight, so that all readings have the same noise.

use crate::linalg::{Matrix, multiply_each};
use crate::network::{Batch, Network, Order, blocks};
use std::ops::Range;

/// The most values of J that are held at a time.
const BLOCK_VALUES: usize = 1 << 16;

pub struct Points {
    pub network: Network,
    pub inputs: Matrix,
    /// Of the reference network.
    pub outputs: Matrix,
    /// Zero for a reading that is not fitted.
    pub weights: Matrix,
    pub roots: Vec<f64>,
    /// The number of readings that are fitted.
    pub count: f64,
}

impl Points {
    pub fn new(network: &Network, inputs: Matrix, weights: Matrix) -> Self {
        let outputs = network.topology.predict(&network.weights, &inputs);
        let pairs = weights.values().iter().zip(outputs.values());
        let roots = pairs.map(|(weight, &y)| (weight / network.topology.head.variance(y)).sqrt()).collect();
        let count = weights.values().iter().filter(|&&weight| weight > 0.0).count() as f64;
        Self { network: network.clone(), inputs, outputs, weights, roots, count }
    }

    /// `to − from`, whitened.
    pub fn gap(&self, from: &Matrix, to: &Matrix) -> Vec<f64> {
        from.values().iter().zip(to.values()).zip(&self.roots).map(|((from, to), root)| root * (to - from)).collect()
    }

    /// `from` plus a whitened change.
    pub fn changed(&self, from: &Matrix, change: &[f64]) -> Matrix {
        let mut to = from.clone();
        for ((value, change), &root) in to.values_mut().iter_mut().zip(change).zip(&self.roots) {
            *value += if root > 0.0 { change / root } else { 0.0 };
        }
        to
    }

    /// J Δw, whitened.
    pub fn push(&self, step: &[f64]) -> Vec<f64> {
        let mut change = self.network.topology.output_change(&self.network.weights, &self.inputs, step).into_values();
        multiply_each(&mut change, &self.roots);
        change
    }

    /// The transpose of [`Points::push`].
    pub fn pull(&self, whitened: &[f64]) -> Vec<f64> {
        let mut vector = Matrix::zeros(self.outputs.rows(), self.outputs.columns());
        vector.values_mut().copy_from_slice(whitened);
        multiply_each(vector.values_mut(), &self.roots);
        self.network.topology.pull_back(&self.network.weights, &self.inputs, &vector)
    }

    /// JᵀJ, whitened.
    pub fn gram(&self) -> Matrix {
        self.network.topology.hessian(&self.network.weights, self.batch(), Order::GaussNewton)
    }

    pub fn batch(&self) -> Batch<'_> {
        Batch { inputs: &self.inputs, targets: &self.outputs, weights: Some(&self.weights) }
    }

    /// J at some of the rows, whitened.
    pub fn jacobian(&self, rows: &[usize]) -> Matrix {
        let mut jacobian = self.network.topology.jacobian(&self.network.weights, &self.inputs.select_rows(rows));
        let targets = self.outputs.columns();
        jacobian.scale_rows(
            &rows.iter().flat_map(|row| &self.roots[row * targets..][..targets]).copied().collect::<Vec<_>>(),
        );
        jacobian
    }
}

/// Splits rows into blocks whose J is of a modest size.
pub fn row_blocks(network: &Network, rows: usize) -> impl Iterator<Item = Range<usize>> {
    blocks(rows, (BLOCK_VALUES / (network.weights.len() * network.outputs().len())).max(4))
}

/// For each of `targets`, the sum of `value` over its readings.
pub fn sum_by_target(targets: usize, readings: usize, value: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..targets).map(|target| (target..readings).step_by(targets).map(&value).sum()).collect()
}
