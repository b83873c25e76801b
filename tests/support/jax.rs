//! JAX's answers, which the native and the wasm builds must both give.

use mlp_retrain::{Dataset, Graph, Loss, Matrix, Network, NetworkOptions};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
pub struct Case {
    name: String,
    graph: Graph,
    loss: Loss,
    /// The rows whose outputs and Jacobians are given.
    probed: Vec<usize>,
    given: BTreeMap<String, Vec<f64>>,
    answers: BTreeMap<String, Vec<f64>>,
}

pub fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../fixtures/derivatives/jax.json")).unwrap()
}

/// Within `tolerance` times the largest expected value, or times 1 if that is more.
#[track_caller]
pub fn assert_close(what: &str, found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let allowed = tolerance * expected.iter().fold(1.0, |largest, value| value.abs().max(largest));
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= allowed, "{what}[{at}] is {found:e}, not {expected:e}");
    }
}

impl Case {
    pub fn network(&self) -> Network {
        let network = Network::graph(&self.graph, &NetworkOptions { loss: Some(self.loss), ..Default::default() });
        network.unwrap().with_weights(self.given["weights"].clone()).unwrap()
    }

    fn matrix(&self, values: &[f64]) -> Matrix {
        let rows = self.given["inputs"].len() / self.graph.inputs;
        Matrix::new(rows, values.len() / rows, values.to_vec()).unwrap()
    }

    fn check(&self) -> mlp_retrain::Result<()> {
        let (network, given) = (self.network(), |name: &str| self.matrix(&self.given[name]));
        let deviations = self.given.get("deviations").map(|all| {
            self.matrix(&all.iter().map(|&each| if each == 0.0 { f64::INFINITY } else { each }).collect::<Vec<_>>())
        });
        let mut data = Dataset::with_deviations(given("inputs"), given("targets"), deviations)?;
        if let Some(weights) = self.given.get("row_weights") {
            data = data.with_row_weights(weights.clone())?;
        }
        let probed = |all: Matrix| {
            let rows: Vec<_> = all.values().chunks(all.values().len() / data.rows()).collect();
            self.probed.iter().flat_map(|&row| rows[row]).copied().collect()
        };
        let shift = Dataset::new(given("input_shift"), given("target_shift"))?;
        for (what, found) in [
            ("outputs", probed(network.predict(data.inputs())?)),
            ("error", vec![network.error(&data)?]),
            ("gradient", network.gradient(&data)?),
            ("hessian", network.hessian(&data)?.into_values()),
            ("hessian_times", network.hessian_times(&data, &self.given["vector"])?),
            ("gradient_shift", network.gradient_shift(&data, &shift)?),
            ("gauss_newton", network.gauss_newton(&data)?.into_values()),
            ("jacobian", probed(network.jacobian(data.inputs())?)),
            ("input_jacobian", probed(network.input_jacobian(data.inputs())?)),
        ] {
            assert_close(&format!("{}: {what}", self.name), &found, &self.answers[what], 1e-12);
        }
        let diagonal: Vec<f64> = self.answers["hessian"].iter().step_by(network.weights().len() + 1).copied().collect();
        assert_close(&format!("{}: diagonal", self.name), &network.hessian_diagonal(&data)?, &diagonal, 1e-12);
        Ok(())
    }
}

pub fn check_every_case() {
    let cases = cases();
    assert!(!cases.is_empty());
    cases.iter().for_each(|case| case.check().unwrap());
}
