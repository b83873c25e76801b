//! Whether a unit is like its family, judged by its whole change and not by how well that can be fitted.

use super::pilots::Spread;
use super::points::Points;
use super::reference::Reference;
use crate::linalg::moved;

/// With no pilots, the largest rms change of a sound unit, as a fraction of a target's standard deviation.
const MOST_CHANGE: f64 = 0.5;
/// With many pilots, the farthest that a sound unit lies from their mean, in their own rms distances.
const MOST_DISTANCE: f64 = 3.5;
/// However alike the pilots, units may differ by this fraction of the targets' standard deviation. Readings that are
/// rounded can make most of them identical.
const LEAST_SPREAD: f64 = 0.01;
/// A unit that follows the reference by less than this is stuck, or wired wrongly.
const LEAST_GAIN: f64 = 0.3;

/// The mean squares of a change's offset, its gain and its shape, whitened. They are judged apart, so that a fleet of
/// large offsets hides nothing else.
pub type Parts = [f64; 3];
pub const SHAPE: usize = 2;

/// A straight line through one target's change, against the reference's outputs.
struct Trend {
    weight: f64,
    /// The sum of squares of the outputs about their mean.
    variation: f64,
    slope: f64,
    /// As sums.
    parts: Parts,
}

impl Trend {
    fn new(points: &Points, change: &[f64], target: usize) -> Self {
        let [mut weight, mut y, mut yy, mut d, mut dy, mut dd] = [0.0; 6];
        for at in (target..change.len()).step_by(points.outputs.columns()) {
            let (root, change) = (points.roots[at], change[at]);
            let output = root * (points.outputs.values()[at] - points.outputs.values()[target]);
            (weight, y, yy) = (weight + root * root, y + root * output, yy + output * output);
            (d, dy, dd) = (d + root * change, dy + output * change, dd + change * change);
        }
        let weight = f64::max(weight, f64::MIN_POSITIVE);
        let variation = yy - y * y / weight;
        let slope = if variation > 1e-12 * yy { (dy - d * y / weight) / variation } else { 0.0 };
        let (offset, gain) = (d * d / weight, slope * slope * variation);
        Self { weight, variation, slope, parts: [offset, gain, (dd - offset - gain).max(0.0)] }
    }
}

/// `change` is whitened.
pub fn parts(points: &Points, change: &[f64]) -> Parts {
    let mut sums = [0.0; 3];
    for target in 0..points.outputs.columns() {
        sums.iter_mut()
            .zip(Trend::new(points, change, target).parts)
            .for_each(|(sum, part)| *sum += part / points.count);
    }
    sums
}

/// How far a change lies from the `centre` of some units that lie `usual` from it, where 1 is the limit.
pub fn departure(reference: &Reference, change: &[f64], centre: &[f64], usual: Parts, units: usize) -> f64 {
    // An estimate leaks a little of a large part into the others.
    let least = reference.noise.max(LEAST_SPREAD.powi(2) * reference.variation).max(1e-4 * usual.iter().sum::<f64>());
    let own = parts(&reference.points, &moved(change, -1.0, centre));
    let farthest = own.iter().zip(usual).fold(0.0, |most: f64, (own, usual)| most.max(own / usual.max(least)));
    // Much as Student's t widens for a small sample.
    farthest.sqrt() / (MOST_DISTANCE * (1.0 + 3.0 / units as f64))
}

pub struct Likeness {
    /// How far the unit lies from its family, where 1 is the limit.
    pub departure: f64,
    /// The target that has changed most for its spread, and that change as an rms in scaled values.
    pub largest: (usize, f64),
    /// A target that barely follows the reference, and its gain.
    pub unresponsive: Option<(usize, f64)>,
}

impl Likeness {
    /// `change` is at the reference's readings, whitened. A unit that was recentred is known to follow the reference,
    /// whatever that predicts outside its range.
    pub fn new(reference: &Reference, change: &[f64], is_recentred: bool, spread: Option<&Spread>) -> Self {
        let mut likeness = Self { departure: 0.0, largest: (0, 0.0), unresponsive: None };
        for (target, deviation) in reference.target_spreads.iter().enumerate() {
            let Trend { weight, variation, slope, parts } = Trend::new(&reference.points, change, target);
            let rms = (parts.iter().sum::<f64>() / weight).sqrt();
            if rms / deviation / MOST_CHANGE > likeness.departure {
                (likeness.departure, likeness.largest) = (rms / deviation / MOST_CHANGE, (target, rms));
            }
            // A target that the reference holds all but constant has no gain to speak of.
            if !is_recentred && variation > 0.25 * weight * deviation * deviation && 1.0 + slope < LEAST_GAIN {
                likeness.unresponsive = Some((target, 1.0 + slope));
            }
        }
        if let Some(spread) = spread {
            let departure = departure(reference, change, &spread.mean, spread.variances, spread.count);
            likeness.departure = if spread.is_telling() { departure } else { departure.min(likeness.departure) };
        }
        likeness
    }
}
