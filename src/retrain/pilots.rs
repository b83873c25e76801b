//! Learning how a fleet varies from earlier, fully measured units.
//!
//! Each pilot's change is found in the linearised network, where changes add. Their mean and their directions about it
//! become the prior, mixed with the broad one in the share that best predicts pilots left out in turn.

use super::design::Design;
use super::estimate::{Belief, Estimator};
use super::family::{Family, Readings, Sketch};
use super::likeness::{Likeness, Parts, SHAPE, departure, parts};
use super::outliers::screen;
use super::points::Points;
use super::recentre::Recentring;
use super::reference::{MOST_NOISE_READINGS, Reference};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::linalg::{Matrix, add_scaled, ascending_order, median, moved, square_norm};
use crate::random::{Random, sample_rows};
use serde::Serialize;

/// More pilots than this teach little more, and cost every unit time.
pub const MOST_PILOTS: usize = 48;
const FEWEST_PILOTS: usize = 3;
/// The shares of the broad prior that are tried.
const BROAD_SHARES: [f64; 7] = [1.0, 0.5, 0.2, 0.05, 1e-2, 1e-3, 1e-4];
/// Each trial predicts a pilot from this many of its rows.
const TRIAL_ROWS: [usize; 2] = [6, 16];
const TRIALS: usize = 16;
const SCORED_ROWS: usize = 96;
/// The size of a unit's change varies about the pilots' by a factor of about two.
const FIRM: f64 = 0.5;
/// A pilot this many times noisier than the median one is faulty.
const MOST_NOISE: f64 = 3.0;

/// A pilot that was kept out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RejectedPilot {
    /// Its place among the pilots.
    pub index: usize,
    /// Why.
    pub reason: String,
}

/// How far sound units lie from their mean.
#[derive(Clone)]
pub struct Spread {
    /// The pilots that it was learnt from.
    pub count: usize,
    /// Their mean change at the reference's readings, whitened.
    pub mean: Vec<f64>,
    /// Of a unit's change from that.
    pub variances: Parts,
}

impl Spread {
    /// Whether the pilots are enough to set limits by.
    pub fn is_telling(&self) -> bool {
        self.count >= FEWEST_PILOTS
    }

    /// Of a usual unit's change from the reference.
    pub fn usual_parts(&self, reference: &Reference) -> Parts {
        let of_mean = parts(&reference.points, &self.mean);
        std::array::from_fn(|part| of_mean[part] + self.variances[part])
    }
}

struct Pilot {
    index: usize,
    readings: Readings,
    step: Vec<f64>,
    /// At the reference's readings, whitened.
    change: Vec<f64>,
    is_recentred: bool,
    noise: f64,
    spare_readings: f64,
}

pub struct Learnt {
    pub belief: Belief,
    pub spread: Spread,
}

pub fn learn(
    reference: &Reference,
    broad: &Family,
    units: &[Dataset],
    rejected: &mut Vec<RejectedPilot>,
) -> Result<Option<Learnt>> {
    let mut pilots = Vec::new();
    for index in sample_rows(units.len(), MOST_PILOTS) {
        let mut readings =
            Readings::new(reference, &units[index]).map_err(|error| error.within(&format!("pilot {index}")))?;
        let (sketch, outliers) = screen(reference, broad, &readings)?;
        let count = sketch.points().count;
        if count < 0.5 * reference.points.count {
            rejected.push(RejectedPilot { index, reason: "It has under half the reference's readings.".into() });
            continue;
        }
        readings.weights = readings.weights_without(&outliers);
        let (step, mut change) = (sketch.step(&broad.belief), sketch.change(reference, &broad.belief));
        let mut closest = sketch;
        // Far outside its range the linearised network fits badly, and that is no noise of the pilot's.
        let recentring = Recentring::find(reference, &readings);
        if let Some((_, recentred)) = &recentring {
            closest = broad.sketch(reference, recentred, &recentred.weights)?;
            let move_itself = reference.points.gap(&readings.outputs, &recentred.outputs);
            change = moved(&closest.change(reference, &broad.belief), 1.0, &move_itself);
        }
        let spare_readings = count - closest.estimator.design.freedom(closest.estimate.rung);
        pilots.push(Pilot {
            index,
            readings,
            step,
            change,
            is_recentred: recentring.is_some(),
            noise: closest.estimate.noise(),
            spare_readings,
        });
    }
    drop_faulty(reference, &mut pilots, rejected);
    if pilots.is_empty() {
        return Ok(None);
    }

    let all: Vec<&Pilot> = pilots.iter().collect();
    let noise = median(&all.iter().map(|pilot| pilot.noise).collect::<Vec<_>>());
    let spare: f64 = all.iter().map(|pilot| pilot.spare_readings).sum();
    let noise_readings = (broad.belief.noise_readings + spare).min(MOST_NOISE_READINGS);
    let start = Belief { noise, noise_readings, ..broad.belief.clone() };
    let mut scores = [0.0; BROAD_SHARES.len() + 1];
    for trial in 0..if all.len() > 1 { TRIALS } else { 0 } {
        let mut others = all.clone();
        let left_out = others.remove(trial * all.len().max(TRIALS) / TRIALS % all.len());
        let lesson = Lesson::new(reference, &others, noise);
        let candidates = [start.clone()].into_iter().chain(BROAD_SHARES.map(|share| lesson.belief(&start, share)));
        add_scaled(&mut scores, 1.0, &try_out(reference, left_out, candidates.collect(), trial)?);
    }
    let lesson = Lesson::new(reference, &all, noise);
    let belief = match ascending_order(&scores)[0] {
        0 => Belief { change: lesson.spread.usual_parts(reference).iter().sum(), ..start },
        best => lesson.belief(&start, BROAD_SHARES[best - 1]),
    };
    Ok(Some(Learnt { belief, spread: lesson.spread }))
}

fn drop_faulty(reference: &Reference, pilots: &mut Vec<Pilot>, rejected: &mut Vec<RejectedPilot>) {
    /// Turns the median of a normal value's square into its mean.
    const TO_MEAN: f64 = 2.2;
    let (points, count) = (&reference.points, pilots.len());
    let across = |figure: &dyn Fn(&Pilot) -> f64| median(&pilots.iter().map(figure).collect::<Vec<_>>());
    let middle: Vec<f64> = (0..points.roots.len()).map(|at| across(&|pilot| pilot.change[at])).collect();
    let usual: Parts = std::array::from_fn(|part| {
        TO_MEAN * across(&|pilot| parts(points, &moved(&pilot.change, -1.0, &middle))[part])
    });
    let has_majority = count >= FEWEST_PILOTS;
    // A large change of shape leaves a large misfit, even with no noise at all.
    let shape = |pilot: &Pilot| parts(points, &pilot.change)[SHAPE];
    let (usual_noise, usual_shape) = (across(&|pilot| pilot.noise), across(&shape));
    let most_noise = |pilot: &Pilot| match has_majority {
        true => MOST_NOISE * MOST_NOISE * usual_noise * (shape(pilot) / usual_shape).max(1.0),
        false => (MOST_NOISE * MOST_NOISE * reference.held_out[0] / reference.unwhiten[0]).max(0.01 * shape(pilot)),
    };
    pilots.retain(|pilot| {
        let likeness = Likeness::new(reference, &pilot.change, pilot.is_recentred, None);
        let is_unlike =
            if has_majority { departure(reference, &pilot.change, &middle, usual, count) } else { likeness.departure }
                > 1.0;
        let reason = if likeness.unresponsive.is_some() || is_unlike {
            "It is unlike the others."
        } else if pilot.noise > most_noise(pilot) {
            "It is far noisier than the others."
        } else {
            return true;
        };
        rejected.push(RejectedPilot { index: pilot.index, reason: reason.into() });
        false
    });
}

/// What some pilots show.
struct Lesson {
    mean: Vec<f64>,
    directions: Matrix,
    /// The sum of the directions' effects, in mean square.
    effect: f64,
    spread: Spread,
}

impl Lesson {
    fn new(reference: &Reference, pilots: &[&Pilot], noise: f64) -> Self {
        let (readings, weights) = (reference.points.roots.len(), reference.model.network.weights.len());
        // The reference is one of the fleet too, with no change.
        let (unmoved, unchanged, count) = (vec![0.0; weights], vec![0.0; readings], pilots.len() as f64 + 1.0);
        let (mut mean, mut mean_change) = (unmoved.clone(), unchanged.clone());
        for pilot in pilots {
            add_scaled(&mut mean, count.recip(), &pilot.step);
            add_scaled(&mut mean_change, count.recip(), &pilot.change);
        }
        let (mut directions, mut effects) = (Matrix::zeros(0, weights), [f64::MIN_POSITIVE; 3]);
        for (step, change) in pilots.iter().map(|pilot| (&pilot.step, &pilot.change)).chain([(&unmoved, &unchanged)]) {
            directions.push_row(&moved(step, -1.0, &mean));
            add_scaled(&mut effects, 1.0, &parts(&reference.points, &moved(change, -1.0, &mean_change)));
        }
        // The variance of a new unit about a mean that is itself uncertain. Pilots cannot show less than their noise.
        let variances =
            effects.map(|effect| effect / (count - 1.0) * (1.0 + count.recip()) + noise / reference.points.count);
        Self {
            mean,
            directions,
            effect: effects.iter().sum(),
            spread: Spread { count: pilots.len(), mean: mean_change, variances },
        }
    }

    fn belief(&self, start: &Belief, broad_share: f64) -> Belief {
        let prior = start.prior.mixed(broad_share, &self.directions, self.effect);
        let firmness = FIRM * self.spread.count as f64 / (self.spread.count as f64 + 4.0);
        Belief { prior, mean: self.mean.clone(), change: self.spread.variances.iter().sum(), firmness, ..*start }
    }
}

/// The logarithm of the error with which each belief predicts a pilot's other rows from a few.
fn try_out(reference: &Reference, pilot: &Pilot, beliefs: Vec<Belief>, trial: usize) -> Result<Vec<f64>> {
    let mut rows = Random::new(trial as u64).shuffled(pilot.readings.inputs.rows());
    rows.retain(|&row| pilot.readings.is_fitted(row));
    let mut scores = vec![0.0; beliefs.len()];
    let points = |unit: &Readings| Points::new(&reference.model.network, unit.inputs.clone(), unit.weights.clone());
    for wanted in TRIAL_ROWS.into_iter().filter(|_| rows.len() > 1) {
        let (measured, rest) = rows.split_at(wanted.min(rows.len() * wanted / (wanted + 8)).max(1));
        let [measured, scored] =
            [measured, &rest[..rest.len().min(SCORED_ROWS)]].map(|rows| pilot.readings.select_rows(rows));
        let (measured_points, scored_points) = (std::sync::Arc::new(points(&measured)), points(&scored));
        let truth = scored_points.gap(&scored.outputs, &scored.targets);
        for (score, belief) in scores.iter_mut().zip(&beliefs) {
            let design = Design::new(measured_points.clone(), &belief.prior, None)?;
            let no_probes = Matrix::zeros(0, reference.probes.columns());
            let estimator = Estimator::new(design, belief, &no_probes, &vec![0.0; reference.targets()]);
            let step = Sketch::new(estimator.into(), belief, &measured).step(belief);
            *score += square_norm(&moved(&truth, -1.0, &scored_points.push(&step))).max(f64::MIN_POSITIVE).ln();
        }
    }
    Ok(scores)
}
