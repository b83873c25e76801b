//! The ranges that a figure's series and rules ask of its axes.

use super::figure::{Figure, Marker, ScaleKind, SeriesKind};
use super::layer::Layer;
use super::scale::{Extent, Scale};

pub fn fit(figure: &Figure, layers: &[Layer]) -> (Scale, Scale) {
    let (mut across, mut up) = (Extent::new(&figure.x), Extent::new(&figure.y));
    for rule in &figure.rules {
        across.include(rule.x.unwrap_or(f64::NAN));
        up.include(rule.y.unwrap_or(f64::NAN));
    }
    let half_bar = bar_spacing(layers, |x| x).map_or(0.5, |spacing| spacing / 2.0);
    for layer in layers {
        let reach = if layer.kind == SeriesKind::Bars && figure.x.scale == ScaleKind::Linear { half_bar } else { 0.0 };
        for &x in layer.x.iter() {
            across.include(x - reach);
            across.include(x + reach);
        }
    }
    // A curve may run from edge to edge, but markers need room.
    let has_markers = layers.iter().any(|layer| layer.marker != Marker::None);
    let x_scale = across.into_scale(|_| has_markers);

    for layer in layers {
        for (i, _) in layer.x.iter().enumerate().filter(|&(_, &x)| x_scale.contains(x)) {
            for values in [layer.y, layer.low, layer.high] {
                up.include(values.get(i).copied().unwrap_or(f64::NAN));
            }
        }
    }
    let has_baseline = layers.iter().any(Layer::rises_from_zero);
    if has_baseline {
        up.include(0.0);
    }
    (x_scale, up.into_scale(|end| !has_baseline || end != 0.0))
}

/// The least distance between two bars at different x, once `position` has mapped them.
pub fn bar_spacing(layers: &[Layer], position: impl Fn(f64) -> f64) -> Option<f64> {
    let bars = layers.iter().filter(|layer| layer.kind == SeriesKind::Bars);
    let mut places: Vec<f64> = bars.flat_map(|layer| layer.x.iter().map(|&x| position(x))).collect();
    places.sort_unstable_by(f64::total_cmp);
    places.array_windows().map(|[a, b]| b - a).filter(|gap| gap.is_normal()).reduce(f64::min)
}
