//! Lays out the axes around the plotting area, and draws them, the grid and the rules.

use super::figure::{Figure, Rule};
use super::path::Rect;
use super::pen::{Font, Pen};
use super::scale::Scale;
use super::theme::Colors;
use super::ticks::{self, Tick};
use plotters::style::text_anchor::HPos;
use plotters::style::{Color, FontTransform, RGBColor};

pub const TICK_FONT: f64 = 11.0;
pub const TITLE_FONT: f64 = 12.0;
/// Between an axis and its labels.
pub const LABEL_GAP: f64 = 7.0;
const TITLE_ROOM: f64 = 20.0;
const X_LABEL_ROOM: f64 = 23.0;
/// Half a label's height, with its exponent, or half a marker.
const OVERHANG: f64 = 10.0;

pub struct Frame {
    pub area: Rect,
    pub x: Scale,
    pub y: Scale,
    pub x_ticks: Vec<Tick>,
    pub y_ticks: Vec<Tick>,
    pub colors: &'static Colors,
    /// The middle of the vertical axis's title.
    title_x: f64,
}

pub fn widest(pen: &Pen, ticks: &[Tick]) -> f64 {
    ticks.iter().map(|tick| pen.measure_number(&tick.label, TICK_FONT)).fold(0.0, f64::max)
}

impl Frame {
    /// Fits the axes into `space`. Each margin is as wide as its labels need, and each axis as dense as they allow.
    pub fn new(pen: &Pen, figure: &Figure, space: Rect, (x, y): (Scale, Scale)) -> Self {
        let is_matrix = figure.heat_map.is_some();
        let is_square = figure.heat_map.as_ref().is_some_and(|map| map.rows == map.columns);
        let title_room = |title: &str| if title.is_empty() { 0.0 } else { TITLE_ROOM };
        let top = pen.snap(space.top + OVERHANG);
        let mut bottom = pen.snap((space.bottom - X_LABEL_ROOM - title_room(&figure.x.title)).max(top + pen.pixel));
        let vertical = |bottom: f64| {
            let y = if is_matrix { y.placed(top, bottom) } else { y.placed(bottom, top) };
            (y, ticks::choose(&y, figure.y.integer || is_matrix, &|_| (y.length() / 7.0).clamp(22.0, 44.0)))
        };
        let margin = title_room(&figure.y.title) + widest(pen, &vertical(bottom).1) + LABEL_GAP + 2.0;
        let mut left = pen.snap(space.left + margin);
        let mut right = pen.snap((space.right - OVERHANG).max(left + pen.pixel));
        if is_square {
            let side = (right - left).min(bottom - top);
            left = pen.snap((left + right - side) / 2.0);
            (right, bottom) = (left + side, top + side);
        }
        let (y, y_ticks) = vertical(bottom);
        let x = x.placed(left, right);
        let gap = (x.length() / 14.0).clamp(20.0, 44.0);
        let x_ticks = ticks::choose(&x, figure.x.integer || is_matrix, &|ticks| widest(pen, ticks) + gap);
        let area = Rect { left, top, right, bottom };
        Self { area, x, y, x_ticks, y_ticks, colors: figure.theme.colors(), title_x: left - margin + 8.0 }
    }

    pub fn tick_font(&self) -> Font {
        Font { size: TICK_FONT, color: self.colors.muted }
    }

    pub fn draw_grid(&self, pen: &mut Pen) {
        let Rect { left, top, right, bottom } = self.area;
        for (x_ticks, opacity) in [(&ticks::minor(&self.x), 0.035), (&self.x_ticks, 0.07)] {
            for x in x_ticks.iter().map(|tick| self.x.to_pixel(tick.value)) {
                pen.rule([x, top], [x, bottom], self.colors.ink.mix(opacity), 1.0, false);
            }
        }
        for (y_ticks, opacity) in [(&ticks::minor(&self.y), 0.035), (&self.y_ticks, 0.09)] {
            for tick in y_ticks {
                let (y, opacity) = (self.y.to_pixel(tick.value), if tick.value == 0.0 { 0.25 } else { opacity });
                pen.rule([left, y], [right, y], self.colors.ink.mix(opacity), 1.0, false);
            }
        }
        pen.rule([left, bottom], [right, bottom], self.colors.ink.mix(0.4), 1.0, false);
    }

    pub fn draw_axes(&self, pen: &mut Pen, figure: &Figure) {
        let Rect { left, top, right, bottom } = self.area;
        for tick in &self.x_ticks {
            let (x, width) = (self.x.to_pixel(tick.value), pen.measure_number(&tick.label, TICK_FONT));
            pen.rule([x, bottom], [x, bottom + 4.0], self.colors.ink.mix(0.4), 1.0, false);
            let start = (x - width / 2.0).min(pen.bounds.right - width - 1.0).max(0.0);
            pen.number(&tick.label, [start, bottom + 15.0], self.tick_font());
        }
        for tick in &self.y_ticks {
            let start = left - LABEL_GAP - pen.measure_number(&tick.label, TICK_FONT);
            pen.number(&tick.label, [start, self.y.to_pixel(tick.value) + 0.5], self.tick_font());
        }
        let font = Font { size: TITLE_FONT, color: self.colors.ink };
        // A long title may use the margins, as far as the canvas goes.
        let fitted = |title: &str, middle: f64, room: f64| {
            let title = pen.shorten(title, TITLE_FONT, room - 4.0);
            let half = pen.measure(&title, TITLE_FONT) / 2.0 + 2.0;
            (title, middle.min(room - half).max(half))
        };
        let (x_title, x) = fitted(&figure.x.title, (left + right) / 2.0, pen.bounds.right);
        let (y_title, y) = fitted(&figure.y.title, (top + bottom) / 2.0, pen.bounds.bottom);
        pen.text(&x_title, [x, bottom + X_LABEL_ROOM + 11.0], font, HPos::Center);
        pen.turned_text(&y_title, [self.title_x, y], font, HPos::Center, FontTransform::Rotate270);
    }

    pub fn draw_rule(&self, pen: &mut Pen, rule: &Rule, color: RGBColor) {
        let Rect { left, top, right, bottom } = self.area;
        let font = Font { size: TICK_FONT, color };
        let shown = |value: Option<f64>, scale: &Scale| value.filter(|&v| scale.contains(v)).map(|v| scale.to_pixel(v));
        if let Some(x) = shown(rule.x, &self.x) {
            pen.rule([x, top], [x, bottom], color.to_rgba(), 1.0, rule.dashed);
            let fits_right = pen.measure(&rule.label, TICK_FONT) + 8.0 <= right - x || right - x > x - left;
            let (start, align, room) =
                if fits_right { (x + 5.0, HPos::Left, right - x) } else { (x - 5.0, HPos::Right, x - left) };
            pen.note(&pen.shorten(&rule.label, TICK_FONT, room - 8.0), [start, top + 8.0], font, align);
        }
        if let Some(y) = shown(rule.y, &self.y) {
            pen.rule([left, y], [right, y], color.to_rgba(), 1.0, rule.dashed);
            let middle = if y - top < 12.0 { y + 10.0 } else { y - 8.0 };
            pen.note(
                &pen.shorten(&rule.label, TICK_FONT, right - left - 8.0),
                [right - 4.0, middle],
                font,
                HPos::Right,
            );
        }
    }
}
