//! The reference model's error at points that it was not fitted to, by leaving points out of its linearised fit.
//! Repeats of a point are left out together, since each would otherwise stand in for the others.

use super::estimate::LEAST_SLACK;
use super::points::Points;

pub struct HeldOut {
    /// For each target, the mean square error at points left out, whitened.
    pub mean_squares: Vec<f64>,
    /// Each reading's error with its point left out, whitened.
    pub errors: Vec<f64>,
    /// Whether a few points, left out, err so far beyond that mean that it cannot be trusted.
    pub is_uneven: bool,
}

impl HeldOut {
    /// `firsts` gives each row's first repeat, and `is_short` that the fit all but passes through the points.
    pub fn new(points: &Points, residuals: &[f64], leverages: &[f64], firsts: &[usize], is_short: bool) -> Self {
        const UNEVEN: f64 = 25.0;
        let (roots, targets) = (&points.roots, points.outputs.columns());
        let point_of = |at: usize| firsts[at / targets] * targets + at % targets;
        let mut sums = vec![[0.0; 3]; roots.len()];
        for (at, root) in roots.iter().enumerate() {
            let [weight, residual, leverage] = &mut sums[point_of(at)];
            (*weight, *residual, *leverage) =
                (*weight + root * root, *residual + root * residuals[at], *leverage + leverages[at]);
        }
        // A reading's residual is its scatter about its point's mean, which stays, and that mean, which grows.
        let shared = |at: usize| roots[at] * sums[point_of(at)][1] / sums[point_of(at)][0];
        let slack = |at: usize| (1.0 - sums[point_of(at)][2]).max(LEAST_SLACK);
        let error = |at: usize, slack: f64| residuals[at] - shared(at) + shared(at) / slack;

        let mut held_out = Self { mean_squares: Vec::new(), errors: vec![0.0; roots.len()], is_uneven: false };
        for target in 0..targets {
            let readings: Vec<usize> = (target..roots.len()).step_by(targets).filter(|&at| roots[at] > 0.0).collect();
            let mean = |value: &dyn Fn(usize) -> f64| {
                readings.iter().map(|&at| value(at)).sum::<f64>() / readings.len() as f64
            };
            // Leaving out a corner of the range is extrapolation, and must not rule the mean. So no point counts as
            // having less than half the usual slack; and in a short table, where most are corners, all have the same.
            let usual = mean(&slack);
            let mean_square = mean(&|at| error(at, if is_short { usual } else { slack(at).max(0.5 * usual) }).powi(2));
            readings.iter().for_each(|&at| held_out.errors[at] = error(at, slack(at)));
            held_out.is_uneven |= mean(&|at| held_out.errors[at].powi(2)) > UNEVEN * mean_square;
            held_out.mean_squares.push(mean_square);
        }
        held_out
    }
}
