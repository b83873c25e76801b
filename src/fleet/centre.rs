//! The unit to train on. Steps from a central unit are short, and a faulty unit is seldom central.

use crate::dataset::{Dataset, name_key};
use crate::error::Result;
use crate::linalg::{ascending_order, median, order_by};
use crate::model::Scaling;
use crate::random::sample_rows;

/// The units that are compared, and the ranks at which their columns are.
const MOST_CANDIDATES: usize = 101;
const RANKS: usize = 17;

/// The places of the fully measured units among `units`, the most central first. Each comes with its number of usable
/// readings. `sort` gives those in a canonical order, and is asked only for a sample, since a fleet may be large.
pub fn by_centrality(units: &[(&Dataset, usize)], sort: fn(&Dataset) -> Result<Dataset>) -> Result<Vec<usize>> {
    // A unit with the wrong columns must not set the pattern, however many rows it has.
    let all: Vec<_> = units.iter().map(|(data, _)| columns(data)).collect();
    let order = order_by(all.len(), &|a, b| all[a].cmp(&all[b]));
    let Some(usual) = order.chunk_by(|&a, &b| all[a] == all[b]).max_by_key(|same| same.len()) else {
        return Ok(Vec::new());
    };
    let mut places = usual.to_vec();
    // Full is nearly the median of those with at least half the most, so a test that was run twice is not the only choice.
    let counts: Vec<f64> = units.iter().map(|&(_, count)| count as f64).collect();
    let most = places.iter().map(|&at| counts[at]).fold(0.0, f64::max);
    let fewer = |at: &usize| (2.0 * counts[*at] >= most).then(|| -counts[*at]);
    let full = -median(&places.iter().filter_map(fewer).collect::<Vec<_>>());
    places.retain(|&at| counts[at] >= 0.9 * full);
    let places: Vec<usize> = sample_rows(places.len(), MOST_CANDIDATES).into_iter().map(|at| places[at]).collect();

    let mut profiles = Vec::new();
    for &at in &places {
        profiles.push(profile(&sort(units[at].0)?));
    }
    let across = |at: usize| median(&profiles.iter().map(|profile| profile[at]).collect::<Vec<_>>());
    let middle: Vec<f64> = (0..profiles[0].len()).map(across).collect();
    let distance = |profile: &Vec<f64>| -> f64 {
        let of_column = |(own, middle): (&[f64], &[f64])| {
            let spread = Scaling::standardising(&middle[..RANKS]).scale;
            let levels: f64 = own[..RANKS].iter().zip(middle).map(|(a, b)| ((a - b) / spread).powi(2)).sum();
            levels / RANKS as f64 + ((own[RANKS] - middle[RANKS]) / spread).powi(2)
        };
        profile.chunks(RANKS + 1).zip(middle.chunks(RANKS + 1)).map(of_column).sum()
    };
    Ok(ascending_order(&profiles.iter().map(distance).collect::<Vec<_>>()).into_iter().map(|at| places[at]).collect())
}

fn columns(data: &Dataset) -> (usize, usize, Vec<String>) {
    let names = data.input_names().into_iter().chain(data.target_names()).flatten().map(|name| name_key(name));
    (data.inputs().columns(), data.targets().columns(), names.collect())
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
            (values.array_windows().map(|[a, b]| (b - a).powi(2)).sum::<f64>() / values.len().max(1) as f64).sqrt(),
        );
    }
    profile
}
