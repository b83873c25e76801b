//! The evidence as inline SVG: each replayed unit's worst error, by the length of the plan.

use crate::retrain::{Evidence, Status, brief};
use maud::{Html, html};

const LEFT: f64 = 64.0;
const RIGHT: f64 = 672.0;
const TOP: f64 = 28.0;
const BOTTOM: f64 = 280.0;
/// The axis spans at most these shares of the limit. An error beyond them is drawn at the edge.
const SHARES: [f64; 2] = [1e-3, 1e3];

/// Shapes as well as colours tell the outcomes apart, since it may be printed in black.
fn mark(x: f64, y: f64, status: Status, error: f64) -> Html {
    let at = |shape: &str| format!("M{x:.1} {y:.1}{shape}");
    let ring = "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0";
    match (status, error > 1.0) {
        (Status::Ok, false) => html! { path d=(at(ring)) fill="#1a7f4b" {} },
        (Status::Ok, true) => html! { path d=(at("m-4-4l8 8m0-8l-8 8")) stroke="#c0271d" stroke-width="2" {} },
        _ => html! { path d=(at(ring)) fill="#fff" stroke="#555" {} },
    }
}

pub fn chart(evidence: &Evidence) -> Html {
    let steps = &evidence.steps;
    let log = |share: f64| share.clamp(SHARES[0], SHARES[1]).log10();
    let logs = steps.iter().flat_map(|step| &step.worst_errors).map(|&error| log(error));
    let (low, high) = logs.fold((-0.3, 0.3), |(low, high), own| (own.min(low), own.max(high)));
    let (low, high) = (low - 0.1, high + 0.1);
    let y = |share: f64| (BOTTOM - (BOTTOM - TOP) * (log(share) - low) / (high - low)).round();
    let width = (RIGHT - LEFT) / steps.len() as f64;
    let x = |step: usize| (LEFT + width * (step as f64 + 0.5)).round();
    // Side by side, so that units with like errors do not hide each other.
    let offset = |unit: usize| 0.6 * width * ((unit as f64 + 0.5) / evidence.units.len() as f64 - 0.5);
    let digits: &[f64] = if high - low > 3.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
    let ticks = (-3..=3).flat_map(|power| digits.iter().map(move |digit| digit * 10f64.powi(power)));
    let ticks = ticks.filter(|tick| (low..high).contains(&tick.log10()));
    let recommended = steps.iter().position(|step| Some(step.points) == evidence.recommended.as_ref().map(Vec::len));
    let legend = [("passed", Status::Ok, 0.0), ("not passed", Status::Failed, 0.0), ("false accept", Status::Ok, 2.0)];
    html! {
        svg viewBox="0 0 680 326" role="img" aria-label="Each unit's worst error, by the number of points measured" {
            @if let Some(at) = recommended {
                rect x=((x(at) - width / 2.0).round()) y=(TOP) width=(width.round()) height=(BOTTOM - TOP) fill="#e3eefa" {}
            }
            @for tick in ticks {
                line x1=(LEFT) x2=(RIGHT) y1=(y(tick)) y2=(y(tick)) stroke="#ddd" {}
                text x=(LEFT - 6.0) y=(y(tick) + 4.0) text-anchor="end" { (brief(tick, 1)) }
            }
            line x1=(LEFT) x2=(RIGHT) y1=(y(1.0)) y2=(y(1.0)) stroke="#c0271d" stroke-dasharray="6 3" {}
            text x=(RIGHT) y=(y(1.0) - 5.0) text-anchor="end" fill="#c0271d" { "limit" }
            line x1=(LEFT) x2=(RIGHT) y1=(BOTTOM) y2=(BOTTOM) stroke="#1a1a1a" {}
            @for (at, step) in steps.iter().enumerate() {
                text x=(x(at)) y=(BOTTOM + 17.0) text-anchor="middle" { (step.points) }
                @for (unit, ((name, &error), &status)) in evidence.units.iter().zip(&step.worst_errors).zip(&step.statuses).enumerate() {
                    g {
                        title { (name) ": " (brief(error, 3)) ", " (status.as_str()) }
                        (mark(x(at) + offset(unit), y(error), status, error))
                    }
                }
            }
            @for (at, (name, status, error)) in legend.into_iter().enumerate() {
                @let left = LEFT + 4.0 + 110.0 * at as f64;
                (mark(left, 10.0, status, error))
                text x=(left + 10.0) y="14" { (name) }
            }
            text x=((LEFT + RIGHT) / 2.0) y="320" text-anchor="middle" { "Points measured" }
            text transform="rotate(-90)" x=(-(TOP + BOTTOM) / 2.0) y="14" text-anchor="middle" { "Worst error ÷ limit" }
        }
    }
}
