//! The map between data and CSS pixels, and the choice of an axis's range.

use super::figure::{Axis, ScaleKind};
use serde::Serialize;
use tsify::Tsify;

/// Axes end here, so that differences and powers of ten neither overflow nor vanish.
const LARGEST: f64 = 1e300;
const SMALLEST: f64 = 1e-290;
/// A range narrower than this part of its size is rounding noise around a constant.
const NARROWEST: f64 = 1e-12;
/// Far enough off the canvas to keep a line's slope, and near enough to clip it accurately.
const FAR: f64 = 1e9;
const PADDING: f64 = 0.05;

/// An axis as drawn: `min` lies at the CSS pixel `start`, and `max` at `end`.
#[derive(Clone, Copy, Serialize, Tsify)]
pub struct Scale {
    /// The least value shown.
    pub min: f64,
    /// The greatest value shown.
    pub max: f64,
    /// Whether the axis is logarithmic.
    pub log: bool,
    /// The pixel of `min`.
    pub start: f64,
    /// The pixel of `max`.
    pub end: f64,
}

impl Scale {
    /// A scale that is not yet placed on the canvas.
    pub fn new(min: f64, max: f64, log: bool) -> Self {
        Self { min, max, log, start: 0.0, end: 1.0 }
    }

    pub fn placed(self, start: f64, end: f64) -> Self {
        Self { start, end, ..self }
    }

    pub fn length(&self) -> f64 {
        (self.end - self.start).abs()
    }

    pub fn contains(&self, value: f64) -> bool {
        let slack = 1e-6;
        (self.start.min(self.end) - slack..=self.start.max(self.end) + slack).contains(&self.to_pixel(value))
    }

    /// Finite unless `value` is NaN. What a log axis cannot show lies far below it.
    pub fn to_pixel(self, value: f64) -> f64 {
        let (min, max) = (warp(self.min, self.log), warp(self.max, self.log));
        let fraction = (warp(value, self.log) - min) / (max - min);
        self.start + fraction.clamp(-FAR, FAR) * (self.end - self.start)
    }

    pub fn to_data(self, pixel: f64) -> f64 {
        let (min, max) = (warp(self.min, self.log), warp(self.max, self.log));
        unwarp(min + (pixel - self.start) / (self.end - self.start) * (max - min), self.log)
    }

    /// The pixel of a value that has a place on this kind of axis, in range or not.
    pub fn locate(&self, value: f64) -> Option<f64> {
        can_show(value, self.log).then(|| self.to_pixel(value))
    }
}

fn can_show(value: f64, log: bool) -> bool {
    value.is_finite() && (value > 0.0 || !log)
}

fn warp(value: f64, log: bool) -> f64 {
    match log {
        true if value < 0.0 => f64::NEG_INFINITY,
        true => value.log10(),
        false => value,
    }
}

fn unwarp(value: f64, log: bool) -> f64 {
    if log { 10f64.powf(value) } else { value }
}

/// The range of the values seen so far, on one axis.
pub struct Extent<'a> {
    axis: &'a Axis,
    log: bool,
    low: f64,
    high: f64,
}

impl<'a> Extent<'a> {
    pub fn new(axis: &'a Axis) -> Self {
        Self { axis, log: axis.scale == ScaleKind::Log, low: f64::INFINITY, high: f64::NEG_INFINITY }
    }

    pub fn include(&mut self, value: f64) {
        if can_show(value, self.log) {
            self.low = self.low.min(value);
            self.high = self.high.max(value);
        }
    }

    /// Always a finite range of some width. `pads` says, for each end that follows the data, whether to leave a gap.
    pub fn into_scale(self, pads: impl Fn(f64) -> bool) -> Scale {
        let log = self.log;
        let bounded = |value: f64| value.clamp(if log { SMALLEST } else { -LARGEST }, LARGEST);
        let fixed = |bound: Option<f64>| bound.filter(|&value| can_show(value, log)).map(bounded);
        let (min, max) = match (fixed(self.axis.min), fixed(self.axis.max)) {
            (Some(min), Some(max)) => (Some(min.min(max)), Some(min.max(max))),
            bounds => bounds,
        };
        let (least, greatest) =
            if self.low <= self.high { (self.low, self.high) } else { (unwarp(0.0, log), unwarp(1.0, log)) };
        let low = min.unwrap_or(bounded(least).min(max.unwrap_or(LARGEST)));
        let high = max.unwrap_or(bounded(greatest).max(low));

        let size = low.abs().max(high.abs());
        let is_constant = high - low <= (size * NARROWEST).max(SMALLEST);
        let gap = match is_constant {
            false => PADDING * (warp(high, log) - warp(low, log)),
            true if log || size < 1e3 * SMALLEST => 1.0,
            true if self.axis.integer => (0.1 * size).max(1.0),
            true => 0.1 * size,
        };
        let widen = |value: f64, bound: Option<f64>, by: f64| {
            let gives =
                if is_constant { bound.is_none() || min.and(max).is_some() } else { bound.is_none() && pads(value) };
            if gives { unwarp(warp(value, log) + by, log).clamp(-10.0 * LARGEST, 10.0 * LARGEST) } else { value }
        };
        let low = widen(low, min, -gap);
        Scale::new(if log { low.max(SMALLEST / 10.0) } else { low }, widen(high, max, gap), log)
    }
}
