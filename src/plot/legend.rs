//! The legend: rows of entries above the chart, where they hide no data.

use super::figure::SeriesKind;
use super::frame::TITLE_FONT;
use super::layer::Layer;
use super::marks::{BAND_OPACITY, marker};
use super::path::Point;
use super::pen::{Font, Pen};
use super::theme::Colors;
use plotters::style::Color;
use plotters::style::text_anchor::HPos;

const ROW_HEIGHT: f64 = 19.0;
const TEXT_GAP: f64 = 6.0;
const ENTRY_GAP: f64 = 16.0;
/// Kept free in the last row for the count of entries left out.
const REMAINDER_ROOM: f64 = 64.0;

pub struct Legend<'a> {
    entries: Vec<Entry<'a>>,
    left_out: usize,
    width: f64,
}

struct Entry<'a> {
    layer: &'a Layer<'a>,
    text: String,
    at: Point,
    end: f64,
}

fn swatch_width(layer: &Layer) -> f64 {
    if layer.kind == SeriesKind::Line { 20.0 } else { 11.0 }
}

impl<'a> Legend<'a> {
    /// Wraps the entries into at most a third of the canvas's height.
    pub fn new(pen: &Pen, layers: &'a [Layer<'a>]) -> Self {
        let room = pen.bounds.width() - 4.0;
        let labelled = layers.iter().filter(|layer| !layer.label.is_empty());
        let mut entries: Vec<Entry> = Vec::new();
        let [mut x, mut y] = [0.0, ROW_HEIGHT / 2.0];
        for layer in labelled.clone() {
            let indent = swatch_width(layer) + TEXT_GAP;
            let text = pen.shorten(layer.label, TITLE_FONT, room - indent);
            let width = indent + pen.measure(&text, TITLE_FONT);
            if x > 0.0 && x + width > room {
                [x, y] = [0.0, y + ROW_HEIGHT];
            }
            if y > (pen.bounds.height() / 3.0).max(ROW_HEIGHT) {
                while entries.pop_if(|entry| entry.at[0] > 0.0 && entry.end + REMAINDER_ROOM > room).is_some() {}
                break;
            }
            entries.push(Entry { layer, text, at: [x, y], end: x + width });
            x += width + ENTRY_GAP;
        }
        let left_out = labelled.count() - entries.len();
        let width = if left_out > 0 { room } else { entries.iter().map(|entry| entry.end).fold(0.0, f64::max) };
        Self { entries, left_out, width }
    }

    pub fn height(&self) -> f64 {
        self.entries.last().map_or(0.0, |entry| entry.at[1] + ROW_HEIGHT / 2.0)
    }

    /// Lines up with `left` where there is room to.
    pub fn draw(&self, pen: &mut Pen, left: f64, colors: &Colors) {
        let left = left.min(pen.bounds.right - self.width - 2.0);
        let font = Font { size: TITLE_FONT, color: colors.ink };
        for Entry { layer, text, at: [x, y], .. } in &self.entries {
            swatch(pen, layer, [left + x, *y]);
            pen.text(text, [left + x + swatch_width(layer) + TEXT_GAP, y + 0.5], font, HPos::Left);
        }
        if let Some(last) = self.entries.last().filter(|_| self.left_out > 0) {
            let at = [left + last.end + ENTRY_GAP, last.at[1] + 0.5];
            pen.text(&format!("+{} more", self.left_out), at, Font { color: colors.muted, ..font }, HPos::Left);
        }
    }
}

fn swatch(pen: &mut Pen, layer: &Layer, [left, y]: Point) {
    let right = left + swatch_width(layer);
    let [from, to] = [[left, y - 5.5], [right, y + 5.5]].map(|corner| corner.map(|position| pen.snap(position)));
    match layer.kind {
        SeriesKind::Bars => pen.fill_rect(from, to, layer.color),
        SeriesKind::Band | SeriesKind::Line if !layer.low.is_empty() => {
            pen.fill_rect(from, to, layer.color.mix(BAND_OPACITY))
        }
        _ => {}
    }
    if layer.kind == SeriesKind::Line {
        pen.rule([left, y], [right, y], layer.color, layer.width.min(4.0), layer.dashed);
    }
    marker(pen, layer.marker, [(left + right) / 2.0, y], layer.size.clamp(6.0, 9.0), layer.color);
}
