//! The JavaScript bindings: conversion and nothing else. `www/lib` is their only caller.

#[cfg(feature = "js")]
mod exchange;
#[cfg(feature = "js")]
mod export;
#[cfg(feature = "js")]
mod fleet;
#[cfg(feature = "js")]
mod model;
#[cfg(feature = "js")]
mod network;
#[cfg(feature = "js")]
mod retrain;
#[cfg(feature = "js")]
mod table;
#[cfg(feature = "js")]
mod train;

use crate::error::{Error, Result, fault};
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let thrown = js_sys::Error::new(&error.message);
        // Setting a property of a fresh object cannot fail.
        let _ = js_sys::Reflect::set(&thrown, &"code".into(), &error.code.as_str().into());
        thrown.into()
    }
}

/// Options cross as JSON, because only that route refuses unknown fields.
pub(crate) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        // The position is in text that the caller never saw, but it leads to the name of the option.
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        let cause = ["usize", "u64"]
            .iter()
            .fold(cause.replace("f64", "a number"), |cause, integer| cause.replace(integer, "a whole number from 0"));
        let name = json.get(..error.column()).and_then(|read| read.rsplit_once("\":")?.0.rsplit('"').next());
        match name.filter(|_| !cause.contains(" field `")) {
            Some(name) => fault!(InvalidOption, "{name}: {cause}"),
            None => fault!(InvalidOption, "{cause}"),
        }
    })
}
