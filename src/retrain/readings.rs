//! A unit's rows in one canonical order, so that the order in which they were logged can change nothing.

use crate::dataset::Dataset;
use crate::error::{Result, ensure};
use crate::linalg::{Matrix, median, order_by};
use crate::model::{Model, Scaled};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

/// Rows in scaled values, sorted by inputs and then targets. Identical rows are merged, and their precisions added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Readings {
    pub inputs: Matrix,
    pub targets: Matrix,
    /// Zero where a target was not measured.
    pub precisions: Matrix,
    /// The dataset's row numbers, and where those of each merged row end.
    numbers: Vec<usize>,
    ends: Vec<usize>,
}

/// A dataset, split by what is done with each row.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub fitted: Readings,
    pub verification: Readings,
    /// The dataset's rows that hold a meter's overload mark.
    pub overloads: Vec<usize>,
}

/// SCPI meters report an overload as ±9.9E+37, and a missing value as 9.91E+37. Either may have passed through a float.
pub fn has_overload(data: &Dataset, row: usize) -> bool {
    data.inputs().row(row).iter().chain(data.targets().row(row)).any(|value| (9.89e37..9.92e37).contains(&value.abs()))
}

pub fn compare(a: &[f64], b: &[f64]) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

impl Unit {
    pub fn new(model: &Model, data: &Dataset) -> Result<Self> {
        let scaled = model.scale(data)?;
        let (mut fitted, mut verification, mut overloads) = (Vec::with_capacity(data.rows()), Vec::new(), Vec::new());
        for row in 0..data.rows() {
            match () {
                () if has_overload(data, row) => overloads.push(row),
                () if data.is_verification_row(row) => verification.push(row),
                () if data.is_fitted(row) => fitted.push(row),
                () => {}
            }
        }
        ensure!(!fitted.is_empty(), InvalidData, "every row holds a meter's overload mark (9.9E+37)");
        let weight = |row, target| scaled.weights.as_ref().map_or(1.0, |weights| weights[(row, target)]);
        Ok(Self {
            fitted: Readings::new(&scaled, fitted, weight),
            verification: Readings::new(&scaled, verification, |row, target| data.is_measured(row, target).into()),
            overloads,
        })
    }
}

impl From<Readings> for Unit {
    fn from(fitted: Readings) -> Self {
        Self { verification: fitted.select(&[]), fitted, overloads: Vec::new() }
    }
}

impl Readings {
    fn new(data: &Scaled, rows: Vec<usize>, precision: impl Fn(usize, usize) -> f64) -> Self {
        let Scaled { inputs, targets, .. } = data;
        let precisions = |row| (0..targets.columns()).map(|target| precision(row, target)).collect::<Vec<_>>();
        let by_values = |a: usize, b: usize| {
            compare(inputs.row(a), inputs.row(b)).then_with(|| compare(targets.row(a), targets.row(b)))
        };
        let by_all = |a, b| by_values(a, b).then_with(|| compare(&precisions(a), &precisions(b)));
        let numbers: Vec<usize> =
            order_by(rows.len(), &|a, b| by_all(rows[a], rows[b])).iter().map(|&at| rows[at]).collect();
        let groups: Vec<&[usize]> = numbers.chunk_by(|&a, &b| by_values(a, b).is_eq()).collect();
        let of_first = |all: &Matrix| Matrix::from_fn(groups.len(), all.columns(), |at, j| all[(groups[at][0], j)]);
        let summed = |at: usize, target| groups[at].iter().map(|&row| precision(row, target)).sum();
        Self {
            inputs: of_first(inputs),
            targets: of_first(targets),
            precisions: Matrix::from_fn(groups.len(), targets.columns(), summed),
            ends: running_totals(groups.iter().map(|group| group.len())),
            numbers,
        }
    }

    /// Rows that were never a dataset. They must be sorted already.
    pub fn simulated(inputs: Matrix, targets: Matrix, precisions: Matrix) -> Self {
        let rows = inputs.rows();
        Self { inputs, targets, precisions, numbers: (0..rows).collect(), ends: (1..=rows).collect() }
    }

    /// As if these rows were a dataset of their own.
    pub fn renumbered(self) -> Self {
        Self::simulated(self.inputs, self.targets, self.precisions)
    }

    pub fn rows(&self) -> usize {
        self.inputs.rows()
    }

    /// The dataset's rows that were merged into this one.
    #[inline(always)]
    pub fn numbers(&self, row: usize) -> &[usize] {
        &self.numbers[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    #[inline(always)]
    pub fn is_measured(&self, row: usize, target: usize) -> bool {
        self.precisions[(row, target)] > 0.0
    }

    /// The rows that hold a reading of this target.
    pub fn measured(&self, target: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.rows()).filter(move |&row| self.is_measured(row, target))
    }

    /// The median precision of a target's readings.
    pub fn usual_precision(&self, target: usize) -> f64 {
        let precisions = self.measured(target).map(|row| self.precisions[(row, target)]);
        if precisions.clone().all(|precision| precision == 1.0) { 1.0 } else { median(&precisions.collect::<Vec<_>>()) }
    }

    pub fn reading_count(&self) -> usize {
        self.precisions.values().iter().filter(|&&precision| precision > 0.0).count()
    }

    /// Whether it was measured at this row's inputs more than once.
    pub fn is_repeated(&self, row: usize) -> bool {
        let is_same = |other: usize| other < self.rows() && self.inputs.row(other) == self.inputs.row(row);
        self.numbers(row).len() > 1 || is_same(row.wrapping_sub(1)) || is_same(row + 1)
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            inputs: self.inputs.select_rows(rows),
            targets: self.targets.select_rows(rows),
            precisions: self.precisions.select_rows(rows),
            numbers: rows.iter().flat_map(|&row| self.numbers(row)).copied().collect(),
            ends: running_totals(rows.iter().map(|&row| self.numbers(row).len())),
        }
    }

    /// `rows` must be sorted.
    pub fn without(&self, rows: &[usize]) -> Self {
        self.select(&(0..self.rows()).filter(|row| rows.binary_search(row).is_err()).collect::<Vec<_>>())
    }

    /// An order of units that depends on their values alone.
    pub fn compare(&self, other: &Self) -> Ordering {
        compare(self.targets.values(), other.targets.values())
            .then_with(|| compare(self.inputs.values(), other.inputs.values()))
            .then_with(|| compare(self.precisions.values(), other.precisions.values()))
    }

    /// For training, with each target's precisions times its `balance`.
    pub fn scaled(&self, balance: &[f64]) -> Scaled {
        let weights = Matrix::from_fn(self.rows(), balance.len(), |row, m| balance[m] * self.precisions[(row, m)]);
        Scaled { inputs: self.inputs.clone(), targets: self.targets.clone(), weights: Some(weights) }
    }

    /// Whether the parts of a loaded value fit each other and a model of these widths.
    pub fn is_whole(&self, inputs: usize, targets: usize) -> bool {
        let rows = self.rows();
        self.inputs.has_shape(rows, inputs)
            && self.targets.has_shape(rows, targets)
            && self.precisions.has_shape(rows, targets)
            && self.precisions.values().iter().all(|&precision| precision >= 0.0)
            && self.ends.len() == rows
            && [&[0], &self.ends[..]].concat().is_sorted_by(|a, b| a < b)
            && self.ends.last() == Some(&self.numbers.len())
    }
}

fn running_totals(counts: impl Iterator<Item = usize>) -> Vec<usize> {
    let add = |total: &mut usize, count| {
        *total += count;
        Some(*total)
    };
    counts.scan(0, add).collect()
}
