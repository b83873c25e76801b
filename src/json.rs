//! JSON, for saved models and for what crosses to JavaScript. Every host reads and writes it with serde_json.

use crate::error::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A refusal has the code `InvalidOption`, and the innermost field at fault as its option.
// Out of line, as is `to_json`: a parser for a whole struct would swell each caller, and some callers are hot.
#[inline(never)]
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|cause| refusal(&cause, json))
}

/// The name of the innermost field that is open at the end of some JSON. Tracking the path while parsing, as
/// serde_path_to_error does, would add 12 kB to the core.
fn open_field(start: &[u8]) -> Option<String> {
    let (mut names, mut text, mut at) = (Vec::new(), 0..0, 0);
    while at < start.len() {
        match start[at] {
            b'"' => {
                text = at + 1..at + 1;
                while let Some(&byte) = start.get(text.end).filter(|&&byte| byte != b'"') {
                    text.end += if byte == b'\\' { 2 } else { 1 };
                }
                at = text.end;
            }
            b'{' | b'[' => names.push(None),
            b'}' | b']' => drop(names.pop()),
            b',' => *names.last_mut()? = None,
            b':' => *names.last_mut()? = start.get(text.clone()),
            _ => {}
        }
        at += 1;
    }
    names.into_iter().flatten().next_back().map(|name| String::from_utf8_lossy(name).into())
}

fn refusal(cause: &serde_json::Error, json: &str) -> Error {
    let lines_before: usize = json.split_inclusive('\n').take(cause.line().saturating_sub(1)).map(str::len).sum();
    let option = json.as_bytes().get(..lines_before + cause.column()).and_then(open_field);
    // The field says where, and the caller may never have seen the text whose line and column serde_json gives.
    let place = format!(" at line {} column {}", cause.line(), cause.column());
    let message = cause.to_string();
    // A misspelt name is no option, and the message quotes it.
    let option = option.filter(|_| !message.starts_with("unknown field"));
    Error { code: Code::InvalidOption, message: without_rust_types(message.trim_end_matches(&place)), option }
}

/// serde ends a message with the Rust type that it expected, which means nothing to a JavaScript caller.
fn without_rust_types(message: &str) -> String {
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return message.into() };
    let whole_number = |bits| format!("a whole number from 0 and below 2^{bits}");
    let expected = match expected {
        "f64" => "a number".into(),
        "a sequence" => "an array".into(),
        "u32" => whole_number(u32::BITS),
        "u64" => whole_number(u64::BITS),
        "usize" => whole_number(usize::BITS),
        name if name.starts_with("struct ") => "an object".into(),
        words => words.into(),
    };
    format!("{found}, expected {expected}")
}

#[inline(never)]
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data always serialises")
}

/// The shortest digits that read back as the same number.
pub fn digits(number: f64, buffer: &mut zmij::Buffer) -> &str {
    let digits = buffer.format(number);
    digits.strip_suffix(".0").unwrap_or(digits)
}
