//! Weight decay by MacKay's evidence approximation (1992). With γ the number of well-determined weights among N
//! readings, the noise is σ² = RSS / (N − γ) and the decay α = γ σ² / |w|². This σ² includes the model's misfit.

use super::Fit;
use crate::linalg::square_norm;
use crate::network::Head;
use crate::optimize::{Objective, Point};

/// Light enough to let the fit take shape, since the evidence read from an untrained network asks for a flat line.
pub const FIRST_DECAY: f64 = 1e-3;
/// α moves by no more than this factor at a time, and no lower than rounding can tell from zero.
const MOST_CHANGE: f64 = 100.0;
const LEAST_DECAY: f64 = 1e-13;
/// Past this size a factorisation would cost more than the training it steers.
const LARGEST_COUNTED: usize = 2000;

pub fn next_decay(fit: &Fit, point: &Point) -> f64 {
    let readings = fit.data.reading_count() as f64;
    let counted =
        (fit.gauss_newton_size() <= LARGEST_COUNTED).then(|| fit.gauss_newton(&point.weights).effective_parameters());
    let determined = counted.flatten().unwrap_or(0.5 * readings.min(point.weights.len() as f64));
    let misfit = 2.0 * (point.value - fit.penalty(&point.weights)).max(0.0);
    // Cross-entropy is a likelihood already, with no noise level to find.
    let noise = if fit.head() == Head::Squares { misfit / (readings - determined).max(1e-3) } else { 1.0 };
    let wanted = determined * noise / square_norm(&point.weights);
    if wanted.is_finite() {
        wanted.clamp(fit.decay / MOST_CHANGE, fit.decay * MOST_CHANGE).max(LEAST_DECAY)
    } else {
        fit.decay
    }
}
