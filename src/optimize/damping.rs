//! The damping μ of a step −(B + μ I)⁻¹ g, steered by how much of its promise each step keeps.

use super::Point;
use crate::linalg::{dot, square_norm};

/// Fractions of the size of B. Below the least, rounding in B outweighs μ.
const FIRST: f64 = 1e-6;
const FIRST_NEAR_MINIMUM: f64 = 1e-9;
const LEAST: f64 = 1e-15;
const MOST: f64 = 1e8;

#[derive(Clone, Default)]
pub struct Damping {
    present: Option<f64>,
    is_near_minimum: bool,
}

impl Damping {
    pub fn near_minimum() -> Self {
        Self { present: None, is_near_minimum: true }
    }

    /// Raises μ until `attempt` gives a lower point. It also returns the step of the quadratic model.
    pub fn descend(
        &mut self,
        from: &Point,
        size: f64,
        mut attempt: impl FnMut(f64) -> Option<(Vec<f64>, Point)>,
    ) -> Option<Point> {
        let first = if self.is_near_minimum { FIRST_NEAR_MINIMUM } else { FIRST };
        let mut damping = self.present.take().unwrap_or(first * size).max(LEAST * size);
        let mut growth = 2.0;
        while damping <= MOST * size && damping.is_normal() {
            if let Some((step, to)) = attempt(damping).filter(|(_, to)| to.value < from.value) {
                let promised = 0.5 * (damping * square_norm(&step) - dot(&step, &from.gradient));
                // Nielsen's rule. A faster fall overshoots, and cost real tables a seventh more time in steps that were refused.
                let kept = (from.value - to.value) / promised;
                self.present = Some(damping * (1.0 - (2.0 * kept - 1.0).powi(3)).max(1.0 / 3.0));
                return Some(to);
            }
            damping *= growth;
            growth *= 2.0;
        }
        None
    }
}
