//! A matrix in colour, on a signed logarithmic scale, and the bar that explains the colours.

use super::figure::HeatMap;
use super::frame::{Frame, LABEL_GAP, widest};
use super::path::Rect;
use super::pen::Pen;
use super::scale::Scale;
use super::ticks::{Tick, power_of_ten};
use crate::error::{Result, ensure};
use plotters::style::Color;
use std::ops::Range;

const BAR_GAP: f64 = 12.0;
const BAR_WIDTH: f64 = 10.0;
const LABEL_SPACING: f64 = 24.0;

pub struct Heat<'a> {
    rows: usize,
    columns: usize,
    values: &'a [f64],
    /// The power of ten that has the strongest colour.
    top: i32,
    decades: i32,
}

impl<'a> Heat<'a> {
    pub fn new(map: &HeatMap, columns: &'a [Vec<f64>]) -> Result<Self> {
        let values = map.values.find(columns)?;
        ensure!(
            map.rows.checked_mul(map.columns) == Some(values.len()),
            InvalidData,
            "a heat map of {} rows and {} columns cannot hold {} values",
            map.rows,
            map.columns,
            values.len()
        );
        let powers = values.iter().map(|value| value.abs().log10()).filter(|power| power.is_finite());
        let (count, sum, top) =
            powers.fold((0.0, 0.0, f64::MIN), |(count, sum, top), p| (count + 1.0, sum + p, top.max(p)));
        let (top, mean) = if count > 0.0 { (top.ceil(), sum / count) } else { (0.0, 0.0) };
        // By default a typical entry gets a middling colour.
        let decades = map.decades.map_or((2.0 * (top - mean)).clamp(2.0, 12.0).round() as i32, |n| n.max(1).into());
        Ok(Self { rows: map.rows, columns: map.columns, values, top: top as i32, decades })
    }

    /// Cells are centred on whole numbers.
    pub fn scales(&self) -> (Scale, Scale) {
        [self.columns, self.rows].map(|count| Scale::new(-0.5, count.max(1) as f64 - 0.5, false)).into()
    }

    /// From −1 to 1.
    fn level(&self, value: f64) -> f64 {
        (1.0 + (value.abs().log10() - f64::from(self.top)) / f64::from(self.decades)).clamp(0.0, 1.0).copysign(value)
    }

    /// Ticks at levels, for a bar of this height.
    fn bar_ticks(&self, height: f64) -> Vec<Tick> {
        let per_decade = height / 2.0 / f64::from(self.decades);
        let stride = (LABEL_SPACING / per_decade).ceil().max(1.0) as usize;
        let mut ticks = vec![Tick { value: 0.0, label: "0".to_owned() }];
        for step in (1..=self.decades).rev().step_by(stride).filter(|&step| f64::from(step) * per_decade >= 16.0) {
            let (value, label) =
                (f64::from(step) / f64::from(self.decades), power_of_ten(self.top - self.decades + step));
            ticks.extend([Tick { value: -value, label: format!("−{label}") }, Tick { value, label }]);
        }
        ticks
    }

    /// The width that the bar takes, right of the matrix.
    pub fn bar_room(&self, pen: &Pen) -> f64 {
        BAR_GAP + BAR_WIDTH + widest(pen, &self.bar_ticks(f64::INFINITY))
    }

    pub fn draw(&self, pen: &mut Pen, frame: &Frame) {
        let area = frame.area;
        if !self.values.is_empty() {
            let (across, down) =
                (cells(area.width() / pen.pixel, self.columns), cells(area.height() / pen.pixel, self.rows));
            // Neighbouring pixels mostly show the same cell, whose colour is then worked out once.
            let mut last = (f64::NAN, frame.colors.muted);
            pen.paint(area, &mut |x, y| {
                let value = self.strongest(down[y].clone(), across[x].clone());
                if value != last.0 {
                    last = (value, frame.colors.diverging(self.level(value)));
                }
                last.1
            });
        }
        let left = pen.snap(area.right + BAR_GAP);
        let bar = Rect { left, right: pen.snap(left + BAR_WIDTH), ..area };
        let levels = Scale::new(-1.0, 1.0, false).placed(area.bottom, area.top);
        let pixel = pen.pixel;
        pen.paint(bar, &mut |_, y| frame.colors.diverging(levels.to_data(area.top + (y as f64 + 0.5) * pixel)));
        for tick in self.bar_ticks(area.height()) {
            let y = levels.to_pixel(tick.value);
            pen.rule([bar.right, y], [bar.right + 3.0, y], frame.colors.ink.mix(0.4), 1.0, false);
            pen.number(&tick.label, [bar.right + LABEL_GAP, y + 0.5], frame.tick_font());
        }
    }

    /// Where cells share a pixel the largest shows, so that a thin diagonal is not lost.
    fn strongest(&self, rows: Range<usize>, columns: Range<usize>) -> f64 {
        let mut strongest = f64::NAN;
        for row in rows {
            for &value in &self.values[row * self.columns..][columns.clone()] {
                if strongest.is_nan() || value.abs() > strongest.abs() {
                    strongest = value;
                }
            }
        }
        strongest
    }
}

/// The cells under each of a line of device pixels.
fn cells(pixels: f64, count: usize) -> Vec<Range<usize>> {
    let pixels = pixels.round() as u64;
    let first = |pixel: u64| (pixel * count as u64 / pixels) as usize;
    (0..pixels).map(|pixel| first(pixel)..first(pixel + 1).max(first(pixel) + 1)).collect()
}
