//! Draws plain descriptions of figures on a canvas, with plotters. `www/lib/plot.ts` is the front for JavaScript.

mod figure;
mod frame;
mod heat;
mod layer;
mod legend;
mod marks;
mod path;
mod pen;
mod range;
mod scale;
mod theme;
mod ticks;

use crate::error::{Result, ensure};
use crate::json::to_json;
use crate::wasm::from_json;
use figure::{Color, Figure, Theme};
use frame::Frame;
use heat::Heat;
use js_sys::Float64Array;
use layer::Layer;
use legend::Legend;
use path::Rect;
use pen::Pen;
use plotters::style::RGBColor;
use scale::Scale;
use serde::Serialize;
use ticks::Tick;
use tsify::Tsify;
use wasm_bindgen::prelude::wasm_bindgen;
use web_sys::HtmlCanvasElement;

/// The most numbers in one figure: a heat map of 4096 × 4096.
const MAX_NUMBERS: u64 = 1 << 24;
/// The most points in all of a figure's series.
const MAX_POINTS: usize = 250_000;
/// A line that keeps doubling back cannot be thinned, and browsers take seconds over such a scribble.
const MAX_TURNS: usize = 10_000;
const MAX_SERIES: usize = 10_000;

/// Where a figure ended up on its canvas.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
struct ChartLayout {
    /// The horizontal axis.
    x: Scale,
    /// The vertical axis.
    y: Scale,
    /// The ticks of the horizontal axis.
    x_ticks: Vec<Tick>,
    /// The ticks of the vertical axis.
    y_ticks: Vec<Tick>,
    /// Each series' colour as "#rrggbb", for a legend in HTML.
    colors: Vec<String>,
}

/// Draws a figure over the whole canvas, and returns its layout as JSON.
///
/// `figure` is JSON in which each array of numbers is replaced by its place in `columns`. `pixel_ratio` is the number
/// of the canvas's pixels in a CSS pixel. A figure that is refused leaves the canvas as it was.
#[wasm_bindgen]
pub fn draw(canvas: &HtmlCanvasElement, figure: &str, columns: Vec<Float64Array>, pixel_ratio: f64) -> Result<String> {
    ensure!((0.01..=100.0).contains(&pixel_ratio), InvalidOption, "the pixel ratio cannot be {pixel_ratio}");
    let figure: Figure = from_json(figure)?;
    let count: u64 = columns.iter().map(|column| u64::from(column.length())).sum();
    ensure!(count <= MAX_NUMBERS, Limit, "a figure holds at most {MAX_NUMBERS} numbers, not {count}");
    let columns: Vec<Vec<f64>> = columns.iter().map(Float64Array::to_vec).collect();
    let colors = figure.theme.colors();
    let layers = layers(&figure, &columns)?;
    let heat = figure.heat_map.as_ref().map(|map| Heat::new(map, &columns)).transpose()?;
    let rule_colors =
        figure.rules.iter().map(|rule| rule.color.as_ref().map_or(Ok(colors.muted), |c| colors.resolve(c)));
    let rule_colors: Vec<RGBColor> = rule_colors.collect::<Result<_>>()?;

    let pen = &mut Pen::new(canvas, pixel_ratio, figure.font.as_deref().unwrap_or("system-ui, sans-serif"))?;
    let legend = Legend::new(pen, if figure.legend == Some(false) { &[] } else { &layers });
    let right = pen.bounds.right - heat.as_ref().map_or(0.0, |heat| heat.bar_room(pen));
    let scales = heat.as_ref().map_or_else(|| range::fit(&figure, &layers), Heat::scales);
    let frame = Frame::new(pen, &figure, Rect { top: legend.height(), right, ..pen.bounds }, scales);
    match &heat {
        Some(heat) => heat.draw(pen, &frame),
        None => frame.draw_grid(pen),
    }
    frame.draw_axes(pen, &figure);
    marks::draw(pen, &frame, &layers);
    for (rule, color) in figure.rules.iter().zip(rule_colors) {
        frame.draw_rule(pen, rule, color);
    }
    legend.draw(pen, frame.area.left, colors);

    let Frame { x, y, x_ticks, y_ticks, .. } = frame;
    let colors = layers.iter().map(|layer| theme::css(RGBColor(layer.color.0, layer.color.1, layer.color.2))).collect();
    Ok(to_json(&ChartLayout { x, y, x_ticks, y_ticks, colors }))
}

fn layers<'a>(figure: &'a Figure, columns: &'a [Vec<f64>]) -> Result<Vec<Layer<'a>>> {
    let count = figure.series.len() + figure.rules.len();
    ensure!(count <= MAX_SERIES, Limit, "a figure holds at most {MAX_SERIES} series and rules, not {count}");
    let layer = |(index, series)| {
        Layer::new(series, index, columns, figure.theme.colors())
            .map_err(|error| error.within(&format!("series {index}")))
    };
    let layers: Vec<Layer> = figure.series.iter().enumerate().map(layer).collect::<Result<_>>()?;
    let count: usize = layers.iter().map(|layer| layer.x.len()).sum();
    ensure!(count <= MAX_POINTS, Limit, "a figure holds at most {MAX_POINTS} points, not {count}");
    let turns: usize = layers.iter().map(Layer::turns).sum();
    ensure!(
        turns <= MAX_TURNS,
        Limit,
        "lines may double back {MAX_TURNS} times, not {turns}: sort by x, or draw points"
    );
    Ok(layers)
}

/// A colour as "#rrggbb", from the JSON of a pair: the colour as a figure gives it, and the theme.
#[wasm_bindgen(js_name = cssColor)]
pub fn css_color(json: &str) -> Result<String> {
    let (color, theme): (Color, Option<Theme>) = from_json(json)?;
    theme.unwrap_or_default().colors().resolve(&color).map(theme::css)
}

/// The CSS pixel of a value on the scale with these fields, or NaN if it has no place there.
#[wasm_bindgen(js_name = toPixel)]
pub fn to_pixel(min: f64, max: f64, log: bool, start: f64, end: f64, value: f64) -> f64 {
    Scale { min, max, log, start, end }.locate(value).unwrap_or(f64::NAN)
}

/// The value at a CSS pixel of the scale with these fields.
#[wasm_bindgen(js_name = toData)]
pub fn to_data(min: f64, max: f64, log: bool, start: f64, end: f64, pixel: f64) -> f64 {
    Scale { min, max, log, start, end }.to_data(pixel)
}
