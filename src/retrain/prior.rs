//! What is believed of a unit's change in weights before it is measured: Δw ~ N(μ, (σ² / λ) Σ).
//!
//! Σ is a diagonal plus a few directions. It is scaled so that the reference's readings change by 1 in mean square,
//! which makes the ridge λ the ratio of noise to change, whatever the network.

use super::points::Points;
use crate::linalg::{Matrix, View, dot, multiply, multiply_each, scale, square_norm};
use crate::network::{Network, Order};

/// How much of the broad prior goes to changes of gain and offset, the commonest difference between units.
const GAIN_AND_OFFSET_SHARE: f64 = 0.5;

#[derive(Clone)]
pub struct Prior {
    /// Standard deviations: the root of the diagonal.
    pub spreads: Vec<f64>,
    /// A row per direction.
    pub directions: Matrix,
}

impl Prior {
    /// Each output weight may change alike, and each hidden weight by `hidden` times as much.
    pub fn by_group(points: &Points, hidden: f64) -> Self {
        let Network { topology, weights } = &points.network;
        let mut spreads = vec![hidden; weights.len()];
        topology.blocks.iter().filter(|block| block.is_output).for_each(|block| spreads[block.weights()].fill(1.0));
        let mut effects = topology.hessian_diagonal(weights, points.batch(), Order::GaussNewton);
        multiply_each(&mut effects, &spreads);
        let effect = dot(&effects, &spreads) / points.count;
        scale(&mut spreads, if effect.is_normal() { effect.sqrt().recip() } else { 0.0 });
        Self { spreads, directions: Matrix::zeros(0, weights.len()) }
    }

    /// For a unit of which nothing is known: any smooth change, but above all the gain and offset of each column.
    pub fn broad(points: &Points, smooth: &Self) -> Self {
        let mut directions = Matrix::zeros(0, smooth.spreads.len());
        for mut direction in gains_and_offsets(&points.network) {
            let effect = square_norm(&points.push(&direction)) / points.count;
            if effect.is_normal() {
                scale(&mut direction, effect.sqrt().recip());
                directions.push_row(&direction);
            }
        }
        smooth.mixed(1.0 - GAIN_AND_OFFSET_SHARE, &directions, directions.rows() as f64)
    }

    /// `share` of this prior, and the rest along `directions`, whose effects add up to `effect` in mean square.
    pub fn mixed(&self, share: f64, directions: &Matrix, effect: f64) -> Self {
        let mut mixed = self.clone();
        scale(&mut mixed.spreads, share.sqrt());
        scale(mixed.directions.values_mut(), share.sqrt());
        for row in (0..directions.rows()).filter(|_| share < 1.0) {
            let mut direction = directions.row(row).to_vec();
            scale(&mut direction, ((1.0 - share) / effect).sqrt());
            mixed.directions.push_row(&direction);
        }
        mixed
    }

    /// A Fᵀ, where Σ = FᵀF and F stacks the spreads on the directions.
    pub fn features(&self, rows: &Matrix) -> Matrix {
        let (weights, along) = (self.spreads.len(), rows.times_transposed(&self.directions));
        let mut features = Matrix::zeros(rows.rows(), weights + self.directions.rows());
        for row in 0..rows.rows() {
            let (own, extra) = features.row_mut(row).split_at_mut(weights);
            own.copy_from_slice(rows.row(row));
            multiply_each(own, &self.spreads);
            extra.copy_from_slice(along.row(row));
        }
        features
    }

    /// A F: rows of features as changes in the weights.
    pub fn in_weights(&self, features: &Matrix) -> Matrix {
        let (rows, weights, extra) = (features.rows(), self.spreads.len(), self.directions.rows());
        let mut steps = Matrix::zeros(rows, weights);
        for row in 0..rows {
            steps.row_mut(row).copy_from_slice(&features.row(row)[..weights]);
            multiply_each(steps.row_mut(row), &self.spreads);
        }
        let along = View::new(features.values().get(weights..).unwrap_or_default(), rows, extra, weights + extra);
        multiply::<true>(steps.values_mut(), weights, along, self.directions.view());
        steps
    }

    /// j Σ jᵀ for each row j.
    pub fn variances(&self, jacobian: &Matrix) -> Vec<f64> {
        let features = self.features(jacobian);
        (0..features.rows()).map(|row| square_norm(features.row(row))).collect()
    }
}

/// The changes in the weights that amount to a gain or an offset on one target or one input.
pub fn gains_and_offsets(Network { topology, weights }: &Network) -> Vec<Vec<f64>> {
    let mut directions = Vec::new();
    for (_, own) in (0..topology.outputs.len()).filter_map(|output| topology.output_unit(output)) {
        let (mut gain, mut offset) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        offset[own.end - 1] = 1.0;
        gain[own.clone()].copy_from_slice(&weights[own]);
        directions.extend([gain, offset]);
    }
    for input in 0..topology.inputs {
        let (mut gain, mut offset) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        for block in &topology.blocks {
            for (column, _) in block.sources.iter().enumerate().filter(|&(_, &source)| source == input) {
                for first in block.weights().step_by(block.width()) {
                    gain[first + column] = weights[first + column];
                    offset[first + block.width() - 1] += weights[first + column];
                }
            }
        }
        directions.extend([gain, offset]);
    }
    directions
}
