//! Several functions, each known exactly at the same sites, and their values anywhere else.

use super::{Kernel, Sites, Tiling};
use crate::linalg::{Cholesky, Matrix};

#[derive(Clone, Debug)]
pub struct Interpolant {
    kernel: Kernel,
    tiling: Tiling,
    /// Each tile's sites, and a row of coefficients on those for each function.
    tiles: Vec<(Sites, Matrix)>,
}

impl Interpolant {
    /// `values` has a row for each function. `None` if the covariance overflows.
    pub fn new(kernel: &Kernel, sites: &Sites, values: &Matrix) -> Option<Self> {
        let (tiling, points_by_tile) = Tiling::new(&sites.places, &kernel.lengths);
        let mut tiles = Vec::new();
        for points in points_by_tile {
            let (own, mut coefficients) = (sites.select(&points), Matrix::zeros(0, points.len()));
            let factor = Cholesky::with_jitter(kernel.covariance(&own, &own))?;
            for function in 0..values.rows() {
                coefficients
                    .push_row(&factor.solve(&points.iter().map(|&at| values[(function, at)]).collect::<Vec<_>>()));
            }
            tiles.push((own, coefficients));
        }
        Some(Self { kernel: kernel.clone(), tiling, tiles })
    }

    /// A row for each site, and a column for each function.
    pub fn at(&self, sites: &Sites) -> Matrix {
        let mut values = Matrix::zeros(sites.count(), self.tiles[0].1.rows());
        for ((own, coefficients), points) in self.tiles.iter().zip(self.tiling.share_out(&sites.places)) {
            let found = self.kernel.covariance(&sites.select(&points), own).times_transposed(coefficients);
            points.iter().enumerate().for_each(|(at, &point)| values.row_mut(point).copy_from_slice(found.row(at)));
        }
        values
    }
}
