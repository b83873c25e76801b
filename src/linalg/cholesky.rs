//! A = L Lᵀ for a positive definite A, in panels on the product kernel.

use super::{Matrix, View, add_scaled, dot, multiply_transposed};

const PANEL: usize = 8;

/// The factor L. Only its lower triangle has meaning.
pub struct Cholesky(Matrix);

impl Cholesky {
    /// Factorises `matrix + shift I`, or returns `None` if that is not positive definite.
    pub fn new(matrix: &Matrix, shift: f64) -> Option<Self> {
        let size = matrix.rows();
        let mut l = matrix.clone();
        l.add_to_diagonal(shift);
        let mut known = vec![0.0; size * PANEL];
        for first in (0..size).step_by(PANEL) {
            let width = PANEL.min(size - first);
            let below = &l.values()[first * size..];
            known.fill(0.0);
            let (all, panel) = (View::new(below, size - first, first, size), View::new(below, width, first, size));
            multiply_transposed(&mut known, size, panel, all);
            for (offset, column) in (first..first + width).enumerate() {
                // Each column of the panel is finished as a contiguous vector, then written back.
                let (done, rest) = known.split_at_mut(offset * size);
                let values = &mut rest[offset..size - first];
                for earlier in done.chunks_exact(size) {
                    add_scaled(values, earlier[offset], &earlier[offset..size - first]);
                }
                let pivot = l[(column, column)] - values[0];
                if !(pivot > 0.0 && pivot.is_finite()) {
                    return None;
                }
                let scale = pivot.sqrt().recip();
                for (value, cell) in
                    values.iter_mut().zip(l.values_mut()[column * (size + 1)..].iter_mut().step_by(size))
                {
                    *cell = (*cell - *value) * scale;
                    *value = *cell;
                }
            }
        }
        Some(Self(l))
    }

    /// A⁻¹ v.
    pub fn solve(&self, vector: &[f64]) -> Vec<f64> {
        let mut x = vector.to_vec();
        for i in 0..x.len() {
            let row = self.0.row(i);
            x[i] = (x[i] - dot(&row[..i], &x[..i])) / row[i];
        }
        for i in (0..x.len()).rev() {
            let row = self.0.row(i);
            x[i] /= row[i];
            let solved = x[i];
            add_scaled(&mut x[..i], -solved, &row[..i]);
        }
        x
    }

    /// tr A⁻¹, the sum of the squares of L⁻¹.
    pub fn inverse_trace(&self) -> f64 {
        let size = self.0.rows();
        let mut column = vec![0.0; size];
        let mut trace = 0.0;
        for first in 0..size {
            for i in first..size {
                let row = self.0.row(i);
                column[i] = (f64::from(i == first) - dot(&row[first..i], &column[first..i])) / row[i];
            }
            trace += dot(&column[first..], &column[first..]);
        }
        trace
    }
}
