//! One target of a unit, tile by tile: all that a posterior needs but the readings.

use super::grid::MOST_POINTS;
use super::prior::{Marginal, Prior};
use super::response::Family;
use super::rows::Rows;
use crate::retrain::process::{Design, Query, TILE_POINTS, Tiling};
use crate::retrain::readings::Readings;
use std::borrow::Cow;

#[derive(Debug)]
pub struct Patches {
    pub tiling: Tiling,
    pub all: Vec<Patch>,
}

#[derive(Debug)]
pub struct Patch {
    /// The rows that it is conditioned on, and for each whether this is the nearest patch.
    pub rows: Vec<usize>,
    pub is_own: Vec<bool>,
    pub marginal: Marginal,
    pub design: Design,
    /// Its own points of the grid.
    pub points: Vec<usize>,
    pub grid: Query,
    /// Its own rows beyond those that it is conditioned on.
    others: Vec<usize>,
    /// The first few blocks of those. Any more are worked out as they come.
    blocks: Vec<(Marginal, Query)>,
}

impl Patches {
    /// For each target.
    pub fn of_unit(family: &Family, priors: &[Prior], unit: &Readings) -> Vec<Self> {
        let (mut all, mut last) = (Vec::new(), None);
        for (target, prior) in priors.iter().enumerate() {
            last.take_if(|_| unit.measured(target).ne(unit.measured(target - 1)));
            let covering = last.get_or_insert_with(|| Rows::covering(family, unit, target, [TILE_POINTS, MOST_POINTS]));
            all.push(Self::new(family, prior, unit, covering, target));
        }
        all
    }

    fn new(family: &Family, prior: &Prior, unit: &Readings, covering: &Rows, target: usize) -> Self {
        let (whole, covering) = (covering.marginal(family, prior, unit, target), &covering.numbers);
        let (tiling, tiles) = Tiling::new(&whole.sites.places, &prior.kernel.lengths);
        let own_rows = tiling.share_out(&family.reference.places(&unit.inputs));
        let mut all = Vec::new();
        for ((tile, mut others), points) in tiles.iter().zip(own_rows).zip(tiling.share_out(&family.grid.places)) {
            let (rows, marginal) = (tile.iter().map(|&at| covering[at]).collect::<Vec<_>>(), whole.select(tile));
            let is_own = rows.iter().map(|row| others.binary_search(row).is_ok()).collect();
            others.retain(|&row| unit.is_measured(row, target) && rows.binary_search(&row).is_err());
            let gram = prior.kernel.covariance(&marginal.sites, &marginal.sites);
            let design = Design::new(gram, marginal.noise.clone(), prior.hyperprior);
            let grid = prior.query(&prior.grid.sites.select(&points), &marginal.sites);
            let mut patch = Patch { rows, is_own, marginal, design, points, grid, others, blocks: Vec::new() };
            let blocks = patch.blocks(family, prior, unit, target).take(8);
            patch.blocks = blocks.map(|(_, block)| block.into_owned()).collect();
            all.push(patch);
        }
        Self { tiling, all }
    }
}

impl Patch {
    /// Its readings less the prior's means.
    pub fn values(&self, unit: &Readings, target: usize) -> Vec<f64> {
        self.rows.iter().zip(&self.marginal.means).map(|(&row, mean)| unit.targets[(row, target)] - mean).collect()
    }

    /// Its other rows, a block at a time, with what predicts them.
    pub fn blocks<'a>(
        &'a self,
        family: &'a Family,
        prior: &'a Prior,
        unit: &'a Readings,
        target: usize,
    ) -> impl Iterator<Item = (&'a [usize], Cow<'a, (Marginal, Query)>)> {
        self.others.chunks(TILE_POINTS).enumerate().map(move |(index, rows)| {
            let made = || {
                let marginal = Rows::new(family, unit, rows.to_vec()).marginal(family, prior, unit, target);
                let query = prior.query(&marginal.sites, &self.marginal.sites);
                Cow::Owned((marginal, query))
            };
            (rows, self.blocks.get(index).map_or_else(made, Cow::Borrowed))
        })
    }
}
