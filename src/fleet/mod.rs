//! The whole job: pick a reference unit, train on it, prepare, and retrain every unit.

mod centre;
mod peers;
mod summary;

pub use summary::FleetSummary;

use crate::dataset::Dataset;
use crate::error::{Result, ensure, fault};
use crate::random::sample_rows;
use crate::retrain::{MOST_PILOTS, RetrainMethod, RetrainOptions, Retrained, Retrainer, RetrainerOptions, Tolerance};
use crate::train::{TrainOptions, Trainer};
use crate::{Model, TrainReport, Trained};
use peers::Peers;
use serde::{Deserialize, Serialize};

/// How to calibrate a fleet.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), tsify(rename = "FleetSettings"))]
#[serde(default, deny_unknown_fields)]
pub struct FleetOptions {
    /// The unit to train on. Default: the most central of the fully measured ones.
    pub reference: Option<String>,
    /// How to train on it.
    #[serde(skip)]
    pub train: TrainOptions,
    /// Which step to take. Default: "auto".
    pub method: RetrainMethod,
    /// The cutoff of the paper's step.
    pub cutoff: Option<f64>,
    /// `false` stops each unit after the single linear step. Default: true.
    pub refine: Option<bool>,
    /// The limits that each unit must meet, or fail.
    pub tolerance: Tolerance,
}

/// The part of the job that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum FleetStage {
    /// On the reference unit; counted in iterations, of which it may need fewer than the total.
    Training,
    /// The retrainer.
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

/// Calibrates every unit, the reference too. The fully measured units serve as pilots for the others.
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
    let mut prepare = RetrainerOptions { method: options.method, cutoff: options.cutoff, pilots: Vec::new() };
    prepare.check()?;
    let (name, reference) = choose_reference(fleet, options.reference.as_deref())?;
    options.tolerance.check(reference.targets().columns())?;

    let mut report = |stage, done, total| progress(FleetProgress { stage, done, total });
    let mut train_on = |data: &Dataset| -> Result<Trained> {
        let mut trainer = Trainer::new(data, &options.train)?;
        trainer.result().model.network.topology.check_dense("a retrainer")?;
        while trainer.step() {
            report(FleetStage::Training, trainer.progress().iteration, trainer.progress().max_iterations)?;
        }
        Ok(trainer.result())
    };
    let is_full = |data: &&Dataset| 2 * data.reading_count() >= reference.reading_count();
    let others: Vec<&Dataset> =
        readable(fleet).filter(|(other, _)| *other != name).map(|(_, data)| data).filter(is_full).collect();
    let mut others: Vec<&Dataset> = sample_rows(others.len(), MOST_PILOTS).into_iter().map(|at| others[at]).collect();

    // The reference's bad readings are found by its peers or, failing those, by its own fit.
    let is_checked = options.method == RetrainMethod::Auto;
    let peers = Peers::new(reference, &[&others[..], &[reference]].concat()).filter(|_| is_checked);
    let mut cleaned = reference.without_rows(&peers.map_or(Vec::new(), |peers| peers.spikes(reference)))?;
    let mut trained = train_on(&cleaned)?;
    let bad_rows = if is_checked { Retrainer::bad_rows(&trained.model, &cleaned)? } else { Vec::new() };
    if !bad_rows.is_empty() {
        cleaned = cleaned.without_rows(&bad_rows)?;
        trained = train_on(&cleaned)?;
    }

    report(FleetStage::Preparing, 0, 1)?;
    others.retain(|data| is_checked && trained.model.scale(data).is_ok());
    prepare.pilots = others.into_iter().cloned().collect();
    let retrainer = Retrainer::new(&trained.model, &cleaned, &prepare)?;

    let retrain = RetrainOptions { refine: options.refine, tolerance: options.tolerance.clone() };
    let mut units = Vec::with_capacity(fleet.len());
    for (name, data) in fleet {
        let retrained = data.clone().and_then(|data| retrainer.retrain(data, &retrain));
        units.push((name.to_string(), retrained.unwrap_or_else(|error| retrainer.refusal(&error))));
        report(FleetStage::Retraining, units.len(), fleet.len())?;
    }
    Ok(Calibration { reference: name.into(), training: trained.report, retrainer, units })
}

fn readable<'a>(fleet: &[(&'a str, Result<&'a Dataset>)]) -> impl Iterator<Item = (&'a str, &'a Dataset)> {
    fleet.iter().filter_map(|(name, data)| Some((*name, *data.as_ref().ok()?)))
}

fn choose_reference<'a>(
    fleet: &[(&'a str, Result<&'a Dataset>)],
    wanted: Option<&str>,
) -> Result<(&'a str, &'a Dataset)> {
    ensure!(!fleet.is_empty(), InvalidData, "the fleet is empty: it has no units");
    let (name, data) = match wanted {
        Some(wanted) => {
            let missing = || {
                fault!(
                    InvalidOption,
                    "the reference \"{wanted}\" is not in the fleet, which starts with \"{}\"",
                    fleet[0].0
                )
            };
            fleet.iter().find(|(name, _)| *name == wanted).ok_or_else(missing)?
        }
        None => match centre::most_central(&readable(fleet).collect::<Vec<_>>()) {
            Some(unit) => return Ok(unit),
            None => &fleet[0],
        },
    };
    Ok((name, data.clone().map_err(|error| error.within(&format!("unit {name}")))?))
}
