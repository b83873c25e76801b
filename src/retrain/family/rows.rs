//! Some of a unit's rows, and what the family expects there.

use super::prior::{Marginal, Prior};
use super::response::{Family, Points};
use crate::linalg::ascending;
use crate::random::sample_rows;
use crate::retrain::geometry::settings;
use crate::retrain::readings::Readings;

pub struct Rows {
    pub numbers: Vec<usize>,
    points: Points,
}

impl Rows {
    pub fn new(family: &Family, unit: &Readings, numbers: Vec<usize>) -> Self {
        Self { points: Points::new(&family.reference, &family.grid, unit.inputs.select_rows(&numbers)), numbers }
    }

    /// Of the rows with a reading of this target: one for each of up to `most` settings of the rig, which cover the
    /// others. Where those are fewer than `least`, repeats make up the number.
    pub fn covering(family: &Family, unit: &Readings, target: usize, [least, most]: [usize; 2]) -> Self {
        let measured: Vec<usize> = unit.measured(target).collect();
        if measured.len() <= least {
            return Self::new(family, unit, measured);
        }
        let mut chosen = settings(&family.reference.places(&unit.inputs.select_rows(&measured)), most);
        let spare: Vec<usize> = (0..measured.len()).filter(|at| chosen.binary_search(at).is_err()).collect();
        chosen.extend(sample_rows(spare.len(), least.saturating_sub(chosen.len())).iter().map(|&at| spare[at]));
        Self::new(family, unit, ascending(&chosen).iter().map(|&at| measured[at]).collect())
    }

    /// The prior there, with their precisions in its noise.
    pub fn marginal(&self, family: &Family, prior: &Prior, unit: &Readings, target: usize) -> Marginal {
        let mut marginal = prior.at(family, &self.points);
        marginal.noise.iter_mut().zip(&self.numbers).for_each(|(noise, &row)| *noise /= unit.precisions[(row, target)]);
        marginal
    }
}
