//! Every derivative: against JAX's answers, and against differences on random graphs.
#![cfg(not(target_arch = "wasm32"))]

#[path = "support/jax.rs"]
mod jax;

use jax::assert_close;
use mlp_retrain::{Activation, Dataset, Eigen, Graph, Loss, Matrix, Model, Network, NetworkOptions, Unit};
use nalgebra::{DMatrix, DVector};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[test]
fn every_derivative_agrees_with_jax() {
    jax::check_every_case();
}

#[test]
fn a_layered_network_is_its_graph() {
    let case = &jax::cases()[0];
    let layered = Network::layered(&[1, 5, 1], &Default::default()).unwrap();
    assert_eq!(layered.with_weights(case.network().weights().to_vec()).unwrap(), case.network());
}

#[test]
fn effective_parameters_follow_from_the_eigenvalues() {
    // With more readings than weights and with fewer, which are solved in different spaces.
    for (rows, decay) in [(40, 1e-3), (6, 1e-2)] {
        let inputs: Vec<[f64; 1]> = (0..rows).map(|row| [f64::from(row) / 10.0]).collect();
        let data = Dataset::from_rows(&inputs, &inputs.iter().map(|[x]| [x.sin()]).collect::<Vec<_>>()).unwrap();
        let (hidden, scale, weight_decay) = (Some(vec![6]), Some(false), Some(decay));
        let options = mlp_retrain::TrainOptions { hidden, scale, weight_decay, ..Default::default() };
        let model: Model = mlp_retrain::train(&data, &options).unwrap().model;
        let eigen = Eigen::new(&model.network().gauss_newton(&data).unwrap()).unwrap();
        let expected: f64 = eigen.values.iter().map(|value| value / (value + decay)).sum();
        assert_close("γ", &[model.effective_parameters(&data).unwrap()], &[expected], 1e-8);
    }
}

#[derive(Debug)]
struct Sample {
    network: Network,
    data: Dataset,
    shift: Dataset,
    vector: Vec<f64>,
}

/// Runs of units that read any earlier nodes, in any order and perhaps twice. Differences cannot cross ReLU's kink, so
/// that is left to JAX.
fn graphs() -> impl Strategy<Value = (Graph, Loss)> {
    use Activation::*;
    let run = (vec(0..99usize, 0..5), proptest::sample::select(vec![Sigmoid, Tanh, Softplus, Linear]), 1..4usize);
    (1..4usize, vec(run, 3..7), vec(0..99usize, 1..4), 0..3).prop_map(|(inputs, runs, outputs, head)| {
        let mut units = Vec::new();
        let first_output = runs.len() - if head == 0 { 0 } else { 2 };
        let mut readable = inputs;
        for (index, (from, activation, count)) in runs.into_iter().enumerate() {
            let activation = match head {
                1 if index >= first_output => Sigmoid,
                2 if index >= first_output => Softmax,
                _ => activation,
            };
            units.extend(vec![Unit { from: from.iter().map(|node| node % readable).collect(), activation }; count]);
            readable += if index < first_output { count } else { 0 };
        }
        if head == 0 {
            let outputs = outputs.iter().map(|node| node % readable).collect();
            return (Graph { inputs, units, outputs }, Loss::SumOfSquares);
        }
        (Graph { inputs, outputs: (readable..inputs + units.len()).rev().collect(), units }, Loss::CrossEntropy)
    })
}

fn samples() -> impl Strategy<Value = Sample> {
    (graphs(), prop_oneof![1..9usize, 118..124usize], vec(-1.0..1.0, 997)).prop_map(|((graph, loss), rows, numbers)| {
        let network = Network::graph(&graph, &NetworkOptions { loss: Some(loss), ..Default::default() }).unwrap();
        let (inputs, outputs, count) = (graph.inputs, graph.outputs.len(), network.weights().len());
        let mut numbers = numbers.into_iter().cycle();
        let mut draw = |count| numbers.by_ref().take(count).collect::<Vec<f64>>();
        let mut dataset = |row_sum: f64, spread: f64| {
            let mut targets = draw(rows * outputs);
            for row in targets.chunks_mut(outputs).filter(|_| loss == Loss::CrossEntropy) {
                let sum: f64 = row.iter().sum();
                let mean = sum / outputs as f64;
                row.iter_mut().for_each(|target| *target = (row_sum + spread * (*target - mean)) / outputs as f64);
            }
            let inputs = Matrix::new(rows, inputs, draw(rows * inputs)).unwrap();
            Dataset::new(inputs, Matrix::new(rows, outputs, targets).unwrap()).unwrap()
        };
        let (data, shift) = (dataset(1.0, 0.4), dataset(0.0, 1.0));
        let data = data.with_row_weights(draw(rows).iter().map(|weight| weight + 1.5).collect()).unwrap();
        Sample { network: network.with_weights(draw(count)).unwrap(), data, shift, vector: draw(count) }
    })
}

fn moved(start: &[f64], length: f64, direction: &[f64]) -> Vec<f64> {
    start.iter().zip(direction).map(|(start, direction)| start + length * direction).collect()
}

fn moved_rows(start: &Matrix, length: f64, direction: &Matrix) -> Matrix {
    Matrix::new(start.rows(), start.columns(), moved(start.values(), length, direction.values())).unwrap()
}

/// The derivative at 0, by central differences.
fn slope(at: impl Fn(f64) -> Vec<f64>) -> Vec<f64> {
    moved(&at(1e-5), -1.0, &at(-1e-5)).iter().map(|change| change / 2e-5).collect()
}

fn dense(matrix: &Matrix) -> DMatrix<f64> {
    DMatrix::from_row_slice(matrix.rows(), matrix.columns(), matrix.values())
}

fn times(matrix: &Matrix, vector: &[f64]) -> Vec<f64> {
    (dense(matrix) * DVector::from_row_slice(vector)).data.into()
}

impl Sample {
    fn along(&self, length: f64) -> Network {
        self.network.with_weights(moved(self.network.weights(), length, &self.vector)).unwrap()
    }

    fn with_rows(&self, inputs: Matrix, targets: Matrix) -> Dataset {
        Dataset::new(inputs, targets).unwrap().with_row_weights(self.data.row_weights().unwrap().to_vec()).unwrap()
    }
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn first_derivatives_match_differences(sample in samples()) {
        let Sample { network, data, shift, vector } = &sample;
        let along = network.gradient(data)?.iter().zip(vector).map(|(slope, v)| slope * v).sum();
        assert_close("∇E·v", &[along], &slope(|h| vec![sample.along(h).error(data).unwrap()]), 1e-5);

        let by_weights = slope(|h| sample.along(h).predict(data.inputs()).unwrap().into_values());
        assert_close("J v", &times(&network.jacobian(data.inputs())?, vector), &by_weights, 1e-6);

        let direction = Matrix::from_rows(&vec![shift.inputs().row(0); data.rows()])?;
        let by_inputs = slope(|h| network.predict(&moved_rows(data.inputs(), h, &direction)).unwrap().into_values());
        assert_close("∂y/∂x", &times(&network.input_jacobian(data.inputs())?, direction.row(0)), &by_inputs, 1e-6);
    }

    #[test]
    fn second_derivatives_match_differences(sample in samples()) {
        let Sample { network, data, shift, vector } = &sample;
        let (hessian, product) = (network.hessian(data)?, network.hessian_times(data, vector)?);
        assert_close("H v", &product, &slope(|h| sample.along(h).gradient(data).unwrap()), 1e-6);
        assert_close("H", &times(&hessian, vector), &product, 1e-11);
        assert_close("diagonal", &network.hessian_diagonal(data)?, dense(&hessian).diagonal().as_slice(), 1e-11);
        prop_assert_eq!(dense(&hessian).transpose(), dense(&hessian));

        let shifted = |h| {
            sample.with_rows(moved_rows(data.inputs(), h, shift.inputs()), moved_rows(data.targets(), h, shift.targets()))
        };
        assert_close("ΔT", &network.gradient_shift(data, shift)?, &slope(|h| network.gradient(&shifted(h)).unwrap()), 1e-6);
    }

    #[test]
    fn gauss_newton_is_the_hessian_of_a_perfect_fit(sample in samples()) {
        let Sample { network, data, .. } = &sample;
        let perfect = sample.with_rows(data.inputs().clone(), network.predict(data.inputs())?);
        assert_close("JᵀJ", network.gauss_newton(data)?.values(), network.hessian(&perfect)?.values(), 1e-11);
        prop_assert!(network.error(&perfect)?.abs() < 1e-11);
    }
}
