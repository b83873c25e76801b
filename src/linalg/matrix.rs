//! A plain row-major matrix.

use super::product::{View, multiply, multiply_transposed};
use crate::error::{Error, Result, ensure};
use crate::limits;
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};
use std::ops::{Index, IndexMut};

/// A row-major matrix of `f64`. An index outside it panics. It converts to and from nalgebra's `DMatrix`.
///
/// ```
/// let matrix = mlp_retrain::Matrix::from_rows(&[[1.0, 2.0], [3.0, 4.0]])?;
/// assert_eq!(matrix[(1, 0)], 3.0);
/// # Ok::<(), mlp_retrain::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(usize, usize, Vec<f64>)", into = "(usize, usize, Vec<f64>)")]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

impl Matrix {
    /// Takes `values` row by row.
    pub fn new(rows: usize, columns: usize, values: Vec<f64>) -> Result<Self> {
        Self::check_size(rows, columns)?;
        let count = values.len();
        ensure!(count == rows * columns, InvalidData, "a {rows} × {columns} matrix cannot hold {count} values");
        Ok(Self { rows, columns, values })
    }

    /// Copies rows of equal length.
    pub fn from_rows<R: AsRef<[f64]>>(rows: &[R]) -> Result<Self> {
        let columns = rows.first().map_or(0, |row| row.as_ref().len());
        for (index, row) in rows.iter().enumerate() {
            let length = row.as_ref().len();
            ensure!(length == columns, InvalidData, "row {index} has {length} values, but row 0 has {columns}");
        }
        Self::new(rows.len(), columns, rows.iter().flat_map(AsRef::as_ref).copied().collect())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// All values, row by row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// All values, row by row.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// One row. Panics if there is no such row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        assert!(row < self.rows, "the row is outside the matrix");
        &self.values[row * self.columns..][..self.columns]
    }

    /// One column, top to bottom. Reading it panics if there is no such column.
    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        (0..self.rows).map(move |row| self[(row, column)])
    }

    #[inline(always)]
    #[track_caller]
    fn position(&self, row: usize, column: usize) -> usize {
        assert!(row < self.rows && column < self.columns, "the index is outside the matrix");
        row * self.columns + column
    }

    pub(crate) fn check_size(rows: usize, columns: usize) -> Result<()> {
        let (most_rows, most) = (limits::ROWS, limits::CELLS);
        ensure!(rows <= most_rows, Limit, "{rows} rows are over the limit of {most_rows}");
        let cells = rows.saturating_mul(columns);
        ensure!(cells <= most, Limit, "a {rows} × {columns} matrix is over the limit of {most} values");
        Ok(())
    }

    pub(crate) fn has_shape(&self, rows: usize, columns: usize) -> bool {
        (self.rows, self.columns) == (rows, columns)
    }

    pub(crate) fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: vec![0.0; rows * columns] }
    }

    pub(crate) fn from_fn(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> f64) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for row in 0..rows {
            for (column, cell) in matrix.row_mut(row).iter_mut().enumerate() {
                *cell = value(row, column);
            }
        }
        matrix
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    pub(crate) fn push_row(&mut self, row: &[f64]) {
        assert_eq!(row.len(), self.columns);
        self.values.extend_from_slice(row);
        self.rows += 1;
    }

    pub(crate) fn select_rows(&self, rows: &[usize]) -> Self {
        Self::from_fn(rows.len(), self.columns, |row, column| self[(rows[row], column)])
    }

    pub(crate) fn first_columns(&self, columns: usize) -> Self {
        let mut values = Vec::with_capacity(self.rows * columns);
        (0..self.rows).for_each(|row| values.extend_from_slice(&self.row(row)[..columns]));
        Self { rows: self.rows, columns, values }
    }

    pub(crate) fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self[(column, row)])
    }

    /// The row and column of the first value that is NaN, or larger in size than `limit`.
    pub(crate) fn first_beyond(&self, limit: f64) -> Option<(usize, usize)> {
        super::first_beyond(&self.values, limit).map(|at| (at / self.columns, at % self.columns))
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_> {
        View::new(&self.values, self.rows, self.columns, self.columns)
    }

    /// A B.
    pub(crate) fn times(&self, other: &Self) -> Self {
        let mut product = Self::zeros(self.rows, other.columns);
        multiply::<false>(&mut product.values, other.columns, self.view(), other.view());
        product
    }

    /// A Bᵀ.
    pub(crate) fn times_transposed(&self, other: &Self) -> Self {
        let mut product = Self::zeros(self.rows, other.rows);
        multiply_transposed(&mut product.values, other.rows, self.view(), other.view());
        product
    }

    /// A Lᵀ, for a lower triangular L.
    pub(crate) fn times_lower_transposed(&self, lower: &Self) -> Self {
        const BAND: usize = 16;
        let (mut product, size) = (Self::zeros(self.rows, lower.rows), lower.rows);
        for first in (0..size).step_by(BAND).take_while(|_| self.rows > 0) {
            let end = size.min(first + BAND);
            let band = View::new(&lower.values[first * size..], end - first, end, size);
            multiply_transposed(
                &mut product.values[first..],
                size,
                View::new(&self.values, self.rows, end, size),
                band,
            );
        }
        product
    }

    /// A Aᵀ, by its upper half.
    pub(crate) fn gram(&self) -> Self {
        const BAND: usize = 4;
        let Self { rows, columns, values } = self;
        let mut gram = Self::zeros(*rows, *rows);
        for first in (0..*rows).step_by(BAND) {
            let rest = |count| View::new(&values[first * columns..], count, *columns, *columns);
            multiply_transposed(
                &mut gram.values[first * (rows + 1)..],
                *rows,
                rest(BAND.min(rows - first)),
                rest(rows - first),
            );
        }
        gram.mirror_upper_triangle();
        gram
    }

    /// Multiplies each row by its factor.
    pub(crate) fn scale_rows(&mut self, factors: &[f64]) {
        factors.iter().enumerate().for_each(|(row, &factor)| super::scale(self.row_mut(row), factor));
    }

    /// Each value squared.
    pub(crate) fn squared(mut self) -> Self {
        self.values.iter_mut().for_each(|value| *value *= *value);
        self
    }

    pub(crate) fn append(&mut self, below: &Self) {
        assert_eq!(below.columns, self.columns);
        self.values.extend_from_slice(&below.values);
        self.rows += below.rows;
    }

    pub(crate) fn truncate(&mut self, rows: usize) {
        self.rows = self.rows.min(rows);
        self.values.truncate(self.rows * self.columns);
    }

    /// A v.
    pub(crate) fn times_vector(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.rows];
        multiply_transposed(&mut product, 1, self.view(), View::row(vector));
        product
    }

    /// Aᵀ v: the rows, summed with `factors` as their weights.
    pub(crate) fn combine_rows(&self, factors: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.columns];
        multiply::<false>(&mut sum, self.columns, View::row(factors), self.view());
        sum
    }

    /// Copies the upper triangle onto the lower, in bands so that the strided reads stay in the cache.
    pub(crate) fn mirror_upper_triangle(&mut self) {
        const BAND: usize = 16;
        let size = self.columns;
        for first in (0..size).step_by(BAND) {
            for row in first + 1..size {
                let (above, own) = self.values.split_at_mut(row * size);
                for column in first..row.min(first + BAND) {
                    own[column] = above[column * size + row];
                }
            }
        }
    }

    pub(crate) fn add_to_diagonal(&mut self, amount: f64) {
        self.values.iter_mut().step_by(self.columns + 1).for_each(|value| *value += amount);
    }

    pub(crate) fn diagonal(&self) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().step_by(self.columns + 1).copied()
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline(always)]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.values[self.position(row, column)]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        let position = self.position(row, column);
        &mut self.values[position]
    }
}

/// From its rows, its columns, and its values row by row.
impl TryFrom<(usize, usize, Vec<f64>)> for Matrix {
    type Error = Error;

    fn try_from((rows, columns, values): (usize, usize, Vec<f64>)) -> Result<Self> {
        Self::new(rows, columns, values)
    }
}

impl From<Matrix> for (usize, usize, Vec<f64>) {
    fn from(matrix: Matrix) -> Self {
        (matrix.rows, matrix.columns, matrix.values)
    }
}

impl From<&Matrix> for DMatrix<f64> {
    fn from(matrix: &Matrix) -> Self {
        Self::from_row_slice(matrix.rows, matrix.columns, &matrix.values)
    }
}

impl From<Matrix> for DMatrix<f64> {
    fn from(matrix: Matrix) -> Self {
        Self::from(&matrix)
    }
}

/// Refuses a matrix past the [`limits`].
impl TryFrom<&DMatrix<f64>> for Matrix {
    type Error = Error;

    fn try_from(matrix: &DMatrix<f64>) -> Result<Self> {
        let (rows, columns) = matrix.shape();
        Self::check_size(rows, columns)?;
        Ok(Self::from_fn(rows, columns, |row, column| matrix[(row, column)]))
    }
}

/// Refuses a matrix past the [`limits`].
impl TryFrom<DMatrix<f64>> for Matrix {
    type Error = Error;

    fn try_from(matrix: DMatrix<f64>) -> Result<Self> {
        Self::try_from(&matrix)
    }
}
