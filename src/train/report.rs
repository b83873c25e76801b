//! What training says of itself.

use crate::model::Model;
use crate::optimize::Method;
use serde::Serialize;

/// Why training ended. The best model so far comes back in every case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum StopReason {
    /// E reached the target.
    TargetReached,
    /// The objective has all but stopped falling.
    Converged,
    /// The validation error has not improved for `patience` iterations.
    EarlyStopping,
    /// The iteration limit was reached.
    MaxIterations,
    /// The time limit was reached.
    TimeLimit,
    /// The error grew instead of falling.
    Diverged,
    /// The caller ended it, or has yet to go on.
    Stopped,
}

impl StopReason {
    /// What happened, and the remedy if one is needed.
    pub fn message(self) -> &'static str {
        match self {
            Self::TargetReached => "The error reached its target.",
            Self::Converged => "The error stopped falling. For a lower one, try more hidden units or more starts.",
            Self::EarlyStopping => "The validation error stopped falling, so the model that did best on it was kept.",
            Self::MaxIterations => "The error was still falling at the iteration limit. Raise maxIterations to go on.",
            Self::TimeLimit => "The error was still falling at the time limit. Raise timeLimitMs to go on.",
            Self::Diverged => "The error grew instead of falling. Lower learningRate or momentum, or leave them unset.",
            Self::Stopped => "Training was stopped before its end.",
        }
    }
}

/// Where training stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct TrainProgress {
    /// Iterations so far, over all starts.
    pub iteration: usize,
    /// The most that there can be, over all starts.
    pub max_iterations: usize,
    /// E at the present weights, in the data's units.
    pub error: f64,
    /// Likewise on the validation rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_error: Option<f64>,
    /// Whether training has ended.
    pub done: bool,
}

/// How training went.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct TrainReport {
    /// E of the model, in the data's units.
    pub error: f64,
    /// Likewise on the validation rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_error: Option<f64>,
    /// Iterations, over all starts. With a `batchSize`, one iteration is one pass through the rows.
    pub iterations: usize,
    /// Why training ended.
    pub stop_reason: StopReason,
    /// The same in words, with the remedy if one is needed.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "string"))]
    pub message: &'static str,
    /// The method that was used.
    pub method: Method,
    /// α at the end.
    pub weight_decay: f64,
    /// E at the start and after each iteration.
    pub history: Vec<f64>,
    /// Likewise on the validation rows; empty without them.
    pub validation_history: Vec<f64>,
}

/// A trained model, and how it went.
#[derive(Clone, Debug, PartialEq)]
pub struct Trained {
    /// The best model found.
    pub model: Model,
    /// How training went.
    pub report: TrainReport,
}
