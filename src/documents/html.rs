//! What the printable documents share. maud escapes every text that is put in them.

use crate::model::Model;
use crate::retrain::{Tolerance, brief};
use maud::{DOCTYPE, Html, html};

/// One file that loads nothing and runs nothing.
pub fn document(title: &str, body: Html) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (Html::from_already_escaped_const(include_str!("style.css"))) }
            }
            body { main { h1 { (title) } (body) } }
        }
    };
    page.into_string() + "\n"
}

/// The first cell of each row heads it.
pub fn table(headings: &[impl AsRef<str>], rows: impl Iterator<Item = Vec<String>>) -> Html {
    html! {
        table {
            thead { tr { @for heading in headings { th scope="col" { (heading.as_ref()) } } } }
            tbody { @for row in rows { tr { th scope="row" { (row[0]) } @for cell in &row[1..] { td { (cell) } } } } }
        }
    }
}

pub fn percent(share: f64) -> String {
    format!("{}%", brief(100.0 * share, 3))
}

/// The columns' names, each with its unit of measure where that is known and says more.
pub fn headings(model: &Model, input_units: &[String], target_units: &[String]) -> [Vec<String>; 2] {
    let heading = |name: String, unit: Option<&String>| match unit
        .map(|unit| unit.trim_matches(['[', ']', '(', ')']))
        .filter(|unit| !name.contains(unit))
    {
        Some(unit) => format!("{name} ({unit})"),
        None => name,
    };
    [
        (0..model.input_scaling().len()).map(|at| heading(model.input_label(at), input_units.get(at))).collect(),
        (0..model.target_scaling().len()).map(|at| heading(model.target_label(at), target_units.get(at))).collect(),
    ]
}

/// A line for each target.
pub fn limits(tolerance: &Tolerance, targets: &[String]) -> Html {
    let kinds = [
        (&tolerance.max, "worst error", ""),
        (&tolerance.percent_of_span, "worst error", "% of the span"),
        (&tolerance.percent_of_reading, "worst error", "% of the reading"),
        (&tolerance.rms, "rms error", ""),
    ];
    let of_target = |at: usize| {
        let limits = kinds.iter().filter_map(|(limits, error, of)| {
            Some(format!("{error} at most {}{of}", brief(*limits.as_ref()?.iter().cycle().nth(at)?, 15)))
        });
        limits.collect::<Vec<_>>().join("; ")
    };
    html! { @for (at, name) in targets.iter().enumerate() { div { (name) ": " (of_target(at)) } } }
}
