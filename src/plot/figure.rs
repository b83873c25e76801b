//! What callers describe. The TypeScript types, doc comments included, are generated from these.

use serde::Deserialize;
use tsify::Tsify;

/// Numbers cross beside the JSON, which is slow and has no NaN; the JSON holds their place in that list.
#[derive(Clone, Copy, Deserialize)]
pub struct Column(pub usize);

/// A chart, as plain values.
#[derive(Deserialize, Tsify)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Figure {
    /// The horizontal axis.
    #[serde(default)]
    pub x: Axis,
    /// The vertical axis.
    #[serde(default)]
    pub y: Axis,
    /// Drawn in order, so the last lies on top.
    #[serde(default)]
    pub series: Vec<Series>,
    /// Lines across the whole chart.
    #[serde(default)]
    pub rules: Vec<Rule>,
    /// A matrix in colour. It sets both axes: columns run right and rows run down.
    #[serde(default)]
    pub heat_map: Option<HeatMap>,
    /// The kind of page behind the canvas, which stays transparent. Default: "light".
    #[serde(default)]
    pub theme: Theme,
    /// Whether to draw a legend of the series that have a label. Default: true.
    #[serde(default)]
    pub legend: Option<bool>,
    /// A CSS font family. Default: the system's.
    #[serde(default)]
    pub font: Option<String>,
}

/// An axis. A bound that is left out, or that the scale cannot show, is taken from the data.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct Axis {
    /// The quantity and its unit.
    pub title: String,
    /// Default: "linear".
    pub scale: ScaleKind,
    /// The lower bound.
    pub min: Option<f64>,
    /// The upper bound.
    pub max: Option<f64>,
    /// Puts ticks at whole numbers only.
    pub integer: bool,
}

/// How an axis spaces its values. A log axis leaves out zero and negative ones.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum ScaleKind {
    #[default]
    Linear,
    Log,
}

/// One set of data. A point that is not finite is left out, and breaks a line.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct Series {
    /// Default: "line".
    pub kind: SeriesKind,
    /// Its name in the legend.
    pub label: String,
    /// Default: 0, 1, 2 and so on.
    #[tsify(type = "ArrayLike<number>")]
    pub x: Option<Column>,
    /// Needed by every kind but "band".
    #[tsify(type = "ArrayLike<number>")]
    pub y: Option<Column>,
    /// With `high`: a band for "line" and "band", and error bars for the other kinds.
    #[tsify(type = "ArrayLike<number>")]
    pub low: Option<Column>,
    /// The upper ends that go with `low`.
    #[tsify(type = "ArrayLike<number>")]
    pub high: Option<Column>,
    /// Default: the palette's colour at the series' own place in the list.
    pub color: Option<Color>,
    /// From 0 to 1. Default: 1.
    pub opacity: Option<f64>,
    /// The width of a line or stem, in CSS pixels. Default: 2 for a line, 1 for a stem.
    pub width: Option<f64>,
    /// Default: solid, until the palette runs out and default colours repeat.
    pub dashed: Option<bool>,
    /// Default: a circle for "points" and "stems", and none on a line.
    pub marker: Option<Marker>,
    /// The marker's diameter, in CSS pixels. Default: 7, and smaller in a crowd.
    pub size: Option<f64>,
}

/// How a series is drawn. Bars and stems rise from zero; several series of bars stand side by side.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum SeriesKind {
    #[default]
    Line,
    Points,
    Band,
    Bars,
    Stems,
}

/// The shape drawn at each point.
#[derive(Clone, Copy, PartialEq, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Marker {
    Circle,
    Ring,
    Square,
    Diamond,
    Triangle,
    Cross,
    Plus,
    None,
}

/// A place in the palette, "ink" (as text), "muted" (grey), or "#rrggbb". All but the last follow the theme.
#[derive(Deserialize, Tsify)]
#[serde(untagged, expecting = "a color is a place in the palette, \"ink\", \"muted\" or \"#rrggbb\"")]
pub enum Color {
    Palette(usize),
    Named(String),
}

/// A vertical line at `x` or a horizontal one at `y`. Axes that follow the data make room for it.
#[derive(Default, Deserialize, Tsify)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// Where a vertical rule stands.
    pub x: Option<f64>,
    /// Where a horizontal rule lies.
    pub y: Option<f64>,
    /// Written beside the line.
    pub label: String,
    /// Default: "muted".
    pub color: Option<Color>,
    /// Default: false.
    pub dashed: bool,
}

/// A row-major matrix, blue where negative and red where positive, stronger with the logarithm of the size.
#[derive(Deserialize, Tsify)]
#[serde(deny_unknown_fields)]
pub struct HeatMap {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
    /// Row by row. NaN is drawn grey.
    #[tsify(type = "ArrayLike<number>")]
    pub values: Column,
    /// How many powers of ten the colours span; anything smaller looks like zero. Default: from the data.
    #[serde(default)]
    pub decades: Option<u8>,
}

/// The colours for a light or a dark page.
#[derive(Clone, Copy, Default, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Theme {
    #[default]
    Light,
    Dark,
}
