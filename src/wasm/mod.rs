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
#[cfg(feature = "js-tables")]
mod table;
#[cfg(feature = "js")]
mod train;

use crate::error::{Error, Result, fault};
use crate::json;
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

/// Options cross as JSON, so that reading them runs none of the caller's getters.
#[cfg_attr(not(feature = "js-host"), expect(dead_code))]
pub(crate) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    json::parse(json).map_err(|cause| fault!(InvalidOption, "{cause}"))
}
