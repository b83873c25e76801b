//! The points at which a unit's table is completed, in three runs: the reference's own; midpoints of gaps in which its
//! model is less sure than a reading is; and points of regions that only pilots cover.

use super::reference::{MOST_SHORT_ROWS, Reference};
use crate::error::Result;
use crate::linalg::{Matrix, lanewise, median};
use crate::model::to_own_units;
use crate::retrain::geometry::{SAME_POINT, midpoints, nearest, settings, spread_out};
use crate::retrain::linear::Modes;
use crate::retrain::readings::Readings;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Of the reference's points; each other run has up to a quarter as many. Preparing costs their cube.
pub(super) const MOST_POINTS: usize = 640;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grid {
    pub inputs: Matrix,
    pub places: Matrix,
    /// For each of the reference's points, its row among the reference's readings, and the distance to the next point.
    pub rows: Vec<usize>,
    pub spacings: Vec<f64>,
    /// The median of those distances.
    pub spacing: f64,
    /// For each midpoint and target, the mean square by which the reference's model may be off.
    pub doubts: Matrix,
    /// For each point, the share of the members that were measured there; 1 for a midpoint.
    pub coverage: Vec<f64>,
}

impl Grid {
    pub fn new(reference: &Reference, modes: &Modes) -> Result<Self> {
        let all = reference.places(&reference.readings.inputs);
        let rows = spread_out(&all, &all.select_rows(&[]), SAME_POINT, MOST_POINTS);
        let (mut inputs, places) = (reference.readings.inputs.select_rows(&rows), all.select_rows(&rows));
        let others = |point| (0..rows.len()).filter(move |&other| other != point);
        let spacings: Vec<f64> =
            (0..rows.len()).map(|at| nearest(&places, others(at), places.row(at)).1.min(4.0)).collect();

        let settings = places.select_rows(&settings(&places, places.rows()));
        let mut between = midpoints(&settings, if settings.rows() <= MOST_SHORT_ROWS { MOST_POINTS / 4 } else { 0 });
        to_own_units(&mut between, &reference.metric);
        let doubts = reference.doubts(modes, &between)?;
        let is_loose =
            |&at: &usize| doubts.row(at).iter().zip(&reference.noise).any(|(doubt, noise)| *doubt > noise.value);
        let loose: Vec<usize> = (0..between.rows()).filter(is_loose).collect();
        inputs.append(&between.select_rows(&loose));
        let (places, coverage) = (reference.places(&inputs), vec![1.0; inputs.rows()]);
        Ok(Self {
            inputs,
            places,
            rows,
            spacing: median(&spacings),
            spacings,
            doubts: doubts.select_rows(&loose),
            coverage,
        })
    }

    /// Counts the pilots at each point, and adds points where they were measured and the reference was not.
    pub fn extend(&mut self, reference: &Reference, pilots: &[&Readings]) {
        for pilot in pilots {
            let (settings, share) = (self.settings(reference, pilot), ((pilots.len() + 1) as f64).recip());
            self.measured().filter(|point| !settings.contains(point)).for_each(|point| self.coverage[point] -= share);
        }
        let mut inputs = self.inputs.select_rows(&[]);
        pilots.iter().for_each(|pilot| inputs.append(&pilot.inputs));
        let (places, apart) = (reference.places(&inputs), 1.5 * self.spacing);
        let added = spread_out(&places, &self.places, apart, MOST_POINTS / 4);
        let own: Vec<Matrix> = pilots.iter().map(|pilot| reference.places(&pilot.inputs)).collect();
        for &row in &added {
            let covering = own.iter().filter(|own| nearest(own, 0..own.rows(), places.row(row)).1 <= apart).count();
            self.coverage.push(covering as f64 / (pilots.len() + 1) as f64);
        }
        self.inputs.append(&inputs.select_rows(&added));
        self.places.append(&places.select_rows(&added));
    }

    pub fn count(&self) -> usize {
        self.inputs.rows()
    }

    /// The reference's own points.
    pub fn measured(&self) -> Range<usize> {
        0..self.rows.len()
    }

    pub fn between(&self) -> Range<usize> {
        self.rows.len()..self.rows.len() + self.doubts.rows()
    }

    /// Those two runs together, which stand for the reference's range.
    pub fn range(&self) -> Range<usize> {
        0..self.between().end
    }

    pub fn doubt(&self, point: usize, target: usize) -> f64 {
        if self.between().contains(&point) { self.doubts[(point - self.rows.len(), target)] } else { 0.0 }
    }

    /// The reference's dataset's row at one of its points.
    pub fn row_number(&self, reference: &Reference, point: usize) -> usize {
        reference.readings.numbers(self.rows[point])[0]
    }

    /// For each of a unit's rows, the reference's point at the same setting of the rig. The rig sets some columns and
    /// the unit moves the others, so the product of the gaps is least: one that is nil outweighs one that is wide.
    pub fn settings(&self, reference: &Reference, unit: &Readings) -> Vec<usize> {
        let (places, columns) = (reference.places(&unit.inputs), self.places.transposed());
        let (targets, mut costs) = (reference.readings.targets.select_rows(&self.rows).transposed(), Vec::new());
        let mut setting = |row: usize| {
            let inputs = places.row(row).iter().enumerate().map(|(input, &x)| (x, 1.0, columns.row(input)));
            let of_target = |m: usize| (unit.targets[(row, m)], reference.levels[m].scale.recip(), targets.row(m));
            costs.clear();
            costs.resize(self.rows.len(), 1.0);
            for (x, factor, others) in
                inputs.chain((0..targets.rows()).filter(|&m| unit.is_measured(row, m)).map(of_target))
            {
                lanewise!([cost = &mut costs] [other = others] [x = x, factor = factor, least = SAME_POINT] {
                    cost = cost * (least + (factor * (x - other)).abs())
                });
            }
            (1..costs.len()).fold(0, |best, point| if costs[point] < costs[best] { point } else { best })
        };
        (0..unit.rows()).map(&mut setting).collect()
    }

    /// Whether the parts of a loaded value fit each other and the reference.
    pub fn is_whole(&self, reference: &Reference) -> bool {
        [&self.inputs, &self.places].iter().all(|matrix| matrix.has_shape(self.coverage.len(), reference.metric.len()))
            && self.doubts.columns() == reference.targets()
            && (1..=self.count()).contains(&self.between().end)
            && (1..=MOST_POINTS).contains(&self.rows.len())
            && self.spacings.len() == self.rows.len()
            && self.rows.iter().all(|&row| row < reference.readings.rows())
    }
}
