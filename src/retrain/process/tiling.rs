//! Local regression. Conditioning costs the cube of its points, and among many a place learns little from distant ones.
//! So many points are covered by overlapping tiles, and each place is estimated by the tile nearest to it.

use crate::linalg::{Matrix, ascending_order};
use crate::model::{Scaling, to_scaled};
use crate::retrain::geometry::{cluster_centres, nearest_each, square_distance};

/// The points in a tile. With 96, six real fleets gained under a fifth in time, and the expected error of one was half
/// as far off again.
pub const TILE_POINTS: usize = 128;
/// There is a tile for this many points. The rest of each is borrowed from its neighbours, and spares its own the edge.
const OWN_POINTS: usize = 96;

#[derive(Clone, Debug)]
pub struct Tiling {
    /// Distances count in the kernel's lengths, so that the near points are the correlated ones.
    metric: Vec<Scaling>,
    centres: Matrix,
}

impl Tiling {
    /// Also gives each tile's points, in ascending order: its own, and the nearest of the others.
    pub fn new(places: &Matrix, lengths: &[f64]) -> (Self, Vec<Vec<usize>>) {
        let (metric, all) = (lengths.iter().map(|&scale| Scaling { offset: 0.0, scale }).collect(), 0..places.rows());
        let mut tiling = Self { metric, centres: Matrix::zeros(1, lengths.len()) };
        if places.rows() <= TILE_POINTS {
            return (tiling, vec![all.collect()]);
        }
        let scaled = to_scaled(places.clone(), &tiling.metric);
        tiling.centres = cluster_centres(&scaled, places.rows().div_ceil(OWN_POINTS));
        let mut tiles = tiling.share_out(places);
        for (index, tile) in tiles.iter_mut().enumerate() {
            let distance = |at| square_distance(scaled.row(at), tiling.centres.row(index));
            let mut distances: Vec<f64> = all.clone().map(distance).collect();
            tile.iter().for_each(|&own| distances[own] = 0.0);
            let farthest = distances[ascending_order(&distances)[TILE_POINTS - 1]];
            *tile = all.clone().filter(|&at| distances[at] <= farthest).collect();
        }
        (tiling, tiles)
    }

    /// For each tile, which of these places are its own.
    pub fn share_out(&self, places: &Matrix) -> Vec<Vec<usize>> {
        let mut shares = vec![Vec::new(); self.centres.rows()];
        let nearest = nearest_each(&self.centres, 0..shares.len(), &to_scaled(places.clone(), &self.metric));
        nearest.iter().enumerate().for_each(|(at, &(tile, _))| shares[tile].push(at));
        shares
    }
}
