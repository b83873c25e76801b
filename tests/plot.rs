//! The charts, judged by the pixels of a real canvas.
#![cfg(all(target_arch = "wasm32", feature = "plot"))]

use js_sys::Float64Array;
use mlp_retrain::plot::{draw, to_data, to_pixel};
use mlp_retrain::{Code, Result};
use serde_json::{Value, json};
use wasm_bindgen::JsCast;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

wasm_bindgen_test_configure!(run_in_browser);

const RED: [u8; 4] = [255, 0, 0, 255];
const SIZE: [f64; 2] = [480.0, 300.0];

struct Drawn {
    layout: Value,
    pixels: Vec<[u8; 4]>,
    ratio: f64,
    width: usize,
}

fn draw_at(size: [f64; 2], ratio: f64, figure: &Value, columns: &[&[f64]]) -> Result<Drawn> {
    let document = web_sys::window().unwrap().document().unwrap();
    let canvas: HtmlCanvasElement = document.create_element("canvas").unwrap().unchecked_into();
    let [width, height] = size.map(|length| (length * ratio).round());
    canvas.set_width(width as u32);
    canvas.set_height(height as u32);
    let layout = draw(&canvas, &figure.to_string(), columns.iter().map(|&c| Float64Array::from(c)).collect(), ratio)?;
    let context: CanvasRenderingContext2d = canvas.get_context("2d").unwrap().unwrap().unchecked_into();
    let pixels = context.get_image_data(0.0, 0.0, width, height).unwrap().data().as_chunks().0.to_vec();
    Ok(Drawn { layout: serde_json::from_str(&layout).unwrap(), pixels, ratio, width: width as usize })
}

fn drawn(figure: Value, columns: &[&[f64]]) -> Drawn {
    draw_at(SIZE, 1.0, &figure, columns).unwrap()
}

/// One red series, with the given settings, on axes from 0 to 10.
fn red(mut series: Value) -> Value {
    series["color"] = json!("#ff0000");
    json!({ "x": { "min": 0, "max": 10 }, "y": { "min": 0, "max": 10 }, "series": [series] })
}

fn is_reddish([red, green, _, alpha]: [u8; 4]) -> bool {
    red > 150 && green < 60 && alpha > 30
}

impl Drawn {
    fn field(&self, axis: &str, name: &str) -> f64 {
        self.layout[axis][name].as_f64().unwrap()
    }

    fn map(&self, axis: &str, by: fn(f64, f64, bool, f64, f64, f64) -> f64, value: f64) -> f64 {
        let [min, max, start, end] = ["min", "max", "start", "end"].map(|name| self.field(axis, name));
        by(min, max, self.layout[axis]["log"] == true, start, end, value)
    }

    fn device_pixel(&self, x: f64, y: f64) -> [usize; 2] {
        [self.map("x", to_pixel, x), self.map("y", to_pixel, y)].map(|position| (position * self.ratio) as usize)
    }

    fn at(&self, x: f64, y: f64) -> [u8; 4] {
        let [column, row] = self.device_pixel(x, y);
        self.pixels[row * self.width + column]
    }

    /// The CSS position of each reddish pixel's centre.
    fn red_pixels(&self) -> Vec<[f64; 2]> {
        let places = (0..self.pixels.len()).filter(|&i| is_reddish(self.pixels[i]));
        places.map(|i| [i % self.width, i / self.width].map(|n| (n as f64 + 0.5) / self.ratio)).collect()
    }

    fn labels(&self, ticks: &str) -> Vec<&str> {
        self.layout[ticks].as_array().unwrap().iter().map(|tick| tick["label"].as_str().unwrap()).collect()
    }
}

#[wasm_bindgen_test]
fn markers_lie_where_the_mapping_says_at_every_density() {
    for ratio in [1.0, 1.25, 2.0, 3.0] {
        let figure = red(json!({ "kind": "points", "x": 0, "y": 1, "size": 10 }));
        let chart = draw_at(SIZE, ratio, &figure, &[&[3.3], &[7.7]]).unwrap();
        let disc = chart.red_pixels();
        let centre = [0, 1].map(|k| disc.iter().map(|point| point[k]).sum::<f64>() / disc.len() as f64);
        assert!((chart.map("x", to_data, centre[0]) - 3.3).abs() < 0.01, "x at ratio {ratio}");
        assert!((chart.map("y", to_data, centre[1]) - 7.7).abs() < 0.02, "y at ratio {ratio}");
        let area = disc.len() as f64 / ratio / ratio;
        assert!((75.0..100.0).contains(&area), "a disc of diameter 10 covers {area} at ratio {ratio}");
    }
}

#[wasm_bindgen_test]
fn every_marker_has_its_own_shape() {
    let mut shapes = Vec::new();
    for marker in ["circle", "ring", "square", "diamond", "triangle", "cross", "plus"] {
        let chart = drawn(red(json!({ "kind": "points", "x": 0, "y": 0, "marker": marker, "size": 14 })), &[&[5.5]]);
        assert_eq!(is_reddish(chart.at(5.5, 5.5)), marker != "ring", "{marker}");
        assert!(!shapes.contains(&chart.red_pixels()), "{marker}");
        shapes.push(chart.red_pixels());
    }
}

#[wasm_bindgen_test]
fn a_shallow_line_has_no_stairs() {
    let x: Vec<f64> = (0..=200).map(|i| f64::from(i) / 20.0).collect();
    let y: Vec<f64> = x.iter().map(|x| 4.4 + 0.02 * x).collect();
    let chart = drawn(red(json!({ "x": 0, "y": 1 })), &[&x, &y]);
    for column in 60..440 {
        let coverage = |row: usize| {
            let pixel = chart.pixels[row * chart.width + column];
            f64::from(pixel[0]) * f64::from(pixel[3])
        };
        let x = chart.map("x", to_data, column as f64 + 0.5);
        let expected = chart.map("y", to_pixel, 4.4 + 0.02 * x);
        let rows = expected as usize - 3..=expected as usize + 3;
        let centre =
            rows.clone().map(|row| coverage(row) * (row as f64 + 0.5)).sum::<f64>() / rows.map(coverage).sum::<f64>();
        // Whole coordinates would be off by up to half a pixel.
        assert!((centre - expected).abs() < 0.25, "column {column} is off by {}", centre - expected);
    }
}

#[wasm_bindgen_test]
fn a_line_that_leaves_the_chart_keeps_its_slope_and_is_cut_at_the_edge() {
    let chart = drawn(red(json!({ "x": 0, "y": 1 })), &[&[-1e6, 1e6], &[-2e6, 2e6]]);
    assert!(is_reddish(chart.at(2.5, 5.0)));
    for [x, y] in chart.red_pixels() {
        let (x, y) = (chart.map("x", to_data, x), chart.map("y", to_data, y));
        assert!((y - 2.0 * x).abs() < 0.2 && (0.0..=10.0).contains(&y), "stray pixel at {x}, {y}");
    }
    let outside = drawn(red(json!({ "kind": "points", "x": 0, "y": 1 })), &[&[5.0, 11.0], &[12.0, 5.0]]);
    assert_eq!(outside.red_pixels().len(), 0);
}

#[wasm_bindgen_test]
fn gaps_and_dashes_break_a_line() {
    let x = [0.0, 3.0, 5.0, 7.0, 10.0];
    for gap in [f64::NAN, f64::INFINITY] {
        let chart = drawn(red(json!({ "x": 0, "y": 1 })), &[&x, &[4.5, 4.5, gap, 4.5, 4.5]]);
        assert_eq!([1.5, 4.0, 6.0, 8.5].map(|x| is_reddish(chart.at(x, 4.5))), [true, false, false, true]);
    }
    let ink =
        |dashed| drawn(red(json!({ "x": 0, "y": 1, "dashed": dashed })), &[&x, &[4.5; 5]]).red_pixels().len() as f64;
    assert!((0.5..0.8).contains(&(ink(true) / ink(false))));
}

#[wasm_bindgen_test]
fn one_spike_among_many_points_is_kept() {
    let x: Vec<f64> = (0..100_000).map(|i| f64::from(i) / 1e4).collect();
    let mut y = vec![1.0; x.len()];
    y[54_321] = 9.0;
    assert!(is_reddish(drawn(red(json!({ "x": 0, "y": 1 })), &[&x, &y]).at(5.4321, 8.5)));
}

#[wasm_bindgen_test]
fn bands_bars_and_error_bars_cover_their_spans() {
    let band =
        drawn(red(json!({ "kind": "band", "x": 0, "low": 1, "high": 2 })), &[&[-50.0, 50.0], &[3.0; 2], &[1e300; 2]]);
    assert_eq!([2.5, 3.5, 9.5].map(|y| is_reddish(band.at(5.5, y))), [false, true, true]);

    let bars = drawn(red(json!({ "kind": "bars", "x": 0, "y": 1 })), &[&[2.5, 3.5], &[4.5, 8.5]]);
    assert_eq!([bars.at(2.5, 0.5), bars.at(2.5, 4.3), bars.at(3.5, 8.3)], [RED; 3]);
    assert!(!is_reddish(bars.at(2.5, 4.7)) && !is_reddish(bars.at(3.0, 1.5)));

    let whiskers = red(json!({ "kind": "points", "x": 0, "y": 0, "low": 1, "high": 2 }));
    let whiskers = drawn(whiskers, &[&[5.5], &[2.5], &[7.5]]);
    assert_eq!([2.2, 2.8, 7.2, 7.8].map(|y| is_reddish(whiskers.at(5.5, y))), [false, true, true, false]);
}

#[wasm_bindgen_test]
fn rules_cover_whole_device_pixels() {
    for (ratio, thickness) in [(1.0, 1), (1.25, 1), (2.0, 2), (3.0, 3)] {
        let mut figure = red(json!({ "y": 0 }));
        figure["rules"] = json!([{ "y": 3.37, "color": "#ff0000" }]);
        let chart = draw_at(SIZE, ratio, &figure, &[&[]]).unwrap();
        let [column, row] = chart.device_pixel(5.5, 3.37);
        let across = (row - 4..=row + 4).map(|row| chart.pixels[row * chart.width + column]);
        assert_eq!(across.filter(|pixel| pixel[3] > 0).collect::<Vec<_>>(), vec![RED; thickness], "ratio {ratio}");
    }
}

#[wasm_bindgen_test]
fn ticks_are_round_and_exact() {
    let labels = |axis: Value| drawn(json!({ "y": axis }), &[]).labels("yTicks").join(" ");
    assert_eq!(labels(json!({ "min": -0.3, "max": 0.3 })), "−0.3 −0.2 −0.1 0 0.1 0.2 0.3");
    assert_eq!(labels(json!({ "min": 0, "max": 2, "integer": true })), "0 1 2");
    assert_eq!(labels(json!({ "min": 0, "max": 2e-8 })), "0 0.5×10^−8 1.0×10^−8 1.5×10^−8 2.0×10^−8");
    assert_eq!(labels(json!({ "min": 0, "max": 4e8 })), "0 1×10^8 2×10^8 3×10^8 4×10^8");
    assert_eq!(labels(json!({ "min": 1000.001, "max": 1000.005 })), "1000.001 1000.002 1000.003 1000.004 1000.005");
    assert_eq!(labels(json!({ "min": 1e-8, "max": 1e8, "scale": "log" })), "10^−6 10^−3 10^0 10^3 10^6");
    assert_eq!(labels(json!({ "min": 0.1, "max": 10, "scale": "log" })), "0.1 0.2 0.5 1 2 5 10");
}

#[wasm_bindgen_test]
fn any_data_gives_usable_axes() {
    let next_after_one = 1.0 + f64::EPSILON;
    let values = [f64::NAN, f64::INFINITY, f64::MIN, -1.0, 0.0, 5e-324, 1e-300, 1.0, next_after_one, 1e15, f64::MAX];
    for scale in ["linear", "log"] {
        for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
            let kinds = ["line", "points", "bars", "stems"];
            let series = kinds.map(|kind| json!({ "kind": kind, "x": 0, "y": 0, "low": 0, "high": 1 }));
            let following = json!({ "scale": scale });
            let fixed = json!({ "scale": scale, "min": a, "max": b });
            for (x, y) in [(&following, &fixed), (&fixed, &following)] {
                let figure = json!({ "x": x, "y": y, "series": series });
                let chart = draw_at([320.0, 160.0], 0.5, &figure, &[&[a, b], &[b, a]]).unwrap();
                for (axis, ticks) in [("x", "xTicks"), ("y", "yTicks")] {
                    assert!(chart.field(axis, "min") < chart.field(axis, "max"), "{scale} {a:e} {b:e}");
                    let labels = chart.labels(ticks);
                    assert!(labels.len() >= 2 && labels[0] != labels[1], "{scale} {axis} {a:e} {b:e}: {labels:?}");
                }
            }
        }
    }
}

#[wasm_bindgen_test]
fn a_tiny_canvas_still_gets_a_mapping() {
    let title = json!({ "title": "A title" });
    let lines = json!({ "x": title, "y": title, "series": [{ "y": 0, "label": "A label", "marker": "circle" }] });
    for figure in [lines, json!({ "heatMap": { "rows": 1, "columns": 1, "values": 0 } })] {
        for (size, ratio) in [([1.0, 1.0], 1.0), ([40.0, 30.0], 0.25), ([500.0, 4.0], 3.0)] {
            let chart = draw_at(size, ratio, &figure, &[&[1.0]]).unwrap();
            assert!(chart.map("x", to_data, 0.0).is_finite() && chart.map("y", to_data, 0.0).is_finite());
        }
    }
}

#[wasm_bindgen_test]
fn a_heat_map_shows_sign_and_size() {
    let figure = json!({ "heatMap": { "rows": 2, "columns": 3, "values": 0, "decades": 4 } });
    let chart = drawn(figure, &[&[100.0, 1.0, 0.0, -100.0, -1.0, 1e-9]]);
    let [strong, weak, zero] = [0.0, 1.0, 2.0].map(|column| chart.at(column, 0.0));
    let [strong_negative, weak_negative, negligible] = [0.0, 1.0, 2.0].map(|column| chart.at(column, 1.0));
    assert!(strong[0] > strong[2] && weak[0] > weak[2] && strong[1] < weak[1] && weak[1] < zero[1]);
    assert!(strong_negative[2] > strong_negative[0] && weak_negative[2] > weak_negative[0]);
    assert!(strong_negative[1] < weak_negative[1]);
    assert_eq!(negligible, zero);
    assert!(chart.field("y", "start") < chart.field("y", "end"), "the first row is on top");
}

#[wasm_bindgen_test]
fn the_legend_can_be_turned_off_and_colours_follow_the_theme() {
    let figure = |legend, theme| json!({ "legend": legend, "theme": theme, "series": [{ "y": 0, "label": "Fit" }] });
    let [with, without, dark] =
        [(true, "light"), (false, "light"), (true, "dark")].map(|(l, t)| drawn(figure(l, t), &[&[]]));
    assert_eq!(without.layout["colors"], json!(["#0072b2"]));
    assert!(with.pixels.contains(&[0x00, 0x72, 0xb2, 255]) && !without.pixels.contains(&[0x00, 0x72, 0xb2, 255]));
    assert!(without.field("y", "end") < with.field("y", "end"));
    assert!(dark.pixels.contains(&[0x40, 0x9c, 0xe6, 255]));
}

#[wasm_bindgen_test]
fn bad_figures_are_refused_with_their_cause() {
    let many = vec![0.0; 250_001];
    let zigzag = [0.0, 1.0].repeat(6000);
    for (figure, code, cause) in [
        (json!({ "serie": [] }), Code::InvalidOption, "serie"),
        (json!({ "series": [{ "x": 0, "y": 1 }] }), Code::InvalidData, "series 0: x has 1 values, but y has 2"),
        (json!({ "series": [{ "x": 0 }] }), Code::InvalidData, "y is missing"),
        (json!({ "series": [{ "y": 0, "low": 0 }] }), Code::InvalidData, "low and high"),
        (json!({ "series": [{ "y": 0, "color": "teal" }] }), Code::InvalidOption, "teal"),
        (json!({ "heatMap": { "rows": 2, "columns": 2, "values": 1 } }), Code::InvalidData, "2 values"),
        (json!({ "series": [{ "y": 2 }] }), Code::Limit, "250000 points"),
        (json!({ "series": [{ "x": 3, "y": 3 }] }), Code::Limit, "double back"),
    ] {
        let error = draw_at(SIZE, 1.0, &figure, &[&[1.0], &[1.0, 2.0], &many, &zigzag]).err().unwrap();
        assert!(error.code == code && error.message.contains(cause), "{error}");
    }
}
