//! The distributions behind every threshold, and what a few pilots say of the next unit.

use crate::linalg::order_by;
use statrs::distribution::{ContinuousCDF, FisherSnedecor, StudentsT};

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
}

/// The value that Student's t exceeds with this probability.
pub fn student_limit(probability: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::INFINITY, |t| -t.inverse_cdf(probability))
}

/// The probability that Student's t exceeds `value`.
pub fn student_tail(value: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).ok().filter(|_| !value.is_nan()).map_or(1.0, |t| t.sf(value))
}

/// A mean square, and the degrees of freedom that it was measured with.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct MeanSquare {
    pub value: f64,
    pub freedom: f64,
}

impl MeanSquare {
    pub fn pooled(self, other: Self) -> Self {
        let freedom = self.freedom + other.freedom;
        Self { value: self.value + (other.value - self.value) * (other.freedom / freedom), freedom }
    }
}

/// How a mean square varies from unit to unit: as a scaled χ², with the degrees of freedom that match its first two
/// moments (Satterthwaite 1946). A new unit's, over the pilots' mean, then follows an F distribution.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub mean: f64,
    /// The squared coefficient of variation between units, beyond that of sampling.
    variation: f64,
    /// Of the mean.
    freedom: f64,
}

/// What is assumed before any pilot is seen counts as this many pilots. With fewer, three pilots that happen to agree
/// set limits that raise several times the stated false alarms (`tests/rates.rs`).
pub const PRIOR_PILOTS: f64 = 4.0;

impl Spread {
    /// `assumed` is the squared coefficient of variation to expect between units.
    pub fn new(pilots: &[MeanSquare], assumed: f64) -> Self {
        let about = |variation: f64| {
            let freedoms = pilots.iter().map(|pilot| 2.0 / (variation + 2.0 / pilot.freedom));
            let freedom = freedoms.clone().sum::<f64>().max(f64::MIN_POSITIVE);
            let mean = freedoms.zip(pilots).map(|(own, pilot)| own * pilot.value).sum::<f64>() / freedom;
            Self { mean: mean.max(f64::MIN_POSITIVE), variation, freedom }
        };
        let mean = about(assumed).mean;
        let telling = pilots.iter().filter(|pilot| pilot.freedom >= 1.0);
        let excess: f64 = telling.clone().map(|pilot| (pilot.value / mean - 1.0).powi(2) - 2.0 / pilot.freedom).sum();
        let shown = telling.count().saturating_sub(1) as f64;
        about((excess.max(0.0) + PRIOR_PILOTS * assumed) / (shown + PRIOR_PILOTS))
    }

    /// The same without pilots that fail their own test, by the generalised extreme Studentised deviate procedure
    /// (Rosner 1983). The rate is squared, so that only gross faults go and a wide family keeps its tail; and a third
    /// may go at most. Also gives the least value that was left out.
    pub fn robust(pilots: &[MeanSquare], assumed: f64, false_alarm_rate: f64) -> (Self, f64) {
        let order = order_by(pilots.len(), &|a, b| pilots[a].value.total_cmp(&pilots[b].value));
        let pilots: Vec<MeanSquare> = order.iter().map(|&at| pilots[at]).collect();
        let is_extreme = |&kept: &usize| {
            Self::new(&pilots[..kept], assumed).tail(pilots[kept]) < false_alarm_rate.powi(2) / (kept + 1) as f64
        };
        let kept = ((2 * pilots.len()).div_ceil(3)..pilots.len()).find(is_extreme).unwrap_or(pilots.len());
        (Self::new(&pilots[..kept], assumed), pilots.get(kept).map_or(f64::INFINITY, |pilot| pilot.value))
    }

    fn distribution(&self, freedom: f64) -> Option<FisherSnedecor> {
        FisherSnedecor::new(2.0 / (self.variation + 2.0 / freedom), self.freedom).ok()
    }

    /// The probability that a sound unit's mean square is this large.
    pub fn tail(&self, unit: MeanSquare) -> f64 {
        let ratio = unit.value / self.mean;
        self.distribution(unit.freedom).filter(|_| ratio > 1.0).map_or(1.0, |f| f.sf(ratio.min(1e100)))
    }

    /// The mean square that a sound unit exceeds with this probability.
    pub fn limit(&self, probability: f64, freedom: f64) -> f64 {
        self.mean * self.distribution(freedom).map_or(f64::INFINITY, |f| f.inverse_cdf(1.0 - probability))
    }
}

/// A positive score of a new unit, as predicted from the pilots': log-normal, with its mean and variance unknown.
#[derive(Clone, Copy, Debug)]
pub struct LogNormal {
    /// Of the scores themselves: by the logarithms' variance, one score near nil would blow it up.
    pub mean_square: f64,
    centre: f64,
    deviation: f64,
    freedom: f64,
}

impl LogNormal {
    /// The `assumed` median counts as one pilot, and the assumed `deviation` of the logarithm as [`PRIOR_PILOTS`].
    pub fn new(scores: &[f64], assumed: Option<f64>, deviation: f64) -> Self {
        let logs: Vec<f64> = scores.iter().chain(&assumed).map(|score| score.max(f64::MIN_POSITIVE).ln()).collect();
        let (centre, count) = (mean(logs.iter().copied()), logs.len() as f64);
        let squares: f64 = logs.iter().map(|log| (log - centre).powi(2)).sum();
        let freedom = count - 1.0 + PRIOR_PILOTS;
        let variance = (squares + PRIOR_PILOTS * deviation * deviation) / freedom;
        let mean_square = mean(scores.iter().chain(&assumed).map(|score| score * score));
        Self { mean_square, centre, deviation: (variance * (1.0 + count.recip())).sqrt(), freedom }
    }

    /// The score that a new unit exceeds with this probability.
    pub fn limit(&self, probability: f64) -> f64 {
        (self.centre + self.deviation * student_limit(probability, self.freedom)).exp()
    }
}
