//! What is believed of a unit's change in weights before it is measured: Δw ~ N(μ, (σ² / λ) Σ).
//!
//! Σ = FᵀF is scaled so that the reference's readings change by 1 in mean square, which makes the ridge λ the ratio of
//! noise to change, whatever the network.

use super::design::Design;
use super::points::Points;
use crate::linalg::{Matrix, dot, multiply_each, scale, square_norm};
use crate::network::{Network, Order};

/// How much of the broad prior goes to changes of gain and offset, the commonest difference between units.
const GAIN_AND_OFFSET_SHARE: f64 = 0.5;
/// How much of the rest has the variance s, not s², in each mode. A sigmoid network's modes fall off faster than real
/// changes do, and without this a unit's finer detail would be taken for noise or for bad readings.
const ROUGH_SHARE: f64 = 0.3;
/// Modes this far below the strongest cannot be reached with tame weights.
const WEAKEST: f64 = 1e-11;

/// F.
#[derive(Clone)]
pub enum Prior {
    /// Each weight by itself, with these standard deviations.
    Diagonal(Vec<f64>),
    /// Along these rows.
    Directions(Matrix),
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
        Self::Diagonal(spreads)
    }

    /// For a unit of which nothing is known: any change in the modes of `own`, but above all each column's gain and
    /// offset.
    pub fn broad(own: &Design) -> Self {
        let (points, strengths) = (&own.points, &own.modes.strengths);
        let sizes: Vec<f64> = strengths.iter().take_while(|&&s| s > WEAKEST * strengths[0]).map(|s| s.sqrt()).collect();
        let rough = ROUGH_SHARE * points.count / sizes.iter().sum::<f64>();
        let mut modes = own.modes.steps.clone();
        modes.truncate(sizes.len());
        modes.scale_rows(&sizes.iter().map(|size| (1.0 - ROUGH_SHARE + rough / size).sqrt()).collect::<Vec<_>>());

        let mut directions = Matrix::zeros(0, modes.columns());
        for mut direction in gains_and_offsets(&points.network) {
            let effect = square_norm(&points.push(&direction)) / points.count;
            if effect.is_normal() {
                scale(&mut direction, effect.sqrt().recip());
                directions.push_row(&direction);
            }
        }
        Self::Directions(modes).mixed(1.0 - GAIN_AND_OFFSET_SHARE, &directions, directions.rows() as f64)
    }

    /// `share` of this prior, and the rest along `directions`, whose effects add up to `effect` in mean square.
    pub fn mixed(&self, share: f64, directions: &Matrix, effect: f64) -> Self {
        let (mut mixed, mut added) = (self.to_matrix(), directions.clone());
        scale(mixed.values_mut(), share.sqrt());
        scale(added.values_mut(), ((1.0 - share) / effect).sqrt());
        mixed.append(&added);
        Self::Directions(mixed)
    }

    pub fn to_matrix(&self) -> Matrix {
        match self {
            Self::Diagonal(spreads) => {
                Matrix::from_fn(spreads.len(), spreads.len(), |i, j| spreads[i] * f64::from(i == j))
            }
            Self::Directions(directions) => directions.clone(),
        }
    }

    /// Of any one weight.
    pub fn largest_variance(&self) -> f64 {
        let by_weight = match self {
            Self::Diagonal(spreads) => spreads.iter().map(|spread| spread * spread).collect(),
            Self::Directions(directions) => directions.clone().squared().combine_rows(&vec![1.0; directions.rows()]),
        };
        by_weight.into_iter().fold(0.0, f64::max)
    }

    /// A Fᵀ.
    pub fn features(&self, mut rows: Matrix) -> Matrix {
        match self {
            Self::Diagonal(spreads) => {
                (0..rows.rows()).for_each(|row| multiply_each(rows.row_mut(row), spreads));
                rows
            }
            Self::Directions(directions) => rows.times_transposed(directions),
        }
    }

    /// A F: rows of features as changes in the weights.
    pub fn in_weights(&self, features: Matrix) -> Matrix {
        match self {
            Self::Diagonal(_) => self.features(features),
            Self::Directions(directions) => features.times(directions),
        }
    }

    /// j Σ jᵀ for each row j.
    pub fn variances(&self, jacobian: Matrix) -> Vec<f64> {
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
