//! The one training loop, with its stop rules. The caller drives it, so it can be paused and needs no clock.

use super::evidence::{FIRST_DECAY, next_decay};
use super::{Fit, StopReason, TrainOptions, TrainProgress, TrainReport, Trained};
use crate::dataset::Dataset;
use crate::error::{Result, ensure};
use crate::limits;
use crate::model::{Frame, Model, Scaled};
use crate::optimize::{Method, Objective, Point, Rule};
use std::sync::Arc;

/// Levenberg-Marquardt is the default while its matrix has no more rows than this.
const LARGEST_FACTORISED: usize = 1500;
/// Converged: a round of iterations lowered the objective by less than this fraction, and α had settled.
const LEAST_GAIN: f64 = 2e-3;
/// With a target to reach, slow progress is still worth having.
const LEAST_GAIN_TO_TARGET: f64 = 1e-9;
/// Settled: α changed by less than this factor.
const SETTLED: f64 = 1.1;
/// Diverged: the objective is this many times what it began at.
const RUNAWAY: f64 = 1e12;

/// Training, one iteration at a time. Any pattern of steps gives the same bits as [`train`](super::train).
///
/// ```
/// use mlp_retrain::{Dataset, Trainer};
/// let data = Dataset::from_rows(&[[0.0], [1.0], [2.0], [3.0]], &[[0.0], [1.0], [4.0], [9.0]])?;
/// let mut trainer = Trainer::new(&data, &Default::default())?;
/// while trainer.progress().error > 0.1 && trainer.step() {}
/// assert!(trainer.result().report.error <= 0.1);
/// # Ok::<(), mlp_retrain::Error>(())
/// ```
pub struct Trainer {
    options: TrainOptions,
    method: Method,
    model: Model,
    fit: Fit,
    validation: Option<Scaled>,
    run: Run,
    /// The best of the starts that have ended.
    champion: Option<(Best, StopReason)>,
    starts_begun: usize,
    iterations: usize,
    history: Vec<f64>,
    validation_history: Vec<f64>,
    stop_reason: Option<StopReason>,
}

/// One start.
struct Run {
    rule: Box<dyn Rule>,
    point: Point,
    best: Best,
    iterations: usize,
    first_value: f64,
    /// The least value of the objective, as this round began and since.
    round_value: f64,
    least_value: f64,
}

#[derive(Clone)]
struct Best {
    point: Point,
    decay: f64,
    validation_error: Option<f64>,
    iteration: usize,
}

impl Best {
    /// Starts end with different decays, so their objectives cannot be compared.
    fn score(&self) -> f64 {
        self.validation_error.unwrap_or(self.point.error)
    }
}

impl Trainer {
    /// Checks the request, and stands ready at the starting weights.
    pub fn new(data: &Dataset, options: &TrainOptions) -> Result<Self> {
        options.check()?;
        let mut model = options.model(data)?;
        let decay =
            options.weight_decay.unwrap_or(if model.weight_decay() > 0.0 { model.weight_decay() } else { FIRST_DECAY });
        let fit = Fit::new(&model, model.scale(data)?, decay);
        model.widen_range(data.inputs(), |row| data.is_fitted(row));
        let validation =
            options.validation.as_ref().map(|rows| model.scale(rows).map_err(|error| error.within("validation")));
        let validation = validation.transpose()?;
        ensure!(validation.is_some() || options.patience.is_none(), InvalidOption, "patience needs a validation set");

        let size = fit.gauss_newton_size();
        let method = options.method.unwrap_or(if size <= LARGEST_FACTORISED {
            Method::LevenbergMarquardt
        } else {
            Method::Lbfgs
        });
        method.check(options.settings(0))?;
        if matches!(method, Method::Bfgs | Method::Newton) || (method.factorises() && size > limits::DENSE_WEIGHTS) {
            model.network.topology.check_dense("this method (lbfgs has no such limit)")?;
        }

        let run = Run::new(&model, &fit, validation.as_ref(), method, options, 0);
        let is_finite = run.point.value.is_finite() && run.best.score().is_finite();
        ensure!(
            is_finite,
            Numerical,
            "the error overflows at the start: the weights or the unscaled data are too large"
        );
        let (history, validation_history) = (vec![run.point.error], run.best.validation_error.into_iter().collect());
        let options = TrainOptions { validation: None, ..options.clone() };
        let (champion, stop_reason) = (None, None);
        let mut trainer = Self {
            options,
            method,
            model,
            fit,
            validation,
            run,
            champion,
            starts_begun: 1,
            iterations: 0,
            history,
            validation_history,
            stop_reason,
        };
        if let Some(reason) = trainer.limit_reached() {
            trainer.stop(reason);
        }
        Ok(trainer)
    }

    /// Takes one iteration, unless training has ended. Returns whether there are more to take.
    pub fn step(&mut self) -> bool {
        if self.stop_reason.is_none()
            && let Some(reason) = self.iterate()
        {
            self.end_start(reason);
        }
        self.stop_reason.is_none()
    }

    /// Ends training for a reason of the caller's, such as a time limit.
    pub fn stop(&mut self, reason: StopReason) {
        self.stop_reason.get_or_insert(reason);
    }

    /// Where training stands.
    pub fn progress(&self) -> TrainProgress {
        TrainProgress {
            iteration: self.iterations,
            max_iterations: self.max_iterations().saturating_mul(self.options.starts.unwrap_or(1)),
            error: self.history[self.history.len() - 1],
            validation_error: self.validation_history.last().copied(),
            done: self.stop_reason.is_some(),
        }
    }

    /// The best model so far. Training can go on afterwards.
    pub fn result(&self) -> Trained {
        let has_arrived = self.stop_reason == Some(StopReason::TargetReached);
        let champion = self.champion.as_ref().map(|(best, _)| best);
        let best =
            champion.filter(|best| !has_arrived && best.score() <= self.run.best.score()).unwrap_or(&self.run.best);
        let mut model = self.model.clone();
        model.network.weights.clone_from(&best.point.weights);
        model.frame = Arc::new(Frame { weight_decay: best.decay, ..Frame::clone(&model.frame) });
        let stop_reason = self.stop_reason.unwrap_or(StopReason::Stopped);
        let report = TrainReport {
            error: best.point.error,
            validation_error: best.validation_error,
            iterations: self.iterations,
            stop_reason,
            message: stop_reason.message(),
            method: self.method,
            weight_decay: best.decay,
            history: self.history.clone(),
            validation_history: self.validation_history.clone(),
        };
        Trained { model, report }
    }

    /// Iterations between looks at the gain and the evidence.
    fn round(&self) -> usize {
        if self.method.factorises() { 10 } else { 100 }
    }

    fn max_iterations(&self) -> usize {
        self.options.max_iterations.unwrap_or(self.round() * if self.options.target_error.is_some() { 300 } else { 30 })
    }

    fn iterate(&mut self) -> Option<StopReason> {
        let run = &mut self.run;
        let next = if run.point.is_stationary() { None } else { run.rule.step(&self.fit, &run.point) };
        run.iterations += 1;
        self.iterations += 1;
        let is_stuck = next.is_none();
        let has_diverged =
            next.as_ref().is_some_and(|next| next.value > RUNAWAY * run.first_value || next.value.is_infinite());
        if let Some(next) = next.filter(|_| !has_diverged) {
            run.point = next;
        }
        self.record();
        if has_diverged {
            return Some(StopReason::Diverged);
        }
        let patience = self.options.patience.unwrap_or(2 * self.round());
        if self.validation.is_some() && self.run.iterations - self.run.best.iteration >= patience {
            return Some(StopReason::EarlyStopping);
        }
        let is_round_over = is_stuck || self.run.iterations.is_multiple_of(self.round());
        self.limit_reached().or_else(|| if is_round_over { self.end_round(is_stuck) } else { None })
    }

    fn is_on_target(&self) -> bool {
        self.options.target_error.is_some_and(|target| self.run.point.error <= target)
    }

    fn limit_reached(&self) -> Option<StopReason> {
        if self.is_on_target() {
            return Some(StopReason::TargetReached);
        }
        (self.run.iterations >= self.max_iterations()).then_some(StopReason::MaxIterations)
    }

    fn record(&mut self) {
        let is_on_target = self.is_on_target();
        let Run { point, best, least_value, iterations, .. } = &mut self.run;
        let validation_error =
            self.validation.as_ref().map(|rows| self.fit.error_on(rows, &point.weights).min(f64::MAX));
        self.history.push(point.error);
        self.validation_history.extend(validation_error);
        *least_value = least_value.min(point.value);
        if validation_error
            .map_or(point.value < best.point.value || is_on_target, |error| error < best.score() || is_on_target)
        {
            *best = Best { point: point.clone(), decay: self.fit.decay, validation_error, iteration: *iterations };
        }
    }

    fn end_round(&mut self, is_stuck: bool) -> Option<StopReason> {
        let (run, decay) = (&mut self.run, self.fit.decay);
        let is_slow_to_judge = self.options.target_error.is_some() || self.options.learning_rate.is_some();
        let least_gain = if is_slow_to_judge { LEAST_GAIN_TO_TARGET } else { LEAST_GAIN };
        // A rule with a fixed rate may be climbing, or swinging wide of its best. That is not convergence.
        let is_level = run.point.value <= (1.0 + LEAST_GAIN) * run.round_value;
        let is_flat = is_stuck || (is_level && run.least_value >= (1.0 - least_gain) * run.round_value);
        let wanted = if self.options.weight_decay.is_none() { next_decay(&self.fit, &run.point) } else { decay };
        if is_flat && wanted <= decay * SETTLED && decay <= wanted * SETTLED {
            return Some(StopReason::Converged);
        }
        if wanted != decay {
            self.fit.decay = wanted;
            run.point = self.fit.at(std::mem::take(&mut run.point.weights));
            run.least_value = run.point.value;
            if self.validation.is_none() {
                run.best.point = self.fit.at(std::mem::take(&mut run.best.point.weights));
                run.best.decay = wanted;
            }
        }
        run.round_value = run.least_value;
        None
    }

    fn end_start(&mut self, reason: StopReason) {
        if reason == StopReason::TargetReached {
            return self.stop(reason);
        }
        if self.champion.as_ref().is_none_or(|(champion, _)| self.run.best.score() < champion.score()) {
            self.champion = Some((self.run.best.clone(), reason));
        }
        if self.starts_begun >= self.options.starts.unwrap_or(1) {
            return self.stop(self.champion.as_ref().map_or(reason, |(_, reason)| *reason));
        }
        self.fit.decay = self.options.weight_decay.unwrap_or(FIRST_DECAY);
        self.run =
            Run::new(&self.model, &self.fit, self.validation.as_ref(), self.method, &self.options, self.starts_begun);
        self.starts_begun += 1;
    }
}

impl Run {
    fn new(
        model: &Model,
        fit: &Fit,
        validation: Option<&Scaled>,
        method: Method,
        options: &TrainOptions,
        index: usize,
    ) -> Self {
        let seed = options.seed.wrapping_add((index as u64) << 32);
        let weights = match index {
            0 if !options.is_fresh() => model.network.weights.clone(),
            _ => model.network.topology.spread_weights(&fit.data.inputs, seed),
        };
        let point = fit.at(weights);
        let validation_error = validation.map(|rows| fit.error_on(rows, &point.weights));
        let (rule, value) = (method.rule(options.settings(seed)), point.value);
        let best = Best { point: point.clone(), decay: fit.decay, validation_error, iteration: 0 };
        Self { rule, point, best, iterations: 0, first_value: value, round_value: value, least_value: value }
    }
}
