//! The choice of network by held-out trial. A smaller one is taken if it is as good, and any other only if it is
//! better, each by more than the trial's standard error.

use super::training::{curves_at, run, smoothed, to_readings};
use crate::error::{Result, ensure};
use crate::limits;
use crate::linalg::{Matrix, square_norm};
use crate::model::{Model, extent};
use crate::network::{Activation, Head, Network, NetworkOptions};
use crate::parallel::Tick;
use crate::retrain::MOST_SHORT_ROWS;
use crate::retrain::readings::Readings;
use crate::retrain::statistics::mean;
use crate::train::TrainOptions;

/// An rms that is within this share of another is as good.
const MARGIN: f64 = 0.05;
/// The default budget: 1.6 kB in float, and a refit of some tenths of a second.
const USUAL_WEIGHTS: usize = 400;
/// Many columns raise it, up to this or to three hidden neurons. The job's time grows with its cube.
const WIDE_WEIGHTS: usize = 1200;

/// An untrained model, and whether it is to follow the smooth curve rather than the readings.
pub struct Choice {
    pub model: Model,
    pub is_smoothed: bool,
}

/// The networks to try, the usual first, in the scaling of `usual`, which is the one that `train` would take.
pub fn candidates(usual: &Model, readings: usize, options: &TrainOptions, budget: Option<usize>) -> Result<Vec<Model>> {
    let own = usual.network.weights.len();
    if options.hidden.is_some() || !options.is_fresh() {
        ensure!(budget.is_none_or(|budget| own <= budget), InvalidOption, option: "maxWeights", "the network that was asked for has {own} weights, which is over the budget");
        return Ok(vec![usual.clone()]);
    }
    let (inputs, targets) = (usual.network.input_count(), usual.network.outputs().len());
    let sizes = |layers: usize, width: usize| [&[inputs][..], &vec![width; layers], &[targets]].concat();
    let weights = |sizes: &[usize]| sizes.array_windows().map(|[from, units]| (from + 1) * units).sum::<usize>();
    let most = WIDE_WEIGHTS.max(weights(&sizes(1, 3))).min(limits::DENSE_WEIGHTS);
    let budget = budget.unwrap_or(own.clamp(USUAL_WEIGHTS, most));
    let widest = |layers, most: usize| {
        (1..=32).rev().map(|width| sizes(layers, width)).find(|sizes| weights(sizes) <= most.min(budget))
    };
    // One layer of the usual width and of half that; then two layers, which follow knees and ridges with fewer weights.
    let shapes = [
        (widest(1, own), Activation::Sigmoid),
        (widest(1, own / 2).filter(|sizes| sizes[1] >= 3), Activation::Sigmoid),
        (widest(1, own), Activation::Softplus),
        (widest(2, (readings.max(2 * own)).min(budget / 2)), Activation::Softplus),
        (widest(2, (2 * readings).max(4 * own)), Activation::Softplus),
    ];
    let mut models: Vec<Model> = Vec::new();
    for (sizes, activation) in shapes.into_iter().filter_map(|(sizes, activation)| Some((sizes?, activation))) {
        let TrainOptions { output_activation, loss, seed, .. } = *options;
        let activation = options.activation.or(Some(activation));
        let network = Network::layered(&sizes, &NetworkOptions { activation, output_activation, loss, seed })?;
        if models.iter().all(|model| model.network.topology != network.topology) {
            models.push(Model { network, ..usual.clone() });
        }
    }
    let least = weights(&sizes(1, 1));
    ensure!(!models.is_empty(), InvalidOption, option: "maxWeights", "the smallest network for these columns has {least} weights, which is over the budget");
    Ok(models)
}

/// Rows to fit, and rows to be scored on.
fn folds(units: &[Readings]) -> Vec<[Readings; 2]> {
    let split = |unit: &Readings, fold: usize| {
        // A corner of the range cannot be predicted from the rest, and is never asked of a model.
        let ranges: Vec<_> = (0..unit.inputs.columns()).map(|input| extent(unit.inputs.column(input))).collect();
        let is_corner = |row: usize| unit.inputs.row(row).iter().zip(&ranges).all(|(x, range)| range.contains(x));
        // By the golden ratio, which falls in step with no grid.
        let is_held_out = |&row: &usize| (5.0 * (0.618_034 * row as f64).fract()) as usize == fold && !is_corner(row);
        let held_out: Vec<usize> = (0..unit.rows()).filter(is_held_out).collect();
        [unit.without(&held_out), unit.select(&held_out)]
    };
    let is_usable = |[fit, test]: &[Readings; 2]| {
        test.rows() > 0 && (0..fit.targets.columns()).all(|m| fit.measured(m).count() > 1)
    };
    let all = (0..5).map(|fold| split(&units[fold % units.len()], fold)).filter(is_usable);
    // A hundred readings know an rms within 7%.
    let mut scored = 0;
    let is_needed = |[_, test]: &[Readings; 2]| {
        let before = scored;
        scored += test.reading_count();
        before < 100
    };
    all.take_while(is_needed).collect()
}

/// Held-out square errors: a list for each target.
struct Errors(Vec<Vec<f64>>);

impl Errors {
    fn new(folds: &[[Readings; 2]], predict: &mut dyn FnMut(&Readings, &Matrix) -> Result<Matrix>) -> Result<Self> {
        let mut errors = vec![Vec::new(); folds.first().map_or(0, |[fit, _]| fit.targets.columns())];
        for [fit, test] in folds {
            let outputs = predict(fit, &test.inputs)?;
            for (target, errors) in errors.iter_mut().enumerate() {
                errors.extend(
                    test.measured(target).map(|row| (outputs[(row, target)] - test.targets[(row, target)]).powi(2)),
                );
            }
        }
        Ok(Self(errors))
    }

    /// The logarithm of the other's rms over this one's, and its standard error by the paired differences.
    fn gain_over(&self, other: &Self) -> [f64; 2] {
        let (mut gains, mut differences) = (Vec::new(), Vec::new());
        for (own, others) in self.0.iter().zip(&other.0) {
            let [own_mean, other_mean] = [own, others].map(|all| mean(all.iter().copied()).max(f64::MIN_POSITIVE));
            gains.push(0.5 * (other_mean.ln() - own_mean.ln()));
            differences.extend(own.iter().zip(others).map(|(own, other)| 0.5 * (other / other_mean - own / own_mean)));
        }
        [mean(gains), square_norm(&differences).sqrt() / differences.len().max(1) as f64]
    }

    fn beats(&self, other: &Self) -> bool {
        let [gain, error] = self.gain_over(other);
        gain > MARGIN + error
    }
}

/// Each network trained on each fold. These runs are independent, so any thread may take any of them.
pub struct Trial {
    models: Vec<Model>,
    /// The places of the models that are tried on the folds.
    tried: Vec<usize>,
    reference: Readings,
    folds: Vec<[Readings; 2]>,
    options: TrainOptions,
    may_smooth: bool,
}

impl Trial {
    /// `models` are those of [`candidates`]. `units` are the reference, first, and a few others for a short table's folds.
    pub fn new(models: Vec<Model>, mut units: Vec<Readings>, options: &TrainOptions) -> Self {
        let (mut folds, reference, mut options) = (folds(&units), units.swap_remove(0), options.clone());
        // The caller's stopping rules speak of the readings themselves.
        let is_plain =
            options.target_error.is_none() && options.validation.is_none() && options.max_iterations.is_none();
        let may_smooth =
            is_plain && reference.rows() <= MOST_SHORT_ROWS && models[0].network.topology.head == Head::Squares;
        if models.len() == 1 && !may_smooth {
            folds.clear();
        }
        // A third of the usual iterations ranks the networks as all of them do.
        options.max_iterations = options.max_iterations.or(options.method.is_none().then_some(100));
        options.starts = None;
        // Two layers with more weights than a short table has readings can pass its trials, and still go wild at its edges.
        let is_tame =
            |network: &Network| network.layers().len() <= 2 || network.weights.len() <= reference.reading_count();
        let tried = (0..models.len()).filter(|&at| at == 0 || is_tame(&models[at].network)).collect();
        Self { models, tried, reference, folds, options, may_smooth }
    }

    pub fn runs(&self) -> usize {
        self.tried.len() * self.folds.len()
    }

    /// One run's outputs at its held-out rows. The largest networks come first, so that no thread is left with one at the end.
    pub fn run(&self, at: usize, tick: Tick) -> Result<Vec<f64>> {
        let (at, folds) = (self.runs() - 1 - at, self.folds.len());
        let (model, [fit, test]) = (&self.models[self.tried[at / folds]], &self.folds[at % folds]);
        let Network { topology, weights } = to_readings(model, fit, &self.options, tick)?.model.network;
        Ok(topology.predict(&weights, &test.inputs).into_values())
    }

    /// From the `outputs` of all the runs, in their order.
    pub fn choose(&self, mut outputs: Vec<Vec<f64>>, tick: Tick) -> Result<Choice> {
        let Self { models, folds, .. } = self;
        if folds.is_empty() {
            return Ok(Choice { model: models[0].clone(), is_smoothed: false });
        }
        let mut next_errors = || {
            Errors::new(folds, &mut |fit, inputs| {
                Matrix::new(inputs.rows(), fit.targets.columns(), outputs.pop().unwrap_or_default())
            })
        };
        let (mut best, mut errors, mut is_smoothed) = (&models[0], next_errors()?, false);
        if self.may_smooth {
            let own = Errors::new(folds, &mut |fit, inputs| curves_at(fit, inputs).map(|[means, _]| means))?;
            if own.beats(&errors) {
                (errors, is_smoothed) = (own, true);
            }
        }
        for model in self.tried[1..].iter().map(|&at| &models[at]) {
            let (own, is_smaller) = (next_errors()?, model.network.weights.len() < best.network.weights.len());
            let [gain, error] = own.gain_over(&errors);
            if gain - error > if is_smaller && !is_smoothed { -MARGIN } else { MARGIN } {
                (best, errors, is_smoothed) = (model, own, false);
            }
        }
        Ok(Choice {
            model: if is_smoothed { closest(models, &self.reference, &self.options, tick)? } else { best.clone() },
            is_smoothed,
        })
    }
}

/// The smallest network that follows the smooth curve about as closely as the curve is known.
fn closest(models: &[Model], unit: &Readings, options: &TrainOptions, tick: Tick) -> Result<Model> {
    let (table, [_, variances]) = (smoothed(unit)?, curves_at(unit, &unit.inputs)?);
    let known = 0.5 * mean(variances.values().iter().copied()) * table.targets.values().len() as f64;
    let mut scored = Vec::new();
    for model in models {
        let Network { topology, weights } = run(model, table.clone(), options, tick)?.model.network;
        scored.push((0.5 * (known + topology.losses(&weights, table.batch(), None).iter().sum::<f64>()).ln(), model));
    }
    let least = scored.iter().map(|(score, _)| *score).fold(f64::INFINITY, f64::min);
    let close = scored.into_iter().filter(|(score, _)| *score <= least + MARGIN).map(|(_, model)| model);
    Ok(close.min_by_key(|model| model.network.weights.len()).unwrap_or(&models[0]).clone())
}
