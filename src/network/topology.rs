//! Any feed-forward graph, as layers: runs of units that read the same nodes through the same activation.
//! A layer's weights, in their public order, are a dense matrix, so every graph gets matrix products.

use super::activation::Activation;
use super::loss::{Head, Loss};
use crate::error::{Result, ensure};
use crate::limits;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A network unit by unit. Nodes are numbered inputs first, then units.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct Graph {
    /// The number of inputs.
    pub inputs: usize,
    /// The units, each reading only earlier nodes.
    pub units: Vec<Unit>,
    /// The nodes that are outputs. They may also feed later units.
    pub outputs: Vec<usize>,
}

/// One unit of a [`Graph`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct Unit {
    /// The nodes that it reads.
    pub from: Vec<usize>,
    /// Its function of their weighted sum.
    pub activation: Activation,
}

/// Consecutive units that read the same nodes. Their weights are `units` rows of `from.len()` weights and a bias.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct Layer {
    /// The nodes that each unit reads.
    pub from: Vec<usize>,
    /// The number of units.
    pub units: usize,
    /// Their function.
    pub activation: Activation,
}

/// A layer as the engine sees it. Each node is a row of a buffer, and a row of ones follows the inputs and each layer,
/// so that a bias is one more weight.
#[derive(Debug, PartialEq)]
pub(crate) struct Block {
    pub rows: Range<usize>,
    pub activation: Activation,
    pub first_weight: usize,
    /// The row that each of a unit's weights multiplies, ending in a row of ones.
    pub sources: Vec<usize>,
    pub runs: Vec<Run>,
    pub is_output: bool,
}

/// Sources in consecutive rows: one matrix product.
#[derive(Debug, PartialEq)]
pub(crate) struct Run {
    pub rows: Range<usize>,
    pub column: usize,
}

impl Block {
    pub fn width(&self) -> usize {
        self.sources.len()
    }

    pub fn weights(&self) -> Range<usize> {
        self.first_weight..self.first_weight + self.rows.len() * self.width()
    }

    /// The parts of the runs that lie within `rows`, less the bias.
    pub fn runs_within(&self, rows: Range<usize>) -> impl Iterator<Item = Run> {
        self.runs.iter().filter_map(move |run| {
            let before_bias = run.rows.start + self.width() - 1 - run.column;
            let (start, end) = (run.rows.start.max(rows.start), run.rows.end.min(rows.end).min(before_bias));
            (start < end).then(|| Run { rows: start..end, column: run.column + start - run.rows.start })
        })
    }
}

/// A checked graph, without its weights.
#[derive(Debug, PartialEq)]
pub(crate) struct Topology {
    pub inputs: usize,
    pub layers: Vec<Layer>,
    pub outputs: Vec<usize>,
    pub head: Head,
    pub blocks: Vec<Block>,
    pub output_rows: Vec<usize>,
    pub row_count: usize,
    pub weight_count: usize,
}

impl Topology {
    /// Fully connected layers of the given sizes, inputs first.
    pub fn layered(sizes: &[usize], activation: impl Fn(usize) -> Activation, loss: Option<Loss>) -> Result<Self> {
        ensure!(sizes.len() >= 2, InvalidNetwork, "a network needs at least two sizes: its inputs and its outputs");
        ensure!(!sizes.contains(&0), InvalidNetwork, "each layer's size must be at least 1");
        check_size(sizes[0], sizes.array_windows().map(|&[sources, units]| (units, sources)))?;
        let mut layers = Vec::new();
        let mut start = 0;
        for (index, &[sources, units]) in sizes.array_windows().enumerate() {
            layers.push(Layer { from: (start..start + sources).collect(), units, activation: activation(index) });
            start += sources;
        }
        Self::new(sizes[0], layers, (start..start + sizes[sizes.len() - 1]).collect(), loss)
    }

    pub fn graph(graph: &Graph, loss: Option<Loss>) -> Result<Self> {
        let mut layers: Vec<Layer> = Vec::new();
        let mut is_output = vec![false; graph.units.len()];
        for unit in graph.outputs.iter().filter_map(|node| node.checked_sub(graph.inputs)) {
            is_output.get_mut(unit).into_iter().for_each(|flag| *flag = true);
        }
        for (unit, Unit { from, activation }) in graph.units.iter().enumerate() {
            match layers.last_mut() {
                // Outputs keep to layers of their own, where the loss and the damping can treat them apart.
                Some(last)
                    if last.from == *from
                        && last.activation == *activation
                        && is_output[unit] == is_output[unit - 1] =>
                {
                    last.units += 1
                }
                _ => layers.push(Layer { from: from.clone(), units: 1, activation: *activation }),
            }
        }
        Self::new(graph.inputs, layers, graph.outputs.clone(), loss)
    }

    pub fn new(inputs: usize, layers: Vec<Layer>, outputs: Vec<usize>, loss: Option<Loss>) -> Result<Self> {
        let is_whole = inputs > 0 && !layers.is_empty() && !outputs.is_empty() && layers.iter().all(|l| l.units > 0);
        ensure!(is_whole, InvalidNetwork, "a network needs at least one input, one unit and one output");
        check_size(inputs, layers.iter().map(|layer| (layer.units, layer.from.len())))?;
        ensure!(outputs.len() <= limits::NODES, Limit, "the outputs are over the limit of {}", limits::NODES);

        let mut row_of: Vec<usize> = (0..inputs).collect();
        let mut ones = vec![inputs];
        let mut blocks = Vec::with_capacity(layers.len());
        let mut weight_count = 0;
        for Layer { from, units, activation } in &layers {
            let node = row_of.len();
            let mut sources = Vec::with_capacity(from.len() + 1);
            for &source in from {
                ensure!(
                    source < node,
                    InvalidNetwork,
                    "node {node} reads node {source}, but may only read earlier nodes"
                );
                sources.push(row_of[source]);
            }
            let next_row = sources.last().map_or(inputs, |last| last + 1);
            sources.push(if ones.binary_search(&next_row).is_ok() { next_row } else { inputs });
            let rows = node + ones.len()..node + ones.len() + units;
            row_of.extend(rows.clone());
            ones.push(rows.end);
            let (runs, activation, first_weight) = (runs_of(&sources), *activation, weight_count);
            weight_count += units * sources.len();
            blocks.push(Block { rows, activation, first_weight, sources, runs, is_output: false });
        }

        let nodes = row_of.len();
        let mut is_output = vec![false; nodes + ones.len()];
        for &output in &outputs {
            ensure!(
                output < nodes,
                InvalidNetwork,
                "output {output} is not a node: there are {nodes}, numbered from 0"
            );
            is_output[row_of[output]] = true;
        }
        let mut is_last = is_output.clone();
        blocks.iter().flat_map(|block| &block.sources).for_each(|&row| is_last[row] = false);
        for block in &mut blocks {
            block.is_output = is_last[block.rows.clone()].iter().all(|&last| last);
        }
        let head = choose_head(loss, &blocks, outputs.len())?;
        if head != Head::Squares {
            blocks.iter_mut().filter(|block| block.is_output).for_each(|block| block.activation = Activation::Linear);
        }
        let output_rows = outputs.iter().map(|&output| row_of[output]).collect();
        Ok(Self { inputs, layers, outputs, head, blocks, output_rows, row_count: is_output.len(), weight_count })
    }

    /// The layer of an output's unit, and the range of that unit's weights; `None` if the output is an input.
    pub fn output_unit(&self, output: usize) -> Option<(&Layer, Range<usize>)> {
        let row = self.output_rows[output];
        let (layer, block) = self.layers.iter().zip(&self.blocks).find(|(_, block)| block.rows.contains(&row))?;
        let first = block.first_weight + (row - block.rows.start) * block.width();
        Some((layer, first..first + block.width()))
    }

    /// Refuses a network too large for a square matrix over its weights.
    pub fn check_dense(&self, job: &str) -> Result<()> {
        let (count, most) = (self.weight_count, limits::DENSE_WEIGHTS);
        ensure!(
            count <= most,
            Limit,
            "the network is too large for {job}: {count} weights, over the limit of {most}; take fewer hidden neurons, or fewer columns"
        );
        Ok(())
    }
}

fn choose_head(loss: Option<Loss>, blocks: &[Block], outputs: usize) -> Result<Head> {
    let outputs_are = |activation| {
        let matching = blocks.iter().filter(|block| block.is_output && block.activation == activation);
        matching.map(|block| block.rows.len()).sum::<usize>() == outputs
    };
    if blocks.iter().any(|block| block.activation == Activation::Softmax) {
        let is_hidden = blocks.iter().any(|block| block.activation == Activation::Softmax && !block.is_output);
        let fits = outputs_are(Activation::Softmax) && !is_hidden && outputs > 1;
        ensure!(fits, InvalidNetwork, "softmax is for two or more outputs together, which feed no other unit");
        ensure!(loss != Some(Loss::SumOfSquares), InvalidNetwork, "softmax outputs need the cross-entropy loss");
        return Ok(Head::Softmax);
    }
    if loss != Some(Loss::CrossEntropy) {
        return Ok(Head::Squares);
    }
    let fits = outputs_are(Activation::Sigmoid);
    ensure!(fits, InvalidNetwork, "cross-entropy needs sigmoid or softmax outputs that feed no other unit");
    Ok(Head::Logistic)
}

/// `layers` gives each one's units and the nodes that it reads.
fn check_size(inputs: usize, layers: impl Iterator<Item = (usize, usize)>) -> Result<()> {
    let (mut nodes, mut weights) = (inputs as f64, 0.0);
    for (units, sources) in layers {
        nodes += units as f64;
        weights += units as f64 * (sources as f64 + 1.0);
    }
    let (most_nodes, most) = (limits::NODES, limits::WEIGHTS);
    ensure!(weights <= most as f64, Limit, "the network is too large: {weights} weights, over the limit of {most}");
    ensure!(
        nodes <= most_nodes as f64,
        Limit,
        "the network is too large: {nodes} nodes, over the limit of {most_nodes}"
    );
    Ok(())
}

fn runs_of(sources: &[usize]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (column, &row) in sources.iter().enumerate() {
        match runs.last_mut() {
            Some(run) if run.rows.end == row => run.rows.end += 1,
            _ => runs.push(Run { rows: row..row + 1, column }),
        }
    }
    runs
}
