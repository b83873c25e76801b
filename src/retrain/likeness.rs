//! Whether a unit is like its family, judged by its whole change and not by how well that can be fitted.

use super::pilots::Spread;
use super::reference::Reference;

/// With no pilots, the largest rms change of a sound unit, as a fraction of a target's standard deviation.
const MOST_CHANGE: f64 = 0.5;
/// With pilots, the farthest that a sound unit lies from their mean, in their own rms distances.
pub const MOST_DISTANCE: f64 = 4.0;
/// A unit that follows the reference by less than this is stuck, or wired wrongly.
const LEAST_GAIN: f64 = 0.3;

pub struct Likeness {
    /// How far the unit lies from its family, where 1 is the limit.
    pub departure: f64,
    /// The target that has changed most for its spread, and that change as an rms in scaled values.
    pub largest: (usize, f64),
    /// A target that barely follows the reference, and its gain.
    pub unresponsive: Option<(usize, f64)>,
}

impl Likeness {
    /// `change` is at the reference's readings, whitened.
    pub fn new(reference: &Reference, change: &[f64], spread: Option<&Spread>) -> Self {
        let (points, targets) = (&reference.points, reference.targets());
        let mut likeness = Self { departure: 0.0, largest: (0, 0.0), unresponsive: None };
        for (target, deviation) in reference.target_spreads.iter().enumerate() {
            let [mut weight, mut y, mut yy, mut d, mut dy, mut dd] = [0.0; 6];
            for at in (target..change.len()).step_by(targets) {
                let (root, change) = (points.roots[at], change[at]);
                let output = root * (points.outputs.values()[at] - points.outputs.values()[target]);
                (weight, y, yy) = (weight + root * root, y + root * output, yy + output * output);
                (d, dy, dd) = (d + root * change, dy + output * change, dd + change * change);
            }
            let (rms, variation) = ((dd / weight).sqrt(), yy - y * y / weight);
            if rms / deviation / MOST_CHANGE > likeness.departure {
                (likeness.departure, likeness.largest) = (rms / deviation / MOST_CHANGE, (target, rms));
            }
            // A target that the reference holds all but constant has no gain to speak of.
            let gain = 1.0 + (dy - d * y / weight) / variation;
            if variation > 0.25 * weight * deviation * deviation && gain < LEAST_GAIN {
                likeness.unresponsive = Some((target, gain));
            }
        }
        if let Some(spread @ Spread { count, mean, variance }) = spread {
            let distance: f64 = change.iter().zip(mean).map(|(change, mean)| (change - mean).powi(2)).sum();
            let limit = MOST_DISTANCE * (1.0 + 4.0 / *count as f64);
            let departure = (distance / points.count / variance.max(reference.noise)).sqrt() / limit;
            likeness.departure = if spread.is_telling() { departure } else { departure.min(likeness.departure) };
        }
        likeness
    }
}
