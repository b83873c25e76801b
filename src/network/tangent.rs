//! Bishop's extended backpropagation: how the values z (eq. 35) and the errors σ (eqs. 40 and 41) change along one
//! direction, exactly. Along a shift of the data that gives ΔT (eq. 15), along a vector of weights the product of the
//! Hessian with it, and along one unit's summed input that unit's rows of the Hessian.

use super::pass::{Batch, Buffers, Pass, add_products, blocks};
use super::topology::Topology;
use crate::linalg::{Matrix, add_scaled, lanewise, multiply_each};
use std::ops::Range;

/// What changes.
#[derive(Clone, Copy)]
pub(crate) enum Direction<'a> {
    Weights(&'a [f64]),
    Data { inputs: &'a Matrix, targets: &'a Matrix },
}

/// Whether second derivatives keep the terms in the residuals, or are the Gauss-Newton part alone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    Exact,
    GaussNewton,
}

impl Topology {
    /// J v, shaped like the outputs, where J = ∂y/∂w.
    pub fn output_change(&self, weights: &[f64], inputs: &Matrix, vector: &[f64]) -> Matrix {
        let mut change = Matrix::zeros(inputs.rows(), self.outputs.len());
        Pass::run(self, weights, |pass| {
            for patterns in blocks(inputs.rows(), self.block_size()) {
                pass.forward(inputs.values(), &patterns);
                pass.find_slopes();
                pass.rows.value_changes.zero(self.row_count, patterns.len());
                pass.change_values(0, &[0..0, self.inputs..self.row_count], Some(vector));
                pass.rows.seeds.store(change.values_mut(), self.outputs.len(), &patterns);
            }
        });
        change
    }

    /// The derivative of ∇E along `direction`.
    pub fn gradient_change(&self, weights: &[f64], batch: Batch, direction: Direction) -> Vec<f64> {
        let mut change = vec![0.0; self.weight_count];
        Pass::run(self, weights, |pass| {
            for patterns in blocks(batch.inputs.rows(), self.block_size()) {
                pass.prepare_second_order(batch, &patterns, Order::Exact);
                let Buffers { value_changes, seeds, .. } = &mut *pass.rows;
                value_changes.zero(self.row_count, patterns.len());
                let (moved_weights, target_changes) = match direction {
                    Direction::Weights(vector) => (Some(vector), None),
                    Direction::Data { inputs, targets } => {
                        value_changes.load(inputs, &patterns);
                        seeds.load(targets, &patterns);
                        (None, Some(seeds.values.clone()))
                    }
                };
                pass.change_values(0, &[0..0, 0..self.row_count], moved_weights);
                pass.change_errors(0, self.inputs, Order::Exact, moved_weights, target_changes.as_deref());
                add_products(self, &pass.rows.error_changes, &pass.rows.values, &mut change);
                add_products(self, &pass.rows.errors, &pass.rows.value_changes, &mut change);
            }
        });
        change
    }
}

impl Pass<'_> {
    pub fn prepare_second_order(&mut self, batch: Batch, patterns: &Range<usize>, order: Order) {
        self.score(batch, patterns, &mut vec![0.0; self.topology.outputs.len()]);
        self.find_slopes();
        if order == Order::Exact {
            self.backward(self.topology.inputs, true);
        }
    }

    /// Differentiates by the summed input of the unit in `row` of block `index`. Returns the rows whose values change.
    pub fn sweep(&mut self, index: usize, row: usize, order: Order) -> [Range<usize>; 2] {
        let Buffers { value_changes, slopes, .. } = &mut *self.rows;
        value_changes.zero(self.topology.row_count, slopes.count);
        value_changes.row_mut(row).copy_from_slice(slopes.row(row));
        let changed = [row..row + 1, self.topology.blocks[index].rows.end..self.topology.row_count];
        self.change_values(index + 1, &changed, None);
        self.change_errors(index, row, order, None, None);
        changed
    }

    /// Forward from block `first`, where only the `changed` rows can be other than zero. Leaves the change in the
    /// outputs as the seeds.
    fn change_values(&mut self, first: usize, changed: &[Range<usize>; 2], moved_weights: Option<&[f64]>) {
        let Buffers { values, slopes, value_changes, outputs, seeds, .. } = &mut *self.rows;
        for block in &self.topology.blocks[first..] {
            for rows in changed {
                for run in block.runs_within(rows.clone()) {
                    value_changes.push_forward::<true>(block, &run, self.weights, None);
                }
            }
            if let Some(moved) = moved_weights {
                block.runs.iter().for_each(|run| value_changes.push_forward::<true>(block, run, moved, Some(values)));
            }
            multiply_each(value_changes.get_mut(&block.rows), slopes.get(&block.rows));
        }
        seeds.gather(value_changes, &self.topology.output_rows);
        self.topology.head.through_link(&mut seeds.values, &outputs.values, outputs.count);
    }

    /// Back from the outputs to row `floor` of block `first`.
    fn change_errors(
        &mut self,
        first: usize,
        floor: usize,
        order: Order,
        moved_weights: Option<&[f64]>,
        targets: Option<&[f64]>,
    ) {
        let Buffers { slopes, errors, bends, value_changes, error_changes, precisions, seeds, .. } = self.rows;
        if let Some(target_changes) = targets {
            add_scaled(&mut seeds.values, -1.0, target_changes);
        }
        if self.is_weighted {
            multiply_each(&mut seeds.values, &precisions.values);
        }
        error_changes.seed(self.topology, seeds);
        for block in self.topology.blocks[first..].iter().rev() {
            let rows = block.rows.start.max(floor)..block.rows.end;
            let (own, slopes) = (error_changes.get_mut(&rows), slopes.get(&rows));
            if order == Order::Exact {
                lanewise!([own = own] [slope = slopes, bend = bends.get(&rows), change = value_changes.get(&rows)] [] {
                    own = bend.mul_add(change, own * slope)
                });
            } else {
                multiply_each(own, slopes);
            }
            if floor < block.rows.start {
                error_changes.push_back(block, floor, self.weights, None);
                if let Some(moved) = moved_weights {
                    error_changes.push_back(block, floor, moved, Some(errors));
                }
            }
        }
    }
}
