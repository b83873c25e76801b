//! The search for a step's damping. The linear model promises a miss that falls with the damping, and the Taylor error
//! adds one that grows as |Δw|⁴. Each attempt measures that second part, and so says which damping to try next.

use crate::linalg::square_norm;
use crate::retrain::linear::Modes;

pub struct Search<'a> {
    modes: &'a Modes,
    coefficients: Vec<f64>,
    /// The part of the miss that these modes cannot reach.
    beyond: f64,
    /// The dampings that are left, falling. The last is the one to try.
    ridges: Vec<f64>,
    /// The Taylor error's part of the miss, over |Δw|⁴.
    curvature: f64,
}

impl<'a> Search<'a> {
    /// `ridges` are falling, and not empty.
    pub fn new(modes: &'a Modes, coefficients: Vec<f64>, ridges: Vec<f64>, miss: f64, enough: f64) -> Self {
        let beyond = (miss - square_norm(&coefficients)).max(0.0);
        let mut search = Self { modes, coefficients, beyond, ridges, curvature: 0.0 };
        // Well within what is enough, or near the most that it can give, less damping is only risk.
        let aim = (0.3 * enough).max(1.1 * search.expected());
        let too_strong = search.ridges.partition_point(|&ridge| search.miss_at(ridge) > aim);
        search.ridges.truncate(too_strong + 1);
        search
    }

    /// The Δw to try.
    pub fn step(&self) -> Option<Vec<f64>> {
        self.ridges.last().map(|&ridge| self.modes.step(&self.coefficients, ridge))
    }

    /// Its miss.
    pub fn expected(&self) -> f64 {
        self.ridges.last().map_or(f64::INFINITY, |&ridge| self.miss_at(ridge))
    }

    /// Takes its true miss, and moves on to the best of the stronger dampings.
    pub fn learn(&mut self, miss: f64) {
        let Some(ridge) = self.ridges.pop() else { return };
        let error = (miss - self.promise(ridge)).max(0.0);
        self.curvature = error / self.modes.square_length(&self.coefficients, ridge).powi(2);
        while matches!(self.ridges[..], [.., stronger, next] if self.miss_at(stronger) < self.miss_at(next)) {
            self.ridges.pop();
        }
    }

    fn promise(&self, ridge: f64) -> f64 {
        self.beyond + self.modes.remainder(&self.coefficients, ridge)
    }

    fn miss_at(&self, ridge: f64) -> f64 {
        self.promise(ridge) + self.curvature * self.modes.square_length(&self.coefficients, ridge).powi(2)
    }
}
