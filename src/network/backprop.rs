//! Outputs, the error, and their first derivatives.

use super::pass::{BLOCK, Batch, Buffers, Pass, blocks};
use super::topology::Topology;
use crate::linalg::Matrix;
use std::ops::Range;

impl Topology {
    /// Patterns at a time: fewer for a very wide network, to bound the buffers.
    #[inline]
    pub(super) fn block_size(&self) -> usize {
        ((1 << 20) / self.row_count).clamp(2, BLOCK)
    }

    pub fn predict(&self, weights: &[f64], inputs: &Matrix) -> Matrix {
        let mut outputs = Matrix::zeros(inputs.rows(), self.outputs.len());
        self.predict_into(weights, inputs.rows(), inputs.values(), outputs.values_mut());
        outputs
    }

    pub fn predict_into(&self, weights: &[f64], rows: usize, inputs: &[f64], outputs: &mut [f64]) {
        Pass::run(self, weights, |pass| {
            for patterns in blocks(rows, self.block_size()) {
                pass.forward(inputs, &patterns);
                pass.rows.outputs.store(outputs, self.outputs.len(), &patterns);
            }
        });
    }

    /// Each output's share of E. Adds ∇E to `gradient`, if given.
    pub fn losses(&self, weights: &[f64], batch: Batch, mut gradient: Option<&mut [f64]>) -> Vec<f64> {
        let mut losses = vec![0.0; self.outputs.len()];
        Pass::run(self, weights, |pass| {
            for patterns in blocks(batch.inputs.rows(), self.block_size()) {
                pass.score(batch, &patterns, &mut losses);
                if let Some(gradient) = &mut gradient {
                    pass.add_gradient(gradient);
                }
            }
        });
        losses
    }

    /// Jᵀ v, where J = ∂y/∂w and `vector` is shaped like the outputs.
    pub fn pull_back(&self, weights: &[f64], inputs: &Matrix, vector: &Matrix) -> Vec<f64> {
        let mut sums = vec![0.0; self.weight_count];
        Pass::run(self, weights, |pass| {
            for patterns in blocks(inputs.rows(), self.block_size()) {
                pass.forward(inputs.values(), &patterns);
                let Buffers { seeds, outputs, .. } = &mut *pass.rows;
                seeds.reshape(self.outputs.len(), patterns.len());
                seeds.load(vector, &patterns);
                self.head.through_link(&mut seeds.values, &outputs.values, patterns.len());
                pass.add_gradient(&mut sums);
            }
        });
        sums
    }

    /// ∂y/∂w, with a row for each output of each pattern.
    pub fn jacobian(&self, weights: &[f64], inputs: &Matrix) -> Matrix {
        self.by_output(weights, inputs, self.weight_count, self.inputs, |rows, cells, stride| {
            let mut weight = 0;
            for block in &self.blocks {
                for unit in block.rows.clone() {
                    for &source in &block.sources {
                        let products = rows.errors.row(unit).iter().zip(rows.values.row(source));
                        products.enumerate().for_each(|(p, (error, z))| cells[p * stride + weight] = error * z);
                        weight += 1;
                    }
                }
            }
        })
    }

    /// ∂y/∂x, with a row for each output of each pattern.
    pub fn input_jacobian(&self, weights: &[f64], inputs: &Matrix) -> Matrix {
        self.by_output(weights, inputs, self.inputs, 0, |rows, cells, stride| {
            for input in 0..self.inputs {
                rows.errors.row(input).iter().enumerate().for_each(|(p, slope)| cells[p * stride + input] = *slope);
            }
        })
    }

    /// Propagates back from each output in turn. `write` gets the first pattern's row, and the stride to the next's.
    fn by_output(
        &self,
        weights: &[f64],
        inputs: &Matrix,
        columns: usize,
        floor: usize,
        write: impl Fn(&Buffers, &mut [f64], usize),
    ) -> Matrix {
        let outputs = self.outputs.len();
        let mut result = Matrix::zeros(inputs.rows() * outputs, columns);
        Pass::run(self, weights, |pass| {
            for patterns @ Range { start, end } in blocks(inputs.rows(), self.block_size()) {
                pass.forward(inputs.values(), &patterns);
                pass.find_slopes();
                for output in 0..outputs {
                    let Buffers { seeds, outputs: y, .. } = &mut *pass.rows;
                    seeds.zero(outputs, end - start);
                    seeds.row_mut(output).fill(1.0);
                    self.head.through_link(&mut seeds.values, &y.values, end - start);
                    pass.backward(floor, false);
                    write(
                        pass.rows,
                        &mut result.values_mut()[(start * outputs + output) * columns..],
                        outputs * columns,
                    );
                }
            }
        });
        result
    }
}
