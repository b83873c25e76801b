//! Simulated training problems.

use mlp_retrain::{Activation, Dataset, Loss, Model, TrainOptions};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Uniform on [−1, 1).
pub fn uniform(seed: u64) -> impl FnMut() -> f64 {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || f64::from(random.next_u32()) / 2f64.powi(31) - 1.0
}

/// Rows at random in the square, with noise of standard deviation `noise` on the targets.
pub fn sample(rows: usize, noise: f64, seed: u64, truth: impl Fn(f64, f64) -> Vec<f64>) -> Dataset {
    let mut random = uniform(seed);
    let inputs: Vec<[f64; 2]> = (0..rows).map(|_| [random(), random()]).collect();
    let mut read = |value: f64| value + noise * 3f64.sqrt() * random();
    let targets: Vec<Vec<f64>> =
        inputs.iter().map(|&[a, b]| truth(a, b).into_iter().map(&mut read).collect()).collect();
    Dataset::from_rows(&inputs, &targets).unwrap()
}

/// Its standard deviation over the square is about 0.7.
pub fn surface(a: f64, b: f64) -> Vec<f64> {
    vec![(2.0 * a).sin() * b.cos() + a * b]
}

pub fn disc(a: f64, b: f64) -> Vec<f64> {
    vec![f64::from(a * a + b * b < 0.6)]
}

pub fn sectors(a: f64, b: f64) -> Vec<f64> {
    let class = ((b.atan2(a) + a.hypot(b)).rem_euclid(std::f64::consts::TAU) / 2.1) as usize;
    (0..3).map(|output| f64::from(output == class)).collect()
}

pub fn rms(model: &Model, data: &Dataset) -> f64 {
    let predicted = model.predict(data.inputs()).unwrap();
    let squares = predicted.values().iter().zip(data.targets().values()).map(|(y, t)| (y - t).powi(2));
    (squares.sum::<f64>() / predicted.values().len() as f64).sqrt()
}

pub fn hidden(sizes: &[usize]) -> TrainOptions {
    TrainOptions { hidden: Some(sizes.to_vec()), ..Default::default() }
}

pub struct Problem {
    pub name: &'static str,
    pub data: Dataset,
    /// Other rows, with no noise.
    pub truth: Dataset,
    pub options: TrainOptions,
}

pub fn problems() -> [Problem; 8] {
    let problem = |name, rows, noise, truth: fn(f64, f64) -> Vec<f64>, options| Problem {
        name,
        data: sample(rows, noise, 1, truth),
        truth: sample(500, 0.0, 2, truth),
        options,
    };
    let inside = |activation, sizes| TrainOptions { activation: Some(activation), ..hidden(sizes) };
    let ending = |activation| TrainOptions { output_activation: Some(activation), ..hidden(&[8]) };
    [
        problem("smooth", 100, 0.0, surface, hidden(&[10])),
        problem("sigmoid outputs", 100, 0.0, surface, ending(Activation::Sigmoid)),
        problem("two tanh layers", 150, 0.0, surface, inside(Activation::Tanh, &[6, 6])),
        problem("relu", 200, 0.0, surface, inside(Activation::Relu, &[16])),
        problem("noisy", 120, 0.1, surface, hidden(&[20])),
        problem("many rows", 2000, 0.1, surface, hidden(&[8])),
        problem("logistic", 200, 0.0, disc, TrainOptions { loss: Some(Loss::CrossEntropy), ..hidden(&[8]) }),
        problem("softmax", 200, 0.0, sectors, ending(Activation::Softmax)),
    ]
}
