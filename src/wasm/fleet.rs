//! `calibrateFleet`, step by step, so that workers can share the steps that are independent.

use super::exchange::{clone_model, reply, take_dataset, take_matrix};
use super::from_json;
use super::progress::{Listener, Outcome};
use super::report::reply_unit;
use super::retrain::RetrainerHandle;
use super::train::take_train_options;
use crate::error::fault;
use crate::fleet::{Counter, Job, central_units, retrain_or_refuse};
use crate::json::to_json;
use crate::parallel::{self, Desk};
use crate::retrain::Survey;
use crate::{Dataset, FleetOptions, Result, Retrainer, TrainReport, UnitReport};
use js_sys::{Function, Uint8Array};
use std::pin::Pin;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

type Given = (String, Result<Dataset>);

fn borrowed(units: &[Given]) -> Vec<(&str, Result<&Dataset>)> {
    units.iter().map(|(name, data)| (name.as_str(), data.as_ref().map_err(Clone::clone))).collect()
}

/// Some units, and the reports of those that have been retrained.
#[wasm_bindgen]
#[derive(Default)]
pub struct FleetHandle {
    given: Rc<Vec<Given>>,
    reports: Vec<UnitReport>,
}

/// A [`Job`].
#[wasm_bindgen]
pub struct JobHandle {
    job: Rc<Job>,
    reference: usize,
    counter: Counter,
}

type Prepared = Outcome<(TrainReport, Retrainer)>;

/// [`Job::prepare`], under way.
#[wasm_bindgen]
pub struct PreparationHandle {
    job: Pin<Box<dyn Future<Output = Prepared>>>,
    desk: Rc<Desk>,
    training: String,
}

/// A [`Survey`] that a preparation asked for.
#[wasm_bindgen]
pub struct SurveyHandle(Survey<'static>);

#[wasm_bindgen]
impl FleetHandle {
    /// With no units yet.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the staged dataset.
    pub fn add(&mut self, name: String, extras: Option<String>) {
        Rc::make_mut(&mut self.given).push((name, take_dataset(extras)));
    }

    /// Adds a unit whose data could not even be staged.
    pub fn add_refused(&mut self, name: String, cause: &str) {
        Rc::make_mut(&mut self.given).push((name, Err(fault!(InvalidData, "{cause}"))));
    }

    /// Replies with the places of the central units. With `are_central`, the units are those of an earlier reply.
    #[allow(clippy::too_many_arguments, reason = "a struct would need a parser of its own in the wasm")]
    pub fn start(
        &self,
        settings: &str,
        like: Option<usize>,
        are_central: bool,
        train: &str,
        network: Option<usize>,
        start: Option<usize>,
        validation: Option<String>,
    ) -> Result<JobHandle> {
        let train = take_train_options(train, network, start, validation)?;
        let options = FleetOptions { train, like: like.map(clone_model).transpose()?, ..from_json(settings)? };
        let fleet = borrowed(&self.given);
        let central = match are_central {
            true => (0..fleet.len()).collect(),
            false => central_units(&fleet, options.reference.as_deref())?,
        };
        let job = Job::new(&fleet, &central, options)?;
        reply(central.iter().map(|&at| at as f64).collect());
        Ok(JobHandle { job: job.into(), reference: central[0], counter: Counter::default() })
    }

    /// Replies with the next unit, as `retrain` does, and keeps its report.
    pub fn retrain_next(&mut self, retrainer: &RetrainerHandle, refine: Option<bool>) -> Option<String> {
        let data = self.given.get(self.reports.len())?.1.as_ref().map_err(Clone::clone);
        let unit = retrain_or_refuse(&retrainer.0, data, refine);
        let findings = reply_unit(&unit);
        self.reports.push(unit.report);
        findings
    }

    /// Keeps a report that was made elsewhere.
    pub fn add_report(&mut self, report: &str) -> Result<()> {
        self.reports.push(from_json(report).map_err(|error| error.within("a unit's report"))?);
        Ok(())
    }

    /// [`crate::Retrainer::summarize`].
    pub fn summary(&self, retrainer: &RetrainerHandle) -> String {
        to_json(&retrainer.0.summarize(&self.reports.iter().collect::<Vec<_>>()))
    }
}

#[wasm_bindgen]
impl JobHandle {
    /// The number of runs in the trial of networks.
    pub fn runs(&self) -> usize {
        self.job.trial.runs()
    }

    /// Replies with the outcome of one.
    pub fn run(&mut self, at: usize, progress: Option<Function>) -> Outcome<usize> {
        let listener = Listener::new(progress);
        let outputs = self.job.trial.run(at, &mut || listener.hear(self.counter.training()));
        Ok(reply(outputs.map_err(|error| listener.blame(error))?))
    }

    /// The outcome of each run is staged. With `is_shared`, it will ask for its surveys to be made elsewhere.
    pub fn prepare(&self, units: &FleetHandle, is_shared: bool, progress: Option<Function>) -> PreparationHandle {
        let outputs = (0..self.runs()).map(|_| take_matrix().into_values()).collect();
        let (job, units, reference, counter) = (self.job.clone(), units.given.clone(), self.reference, self.counter);
        let (desk, listener) = (Rc::<Desk>::default(), Listener::new(progress));
        let own_desk = is_shared.then(|| desk.clone());
        let job = Box::pin(async move {
            let (fleet, progress) = (borrowed(&units), &mut |now| listener.hear(now));
            let prepared = job.prepare(&fleet, reference, outputs, counter, own_desk.as_deref(), progress).await;
            prepared.map_err(|error| listener.blame(error))
        });
        PreparationHandle { job, desk, training: String::new() }
    }
}

#[wasm_bindgen]
impl PreparationHandle {
    /// Goes on with the answers to its last request, until it has the retrainer or another request.
    pub fn resume(&mut self, answers: Vec<Uint8Array>) -> Outcome<Option<RetrainerHandle>> {
        self.desk.answers.set(answers.iter().map(Uint8Array::to_vec).collect());
        let Some((training, retrainer)) = parallel::resume(self.job.as_mut()).transpose()? else { return Ok(None) };
        self.training = to_json(&training);
        Ok(Some(RetrainerHandle(retrainer)))
    }

    /// A survey, and then each member's rows.
    pub fn request(&self) -> Vec<Uint8Array> {
        self.desk.request.take().iter().map(|part| part[..].into()).collect()
    }

    /// The report of the reference's training, once there is a retrainer.
    pub fn training(&self) -> String {
        self.training.clone()
    }
}

#[wasm_bindgen]
impl SurveyHandle {
    /// [`Survey::unpack`].
    #[wasm_bindgen(constructor)]
    pub fn new(survey: &[u8]) -> Result<Self> {
        Survey::unpack(survey).map(Self)
    }

    /// [`Survey::answer`].
    pub fn answer(&self, member: usize, rows: &[u8]) -> Result<Vec<u8>> {
        self.0.answer(member, rows)
    }
}
