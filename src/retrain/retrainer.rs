//! A prepared retrainer, and what a caller asks of it for each unit.

use super::family::{Family, Layout, RejectedPilot, View};
use super::judge::{Intervals, Retrained, Specification, Tolerance};
use super::legend::Legend;
use super::options::{RetrainMethod, RetrainOptions, RetrainerInfo, RetrainerOptions};
use super::statistics::mean;
use super::step::{Paper, Stepper};
use super::study::{Study, unfolded};
use crate::dataset::{Dataset, check_finite};
use crate::error::{Result, ensure};
use crate::linalg::{Matrix, add_scaled, multiply};
use crate::model::Model;
use crate::network::check_result;
use crate::parallel::{self, Desk, Tick};
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

/// The units that are simulated where there are no pilots to try something on.
pub(super) const TRIALS: usize = 8;

/// Prepared once from a reference unit's model and rows, and any pilots; then each other unit is a step away.
///
/// ```
/// use mlp_retrain::{Dataset, Retrainer, Status, train};
/// let unit = |power: f64| {
///     let inputs: Vec<[f64; 1]> = (0..13).map(|p| [f64::from(p) / 12.0]).collect();
///     Dataset::from_rows(&inputs, &inputs.iter().map(|[x]| [x.powf(power)]).collect::<Vec<_>>())
/// };
/// let model = train(&unit(2.0)?, &Default::default())?.model;
/// let retrainer = Retrainer::new(&model, &unit(2.0)?, &Default::default())?;
/// let report = retrainer.retrain(&unit(2.1)?, &Default::default())?.report;
/// assert_eq!(report.status, Status::Ok);
/// assert!(report.rms_after[0] < report.rms_before[0] / 20.0);
/// # Ok::<(), mlp_retrain::Error>(())
/// ```
#[derive(Clone)]
pub struct Retrainer {
    pub(super) family: Family,
    pub(super) engine: Engine,
    pub(super) specification: Specification,
    pub(super) legend: Legend,
    /// For a unit that is no member.
    pub(super) view: View,
    pub(super) hash: String,
    /// A file of an older version that it was loaded from, which is what its hash names.
    pub(super) source: Option<Arc<[u8]>>,
    pub(crate) rejected_pilots: Vec<RejectedPilot>,
    /// The last few that were needed, the latest first.
    pub(super) layouts: Arc<Mutex<Vec<Arc<Layout>>>>,
    /// For [`Retrainer::step_many`], once it has been needed.
    pub(super) response: OnceLock<Result<Matrix>>,
}

#[derive(Clone)]
pub(super) enum Engine {
    Paper(Paper),
    Checked(Box<Stepper>),
}

impl fmt::Debug for Retrainer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Retrainer").field("hash", &self.hash).field("info", &self.info()).finish_non_exhaustive()
    }
}

impl Retrainer {
    /// Learns the family, and factorises all that does not depend on the unit. `reference` holds the rows that `model`
    /// was trained on.
    pub fn new(model: &Model, reference: &Dataset, options: &RetrainerOptions) -> Result<Self> {
        Self::watched(model, reference, options, &mut || Ok(()))
    }

    pub(crate) fn watched(model: &Model, reference: &Dataset, options: &RetrainerOptions, tick: Tick) -> Result<Self> {
        let pilots: Vec<_> =
            options.pilots.iter().enumerate().map(|(at, data)| (format!("pilot {at}"), data)).collect();
        parallel::at_once(Self::prepare(model, ("the reference", reference), &pilots, options, None, tick))
    }

    /// With named `pilots` in place of those in `options`.
    pub(crate) async fn prepare(
        model: &Model,
        reference: (&str, &Dataset),
        pilots: &[(String, &Dataset)],
        options: &RetrainerOptions,
        desk: Option<&Desk>,
        tick: Tick<'_>,
    ) -> Result<Self> {
        let specification = options.specification(model.network.outputs().len())?;
        model.network.topology.check_dense("a retrainer")?;
        let [input_units, target_units, labels] =
            [&options.input_units, &options.target_units, &options.labels].map(Vec::clone);
        let legend = Legend { input_units, target_units, labels }.checked(model, reference.1.rows())?;
        let (family, rejected_pilots) =
            Family::learn(model, reference, pilots, options.false_alarm_rate(), desk, tick).await?;
        let view = View::new(&family, None, None);
        let engine = match options.method {
            RetrainMethod::Paper => {
                Engine::Paper(Paper::new(&family, options.cutoff, || view.simulate(&family, TRIALS))?)
            }
            RetrainMethod::Auto => Engine::Checked(Stepper::new(&family, &view, tick)?.into()),
        };
        Ok(Self { rejected_pilots, legend, ..Self::from_parts(family, view, engine, specification) }.hashed())
    }

    pub(super) fn from_parts(family: Family, view: View, engine: Engine, specification: Specification) -> Self {
        let (legend, hash, source, rejected_pilots, layouts, response) = Default::default();
        Self { family, engine, specification, legend, view, hash, source, rejected_pilots, layouts, response }
    }

    /// The same retrainer, but keeping this tolerance (none, if it is empty) and perhaps another risk. Its hash differs.
    pub fn with_tolerance(&self, tolerance: &Tolerance, risk: Option<f64>) -> Result<Self> {
        let risk = Some(risk.unwrap_or(self.specification.risk));
        let specification = Specification::default().with(tolerance, risk, self.family.reference.targets())?;
        Ok(Self { specification, source: None, ..self.clone() }.hashed())
    }

    /// The reference unit's model.
    pub fn model(&self) -> &Model {
        &self.family.reference.model
    }

    /// The checksum of its saved file, by which each report names it.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// Refuses a table whose units of measure differ from the reference's, such as °F for °C. Unknown ones pass.
    pub fn check_units(&self, input_units: &[String], target_units: &[String]) -> Result<()> {
        self.legend.check_units(self.model(), input_units, target_units)
    }

    /// What it was prepared from, and what it learnt.
    pub fn info(&self) -> RetrainerInfo {
        let Family { reference, grid, false_alarm_rate, .. } = &self.family;
        let Specification { tolerance, risk } = self.specification.clone();
        let cutoff = if let Engine::Paper(paper) = &self.engine { Some(paper.cutoff) } else { None };
        let expected = |target: usize| {
            // A fit's error adds to the noise of a new reading, by the share of the readings that the fit spent.
            let spent = reference.parameters / reference.readings.reading_count() as f64;
            let square =
                (1.0 + spent) * reference.noise[target].value + mean(grid.range().map(|at| grid.doubt(at, target)));
            square.sqrt() * self.model().target_scaling()[target].scale
        };
        RetrainerInfo {
            method: if cutoff.is_some() { RetrainMethod::Paper } else { RetrainMethod::Auto },
            cutoff,
            rows: reference.given[0].rows(),
            effective_parameters: reference.parameters,
            expected_rms: (0..reference.targets()).map(expected).collect(),
            pilots: self.family.pilots(),
            false_alarm_rate: *false_alarm_rate,
            tolerance: Some(tolerance).filter(|tolerance| !tolerance.is_empty()),
            risk,
            input_units: self.legend.input_units.clone(),
            target_units: self.legend.target_units.clone(),
            rejected_pilots: self.rejected_pilots.clone(),
        }
    }

    /// A unit's own model, and the verdict on it. By default `unit` may hold any rows in any order, and on the rows
    /// used the result is never worse than the model that it started from.
    pub fn retrain(&self, unit: &Dataset, options: &RetrainOptions) -> Result<Retrained> {
        let specification =
            self.specification.with(&options.tolerance, options.risk, self.family.reference.targets())?;
        let study = self.study_dataset(unit, options.previous.as_ref())?;
        let (network, route) = self.fit_dataset(&study, unit, options)?;
        self.conclude(&study, unit, network, route, &specification)
    }

    /// Judges the model that [`Retrainer::retrain`] gave for `unit` by other options, without fitting it again.
    pub fn judge(&self, unit: &Dataset, fit: &Retrained, options: &RetrainOptions) -> Result<Retrained> {
        let specification =
            self.specification.with(&options.tolerance, options.risk, self.family.reference.targets())?;
        self.check_kin(&fit.model, "model")?;
        let study = self.study_dataset(unit, options.previous.as_ref())?;
        let network = unfolded(&fit.model.network, study.recentring.as_ref());
        let mut judged = self.conclude(&study, unit, network, fit.report.route, &specification)?;
        judged.model.network = fit.model.network.clone();
        Ok(judged)
    }

    /// Predictions at `inputs` with error bars that hold a share `level` of new readings: those of the model that
    /// [`Retrainer::retrain`] gives for `unit`, or without one, those of the reference model.
    pub fn intervals(
        &self,
        inputs: &Matrix,
        unit: Option<(&Dataset, &RetrainOptions)>,
        level: f64,
    ) -> Result<Intervals> {
        let Some((unit, options)) = unit else {
            let study = self.study(self.family.reference.readings.clone().into(), None, None)?;
            return self.error_bars(inputs, &study, self.model(), level);
        };
        let study = self.study_dataset(unit, options.previous.as_ref())?;
        let network = study.folded(self.fit_dataset(&study, unit, options)?.0);
        self.error_bars(inputs, &study, &self.model().with_weights(network.weights)?, level)
    }

    /// [`Retrainer::intervals`] for the `model` that was already fitted to `unit`, from its `previous` one if it had one.
    pub fn intervals_of(
        &self,
        inputs: &Matrix,
        unit: &Dataset,
        model: &Model,
        previous: Option<&Model>,
        level: f64,
    ) -> Result<Intervals> {
        self.check_kin(model, "model")?;
        self.error_bars(inputs, &self.study_dataset(unit, previous)?, model, level)
    }

    /// The bare step for many units at the reference's inputs, unchecked. A row in: one unit's targets, flattened.
    /// A row out: its weights, for [`Model::with_weights`].
    pub fn step_many(&self, mut targets: Matrix) -> Result<Matrix> {
        let (model, own_targets) = (self.model(), self.family.reference.given[1].values());
        let (columns, readings, weights) = (targets.columns(), own_targets.len(), model.network.weights());
        let fits = columns == readings || targets.rows() == 0;
        ensure!(fits, InvalidData, "a unit has {columns} targets, but the reference's rows hold {readings}");
        Matrix::check_size(targets.rows().max(readings), weights.len())?;
        check_finite("targets", &targets)?;
        let response = self.response.get_or_init(|| {
            let mut response = match &self.engine {
                Engine::Paper(paper) => paper.response(&self.family.reference),
                Engine::Checked(_) => Stepper::response(&self.family, &self.view.simulate(&self.family, TRIALS))?,
            };
            let per_own_unit = model.target_scaling().iter().map(|scaling| scaling.scale.recip());
            response.scale_rows(&per_own_unit.cycle().take(readings).collect::<Vec<_>>());
            Ok(response)
        });
        let response = response.as_ref().map_err(Clone::clone)?;

        let mut stepped = Matrix::new(targets.rows(), weights.len(), weights.repeat(targets.rows()))?;
        if targets.rows() > 0 {
            targets.values_mut().chunks_exact_mut(readings).for_each(|unit| add_scaled(unit, -1.0, own_targets));
            multiply::<true>(stepped.values_mut(), weights.len(), targets.view(), response.view());
        }
        check_result(stepped.values()).map(|()| stepped)
    }

    /// A unit's bad readings: for each its row, its target, and the value that the other readings and units predict.
    pub(crate) fn corrections(&self, data: &Dataset) -> Result<Vec<(usize, usize, f64)>> {
        let (Study { unit, estimate, .. }, mut corrections) = (self.study_dataset(data, None)?, Vec::new());
        for (target, (own, scaling)) in estimate.targets.iter().zip(self.model().target_scaling()).enumerate() {
            for residual in own.residuals.iter().filter(|residual| residual.is_bad) {
                let corrected =
                    |&row: &usize| (row, target, data.targets()[(row, target)] - scaling.scale * residual.value);
                corrections.extend(unit.fitted.numbers(residual.row).iter().map(corrected));
            }
        }
        Ok(corrections)
    }
}
