//! Bishop's step: his experiment, and its order of accuracy against solving again.
#![cfg(not(target_arch = "wasm32"))]

use mlp_retrain::{
    Activation, Dataset, Loss, Method, Model, RetrainMethod, Retrainer, RetrainerOptions, StopReason, TrainOptions,
    train,
};
use nalgebra::{DMatrix, DVector};

fn curve(rows: u32, point: impl Fn(f64) -> (f64, Vec<f64>)) -> Dataset {
    let points = (0..rows).map(|row| point(f64::from(row) / f64::from(rows - 1)));
    let (inputs, targets): (Vec<_>, Vec<_>) = points.map(|(x, targets)| ([x], targets)).unzip();
    Dataset::from_rows(&inputs, &targets).unwrap()
}

fn paper(model: &Model, reference: &Dataset, cutoff: Option<f64>) -> Retrainer {
    let options = RetrainerOptions { method: RetrainMethod::Paper, cutoff, ..Default::default() };
    Retrainer::new(model, reference, &options).unwrap()
}

#[test]
fn the_papers_experiment_gives_its_figures() {
    let power_law = |lambda: f64| curve(13, |x| (x, vec![x.powf(2.0 + lambda)]));
    let mut after = [0, 1, 2, 3, 4].map(|seed| {
        let options = TrainOptions {
            hidden: Some(vec![13]),
            method: Some(Method::MemorylessBfgs),
            weight_decay: Some(0.0),
            target_error: Some(3.9e-8),
            seed,
            ..Default::default()
        };
        let trained = train(&power_law(0.0), &options).unwrap();
        assert_eq!(trained.report.stop_reason, StopReason::TargetReached);
        let retrainer = paper(&trained.model, &power_law(0.0), None);
        let report = retrainer.retrain(&power_law(0.1), &Default::default()).unwrap().report;
        let [before, after] = [report.rms_before[0], report.rms_after[0]].map(|rms| 6.5 * rms * rms);
        assert!((before - 9.0e-4).abs() < 2e-5, "E before the step is {before:e}");
        after
    });
    after.sort_by(f64::total_cmp);
    assert!(after[2] <= 8.6e-6, "E after the step: {after:?}");
}

/// The nearest minimum to within rounding, by Newton's iteration on another library's factorisation.
fn solve(model: &Model, data: &Dataset) -> Model {
    let (mut network, decay) = (model.network().clone(), model.weight_decay());
    for _ in 0..30 {
        let weights = DVector::from_row_slice(network.weights());
        let size = weights.len();
        let gradient = DVector::from_vec(network.gradient(data).unwrap()) + decay * &weights;
        if gradient.norm() < 1e-12 {
            return model.with_weights(network.weights().to_vec()).unwrap();
        }
        let hessian = DMatrix::from_row_slice(size, size, network.hessian(data).unwrap().values());
        let factor = (hessian + DMatrix::from_diagonal_element(size, size, decay)).cholesky().expect("a minimum");
        network = network.with_weights((weights - factor.solve(&gradient)).data.into()).unwrap();
    }
    panic!("Newton's iteration did not converge");
}

/// A step that is right to first order misses by the square of the shift. `targets` maps a place and a shift.
fn assert_second_order(options: TrainOptions, targets: impl Fn(f64, f64) -> Vec<f64>) {
    let unit = |dx: f64, dt: f64| curve(40, |x| (4.0 * x - 2.0 + dx * (3.0 * x).cos(), targets(4.0 * x - 2.0, dt)));
    let reference = unit(0.0, 0.0);
    // A target out of reach makes training go on to the very bottom.
    let options = TrainOptions { hidden: Some(vec![2]), scale: Some(false), target_error: Some(0.0), ..options };
    let model = solve(&train(&reference, &options).unwrap().model, &reference);
    assert!(model.network().error(&reference).unwrap() > 0.01, "the Hessian's terms in the residuals must matter");
    let retrainer = paper(&model, &reference, Some(0.0));
    let step = |unit: &Dataset| retrainer.retrain(unit, &Default::default()).unwrap().model;
    assert_eq!(step(&reference).network(), model.network());

    let weights = |model: &Model| DVector::from_row_slice(model.network().weights());
    for (dx, dt) in [(1.0, 0.0), (0.0, 1.0), (1.0, 1.0)] {
        let gaps = [4e-4, 2e-4, 1e-4].map(|size| {
            let unit = unit(size * dx, size * dt);
            (weights(&step(&unit)) - weights(&solve(&model, &unit))).norm()
        });
        for ratio in [gaps[0] / gaps[1], gaps[1] / gaps[2]] {
            assert!((3.8..4.2).contains(&ratio), "Δx {dx}, Δt {dt}: the gaps are {gaps:?}");
        }
    }
}

fn decay(weight_decay: f64) -> TrainOptions {
    TrainOptions { weight_decay: Some(weight_decay), ..Default::default() }
}

/// A bump with a ripple that two hidden units cannot follow, between 0 and 1.
fn bump(x: f64, shift: f64) -> f64 {
    0.5 + 0.3 * ((3.0 * x + 2.0).tanh() - 0.8 * (3.0 * x - 2.5).tanh() - 1.0)
        + 0.05 * (17.0 * x).sin()
        + shift * (2.0 * x).sin()
}

#[test]
fn halving_the_shift_quarters_the_gap() {
    assert_second_order(decay(0.0), |x, shift| vec![bump(x, shift)]);
}

#[test]
fn likewise_with_weight_decay() {
    assert_second_order(decay(1e-3), |x, shift| vec![bump(x, shift)]);
}

#[test]
fn likewise_with_logistic_outputs() {
    for weight_decay in [0.0, 1e-3] {
        let options = TrainOptions { loss: Some(Loss::CrossEntropy), ..decay(weight_decay) };
        assert_second_order(options, |x, shift| vec![bump(x, shift)]);
    }
}

#[test]
fn likewise_with_softmax_outputs() {
    // Only with decay: without it, adding one vector to every output's weights changes nothing, and A is singular.
    let options = TrainOptions { output_activation: Some(Activation::Softmax), ..decay(1e-3) };
    assert_second_order(options, |x, shift| {
        let (first, share) = (bump(x, shift), 0.5 + 0.2 * x);
        vec![first, (1.0 - first) * share, (1.0 - first) * (1.0 - share)]
    });
}
