//! The map between a column's own units and the values that the network works on.

use crate::linalg::Matrix;
use crate::network::Activation;
use serde::{Deserialize, Serialize};

/// value = offset + scale × scaled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct Scaling {
    /// The value that the network sees as 0.
    pub offset: f64,
    /// The change that the network sees as 1. Above 0.
    pub scale: f64,
}

impl Scaling {
    /// No scaling.
    pub const NONE: Self = Self { offset: 0.0, scale: 1.0 };

    /// To mean 0 and standard deviation 1.
    pub(crate) fn standardising(values: &[f64]) -> Self {
        let [low, high] = extent(values.iter().copied());
        // A column that varies only by rounding is constant, and its size is the only scale that it offers.
        if high - low <= 1e-14 * high.abs() + f64::MIN_POSITIVE {
            return Self { offset: low, scale: if low.is_normal() { low.abs() } else { 1.0 } };
        }
        let (count, span) = (values.len() as f64, high - low);
        let offset = low + values.iter().map(|value| value - low).sum::<f64>() / count;
        let scale = span * (values.iter().map(|value| ((value - offset) / span).powi(2)).sum::<f64>() / count).sqrt();
        Self { offset, scale }
    }

    /// Brings targets within reach of an output unit, clear of where it saturates.
    pub(crate) fn for_output(values: &[f64], activation: Activation) -> Self {
        let [floor, ceiling] = match activation {
            Activation::Linear => return Self::standardising(values),
            Activation::Sigmoid | Activation::Softmax => [0.1, 0.9],
            Activation::Tanh => [-0.8, 0.8],
            Activation::Softplus | Activation::Relu => [0.5, 3.5],
        };
        let [low, high] = extent(values.iter().copied());
        let span = if (high - low).is_normal() { high - low } else { Self::standardising(values).scale };
        let scale = span / (ceiling - floor);
        Self { offset: low - scale * floor, scale }
    }
}

/// The least and the greatest value.
pub(crate) fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| {
        [if value < low { value } else { low }, if value > high { value } else { high }]
    })
}

pub(crate) fn to_scaled(mut matrix: Matrix, scalings: &[Scaling]) -> Matrix {
    scale_values(matrix.values_mut(), scalings);
    matrix
}

pub(crate) fn to_own_units(matrix: &mut Matrix, scalings: &[Scaling]) {
    unscale_values(matrix.values_mut(), scalings);
}

#[inline]
pub(super) fn scale_values(values: &mut [f64], scalings: &[Scaling]) {
    each_cell(values, scalings, |value, Scaling { offset, scale }| (value - offset) / scale);
}

#[inline]
pub(super) fn unscale_values(values: &mut [f64], scalings: &[Scaling]) {
    each_cell(values, scalings, |value, Scaling { offset, scale }| offset + scale * value);
}

#[inline(always)]
fn each_cell(values: &mut [f64], scalings: &[Scaling], change: impl Fn(f64, Scaling) -> f64) {
    let mut column = 0;
    for value in values {
        *value = change(*value, scalings[column]);
        column = if column + 1 == scalings.len() { 0 } else { column + 1 };
    }
}
