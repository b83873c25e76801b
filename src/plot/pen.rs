//! plotters' canvas backend, addressed in fractions of a CSS pixel.
//!
//! plotters takes whole coordinates, which makes curves jagged, and ignores the screen's density. So the canvas is
//! scaled until one of its units is a small part of a device pixel. The backend fails only on arguments that cannot
//! arise here, such as a negative radius, so its results are dropped.

use super::path::{Point, Rect};
use crate::error::{Result, fault};
use plotters::prelude::{Color, DrawingBackend, FontDesc, FontStyle, FontTransform, RGBAColor, RGBColor, TextStyle};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters_canvas::CanvasBackend;
use wasm_bindgen::{Clamped, JsCast, JsValue};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData};

const UNITS_PER_DEVICE_PIXEL: f64 = 16.0;
/// Browsers take more than linear time to stroke a long path that crosses itself.
const LONGEST_STROKE: usize = 64;
const EXPONENT_SIZE: f64 = 0.78;

#[derive(Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub color: RGBColor,
}

pub struct Pen<'a> {
    backend: CanvasBackend,
    context: CanvasRenderingContext2d,
    family: &'a str,
    /// The size of a device pixel, in CSS pixels.
    pub pixel: f64,
    pub bounds: Rect,
}

impl<'a> Pen<'a> {
    /// Clears the canvas.
    pub fn new(canvas: &HtmlCanvasElement, pixel_ratio: f64, family: &'a str) -> Result<Self> {
        let context = canvas.get_context("2d").ok().flatten().map(JsCast::unchecked_into::<CanvasRenderingContext2d>);
        let (context, backend) = context
            .zip(CanvasBackend::with_canvas_object(canvas.clone()))
            .ok_or_else(|| fault!(InvalidOption, "the canvas already has a context that is not 2D"))?;
        let (width, height) = (f64::from(canvas.width()), f64::from(canvas.height()));
        context.save();
        let _ = context.reset_transform();
        context.clear_rect(0.0, 0.0, width, height);
        let _ = context.scale(1.0 / UNITS_PER_DEVICE_PIXEL, 1.0 / UNITS_PER_DEVICE_PIXEL);
        context.set_line_join("round");
        let bounds = Rect { left: 0.0, top: 0.0, right: width / pixel_ratio, bottom: height / pixel_ratio };
        Ok(Self { backend, context, family, pixel: 1.0 / pixel_ratio, bounds })
    }

    fn units(&self, length: f64) -> f64 {
        length / self.pixel * UNITS_PER_DEVICE_PIXEL
    }

    fn at(&self, [x, y]: Point) -> (i32, i32) {
        (self.units(x).round() as i32, self.units(y).round() as i32)
    }

    /// The nearest boundary between device pixels.
    pub fn snap(&self, position: f64) -> f64 {
        (position / self.pixel).round() * self.pixel
    }

    pub fn within(&mut self, area: Rect, draw: impl FnOnce(&mut Self)) {
        self.context.save();
        self.context.begin_path();
        let [left, top, width, height] = [area.left, area.top, area.width(), area.height()].map(|v| self.units(v));
        self.context.rect(left, top, width, height);
        self.context.clip();
        draw(self);
        self.context.restore();
    }

    pub fn stroke(&mut self, path: &[Point], color: RGBAColor, width: f64) {
        let style = color.stroke_width(self.units(width).round() as u32);
        let path: Vec<_> = path.iter().map(|&point| self.at(point)).collect();
        let _ = self.backend.draw_path(path, &style);
    }

    /// A line of any length, solid or dashed.
    pub fn curve(&mut self, path: &[Point], color: RGBAColor, width: f64, dashed: bool) {
        self.context.save();
        if dashed {
            let pattern = [3.0 + 1.5 * width, 2.0 + width].map(|length| JsValue::from(self.units(length)));
            let _ = self.context.set_line_dash(&pattern.iter().collect::<js_sys::Array>());
        }
        // Pieces share a segment so that they join; where that would show through, they only touch.
        let overlap = usize::from(color.3 == 1.0);
        let mut travelled = 0.0;
        for first in (0..path.len().saturating_sub(1)).step_by(LONGEST_STROKE) {
            let piece = &path[first..path.len().min(first + LONGEST_STROKE + 1 + overlap)];
            self.context.set_line_dash_offset(self.units(travelled));
            self.stroke(piece, color, width);
            let steps = piece.array_windows().take(LONGEST_STROKE);
            travelled += steps.map(|[[x0, y0], [x1, y1]]| (x1 - x0).hypot(y1 - y0)).sum::<f64>();
        }
        self.context.restore();
    }

    /// A level or upright line that covers whole device pixels, and so is sharp.
    pub fn rule(&mut self, from: Point, to: Point, color: RGBAColor, width: f64, dashed: bool) {
        let width = self.snap(width).max(self.pixel);
        let across = usize::from(from[1] == to[1]);
        let mut ends = [from, to];
        ends.iter_mut().for_each(|end| end[across] = self.snap(end[across] - width / 2.0) + width / 2.0);
        if dashed { self.curve(&ends, color, width, true) } else { self.stroke(&ends, color, width) }
    }

    pub fn fill(&mut self, outline: &[Point], color: RGBAColor) {
        let outline: Vec<_> = outline.iter().map(|&point| self.at(point)).collect();
        let _ = self.backend.fill_polygon(outline, &color);
    }

    pub fn fill_rect(&mut self, from: Point, to: Point, color: RGBAColor) {
        let _ = self.backend.draw_rect(self.at(from), self.at(to), &color, true);
    }

    /// A disc, or a ring of the given width.
    pub fn circle(&mut self, centre: Point, radius: f64, color: RGBAColor, ring: Option<f64>) {
        let style = color.stroke_width(self.units(ring.unwrap_or(0.0)) as u32);
        let _ = self.backend.draw_circle(self.at(centre), self.units(radius) as u32, &style, ring.is_none());
    }

    /// Colours each device pixel of `area`, given its column and row there. plotters would take a call for each.
    pub fn paint(&mut self, area: Rect, color_at: &mut dyn FnMut(usize, usize) -> RGBColor) {
        let [left, top, width, height] =
            [area.left, area.top, area.width(), area.height()].map(|v| (v / self.pixel).round());
        let mut bytes = Vec::with_capacity(4 * (width * height) as usize);
        for row in 0..height as usize {
            for column in 0..width as usize {
                let RGBColor(red, green, blue) = color_at(column, row);
                bytes.extend([red, green, blue, u8::MAX]);
            }
        }
        if let Ok(image) = ImageData::new_with_u8_clamped_array(Clamped(&bytes), width as u32) {
            let _ = self.context.put_image_data(&image, left, top);
        }
    }

    /// Asks the canvas, since plotters would lay the text out in the DOM.
    pub fn measure(&self, text: &str, size: f64) -> f64 {
        self.context.set_font(&format!("normal {}px {}", self.units(size), self.family));
        self.context.measure_text(text).map_or(0.0, |metrics| metrics.width() / self.units(1.0))
    }

    /// `text`, cut short with an ellipsis if it is wider than `room`.
    pub fn shorten(&self, text: &str, size: f64, room: f64) -> String {
        // No more characters than pixels can show.
        let ends: Vec<usize> = text.char_indices().map(|(at, _)| at).take(room as usize + 1).collect();
        if ends.len() <= room as usize && self.measure(text, size) <= room {
            return text.to_owned();
        }
        let cut = |end: usize| format!("{}…", text[..end].trim_end());
        let fitting = ends.partition_point(|&end| self.measure(&cut(end), size) <= room);
        fitting.checked_sub(1).map_or_else(String::new, |last| cut(ends[last]))
    }

    /// Text among the data, which is rubbed out around the letters to keep them legible.
    pub fn note(&mut self, text: &str, at: Point, font: Font, align: HPos) {
        // This first pass leaves the context with the font and alignment that the outline needs.
        self.text(text, at, font, align);
        self.context.save();
        let _ = self.context.set_global_composite_operation("destination-out");
        self.context.set_stroke_style_str("black");
        self.context.set_line_width(self.units(5.0));
        let _ = self.context.stroke_text(text, self.units(self.snap(at[0])), self.units(self.snap(at[1])));
        self.context.restore();
        self.text(text, at, font, align);
    }

    pub fn text(&mut self, text: &str, at: Point, font: Font, align: HPos) {
        self.turned_text(text, at, font, align, FontTransform::None);
    }

    /// Text whose middle height lies at `at`.
    pub fn turned_text(&mut self, text: &str, at: Point, font: Font, align: HPos, turn: FontTransform) {
        let face = FontDesc::new(self.family.into(), self.units(font.size), FontStyle::Normal).transform(turn);
        let style = TextStyle::from(face).color(&font.color).pos(Pos::new(align, VPos::Center));
        let _ = self.backend.draw_text(text, &style, self.at(at.map(|position| self.snap(position))));
    }

    pub fn measure_number(&self, label: &str, size: f64) -> f64 {
        let (base, exponent) = label.split_once('^').unwrap_or((label, ""));
        self.measure(base, size) + self.measure(exponent, size) * EXPONENT_SIZE
    }

    /// A tick's label, with what follows "^" raised. Few fonts have a matching set of superscript characters.
    pub fn number(&mut self, label: &str, [left, y]: Point, font: Font) {
        let (base, exponent) = label.split_once('^').unwrap_or((label, ""));
        self.text(base, [left, y], font, HPos::Left);
        if !exponent.is_empty() {
            let at = [left + self.measure(base, font.size) + 0.5, y - 0.38 * font.size];
            self.text(exponent, at, Font { size: font.size * EXPONENT_SIZE, ..font }, HPos::Left);
        }
    }
}

impl Drop for Pen<'_> {
    fn drop(&mut self) {
        self.context.restore();
    }
}
