//! The JavaScript bindings: conversion and nothing else. `www/lib` is their only caller.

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
        let message = error.to_string();
        // The position is in text that the caller never saw.
        fault!(InvalidOption, "{}", message.split(" at line ").next().unwrap_or_default())
    })
}
