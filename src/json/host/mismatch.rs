//! Why JSON is not of the type asked for, in a JavaScript user's words.

use crate::json::digits;
use serde::de::{Error, Expected, Unexpected};
use std::fmt;

/// Boxed, so that each `?` in the derived code passes on one word.
#[derive(Debug)]
pub struct Mismatch(Box<Cause>);

#[derive(Debug)]
struct Cause {
    message: String,
    names_a_field: bool,
}

impl Mismatch {
    #[cold]
    #[inline(never)]
    fn new(message: fmt::Arguments, names_a_field: bool) -> Self {
        Self(Box::new(Cause { message: fmt::format(message), names_a_field }))
    }

    /// Names the innermost field.
    #[cold]
    #[inline(never)]
    pub(super) fn under(self, name: &str) -> Self {
        if self.0.names_a_field { self } else { Self::new(format_args!("{name}: {self}"), true) }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Mismatch {}

impl Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(format_args!("{message}"), false)
    }

    #[inline(never)]
    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let refuse = |found: &dyn fmt::Display| Self::new(format_args!("expected {expected}, not {found}"), false);
        match found {
            Unexpected::Bool(flag) => refuse(&flag),
            Unexpected::Float(number) => refuse(&digits(number, &mut zmij::Buffer::new())),
            Unexpected::Unsigned(number) => refuse(&number),
            Unexpected::Str(text) => refuse(&format_args!("\"{text}\"")),
            Unexpected::Seq => refuse(&"an array"),
            Unexpected::Map => refuse(&"an object"),
            Unexpected::Other(found) => refuse(&found),
            _ => refuse(&"null"),
        }
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        let is_too_large = matches!(found, Unexpected::Unsigned(_));
        Self::invalid_type(found, if is_too_large { &"a smaller number" } else { expected })
    }

    #[inline(never)]
    fn unknown_variant(name: &str, known: &[&str]) -> Self {
        Self::new(format_args!("expected one of `{}`, not `{name}`", known.join("`, `")), false)
    }

    #[inline(never)]
    fn unknown_field(name: &str, known: &[&str]) -> Self {
        Self::new(format_args!("unknown field `{name}`, expected one of `{}`", known.join("`, `")), true)
    }

    #[inline(never)]
    fn missing_field(name: &str) -> Self {
        Self::new(format_args!("missing field `{name}`"), true)
    }

    /// An object has each name once, and saying so lets the compiler drop the derived checks.
    fn duplicate_field(_: &str) -> Self {
        unreachable!()
    }
}
