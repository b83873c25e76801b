//! Eigenvalues and eigenvectors of a symmetric matrix, which are also its singular value decomposition.

use super::Matrix;
use crate::error::{Result, ensure, fault};
use crate::limits;
use nalgebra::{DMatrix, SymmetricEigen};

/// The eigenvalues and eigenvectors of a symmetric matrix.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// From the largest to the most negative.
    pub values: Vec<f64>,
    /// Row `i` is the unit vector of `values[i]`.
    pub vectors: Matrix,
}

impl Eigen {
    /// Decomposes a symmetric matrix.
    pub fn new(matrix: &Matrix) -> Result<Self> {
        let (size, columns) = (matrix.rows(), matrix.columns());
        ensure!(size == columns, InvalidData, "a {size} × {columns} matrix is not square");
        ensure!(size <= limits::DENSE_WEIGHTS, Limit, "the matrix is over the limit of {} rows", limits::DENSE_WEIGHTS);
        ensure!(super::all_finite(matrix.values()), InvalidData, "the matrix has values that are not finite");
        let rounding = 1e-9 * matrix.values().iter().fold(0.0, |largest, value| value.abs().max(largest));
        let is_symmetric = (0..size).all(|i| (0..i).all(|j| (matrix[(i, j)] - matrix[(j, i)]).abs() <= rounding));
        ensure!(is_symmetric, InvalidData, "the matrix is not symmetric");
        Self::of_upper_triangle(matrix)
    }

    /// For a product that is symmetric but for rounding, which cancellation can make large.
    pub(crate) fn of_upper_triangle(matrix: &Matrix) -> Result<Self> {
        let size = matrix.rows();
        ensure!(
            super::all_finite(matrix.values()),
            Numerical,
            "a matrix overflows: the weights or the data are too large"
        );
        if size == 0 {
            return Ok(Self { values: Vec::new(), vectors: Matrix::default() });
        }
        let found =
            SymmetricEigen::try_new(DMatrix::from_column_slice(size, size, matrix.values()), f64::EPSILON, 60 * size)
                .ok_or_else(|| fault!(Numerical, "the eigenvalues did not converge"))?;
        let order = super::ascending_order(&found.eigenvalues.iter().map(|value| -value).collect::<Vec<_>>());
        Ok(Self {
            values: order.iter().map(|&i| found.eigenvalues[i]).collect(),
            vectors: Matrix::from_fn(size, size, |row, column| found.eigenvectors[(column, order[row])]),
        })
    }
}
