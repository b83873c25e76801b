//! Draws the series.

use super::figure::{Marker, SeriesKind};
use super::frame::Frame;
use super::layer::Layer;
use super::path::{Point, envelope, thin};
use super::pen::Pen;
use super::range::bar_spacing;
use plotters::style::{Color, RGBAColor};

pub const BAND_OPACITY: f64 = 0.2;
/// Paths are cut this far outside the chart, where the widest line does not reach back in.
const CUT_MARGIN: f64 = 20.0;
const WIDEST_BAR: f64 = 72.0;

pub fn draw(pen: &mut Pen, frame: &Frame, layers: &[Layer]) {
    let bar_count = layers.iter().filter(|layer| layer.kind == SeriesKind::Bars).count() as f64;
    let spacing = bar_spacing(layers, |x| frame.x.to_pixel(x)).unwrap_or(frame.area.width());
    let bar_width = (0.8 * spacing / bar_count).min(WIDEST_BAR);
    let mut next_bar = -(bar_count - 1.0) / 2.0;
    for layer in layers {
        let mut shift = 0.0;
        if layer.kind == SeriesKind::Bars {
            shift = next_bar * bar_width;
            next_bar += 1.0;
        }
        let placed = Placed { frame, layer, shift };
        pen.within(frame.area, |pen| match layer.kind {
            SeriesKind::Line | SeriesKind::Band => {
                placed.band(pen);
                placed.line(pen);
            }
            SeriesKind::Bars => {
                placed.bars(pen, bar_width, layer.color);
                placed.error_bars(pen, frame.colors.ink.mix(0.8));
            }
            SeriesKind::Stems => {
                placed.bars(pen, layer.width, layer.color.mix(0.6));
                placed.error_bars(pen, layer.color);
            }
            SeriesKind::Points => placed.error_bars(pen, layer.color.mix(0.7)),
        });
        // Outside the clip, so that a marker on the edge stays whole.
        placed.markers(pen);
    }
}

struct Placed<'a> {
    frame: &'a Frame,
    layer: &'a Layer<'a>,
    /// Moves bars that share an x apart.
    shift: f64,
}

impl Placed<'_> {
    /// Each point's pixel, or `None` where it has no place.
    fn points(&self) -> impl Iterator<Item = Option<Point>> {
        let pairs = self.layer.x.iter().zip(self.layer.y);
        pairs.map(|(&x, &y)| Some([self.frame.x.locate(x)? + self.shift, self.frame.y.locate(y)?]))
    }

    /// The pixels of each point's `low` and `high`. An end that the axis cannot show runs off the chart.
    fn spans(&self) -> impl Iterator<Item = Option<[Point; 2]>> {
        self.layer.x.iter().zip(self.layer.low.iter().zip(self.layer.high)).map(|(&x, (&low, &high))| {
            let x = self.frame.x.locate(x)? + self.shift;
            (!low.is_nan() && !high.is_nan()).then(|| [low, high].map(|end| [x, self.frame.y.to_pixel(end)]))
        })
    }

    fn cut(&self, path: Vec<Point>, is_closed: bool) -> Vec<Point> {
        self.frame.area.grown(CUT_MARGIN).cut(path, is_closed)
    }

    fn near_y(&self, y: f64) -> f64 {
        y.clamp(self.frame.area.top - CUT_MARGIN, self.frame.area.bottom + CUT_MARGIN)
    }

    fn line(&self, pen: &mut Pen) {
        let Layer { color, width, dashed, .. } = *self.layer;
        for run in self.points().collect::<Vec<_>>().split(Option::is_none) {
            match self.cut(thin(&run.iter().flatten().copied().collect::<Vec<_>>(), pen.pixel), false)[..] {
                // A point between two gaps would otherwise vanish.
                [point] => pen.circle(point, 0.75 * width, color, None),
                [] => {}
                ref path => pen.curve(path, color, width, dashed),
            }
        }
    }

    fn band(&self, pen: &mut Pen) {
        for run in self.spans().collect::<Vec<_>>().split(Option::is_none).filter(|run| !run.is_empty()) {
            let outline = envelope(&run.iter().flatten().copied().collect::<Vec<_>>(), pen.pixel);
            pen.fill(&self.cut(outline, true), self.layer.color.mix(BAND_OPACITY));
        }
    }

    fn bars(&self, pen: &mut Pen, width: f64, color: RGBAColor) {
        let base = pen.snap(self.near_y(self.frame.y.to_pixel(0.0)));
        let width = pen.snap(width).max(pen.pixel);
        let area = self.frame.area.grown(width);
        for [x, y] in self.points().flatten().filter(|&[x, _]| area.contains([x, area.top])) {
            let left = pen.snap(x - width / 2.0);
            pen.fill_rect([left, self.near_y(y)], [left + width, base], color);
        }
    }

    fn error_bars(&self, pen: &mut Pen, color: RGBAColor) {
        let area = self.frame.area;
        let has_room_for_caps = area.width() / self.layer.x.len() as f64 > 8.0;
        for span in self.spans().flatten().filter(|[[x, _], _]| area.contains([*x, area.top])) {
            let [low, high] = span.map(|[x, y]| [x, self.near_y(y)]);
            pen.rule(low, high, color, 1.0, false);
            for [x, y] in [low, high].into_iter().filter(|_| has_room_for_caps) {
                pen.rule([x - 3.0, y], [x + 3.0, y], color, 1.0, false);
            }
        }
    }

    fn markers(&self, pen: &mut Pen) {
        if self.layer.marker == Marker::None {
            return;
        }
        // An opaque marker on top of its twin adds nothing but time.
        let area = self.frame.area.grown(0.5);
        let (columns, rows) = (area.width() as usize + 1, area.height() as usize + 1);
        let mut is_taken = vec![false; columns * rows];
        for [x, y] in self.points().flatten().filter(|&point| area.contains(point)) {
            let cell = (y - area.top) as usize * columns + (x - area.left) as usize;
            if !std::mem::replace(&mut is_taken[cell], self.layer.color.3 == 1.0) {
                marker(pen, self.layer.marker, [x, y], self.layer.size, self.layer.color);
            }
        }
    }
}

/// The shapes are sized to look equally heavy.
pub fn marker(pen: &mut Pen, shape: Marker, [x, y]: Point, size: f64, color: RGBAColor) {
    let radius = size / 2.0;
    let width = (0.22 * size).clamp(1.0, 2.0);
    let place =
        |corners: &[Point]| corners.iter().map(|[dx, dy]| [x + dx * radius, y + dy * radius]).collect::<Vec<_>>();
    let mut strokes = |lines: [[Point; 2]; 2]| lines.iter().for_each(|line| pen.stroke(&place(line), color, width));
    match shape {
        Marker::Cross => strokes([[[-0.9, -0.9], [0.9, 0.9]], [[-0.9, 0.9], [0.9, -0.9]]]),
        Marker::Plus => strokes([[[-1.2, 0.0], [1.2, 0.0]], [[0.0, -1.2], [0.0, 1.2]]]),
        Marker::Circle => pen.circle([x, y], radius, color, None),
        Marker::Ring => pen.circle([x, y], radius - width / 4.0, color, Some(width)),
        Marker::Square => pen.fill(&place(&[[-0.88, -0.88], [0.88, -0.88], [0.88, 0.88], [-0.88, 0.88]]), color),
        Marker::Diamond => pen.fill(&place(&[[0.0, -1.25], [1.25, 0.0], [0.0, 1.25], [-1.25, 0.0]]), color),
        Marker::Triangle => pen.fill(&place(&[[0.0, -1.3], [1.2, 0.8], [-1.2, 0.8]]), color),
        Marker::None => {}
    }
}
