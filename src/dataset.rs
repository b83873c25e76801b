//! Inputs and targets, valid by construction.

use crate::error::{Result, ensure, fault};
use crate::limits;
use crate::linalg::{Matrix, ascending};

/// Rows of inputs with their targets: at least one reading, and every number in use finite.
///
/// ```
/// use mlp_retrain::Dataset;
/// let data = Dataset::from_rows(&[[0.0], [0.5], [1.0]], &[[0.0], [0.25], [1.0]])?;
/// assert_eq!(data.rows(), 3);
/// # Ok::<(), mlp_retrain::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    inputs: Matrix,
    targets: Matrix,
    deviations: Option<Matrix>,
    row_weights: Option<Vec<f64>>,
    verify: Vec<usize>,
    input_names: Option<Vec<String>>,
    target_names: Option<Vec<String>>,
}

impl Dataset {
    /// Every target measured, and all equally well.
    pub fn new(inputs: Matrix, targets: Matrix) -> Result<Self> {
        Self::with_deviations(inputs, targets, None)
    }

    /// [`Dataset::new`] from rows.
    pub fn from_rows<I: AsRef<[f64]>, T: AsRef<[f64]>>(inputs: &[I], targets: &[T]) -> Result<Self> {
        Self::new(Matrix::from_rows(inputs)?, Matrix::from_rows(targets)?)
    }

    /// With a standard deviation per reading, shaped like `targets`. Infinity means "not measured": that target is
    /// ignored, whatever it holds, and is stored as 0.
    pub fn with_deviations(inputs: Matrix, mut targets: Matrix, deviations: Option<Matrix>) -> Result<Self> {
        let (rows, target_rows, columns) = (inputs.rows(), targets.rows(), targets.columns());
        ensure!(rows == target_rows, InvalidData, "there are {rows} rows of inputs but {target_rows} rows of targets");
        ensure!(rows > 0, InvalidData, "the dataset is empty: it has no rows");
        ensure!(inputs.columns() > 0 && columns > 0, InvalidData, "each row needs at least one input and one target");
        if let Some(deviations) = &deviations {
            let shape = (deviations.rows(), deviations.columns());
            ensure!(shape == (rows, columns), InvalidData, "deviations must be {rows} × {columns}, like the targets");
            for (at, (&deviation, target)) in deviations.values().iter().zip(targets.values_mut()).enumerate() {
                let (row, column) = (at / columns, at % columns);
                ensure!(deviation > 0.0, InvalidData, "deviations[{row}][{column}] is {deviation}; it must be above 0");
                if deviation == f64::INFINITY {
                    *target = 0.0;
                }
            }
            let any_measured = deviations.values().iter().any(|deviation| deviation.is_finite());
            ensure!(any_measured, InvalidData, "the dataset is empty: no target was measured");
        }
        check_finite("inputs", &inputs)?;
        check_finite("targets", &targets)?;
        let (row_weights, verify, input_names, target_names) = Default::default();
        Ok(Self { inputs, targets, deviations, row_weights, verify, input_names, target_names })
    }

    /// Names the columns. Where both a dataset and a model have names, they must agree.
    pub fn with_names(self, input_names: Option<Vec<String>>, target_names: Option<Vec<String>>) -> Result<Self> {
        check_name_count("input", input_names.as_deref(), self.inputs.columns())?;
        check_name_count("target", target_names.as_deref(), self.targets.columns())?;
        Ok(Self { input_names, target_names, ..self })
    }

    /// Counts each row that many times in the error.
    pub fn with_row_weights(self, weights: Vec<f64>) -> Result<Self> {
        let (count, rows) = (weights.len(), self.rows());
        ensure!(count == rows, InvalidData, "there are {count} row weights for {rows} rows");
        for (row, weight) in weights.iter().enumerate() {
            let usable = weight.is_finite() && *weight >= 0.0;
            ensure!(usable, InvalidData, "the weight of row {row} is {weight}; it must be finite and at least 0");
        }
        Self { row_weights: Some(weights), ..self }.with_something_to_fit()
    }

    /// Marks rows for verification: they are judged and never fitted.
    pub fn with_verification_rows(self, mut rows: Vec<usize>) -> Result<Self> {
        rows = ascending(&rows);
        rows.dedup();
        self.check_rows(&rows)?;
        Self { verify: rows, ..self }.with_something_to_fit()
    }

    /// The given rows in the given order, such as those of a measuring plan.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        self.check_rows(rows)?;
        let deviations = self.deviations.as_ref().map(|deviations| deviations.select_rows(rows));
        Self {
            row_weights: self.row_weights.as_ref().map(|weights| rows.iter().map(|&row| weights[row]).collect()),
            verify: (0..rows.len()).filter(|&at| self.is_verification_row(rows[at])).collect(),
            input_names: self.input_names.clone(),
            target_names: self.target_names.clone(),
            ..Self::with_deviations(self.inputs.select_rows(rows), self.targets.select_rows(rows), deviations)?
        }
        .with_something_to_fit()
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.inputs.rows()
    }

    /// One row of inputs per pattern.
    pub fn inputs(&self) -> &Matrix {
        &self.inputs
    }

    /// One row of targets per pattern.
    pub fn targets(&self) -> &Matrix {
        &self.targets
    }

    /// The standard deviation of each reading, if given.
    pub fn deviations(&self) -> Option<&Matrix> {
        self.deviations.as_ref()
    }

    /// The weight of each row, if given.
    pub fn row_weights(&self) -> Option<&[f64]> {
        self.row_weights.as_deref()
    }

    /// The rows marked for verification, in ascending order.
    pub fn verification_rows(&self) -> &[usize] {
        &self.verify
    }

    /// The names of the input columns, if given.
    pub fn input_names(&self) -> Option<&[String]> {
        self.input_names.as_deref()
    }

    /// The names of the target columns, if given.
    pub fn target_names(&self) -> Option<&[String]> {
        self.target_names.as_deref()
    }

    /// Whether this target of this row holds a reading.
    pub fn is_measured(&self, row: usize, target: usize) -> bool {
        self.deviations.as_ref().is_none_or(|deviations| deviations[(row, target)].is_finite())
    }

    pub(crate) fn is_verification_row(&self, row: usize) -> bool {
        self.verify.binary_search(&row).is_ok()
    }

    /// How many times a reading counts in a fit, before its deviation is considered.
    pub(crate) fn count(&self, row: usize, target: usize) -> f64 {
        let fitted = self.is_measured(row, target) && !self.is_verification_row(row);
        f64::from(fitted) * self.row_weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn is_fitted(&self, row: usize) -> bool {
        (0..self.targets.columns()).any(|target| self.count(row, target) > 0.0)
    }

    /// The number of readings that are fitted.
    pub(crate) fn reading_count(&self) -> usize {
        (0..self.rows())
            .map(|row| (0..self.targets.columns()).filter(|&target| self.count(row, target) > 0.0).count())
            .sum()
    }

    /// With some readings replaced, each given by its row, its target and its new value.
    pub(crate) fn mended(mut self, readings: &[(usize, usize, f64)]) -> Self {
        readings.iter().for_each(|&(row, target, value)| self.targets[(row, target)] = value);
        self
    }

    /// The same rows, so that their numbers hold, with some given no weight.
    pub(crate) fn without_rows(&self, rows: &[usize]) -> Result<Self> {
        if rows.is_empty() {
            return Ok(self.clone());
        }
        let mut weights = self.row_weights.clone().unwrap_or_else(|| vec![1.0; self.rows()]);
        rows.iter().for_each(|&row| weights[row] = 0.0);
        self.clone().with_row_weights(weights)
    }

    /// Each reading's weight in a fit, or `None` if all are 1. `by_deviation` maps a target and a deviation to a factor.
    pub(crate) fn weights(&self, by_deviation: impl Fn(usize, f64) -> f64) -> Option<Matrix> {
        if self.deviations.is_none() && self.row_weights.is_none() && self.verify.is_empty() {
            return None;
        }
        Some(Matrix::from_fn(self.rows(), self.targets.columns(), |row, target| match self.count(row, target) {
            0.0 => 0.0,
            count => count * self.deviations.as_ref().map_or(1.0, |all| by_deviation(target, all[(row, target)])),
        }))
    }

    fn check_rows(&self, rows: &[usize]) -> Result<()> {
        let count = self.rows();
        match rows.iter().find(|&&row| row >= count) {
            Some(row) => {
                Err(fault!(InvalidData, "there is no row {row}: the dataset has {count} rows, numbered from 0"))
            }
            None => Ok(()),
        }
    }

    fn with_something_to_fit(self) -> Result<Self> {
        let any = (0..self.rows()).any(|row| self.is_fitted(row));
        ensure!(
            any,
            InvalidData,
            "no row is left to fit: each has weight 0, no reading, or is marked for verification"
        );
        Ok(self)
    }
}

pub(crate) fn check_finite(name: &str, matrix: &Matrix) -> Result<()> {
    let Some((row, column)) = matrix.first_beyond(limits::MAGNITUDE) else { return Ok(()) };
    let value = matrix[(row, column)];
    ensure!(value.is_finite(), InvalidData, "{name}[{row}][{column}] is {value}; it must be a finite number");
    Err(fault!(Limit, "{name}[{row}][{column}] is {value:e}, over the limit of {:e}", limits::MAGNITUDE))
}

pub(crate) fn check_name_count(kind: &str, names: Option<&[String]>, columns: usize) -> Result<()> {
    let count = names.map_or(columns, <[String]>::len);
    ensure!(count == columns, InvalidData, "there are {count} {kind} names for {columns} columns");
    Ok(())
}

/// Letter case and outer spaces do not tell a dataset's columns apart.
pub(crate) fn name_key(name: &str) -> String {
    // The host has Unicode's tables already, and the core is spared 10 kB.
    #[cfg(all(target_arch = "wasm32", feature = "js"))]
    return js_sys::JsString::from(name.trim()).to_lower_case().into();
    #[cfg(not(all(target_arch = "wasm32", feature = "js")))]
    name.trim().to_lowercase()
}
