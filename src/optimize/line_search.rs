//! A step length that meets the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6).

use super::{Objective, Point};
use crate::linalg::{dot, moved, square_norm};

/// f(t) ≤ f(0) + SUFFICIENT × t f′(0).
const SUFFICIENT: f64 = 1e-4;
const MOST_TRIALS: usize = 40;

/// |f′(t)| ≤ this × |f′(0)| suits quasi-Newton directions, whose first trial is usually right.
pub const LOOSE: f64 = 0.9;
/// Conjugate directions need the line's minimum closely.
pub const TIGHT: f64 = 0.1;

#[derive(Clone, Copy)]
struct Trial {
    length: f64,
    value: f64,
    slope: f64,
}

/// The lowest point found along `direction`, or `None` if it leads no lower.
pub fn search(objective: &dyn Objective, from: &Point, direction: &[f64], first: f64, flatness: f64) -> Option<Point> {
    let start = Trial { length: 0.0, value: from.value, slope: dot(&from.gradient, direction) };
    if !(start.slope < 0.0 && first > 0.0) {
        return None;
    }
    let (mut low, mut high, mut best, mut length) = (start, None, None, first);
    for _ in 0..MOST_TRIALS {
        let point = objective.at(moved(&from.weights, length, direction));
        let trial = Trial { length, value: point.value, slope: dot(&point.gradient, direction) };
        let before = low;
        if trial.value > start.value + SUFFICIENT * length * start.slope || trial.value >= low.value {
            high = Some(trial);
        } else if trial.slope.abs() <= -flatness * start.slope {
            return Some(point);
        } else {
            if trial.slope * (trial.length - low.length) > 0.0 {
                high = Some(low);
            }
            (low, best) = (trial, Some(point));
        }
        length = match high {
            Some(high) => {
                low.length + (high.length - low.length) * cubic_minimum(low, high).unwrap_or(0.1).clamp(0.02, 0.9)
            }
            None => {
                before.length
                    + (low.length - before.length)
                        * cubic_minimum(before, low).filter(|&at| at > 1.0).unwrap_or(10.0).clamp(1.1, 10.0)
            }
        };
    }
    best
}

/// Along the gradient, for a method with no history or a spoilt one.
pub fn steepest(objective: &dyn Objective, from: &Point, flatness: f64) -> Option<Point> {
    let direction: Vec<f64> = from.gradient.iter().map(|slope| -slope).collect();
    // Far enough to remove the whole value if the slope held, but by no more than 1.
    let size = square_norm(&direction);
    search(objective, from, &direction, (from.value.abs() / size).min(size.sqrt().recip()), flatness)
}

/// Where the cubic through two trials is least, as a fraction of the way from `a` to `b`.
fn cubic_minimum(a: Trial, b: Trial) -> Option<f64> {
    let width = b.length - a.length;
    let (near, far) = (a.slope * width, b.slope * width);
    let mixed = near + far - 3.0 * (b.value - a.value);
    let root = (mixed * mixed - near * far).sqrt();
    Some(1.0 - (far + root - mixed) / (far - near + 2.0 * root)).filter(|fraction| fraction.is_finite())
}
