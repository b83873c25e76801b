//! `Trainer`, which `train` drives too.

use super::exchange::{Extras, clone_model, reply_model};
use super::from_json;
use crate::json::to_json;
use crate::{Result, StopReason, TrainOptions, Trainer};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

/// Training options, with those that JSON cannot carry in slots or staged.
#[derive(Deserialize)]
pub struct TrainRequest {
    settings: TrainOptions,
    network: Option<usize>,
    start: Option<usize>,
    validation: Option<Extras>,
}

impl TrainRequest {
    pub fn take_options(self) -> Result<TrainOptions> {
        Ok(TrainOptions {
            network: self.network.map(clone_model).transpose()?.map(|model| model.network),
            start: self.start.map(clone_model).transpose()?,
            validation: self
                .validation
                .map(Extras::take_dataset)
                .transpose()
                .map_err(|error| error.within("validation"))?,
            ..self.settings
        })
    }
}

/// A [`Trainer`].
#[wasm_bindgen]
pub struct TrainerHandle(Trainer);

#[wasm_bindgen]
impl TrainerHandle {
    /// Any validation set is staged first, and then the data.
    #[wasm_bindgen(constructor)]
    pub fn new(request: &str, extras: Option<String>) -> Result<Self> {
        let options = from_json::<TrainRequest>(request)?.take_options()?;
        Trainer::new(&super::exchange::take_dataset(extras)?, &options).map(Self)
    }

    /// Takes up to `count` iterations, and returns whether there are more to take.
    pub fn step(&mut self, count: f64) -> bool {
        (0..count as u64).all(|_| self.0.step()) && !self.0.progress().done
    }

    /// [`Trainer::stop`].
    pub fn stop(&mut self, is_out_of_time: bool) {
        self.0.stop(if is_out_of_time { StopReason::TimeLimit } else { StopReason::Stopped });
    }

    /// [`Trainer::progress`].
    pub fn progress(&self) -> String {
        to_json(&self.0.progress())
    }

    /// Replies with the model of [`Trainer::result`]. Its report follows the shape, on a second line.
    pub fn result(&self) -> String {
        let trained = self.0.result();
        [reply_model(&trained.model), to_json(&trained.report)].join("\n")
    }
}
