//! The whole job: pick a reference unit and a network, train, prepare, and retrain every unit.

mod centre;
mod choice;
mod training;

use crate::dataset::Dataset;
use crate::error::{Result, ensure, fault};
use crate::linalg::order_by;
use crate::model::{Model, to_scaled};
use crate::network::Head;
use crate::parallel::{self, Desk, Tick};
use crate::retrain::geometry::standardising;
use crate::retrain::process::Curve;
use crate::retrain::readings::{Readings, Unit, compare, has_overload};
use crate::retrain::{
    FleetSummary, MOST_PILOTS, MOST_SHORT_ROWS, RetrainMethod, RetrainOptions, Retrained, Retrainer, RetrainerOptions,
    Tolerance, UnitReport,
};
use crate::train::{TrainOptions, TrainReport, Trained};
use choice::{Choice, Trial};
use serde::{Deserialize, Serialize};
use std::mem::take;

/// How to calibrate a fleet.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(rename = "FleetSettings"))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct FleetOptions {
    /// The unit to train on. Default: the most central of the fully measured ones.
    pub reference: Option<String>,
    /// How to train on it. Unless these fix the topology, it is chosen by held-out trial.
    #[serde(skip)]
    pub train: TrainOptions,
    /// The most weights that the chosen network may have. Default: 400, and up to 1,200 for many columns.
    pub max_weights: Option<usize>,
    /// A model whose topology and scaling to keep, so that its firmware takes the new units' blobs.
    #[serde(skip)]
    pub like: Option<Model>,
    /// Which step to take. Default: "auto".
    pub method: RetrainMethod,
    /// The cutoff of the paper's step.
    pub cutoff: Option<f64>,
    /// `false` stops each unit after the single linear step. Default: true.
    pub refine: Option<bool>,
    /// The share of sound units that may be flagged. It sets every statistical threshold. Default: 0.01.
    pub false_alarm_rate: Option<f64>,
    /// The limits that each unit must meet. The retrainer keeps them.
    pub tolerance: Tolerance,
    /// The share of passed units that may be out of tolerance at any point. Default: 0.02.
    pub risk: Option<f64>,
    /// Each input's unit of measure, as `assembleFleet` gives them. The retrainer keeps them.
    pub input_units: Vec<String>,
    /// The same for each target.
    pub target_units: Vec<String>,
    /// By serial, a name for each of a unit's rows, as `assembleFleet` gives them. Plans carry the reference's.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "ReadonlyMap<string, string[]>"))]
    pub labels: Vec<(String, Vec<String>)>,
}

/// The part of the job that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum FleetStage {
    /// The trials of networks, and then the reference; counted in iterations, of which it may need fewer than the total.
    Training,
    /// The retrainer; counted in passes over a pilot, of which it may need fewer than the total.
    Preparing,
    /// Counted in units.
    Retraining,
}

/// Where the job stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct FleetProgress {
    /// The part that is under way.
    pub stage: FleetStage,
    /// How much of it is done.
    pub done: usize,
    /// Out of how much.
    pub total: usize,
}

/// A calibrated fleet.
#[derive(Clone, Debug)]
pub struct Calibration {
    /// The name of the unit that was trained on.
    pub reference: String,
    /// How that went.
    pub training: TrainReport,
    /// Ready for more units. It holds the reference's model.
    pub retrainer: Retrainer,
    /// Each unit's model and report, in the order given.
    pub units: Vec<(String, Retrained)>,
}

impl Calibration {
    /// The reference unit's model.
    pub fn model(&self) -> &Model {
        self.retrainer.model()
    }

    /// The yield, and any warnings.
    pub fn summary(&self) -> FleetSummary {
        self.retrainer.summarize(&self.units.iter().map(|(_, unit)| &unit.report).collect::<Vec<_>>())
    }
}

/// Calibrates every unit, the reference too. The fully measured units serve as pilots for the others. The trial of
/// networks, the pilots and the units run on rayon's threads, with the same bits for any number of them.
///
/// ```
/// use mlp_retrain::{Dataset, calibrate_fleet};
/// let volts: Vec<[f64; 1]> = (0..30).map(|i| [f64::from(i) / 6.0]).collect();
/// let unit = |gain: f64| Dataset::from_rows(&volts, &volts.iter().map(|[v]| [gain * v.sin()]).collect::<Vec<_>>());
/// let fleet = [("a".to_string(), unit(1.0)?), ("b".to_string(), unit(1.05)?), ("c".to_string(), unit(0.96)?)];
/// let calibration = calibrate_fleet(&fleet, &Default::default())?;
/// assert_eq!(calibration.reference, "a");
/// assert_eq!(calibration.summary().ok, 3);
/// # Ok::<(), mlp_retrain::Error>(())
/// ```
pub fn calibrate_fleet(fleet: &[(String, Dataset)], options: &FleetOptions) -> Result<Calibration> {
    let fleet: Vec<_> = fleet.iter().map(|(name, data)| (name.as_str(), Ok(data))).collect();
    calibrate_fleet_with(&fleet, options, &mut |_| Ok(()))
}

/// [`calibrate_fleet`] with progress, which ends the job by returning an error. A unit whose data could not be read
/// comes as its error, and gets a failed report.
pub fn calibrate_fleet_with(
    fleet: &[(&str, Result<&Dataset>)],
    options: &FleetOptions,
    progress: &mut dyn FnMut(FleetProgress) -> Result<()>,
) -> Result<Calibration> {
    let central = central_units(fleet, options.reference.as_deref())?;
    let (job, mut counter) = (Job::new(fleet, &central, options.clone())?, Counter::default());
    let trial = &job.trial;
    let outputs = parallel::map(trial.runs(), &|at, tick| trial.run(at, tick), &mut || progress(counter.training()))?;
    let (training, retrainer) = parallel::at_once(job.prepare(fleet, central[0], outputs, counter, None, progress))?;

    let (mut done, total) = (0, fleet.len());
    let retrain = |at: usize, tick: Tick| {
        let unit = retrain_or_refuse(&retrainer, fleet[at].1.clone(), options.refine);
        tick().map(|()| (fleet[at].0.to_string(), unit))
    };
    let units = parallel::map(total, &retrain, &mut || {
        done += 1;
        progress(FleetProgress { stage: FleetStage::Retraining, done, total })
    })?;
    Ok(Calibration { reference: fleet[central[0]].0.into(), training, retrainer, units })
}

/// A unit that cannot be retrained gets the reference's model, and a failed report that says why.
pub(crate) fn retrain_or_refuse(retrainer: &Retrainer, data: Result<&Dataset>, refine: Option<bool>) -> Retrained {
    let refusal =
        |error| Retrained { model: retrainer.model().clone(), report: UnitReport::refusal(&error, retrainer.hash()) };
    data.and_then(|data| retrainer.retrain(data, &RetrainOptions { refine, ..Default::default() }))
        .unwrap_or_else(refusal)
}

/// The job up to the retrainer. It begins from the central units alone, so a worker can share the trial without the rest.
pub(crate) struct Job {
    options: FleetOptions,
    prepare: RetrainerOptions,
    usual: Model,
    /// The reference without the rows that are bad on their face.
    cleaned: Dataset,
    pub trial: Trial,
}

impl Job {
    /// `central` is from [`central_units`].
    pub fn new(fleet: &[(&str, Result<&Dataset>)], central: &[usize], mut options: FleetOptions) -> Result<Self> {
        let name = fleet[central[0]].0;
        let usable = fleet[central[0]].1.clone().and_then(|data| Ok((data, sorted(data)?)));
        let (data, in_order) = usable.map_err(|error| error.within(&format!("unit {name}")))?;
        let prepare = RetrainerOptions {
            method: options.method,
            cutoff: options.cutoff,
            false_alarm_rate: options.false_alarm_rate,
            tolerance: take(&mut options.tolerance),
            risk: options.risk,
            input_units: take(&mut options.input_units),
            target_units: take(&mut options.target_units),
            labels: take(&mut options.labels).into_iter().find(|(serial, _)| serial == name).unwrap_or_default().1,
            pilots: Vec::new(),
        };
        prepare.specification(data.targets().columns())?;

        let usual = usual_model(&in_order, &options)?;
        let mut bad_rows: Vec<usize> = (0..data.rows()).filter(|&row| has_overload(data, row)).collect();
        if options.method == RetrainMethod::Auto {
            bad_rows.extend(contradicted(&usual, data, prepare.false_alarm_rate())?);
        }
        let cleaned = data.without_rows(&bad_rows)?;

        let (model, reference) = untrained(&sorted(&cleaned)?, &options)?;
        let models = match options.like {
            Some(_) => vec![model.clone()],
            None => choice::candidates(&model, reference.reading_count(), &options.train, options.max_weights)?,
        };
        models[0].network.topology.check_dense("a retrainer")?;
        let mut units = vec![reference];
        for &at in &central[1..] {
            if let Ok(unit) = Unit::new(&model, &sorted(fleet[at].1.clone()?)?) {
                units.push(unit.fitted);
            }
        }
        let trial = Trial::new(models, units, &options.train);
        Ok(Self { options, prepare, usual, cleaned, trial })
    }

    /// Chooses the network by the `outputs` of the trial's runs, trains it, and learns the family.
    pub async fn prepare(
        &self,
        fleet: &[(&str, Result<&Dataset>)],
        reference: usize,
        outputs: Vec<Vec<f64>>,
        mut counter: Counter,
        desk: Option<&Desk>,
        progress: &mut dyn FnMut(FleetProgress) -> Result<()>,
    ) -> Result<(TrainReport, Retrainer)> {
        let Self { options, prepare, usual, .. } = self;
        let choice = self.trial.choose(outputs, &mut || progress(counter.training()))?;
        let is_auto = options.method == RetrainMethod::Auto;
        let is_pilot = |&at: &usize| {
            is_auto && at != reference && fleet[at].1.as_ref().is_ok_and(|data| Unit::new(usual, data).is_ok())
        };
        let places: Vec<usize> = (0..fleet.len()).filter(is_pilot).collect();
        let pilots: Vec<_> =
            places.iter().filter_map(|&at| Some((fleet[at].0.to_string(), fleet[at].1.clone().ok()?))).collect();

        // The reference is screened as any unit is. A model bends to its own bad readings, so it is then trained again, with
        // their predicted values: to drop a point on the edge would take it out of every plan and guard band.
        let (mut cleaned, mut rounds) = (self.cleaned.clone(), 0);
        let (trained, mut retrainer) = loop {
            let trained = train_reference(&sorted(&cleaned)?, options, &choice, &mut || progress(counter.training()))?;
            let tick = &mut || progress(counter.preparing(pilots.len()));
            let retrainer =
                Retrainer::prepare(&trained.model, (fleet[reference].0, &cleaned), &pilots, prepare, desk, tick)
                    .await?;
            let found = retrainer.corrections(&cleaned)?;
            rounds += 1;
            if found.is_empty() || rounds == 3 {
                break (trained, retrainer);
            }
            cleaned = cleaned.mended(&found);
        };
        for pilot in &mut retrainer.rejected_pilots {
            (pilot.index, pilot.serial) = (places[pilot.index], Some(pilots[pilot.index].0.clone()));
        }
        Ok((trained.report, retrainer))
    }
}

/// Counts the work of the two stages whose length is not known beforehand.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counter([usize; 2]);

impl Counter {
    pub fn training(&mut self) -> FleetProgress {
        self.tick(FleetStage::Training, 1000)
    }

    pub fn preparing(&mut self, pilots: usize) -> FleetProgress {
        self.tick(FleetStage::Preparing, 5 * pilots.min(MOST_PILOTS) + 1)
    }

    /// The total grows by `usual` whenever it is reached.
    fn tick(&mut self, stage: FleetStage, usual: usize) -> FleetProgress {
        let done = &mut self.0[stage as usize];
        *done += 1;
        FleetProgress { stage, done: *done, total: (*done + 1).next_multiple_of(usual) }
    }
}

/// A unit's fitted rows in an order that depends on their values alone, without overload marks.
fn sorted(data: &Dataset) -> Result<Dataset> {
    let rows: Vec<usize> = (0..data.rows()).filter(|&row| data.is_fitted(row) && !has_overload(data, row)).collect();
    ensure!(!rows.is_empty(), InvalidData, "every row holds a meter's overload mark (9.9E+37)");
    let parts = [Some(data.inputs()), Some(data.targets()), data.deviations()];
    let weight = |row: usize| data.row_weights().map_or(1.0, |weights| weights[row]);
    let order = order_by(rows.len(), &|a, b| {
        let (a, b) = (rows[a], rows[b]);
        let by_part = parts.iter().flatten().map(|part| compare(part.row(a), part.row(b))).find(|order| order.is_ne());
        by_part.unwrap_or_else(|| weight(a).total_cmp(&weight(b)))
    });
    data.select(&order.iter().map(|&at| rows[at]).collect::<Vec<_>>())
}

/// The reference's place in the fleet, followed by those of up to four more central units.
pub(crate) fn central_units(fleet: &[(&str, Result<&Dataset>)], wanted: Option<&str>) -> Result<Vec<usize>> {
    ensure!(!fleet.is_empty(), InvalidData, "the fleet is empty: it has no units");
    let (mut places, mut units) = (Vec::new(), Vec::new());
    for at in order_by(fleet.len(), &|a, b| fleet[a].0.cmp(fleet[b].0)) {
        if let Ok(data) = fleet[at].1
            && let Ok(usable) = sorted(data)
        {
            places.push(at);
            units.push((data, usable.reading_count()));
        }
    }
    let order = centre::by_centrality(&units, sorted)?;
    let missing = |wanted| fault!(InvalidOption, option: "reference", "the reference \"{wanted}\" is not in the fleet, which starts with \"{}\"", fleet[0].0);
    let reference = match wanted {
        Some(wanted) => fleet.iter().position(|(name, _)| *name == wanted).ok_or_else(|| missing(wanted))?,
        None => order.first().map_or(0, |&at| places[at]),
    };
    let mut central = vec![reference];
    order.iter().map(|&at| places[at]).filter(|&at| at != reference).take(4).for_each(|at| central.push(at));
    Ok(central)
}

/// The untrained model that `train` would take, or one like the model that was given.
fn usual_model(reference: &Dataset, options: &FleetOptions) -> Result<Model> {
    options.train.check()?;
    let Some(like) = &options.like else { return options.train.model(reference) };
    let TrainOptions { hidden, activation, output_activation, loss, scale, .. } = &options.train;
    let is_free =
        options.train.is_fresh() && hidden.is_none() && activation.or(*output_activation).is_none() && loss.is_none();
    ensure!(is_free && scale.is_none(), InvalidOption, option: "like", "a model to be like sets the topology and the scaling, so training cannot");
    like.scale(reference).map_err(|error| error.about("like"))?;
    Ok(Model { input_range: Vec::new(), margin: Vec::new(), ..like.clone().with_weight_decay(0.0) })
}

/// The rows of a short table that a smooth curve through its other rows contradicts.
fn contradicted(model: &Model, data: &Dataset, false_alarm_rate: f64) -> Result<Vec<usize>> {
    let (mut readings, mut rows) = (Unit::new(model, data)?.fitted, Vec::new());
    let (count, targets) = (readings.rows(), readings.targets.columns());
    for target in (0..targets).filter(|_| count <= MOST_SHORT_ROWS && model.network.topology.head == Head::Squares) {
        while readings.measured(target).count() > 4.max(count - count / 4) {
            let places = to_scaled(readings.inputs.clone(), &standardising(&readings.inputs));
            let (measured, places, values, noise) = training::curve_parts(&readings, &places, target);
            let probability = false_alarm_rate / (count * targets) as f64;
            let Some(at) = Curve::outlier(&places, &values, &noise, probability)? else { break };
            rows.extend(readings.numbers(measured[at]));
            readings = readings.without(&[measured[at]]);
        }
    }
    Ok(rows)
}

/// The usual model, and the reference's readings in its scaling.
fn untrained(reference: &Dataset, options: &FleetOptions) -> Result<(Model, Readings)> {
    let usual = usual_model(reference, options)?;
    let readings = Unit::new(&usual, reference)?.fitted;
    Ok((usual, readings))
}

fn train_reference(reference: &Dataset, options: &FleetOptions, choice: &Choice, tick: Tick) -> Result<Trained> {
    let (usual, readings) = untrained(reference, options)?;
    let mut model = Model { network: choice.model.network.clone(), ..usual };
    model.widen_range(reference.inputs(), |_| true);
    match choice.is_smoothed {
        true => training::run(&model, training::smoothed(&readings)?, &options.train, tick),
        false => training::to_readings(&model, &readings, &options.train, tick),
    }
}
