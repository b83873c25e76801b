//! Forward and backward propagation over a block of patterns (Bishop's eqs. 1, 38 and 39).
//!
//! Each buffer has a row per node and a column per pattern, so a layer is one matrix product.

use super::loss::Head;
use super::topology::{Block, Run, Topology};
use crate::linalg::{Matrix, View, add_scaled, dot, lanewise, multiply, multiply_each, multiply_transposed};
use std::cell::Cell;
use std::ops::Range;

/// Patterns in a block. Not 128, whose rows would all compete for the same few cache sets.
pub const BLOCK: usize = 120;

/// What the engine fits: rows of numbers, with a weight per reading or none.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub inputs: &'a Matrix,
    pub targets: &'a Matrix,
    pub weights: Option<&'a Matrix>,
}

pub fn blocks(rows: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows.div_ceil(size)).map(move |block| block * size..rows.min((block + 1) * size))
}

/// A row of `count` patterns for each node or output.
#[derive(Default)]
pub struct Rows {
    pub values: Vec<f64>,
    pub count: usize,
}

impl Rows {
    /// The values are then any.
    #[inline(always)]
    pub fn reshape(&mut self, rows: usize, count: usize) {
        self.count = count;
        if self.values.capacity() < rows * count {
            self.values = vec![0.0; rows * count];
        } else if self.values.len() != rows * count {
            self.values.resize(rows * count, 0.0);
        }
    }

    pub fn zero(&mut self, rows: usize, count: usize) {
        self.reshape(rows, count);
        self.values.fill(0.0);
    }

    #[inline(always)]
    pub fn get(&self, rows: &Range<usize>) -> &[f64] {
        &self.values[rows.start * self.count..rows.end * self.count]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, rows: &Range<usize>) -> &mut [f64] {
        &mut self.values[rows.start * self.count..rows.end * self.count]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        self.get(&(row..row + 1))
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        self.get_mut(&(row..row + 1))
    }

    #[inline(always)]
    pub fn view(&self, rows: &Range<usize>) -> View<'_> {
        View::new(self.get(rows), rows.len(), self.count, self.count)
    }

    /// Fills the first rows with the columns of some `patterns` of a matrix.
    pub fn load(&mut self, matrix: &Matrix, patterns: &Range<usize>) {
        let width = matrix.columns();
        self.load_values(&matrix.values()[patterns.start * width..patterns.end * width], width);
    }

    #[inline(always)]
    fn load_values(&mut self, source: &[f64], width: usize) {
        for column in 0..width {
            self.row_mut(column).iter_mut().enumerate().for_each(|(p, value)| *value = source[p * width + column]);
        }
    }

    /// The inverse of [`Rows::load`], into the values of a matrix that is `width` wide.
    #[inline(always)]
    pub fn store(&self, matrix: &mut [f64], width: usize, patterns: &Range<usize>) {
        let target = &mut matrix[patterns.start * width..patterns.end * width];
        for column in 0..width {
            self.row(column).iter().enumerate().for_each(|(p, value)| target[p * width + column] = *value);
        }
    }

    pub fn gather(&mut self, nodes: &Rows, rows: &[usize]) {
        self.reshape(rows.len(), nodes.count);
        for (at, &row) in rows.iter().enumerate() {
            // A call to copy memory costs wasm more than a whole small layer.
            match (self.row_mut(at), nodes.row(row)) {
                ([to], [from]) => *to = *from,
                (to, from) => to.copy_from_slice(from),
            }
        }
    }

    /// Becomes zero, but for `seeds` in the rows of the outputs.
    pub fn seed(&mut self, topology: &Topology, seeds: &Rows) {
        self.zero(topology.row_count, seeds.count);
        for (output, &row) in topology.output_rows.iter().enumerate() {
            add_scaled(self.row_mut(row), 1.0, seeds.row(output));
        }
    }

    /// The block's rows gain its weights on one run times those rows of `from`, or of this buffer.
    #[inline]
    pub fn push_forward<const ADD: bool>(&mut self, block: &Block, run: &Run, weights: &[f64], from: Option<&Rows>) {
        let count = self.count;
        let (earlier, sums) = self.values.split_at_mut(block.rows.start * count);
        let sources = from.map_or(&*earlier, |from| &from.values);
        let sources = View::new(&sources[run.rows.start * count..], run.rows.len(), count, count);
        multiply::<ADD>(sums, count, run_weights(block, run, weights), sources);
    }

    /// The block's sources from row `floor` on gain the transposed weights times its rows of `from`, or of this buffer.
    pub fn push_back(&mut self, block: &Block, floor: usize, weights: &[f64], from: Option<&Rows>) {
        let count = self.count;
        let (earlier, own) = self.values.split_at_mut(block.rows.start * count);
        let above = from.map_or_else(|| View::new(own, block.rows.len(), count, count), |from| from.view(&block.rows));
        for run in block.runs_within(floor..block.rows.start) {
            let weights = run_weights(block, &run, weights).transposed();
            multiply::<true>(&mut earlier[run.rows.start * count..], count, weights, above);
        }
    }
}

#[inline]
fn run_weights<'a>(block: &Block, run: &Run, weights: &'a [f64]) -> View<'a> {
    View::new(&weights[block.first_weight + run.column..], block.rows.len(), run.rows.len(), block.width())
}

/// For each weight, adds the sum over the patterns of its unit's row of `units` times its source's row of `sources`.
pub fn add_products(topology: &Topology, units: &Rows, sources: &Rows, sums: &mut [f64]) {
    for block in &topology.blocks {
        for run in &block.runs {
            let sums = &mut sums[block.first_weight + run.column..];
            multiply_transposed(sums, block.width(), units.view(&block.rows), sources.view(&run.rows));
        }
    }
}

#[derive(Default)]
pub struct Buffers {
    /// z, by node.
    pub values: Rows,
    /// f′, by node.
    pub slopes: Rows,
    /// σ = ∂E/∂a, by node.
    pub errors: Rows,
    /// (f″ / f′) ∂E/∂z, by node.
    pub bends: Rows,
    /// The change in z along some direction, by node.
    pub value_changes: Rows,
    /// The change in σ along that direction, by node.
    pub error_changes: Rows,
    /// y, by output.
    pub outputs: Rows,
    /// Each reading's weight, by output.
    pub precisions: Rows,
    /// What the next backward pass starts from, by output.
    pub seeds: Rows,
    targets: Rows,
}

thread_local! {
    /// Allocating the buffers would cost a small network more than its arithmetic.
    static SPARE: Cell<Option<Box<Buffers>>> = const { Cell::new(None) };
}

pub struct Pass<'a> {
    pub topology: &'a Topology,
    pub weights: &'a [f64],
    pub is_weighted: bool,
    pub rows: &'a mut Buffers,
}

impl Pass<'_> {
    pub fn run<T>(topology: &Topology, weights: &[f64], job: impl FnOnce(&mut Pass) -> T) -> T {
        let mut buffers = SPARE.take().unwrap_or_default();
        let result = job(&mut Pass { topology, weights, is_weighted: false, rows: &mut buffers });
        SPARE.set(Some(buffers));
        result
    }

    /// `inputs` holds the values of a matrix.
    pub fn forward(&mut self, inputs: &[f64], patterns: &Range<usize>) {
        let (topology, Buffers { values, outputs, .. }) = (self.topology, &mut *self.rows);
        values.reshape(topology.row_count, patterns.len());
        values.load_values(&inputs[patterns.start * topology.inputs..], topology.inputs);
        for block in &topology.blocks {
            values.row_mut(block.rows.start - 1).fill(1.0);
            values.push_forward::<false>(block, &block.runs[0], self.weights, None);
            block.runs[1..].iter().for_each(|run| values.push_forward::<true>(block, run, self.weights, None));
            block.activation.apply(values.get_mut(&block.rows));
        }
        outputs.gather(values, &topology.output_rows);
        topology.head.link(&mut outputs.values, patterns.len());
    }

    /// Goes forward, adds each output's share of E to `losses`, and leaves ∂E by the outputs as the seeds.
    pub fn score(&mut self, batch: Batch, patterns: &Range<usize>, losses: &mut [f64]) {
        self.forward(batch.inputs.values(), patterns);
        let Topology { head, output_rows, .. } = self.topology;
        let Buffers { values, outputs, precisions, seeds, targets, .. } = &mut *self.rows;
        for rows in [&mut *precisions, &mut *seeds, &mut *targets] {
            rows.reshape(losses.len(), patterns.len());
        }
        targets.load(batch.targets, patterns);
        lanewise!([seed = &mut seeds.values] [y = &outputs.values, target = &targets.values] [] { seed = y - target });
        self.is_weighted = batch.weights.inspect(|weights| precisions.load(weights, patterns)).is_some();
        if self.is_weighted {
            multiply_each(&mut seeds.values, &precisions.values);
        }
        for (m, loss) in losses.iter_mut().enumerate() {
            let (y, t) = (outputs.row(m), targets.row_mut(m));
            if *head == Head::Squares {
                add_scaled(t, -1.0, y);
                *loss -= 0.5 * dot(t, seeds.row(m));
                continue;
            }
            for (p, &a) in values.row(output_rows[m]).iter().enumerate() {
                let all = output_rows.iter().map(|&row| values.row(row)[p]);
                let weight = if self.is_weighted { precisions.row(m)[p] } else { 1.0 };
                *loss += weight * head.cross_entropy(a, y[p], t[p], all);
            }
        }
    }

    /// Carries the seeds back to the weights.
    pub fn add_gradient(&mut self, gradient: &mut [f64]) {
        self.find_slopes();
        self.backward(self.topology.inputs, false);
        add_products(self.topology, &self.rows.errors, &self.rows.values, gradient);
    }

    pub fn find_slopes(&mut self) {
        let Buffers { values, slopes, .. } = &mut *self.rows;
        slopes.reshape(self.topology.row_count, values.count);
        for block in &self.topology.blocks {
            block.activation.slopes(values.get(&block.rows), slopes.get_mut(&block.rows));
        }
    }

    /// Carries the seeds back as far as row `floor`. Needs the slopes.
    pub fn backward(&mut self, floor: usize, with_bends: bool) {
        let Buffers { values, slopes, errors, bends, seeds, .. } = &mut *self.rows;
        errors.seed(self.topology, seeds);
        for block in self.topology.blocks.iter().rev() {
            let (own, slopes) = (errors.get_mut(&block.rows), slopes.get(&block.rows));
            if with_bends {
                bends.reshape(self.topology.row_count, values.count);
                let [constant, by_value, by_slope] = block.activation.bend_terms();
                let (bends, z) = (bends.get_mut(&block.rows), values.get(&block.rows));
                lanewise!(
                    [bend = bends] [z = z, slope = slopes, error = own]
                    [constant = constant, by_value = by_value, by_slope = by_slope]
                    { bend = (constant + by_value * z + by_slope * slope) * error }
                );
            }
            multiply_each(own, slopes);
            errors.push_back(block, floor, self.weights, None);
        }
    }
}
