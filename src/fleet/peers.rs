//! Units that were measured at the same points, compared row by row with no model. A model trained on a bad reading
//! bends to it, and in a short table then shows no trace of it; but the other units did not read it.

use crate::dataset::Dataset;
use crate::linalg::{ascending_order, median, square_norm};
use crate::model::Scaling;

const FEWEST_PEERS: usize = 3;
const FEWEST_ROWS: usize = 5;
/// A spike stands this many times above the scatter of all the units, and this many times above its own unit's.
const ABOVE_FLEET: f64 = 8.0;
const ABOVE_OWN: f64 = 5.0;
/// Differences below this fraction of a column's standard deviation are rounding.
const LEAST_SCATTER: f64 = 1e-4;
/// The scatter at a row is pooled with this many rows on each side of it in value.
const NEARBY: usize = 2;

pub struct Peers(Vec<Column>);

struct Column {
    /// The median of each row.
    middle: Vec<f64>,
    /// The usual rms by which a unit strays from a line through those.
    scatter: f64,
    /// The same about each row, for noise that grows with the reading.
    local_scatters: Vec<f64>,
}

impl Column {
    fn new(units: &[&Vec<f64>]) -> Self {
        let rows = units[0].len();
        let middle: Vec<f64> =
            (0..rows).map(|row| median(&units.iter().map(|unit| unit[row]).collect::<Vec<_>>())).collect();
        let strays: Vec<Vec<f64>> = units.iter().map(|unit| strays(unit, &middle)).collect();
        // A unit that is the median does not stray at all, so one more is counted as straying far.
        let scatters: Vec<f64> = strays.iter().map(|strays| rms(strays)).chain([f64::MAX]).collect();
        let scatter = median(&scatters).max(LEAST_SCATTER * Scaling::standardising(&middle).scale);
        let (order, mut local_scatters) = (ascending_order(&middle), vec![0.0; rows]);
        for (rank, &row) in order.iter().enumerate() {
            let nearby = &order[rank.saturating_sub(NEARBY)..rows.min(rank + NEARBY + 1)];
            local_scatters[row] = robust_rms(strays.iter().flat_map(|strays| nearby.iter().map(|&row| strays[row])));
        }
        Self { middle, scatter, local_scatters }
    }
}

impl Peers {
    /// Those of `units` that have the shape of `like`, if they are enough to outvote one.
    pub fn new(like: &Dataset, units: &[&Dataset]) -> Option<Self> {
        let shape = |data: &Dataset| (data.rows(), data.inputs().columns(), data.targets().columns());
        let is_peer =
            |data: &Dataset| shape(data) == shape(like) && data.reading_count() == data.targets().values().len();
        let units: Vec<_> = units.iter().filter(|data| is_peer(data)).map(|data| columns(data)).collect();
        let of_column = |column: usize| Column::new(&units.iter().map(|unit| &unit[column]).collect::<Vec<_>>());
        let is_enough = units.len() >= FEWEST_PEERS && like.rows() >= FEWEST_ROWS && is_peer(like);
        is_enough.then(|| Self((0..units[0].len()).map(of_column).collect()))
    }

    /// How many times the usual a unit strays, in its worst column.
    pub fn scatter(&self, data: &Dataset) -> f64 {
        let pairs = columns(data).into_iter().zip(&self.0).filter(|(own, column)| own.len() == column.middle.len());
        pairs.map(|(own, column)| rms(&strays(&own, &column.middle)) / column.scatter).fold(0.0, f64::max)
    }

    /// A unit's rows that the others contradict.
    pub fn spikes(&self, data: &Dataset) -> Vec<usize> {
        let mut rows = Vec::new();
        for (own, Column { middle, scatter, local_scatters }) in columns(data).iter().zip(&self.0) {
            let strays = strays(own, middle);
            let least = ABOVE_OWN * robust_rms(strays.iter().copied());
            let is_spike = |&row: &usize| strays[row].abs() > least.max(ABOVE_FLEET * scatter.max(local_scatters[row]));
            rows.extend((0..strays.len()).filter(is_spike));
        }
        rows
    }
}

/// By the median, as if the values were normal.
fn robust_rms(values: impl Iterator<Item = f64>) -> f64 {
    1.48 * median(&values.map(f64::abs).collect::<Vec<_>>())
}

fn columns(data: &Dataset) -> Vec<Vec<f64>> {
    [data.inputs(), data.targets()]
        .iter()
        .flat_map(|matrix| (0..matrix.columns()).map(|at| matrix.column(at).collect()))
        .collect()
}

fn rms(values: &[f64]) -> f64 {
    (square_norm(values) / values.len() as f64).sqrt()
}

/// What is left of `values` after their own gain and offset against `middle`. Those come from medians, between the
/// upper and the lower half of the range, so that a spike cannot tilt them.
fn strays(values: &[f64], middle: &[f64]) -> Vec<f64> {
    let order = ascending_order(middle);
    let pairs =
        order.iter().zip(&order[order.len().div_ceil(2)..]).filter(|(low, high)| middle[**high] > middle[**low]);
    let gains: Vec<f64> =
        pairs.map(|(&low, &high)| (values[high] - values[low]) / (middle[high] - middle[low])).collect();
    let gain = median(&gains);
    let left: Vec<f64> = values.iter().zip(middle).map(|(value, middle)| value - gain * middle).collect();
    let offset = median(&left);
    left.iter().map(|left| left - offset).collect()
}
