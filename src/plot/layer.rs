//! A series made ready to draw: its numbers found and checked, and its defaults filled in.

use super::figure::{Color, Column, Marker, Series, SeriesKind};
use super::theme::{Colors, PALETTE_SIZE};
use crate::error::{Result, ensure, fault};
use plotters::style::{Color as _, RGBAColor};
use std::borrow::Cow;

pub struct Layer<'a> {
    pub kind: SeriesKind,
    pub label: &'a str,
    pub x: Cow<'a, [f64]>,
    /// Empty for a band alone.
    pub y: &'a [f64],
    /// Both empty where the series has no band or error bars.
    pub low: &'a [f64],
    pub high: &'a [f64],
    pub color: RGBAColor,
    pub width: f64,
    pub dashed: bool,
    pub marker: Marker,
    pub size: f64,
}

impl Column {
    pub fn find(self, columns: &[Vec<f64>]) -> Result<&[f64]> {
        Ok(columns.get(self.0).ok_or_else(|| fault!(InvalidData, "there is no column {}", self.0))?)
    }
}

impl<'a> Layer<'a> {
    pub fn new(series: &'a Series, index: usize, columns: &'a [Vec<f64>], colors: &Colors) -> Result<Self> {
        let kind = series.kind;
        ensure!(series.low.is_some() == series.high.is_some(), InvalidData, "low and high go together");
        let (name, main) = if kind == SeriesKind::Band { ("low", series.low) } else { ("y", series.y) };
        let count = main.ok_or_else(|| fault!(InvalidData, "{name} is missing"))?.find(columns)?.len();
        let numbers = |field: &str, column: Option<Column>| {
            let Some(column) = column else { return Ok(&[][..]) };
            let values = column.find(columns)?;
            ensure!(values.len() == count, InvalidData, "{field} has {} values, but {name} has {count}", values.len());
            Ok(values)
        };
        let is_dotted = matches!(kind, SeriesKind::Points | SeriesKind::Stems);
        let color = colors.resolve(series.color.as_ref().unwrap_or(&Color::Palette(index)))?;
        let crowded_size = (70.0 / (count as f64).sqrt()).clamp(2.5, 7.0);
        Ok(Self {
            kind,
            label: &series.label,
            x: match series.x {
                Some(_) => numbers("x", series.x)?.into(),
                None => (0..count).map(|i| i as f64).collect(),
            },
            y: numbers("y", series.y)?,
            low: numbers("low", series.low)?,
            high: numbers("high", series.high)?,
            color: color.mix(series.opacity.unwrap_or(1.0).clamp(0.0, 1.0)),
            width: series.width.unwrap_or(if is_dotted { 1.0 } else { 2.0 }).clamp(0.25, 16.0),
            dashed: series.dashed.unwrap_or(series.color.is_none() && index >= PALETTE_SIZE),
            marker: series.marker.unwrap_or(if is_dotted { Marker::Circle } else { Marker::None }),
            size: series.size.unwrap_or(crowded_size).clamp(1.0, 64.0),
        })
    }

    /// How often a line or band doubles back along x.
    pub fn turns(&self) -> usize {
        if !matches!(self.kind, SeriesKind::Line | SeriesKind::Band) {
            return 0;
        }
        let x: Vec<f64> = self.x.iter().copied().filter(|x| x.is_finite()).collect();
        let rightward: Vec<bool> = x.array_windows().filter(|[a, b]| a != b).map(|[a, b]| a < b).collect();
        rightward.array_windows().filter(|[a, b]| a != b).count()
    }

    pub fn rises_from_zero(&self) -> bool {
        matches!(self.kind, SeriesKind::Bars | SeriesKind::Stems)
    }
}
