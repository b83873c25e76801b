//! The limits that a unit must meet, as a datasheet states them.

use super::reference::Reference;
use super::report::brief;
use crate::error::{Result, ensure};
use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};

/// Each limit is one number, or one per target. All but `rms` bound the worst point.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Tolerance {
    /// On the rms error, in the data's units.
    #[serde(deserialize_with = "one_or_many")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "number | number[]"))]
    pub rms: Option<Vec<f64>>,
    /// In the data's units.
    #[serde(deserialize_with = "one_or_many")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "number | number[]"))]
    pub max: Option<Vec<f64>>,
    /// Of the span of the reference's targets.
    #[serde(deserialize_with = "one_or_many")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "number | number[]"))]
    pub percent_of_span: Option<Vec<f64>>,
    /// Of the target's own value at each point.
    #[serde(deserialize_with = "one_or_many")]
    #[cfg_attr(target_arch = "wasm32", tsify(type = "number | number[]"))]
    pub percent_of_reading: Option<Vec<f64>>,
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Vec<f64>>, D::Error> {
    struct Limits;
    impl<'de> Visitor<'de> for Limits {
        type Value = Vec<f64>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a number, or one per target")
        }

        fn visit_f64<E>(self, value: f64) -> std::result::Result<Vec<f64>, E> {
            Ok(vec![value])
        }

        fn visit_u64<E>(self, value: u64) -> std::result::Result<Vec<f64>, E> {
            Ok(vec![value as f64])
        }

        fn visit_i64<E>(self, value: i64) -> std::result::Result<Vec<f64>, E> {
            Ok(vec![value as f64])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut values: A) -> std::result::Result<Vec<f64>, A::Error> {
            std::iter::from_fn(|| values.next_element().transpose()).collect()
        }
    }
    deserializer.deserialize_any(Limits).map(Some)
}

/// An error that a target has, or may have, at one point. In the data's units.
#[derive(Clone, Copy)]
pub struct Miss {
    pub reading: f64,
    pub error: f64,
    /// The unit's row; `None` for the guard band at a point that was not measured.
    pub row: Option<usize>,
}

impl Tolerance {
    pub(crate) fn check(&self, targets: usize) -> Result<()> {
        let named = [
            ("rms", &self.rms),
            ("max", &self.max),
            ("percentOfSpan", &self.percent_of_span),
            ("percentOfReading", &self.percent_of_reading),
        ];
        for (name, limits) in named {
            let Some(limits) = limits else { continue };
            let count = limits.len();
            ensure!(
                count == 1 || count == targets,
                InvalidOption,
                "tolerance {name} has {count} limits: give one, or one per target ({targets})"
            );
            ensure!(limits.iter().all(|&limit| limit >= 0.0), InvalidOption, "tolerance {name} must be at least 0");
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rms.is_none() && !self.bounds_points()
    }

    pub(crate) fn bounds_points(&self) -> bool {
        self.max.is_some() || self.percent_of_span.is_some() || self.percent_of_reading.is_some()
    }

    /// A sentence for each limit that a target breaks.
    pub(super) fn breaches(&self, reference: &Reference, target: usize, rms: f64, misses: &[Miss]) -> Vec<String> {
        let of_target = |limits: &Option<Vec<f64>>| limits.as_ref().map(|limits| limits[target % limits.len()]);
        let name = || reference.model.target_label(target);
        let mut breaches = Vec::new();
        if let Some(limit) = of_target(&self.rms).filter(|&limit| rms > limit) {
            breaches.push(format!(
                "The rms error of {} may be {}, over the limit of {}.",
                name(),
                brief(rms),
                brief(limit)
            ));
        }
        let span = reference.target_spans[target] * reference.model.target_scaling()[target].scale;
        let kinds = [
            (&self.max, 1.0, 0.0, ""),
            (&self.percent_of_span, span / 100.0, 0.0, "% of span"),
            (&self.percent_of_reading, 0.0, 0.01, "% of reading"),
        ];
        for (limits, fixed, relative, unit) in kinds {
            let Some(limit) = of_target(limits) else { continue };
            let excess = |miss: &Miss| miss.error - limit * (fixed + relative * miss.reading.abs());
            // A measured breach says more than a possible one.
            let broken = misses.iter().filter(|miss| excess(miss) > 0.0);
            let Some(worst) =
                broken.max_by(|a, b| a.row.is_some().cmp(&b.row.is_some()).then(excess(a).total_cmp(&excess(b))))
            else {
                continue;
            };
            let [error, reading, limit] = [worst.error, worst.reading, limit].map(brief);
            let place = match worst.row {
                Some(row) => format!("is {error} at row {row}, where it reads {reading}"),
                None => format!("may reach {error} near a reading of {reading}, since few points were measured"),
            };
            breaches.push(format!("The error of {} {place}; the limit is {limit}{unit}.", name()));
        }
        breaches
    }
}
