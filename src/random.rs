//! Seeded random numbers that are the same on every host.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

#[derive(Clone)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// Uniform on [0, 1).
    pub fn fraction(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform on [−1, 1).
    pub fn signed(&mut self) -> f64 {
        2.0 * self.fraction() - 1.0
    }

    /// Standard normal, by Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        loop {
            let (x, y) = (self.signed(), self.signed());
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                return x * (-2.0 * square.ln() / square).sqrt();
            }
        }
    }

    pub fn shuffled(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        for last in (1..count).rev() {
            order.swap(last, (self.fraction() * (last + 1) as f64) as usize);
        }
        order
    }
}

/// All of `count` rows, or a fixed sample of `most`. Not a stride, which would fall in step with a grid of points.
pub fn sample_rows(count: usize, most: usize) -> Vec<usize> {
    if count <= most {
        return (0..count).collect();
    }
    let mut random = Random::new(0);
    let edge = |part: usize| (part as u64 * count as u64 / most as u64) as usize;
    (0..most).map(|part| edge(part) + (random.fraction() * (edge(part + 1) - edge(part)) as f64) as usize).collect()
}

/// One of some rows. Over successive turns each rank comes up equally often, and in step with no grid of points.
pub fn in_turn(rows: &[usize], turn: usize) -> Option<usize> {
    let fraction = (0.5 + turn as f64 * std::f64::consts::GOLDEN_RATIO).fract();
    rows.get((fraction * rows.len() as f64) as usize).copied()
}
