//! The unit to train on. Steps from a central unit are short, and a faulty unit is seldom central.

use super::peers::Peers;
use crate::checksum::crc32;
use crate::dataset::{Dataset, name_key};
use crate::linalg::{ascending_order, median};
use crate::model::Scaling;
use crate::random::sample_rows;

/// A unit with this share of the readings that the fullest units have is measured in full.
const FULL: f64 = 0.8;
/// A unit with over this many times the readings of the others is the only full one.
const MOST_SURPLUS: f64 = 2.5;
/// A unit that strays from its peers by this many times the usual is noisy, or has a bad reading.
const MOST_SCATTER: f64 = 3.0;
const MOST_CANDIDATES: usize = 101;
/// Columns are compared at this many ranks, so that neither the order nor the number of the rows matters.
const RANKS: usize = 17;

pub fn most_central<'a>(units: &[(&'a str, &'a Dataset)]) -> Option<(&'a str, &'a Dataset)> {
    // A unit with the wrong columns must not set the pattern, however many rows it has.
    let usual = median(&units.iter().map(|(_, data)| columns(data)).collect::<Vec<_>>());
    let mut units: Vec<_> = units.iter().copied().filter(|(_, data)| columns(data) == usual).collect();
    // One or two units with more rows than the rest, as from a test that was run twice, must not be the only choice.
    let counts: Vec<f64> = units.iter().map(|(_, data)| -(data.reading_count() as f64)).collect();
    let order = ascending_order(&counts);
    let most = -counts[*order.first()?];
    let full = order.iter().take(3).map(|&at| -counts[at]).rfind(|count| MOST_SURPLUS * count >= most)?;
    units.retain(|(_, data)| data.reading_count() as f64 >= FULL * full);
    let units: Vec<_> = sample_rows(units.len(), MOST_CANDIDATES).into_iter().map(|at| units[at]).collect();

    let profiles: Vec<Vec<f64>> = units.iter().map(|(_, data)| profile(data)).collect();
    let across = |at: usize| median(&profiles.iter().map(|profile| profile[at]).collect::<Vec<_>>());
    let middle: Vec<f64> = (0..profiles[0].len()).map(across).collect();
    let distance = |profile: &Vec<f64>| -> f64 {
        let pairs = profile.chunks(RANKS + 1).zip(middle.chunks(RANKS + 1));
        let of_column = |(own, middle): (&[f64], &[f64])| {
            let spread = Scaling::standardising(&middle[..RANKS]).scale;
            let levels: f64 = own[..RANKS].iter().zip(middle).map(|(a, b)| ((a - b) / spread).powi(2)).sum();
            levels / RANKS as f64 + ((own[RANKS] - middle[RANKS]) / spread).powi(2)
        };
        pairs.map(of_column).sum()
    };
    let order = ascending_order(&profiles.iter().map(distance).collect::<Vec<_>>());
    let peers = Peers::new(units[order[0]].1, &units.iter().map(|(_, data)| *data).collect::<Vec<_>>());
    let is_steady = |&at: &usize| peers.as_ref().is_none_or(|peers| peers.scatter(units[at].1) <= MOST_SCATTER);
    Some(units[order.iter().copied().find(is_steady).unwrap_or(order[0])])
}

/// A number that is the same for units with the same columns.
fn columns(data: &Dataset) -> f64 {
    let names = data.input_names().into_iter().chain(data.target_names()).flatten().map(|name| name_key(name));
    let widths = format!("{} {}", data.inputs().columns(), data.targets().columns());
    crc32(names.fold(widths, |all, name| all + "\n" + &name).as_bytes()).into()
}

/// For each column its quantiles, and then its rms change from row to row, which shows noise and scrambling.
fn profile(data: &Dataset) -> Vec<f64> {
    let inputs = (0..data.inputs().columns()).map(|input| data.inputs().column(input).collect::<Vec<_>>());
    let targets = (0..data.targets().columns()).map(|target| {
        (0..data.rows()).filter(|&row| data.is_measured(row, target)).map(|row| data.targets()[(row, target)]).collect()
    });
    let mut profile = Vec::new();
    for values in inputs.chain(targets) {
        let order = ascending_order(&values);
        let at_rank =
            |rank: usize| order.get(rank * order.len().saturating_sub(1) / (RANKS - 1)).map_or(0.0, |&at| values[at]);
        profile.extend((0..RANKS).map(at_rank));
        profile.push(
            (values.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f64>() / values.len().max(1) as f64)
                .sqrt(),
        );
    }
    profile
}
