//! The exact Hessian (Bishop's eqs. 29 and 30) as matrix products over the patterns.
//!
//! For a weight from j into unit i, and one from l into a unit k in the same or a later layer,
//!
//! ```text
//! ∂²E / ∂wᵢⱼ ∂wₖₗ = Σₚ bᵢₖ (zⱼ zₗ) + gᵢₗ (zⱼ σₖ),    bᵢₖ = ∂σₖ/∂aᵢ,  gᵢₗ = ∂zₗ/∂aᵢ.
//! ```
//!
//! The bracketed products serve every unit i of a layer. Within a layer g is zero and both (i, k) and (j, l) are
//! symmetric, which leaves a quarter of the work. Without the terms in σ the same code gives JᵀJ.

use super::loss::Head;
use super::pass::{Batch, Pass, Rows, blocks};
use super::tangent::Order;
use super::topology::{Block, Topology};
use crate::linalg::{Matrix, dot, lanewise, multiply_each, multiply_transposed};
use std::ops::Range;
use std::slice::ChunksExactMut;

/// The most values held as bracketed products at a time.
const PRODUCT_VALUES: usize = 1 << 22;

impl Topology {
    pub fn hessian(&self, weights: &[f64], batch: Batch, order: Order) -> Matrix {
        let mut hessian = Matrix::zeros(self.weight_count, self.weight_count);
        let (mut packed_size, mut most_products) = (0, 1);
        for (index, lower) in self.blocks.iter().enumerate() {
            let uppers = &self.blocks[index..];
            most_products =
                most_products.max(uppers.iter().map(|up| pair_count(lower, up) + lower.width() * up.rows.len()).sum());
            for i in lower.rows.clone() {
                packed_size +=
                    uppers.iter().map(|up| self.partners(up, i).len() * pair_count(lower, up)).sum::<usize>();
            }
        }
        // The first term, for each i, each later layer, each k and each pair (j, l).
        let mut packed = vec![0.0; packed_size];
        let mut products = Products::default();
        Pass::run(self, weights, |pass| {
            for patterns in blocks(batch.inputs.rows(), (PRODUCT_VALUES / most_products).clamp(2, self.block_size())) {
                pass.prepare_second_order(batch, &patterns, order);
                let mut unfilled = &mut packed[..];
                for (index, lower) in self.blocks.iter().enumerate() {
                    products.form(pass, index, order);
                    for i in lower.rows.clone() {
                        let changed = pass.sweep(index, i, order);
                        unfilled = products.add_first_term(pass, index, i, unfilled);
                        if order == Order::Exact {
                            products.add_second_term(pass, index, i, &changed, &mut hessian);
                        }
                    }
                }
            }
        });
        self.unpack(&packed, &mut hessian);
        hessian.mirror_upper_triangle();
        hessian
    }

    /// The diagonal alone, Σₚ bᵢᵢ zⱼ², in memory that grows only with the number of weights.
    pub fn hessian_diagonal(&self, weights: &[f64], batch: Batch, order: Order) -> Vec<f64> {
        let mut diagonal = vec![0.0; self.weight_count];
        let mut weighted = Vec::new();
        Pass::run(self, weights, |pass| {
            for patterns in blocks(batch.inputs.rows(), self.block_size()) {
                pass.prepare_second_order(batch, &patterns, order);
                for (index, block) in self.blocks.iter().enumerate() {
                    for (i, sums) in block.rows.clone().zip(diagonal[block.weights()].chunks_mut(block.width())) {
                        pass.sweep(index, i, order);
                        for (sum, &j) in sums.iter_mut().zip(&block.sources) {
                            pass.rows.error_changes.row(i).clone_into(&mut weighted);
                            multiply_each(&mut weighted, pass.rows.values.row(j));
                            *sum += dot(&weighted, pass.rows.values.row(j));
                        }
                    }
                }
            }
        });
        diagonal
    }

    /// The units of `upper` that do not come before unit `i`. In the last layer, only a softmax ties one to another.
    fn partners(&self, upper: &Block, i: usize) -> Range<usize> {
        let is_alone = i >= upper.rows.start && upper.rows.end == self.row_count && self.head != Head::Softmax;
        upper.rows.start.max(i)..if is_alone { i + 1 } else { upper.rows.end }
    }

    fn unpack(&self, mut packed: &[f64], hessian: &mut Matrix) {
        let (size, cells) = (self.weight_count, hessian.values_mut());
        let mut take = |count: usize| packed.split_off(..count).unwrap_or_default();
        for (index, lower) in self.blocks.iter().enumerate() {
            let width = lower.width();
            for i in lower.rows.clone() {
                let first_row = first_weight(lower, i) * size;
                for corner in self.partners(lower, i).map(|k| first_row + first_weight(lower, k)) {
                    for j in 0..width {
                        for (l, &sum) in (j..).zip(take(width - j)) {
                            (cells[corner + j * size + l], cells[corner + l * size + j]) = (sum, sum);
                        }
                    }
                }
                for upper in &self.blocks[index + 1..] {
                    for corner in upper.rows.clone().map(|k| first_row + first_weight(upper, k)) {
                        for j in 0..width {
                            let row = &mut cells[corner + j * size..][..upper.width()];
                            lanewise!([cell = row] [sum = take(upper.width())] [] { cell = cell + sum });
                        }
                    }
                }
            }
        }
    }
}

/// The bracketed products for one layer against itself and each later one.
#[derive(Default)]
struct Products {
    /// zⱼ zₗ.
    values: Rows,
    /// zⱼ σₖ.
    errors: Rows,
    sums: Vec<f64>,
}

impl Products {
    fn form(&mut self, pass: &Pass, index: usize, order: Order) {
        let (blocks, z, sigma) = (&pass.topology.blocks[index..], &pass.rows.values, &pass.rows.errors);
        let later = if order == Order::Exact { &blocks[1..] } else { &[] };
        self.values.reshape(blocks.iter().map(|upper| pair_count(&blocks[0], upper)).sum(), z.count);
        self.errors.reshape(later.iter().map(|upper| blocks[0].width() * upper.rows.len()).sum(), z.count);
        let [mut values, mut errors] =
            [&mut self.values, &mut self.errors].map(|rows| rows.values.chunks_exact_mut(z.count));
        let push = |rows: &mut ChunksExactMut<f64>, a: &[f64], b: &[f64]| {
            lanewise!([product = rows.next().unwrap_or_default()] [a = a, b = b] [] { product = a * b });
        };
        for (distance, upper) in blocks.iter().enumerate() {
            for (position, &j) in blocks[0].sources.iter().enumerate() {
                let first = if distance == 0 { position } else { 0 };
                upper.sources[first..].iter().for_each(|&l| push(&mut values, z.row(j), z.row(l)));
                if distance > 0 && order == Order::Exact {
                    upper.rows.clone().for_each(|k| push(&mut errors, z.row(j), sigma.row(k)));
                }
            }
        }
    }

    /// Returns the rest of `packed`.
    fn add_first_term<'a>(&self, pass: &Pass, index: usize, i: usize, mut packed: &'a mut [f64]) -> &'a mut [f64] {
        let blocks = &pass.topology.blocks[index..];
        let mut first = 0;
        for upper in blocks {
            let (units, pairs) = (pass.topology.partners(upper, i), pair_count(&blocks[0], upper));
            multiply_transposed(
                packed,
                pairs,
                pass.rows.error_changes.view(&units),
                self.values.view(&(first..first + pairs)),
            );
            packed = &mut packed[units.len() * pairs..];
            first += pairs;
        }
        packed
    }

    fn add_second_term(&mut self, pass: &Pass, index: usize, i: usize, changed: &[Range<usize>], hessian: &mut Matrix) {
        let lower = &pass.topology.blocks[index];
        let mut first = 0;
        for upper in &pass.topology.blocks[index + 1..] {
            let pairs = lower.width() * upper.rows.len();
            for run in changed.iter().flat_map(|rows| upper.runs_within(rows.clone())) {
                let length = run.rows.len();
                self.sums.clear();
                self.sums.resize(pairs * length, 0.0);
                let (errors, changes) =
                    (self.errors.view(&(first..first + pairs)), pass.rows.value_changes.view(&run.rows));
                multiply_transposed(&mut self.sums, length, errors, changes);
                let mut sums = self.sums.iter();
                for j in 0..lower.width() {
                    let row = hessian.row_mut(first_weight(lower, i) + j);
                    for k in upper.rows.clone() {
                        let cells = &mut row[first_weight(upper, k) + run.column..][..length];
                        cells.iter_mut().zip(&mut sums).for_each(|(cell, sum)| *cell += sum);
                    }
                }
            }
            first += pairs;
        }
    }
}

fn first_weight(block: &Block, row: usize) -> usize {
    block.first_weight + (row - block.rows.start) * block.width()
}

fn pair_count(lower: &Block, upper: &Block) -> usize {
    if lower.rows == upper.rows { lower.width() * (lower.width() + 1) / 2 } else { lower.width() * upper.width() }
}
