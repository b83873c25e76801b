//! What is believed of a unit's change in weights before it is measured: Δw ~ N(μ, (σ² / λ) Σ).
//!
//! Σ = FᵀF is scaled so that the reference's readings change by 1 in mean square, which makes the ridge λ the ratio of
//! noise to change, whatever the network.

use super::design::Design;
use super::points::Points;
use crate::linalg::{Matrix, scale, square_norm};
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
    /// Each weight by itself, with this standard deviation.
    Even(f64),
    /// Along these rows.
    Directions(Matrix),
}

impl Prior {
    /// Every weight may change alike, as weight decay has it.
    pub fn even(points: &Points) -> Self {
        Self::Even(spread(points, &(0..points.network.weights.len()).collect::<Vec<_>>()))
    }

    /// Only the weights into the outputs may change.
    pub fn of_outputs(points: &Points) -> Self {
        let own = output_weights(&points.network);
        let spread = spread(points, &own);
        Self::Directions(Matrix::from_fn(own.len(), points.network.weights.len(), |row, at| {
            spread * f64::from(own[row] == at)
        }))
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
        let (mut mixed, mut added) = (self.to_matrix(directions.columns()), directions.clone());
        scale(mixed.values_mut(), share.sqrt());
        scale(added.values_mut(), ((1.0 - share) / effect).sqrt());
        mixed.append(&added);
        Self::Directions(mixed)
    }

    pub fn to_matrix(&self, weights: usize) -> Matrix {
        match self {
            Self::Even(spread) => Matrix::from_fn(weights, weights, |i, j| spread * f64::from(i == j)),
            Self::Directions(directions) => directions.clone(),
        }
    }

    /// The rows of F.
    pub fn rank(&self, weights: usize) -> usize {
        if let Self::Directions(directions) = self { directions.rows() } else { weights }
    }

    /// Of any one weight.
    pub fn largest_variance(&self) -> f64 {
        match self {
            Self::Even(spread) => spread * spread,
            Self::Directions(rows) => rows.values().iter().fold(0.0, |most, value| most.max(value * value)),
        }
    }

    /// A Fᵀ.
    pub fn features(&self, mut rows: Matrix) -> Matrix {
        match self {
            Self::Even(spread) => {
                scale(rows.values_mut(), *spread);
                rows
            }
            Self::Directions(directions) => rows.times_transposed(directions),
        }
    }

    /// A F: rows of features as changes in the weights.
    pub fn in_weights(&self, features: Matrix) -> Matrix {
        match self {
            Self::Even(_) => self.features(features),
            Self::Directions(directions) => features.times(directions),
        }
    }

    /// j Σ jᵀ for each row j.
    pub fn variances(&self, jacobian: Matrix) -> Vec<f64> {
        let features = self.features(jacobian);
        (0..features.rows()).map(|row| square_norm(features.row(row))).collect()
    }
}

/// The standard deviation at which these weights together change the readings by 1 in mean square.
fn spread(points: &Points, weights: &[usize]) -> f64 {
    let effects = points.network.topology.hessian_diagonal(&points.network.weights, points.batch(), Order::GaussNewton);
    let effect = weights.iter().map(|&at| effects[at]).sum::<f64>() / points.count;
    if effect.is_normal() { effect.sqrt().recip() } else { 0.0 }
}

fn output_weights(network: &Network) -> Vec<usize> {
    network.topology.blocks.iter().filter(|block| block.is_output).flat_map(|block| block.weights()).collect()
}

/// The changes in the weights that amount to a gain or an offset on one target or one input.
pub fn gains_and_offsets(network: &Network) -> Vec<Vec<f64>> {
    let Network { topology, weights } = network;
    let mut directions = Vec::new();
    for (_, own) in (0..topology.outputs.len()).filter_map(|output| topology.output_unit(output)) {
        let (mut gain, mut offset) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        offset[own.end - 1] = 1.0;
        gain[own.clone()].copy_from_slice(&weights[own]);
        directions.extend([gain, offset]);
    }
    (0..topology.inputs).for_each(|input| directions.extend(input_gain_and_offset(network, input)));
    directions
}

pub fn input_gain_and_offset(Network { topology, weights }: &Network, input: usize) -> [Vec<f64>; 2] {
    let (mut gain, mut offset) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
    for block in &topology.blocks {
        for (column, _) in block.sources.iter().enumerate().filter(|&(_, &source)| source == input) {
            for first in block.weights().step_by(block.width()) {
                gain[first + column] = weights[first + column];
                offset[first + block.width() - 1] += weights[first + column];
            }
        }
    }
    [gain, offset]
}
