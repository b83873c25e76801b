//! JSON, for saved models and for what crosses to JavaScript.
//!
//! serde_json writes it, so that a saved file has the same bytes everywhere. Where there is a JavaScript host, the host
//! parses it: serde_json's parser, with its tables for floats and a copy for each type, would add a fifth to the core wasm.

use serde::Serialize;

#[cfg(all(target_arch = "wasm32", feature = "js-host"))]
mod host;

#[cfg(all(target_arch = "wasm32", feature = "js-host"))]
pub use host::parse;
#[cfg(not(all(target_arch = "wasm32", feature = "js-host")))]
pub use serde_json::from_str as parse;

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_else(|_| unreachable!("plain data always serialises"))
}

/// The shortest digits that read back as the same number.
pub fn digits(number: f64, buffer: &mut zmij::Buffer) -> &str {
    let digits = buffer.format(number);
    digits.strip_suffix(".0").unwrap_or(digits)
}
