//! A unit's posterior: its completed table, and its bad readings.

use super::patch::{Patch, Patches};
use super::prior::{Marginal, Prior};
use super::response::Family;
use super::view::View;
use crate::error::Result;
use crate::linalg::{Matrix, ascending};
use crate::retrain::geometry::{SAME_POINT, nearest_each, spread_out};
use crate::retrain::process::{Posterior, is_outlier};
use crate::retrain::readings::Readings;
use crate::retrain::statistics::MeanSquare;
use std::sync::Arc;

/// All that depends on where a unit was measured, but not on what it read. The units of a line share it.
#[derive(Debug)]
pub struct Layout {
    inputs: Matrix,
    precisions: Matrix,
    /// For each point of the grid, the unit's nearest row, and whether that is as good as at the point.
    pub nearest: Vec<(usize, bool)>,
    /// Whether it has half as many distinct points as the reference, and so could be trained alone.
    pub is_full: bool,
    /// The points over which its error is judged: the reference's range. For a full unit, where the members
    /// cover different regions, only its own counts.
    pub range: Vec<usize>,
    targets: Vec<Patches>,
    usual_precisions: Vec<f64>,
}

impl Layout {
    pub fn new(family: &Family, view: &View, unit: &Readings) -> Self {
        let (places, grid) = (family.reference.places(&unit.inputs), &family.grid);
        let nearest_row = |(point, (row, distance)): (usize, (usize, f64))| {
            (
                row,
                !grid.between().contains(&point) && distance < 0.75 * grid.spacings.get(point).unwrap_or(&grid.spacing),
            )
        };
        let nearest: Vec<_> =
            nearest_each(&places, 0..places.rows(), &grid.places).into_iter().enumerate().map(nearest_row).collect();
        let wanted = grid.rows.len().div_ceil(2);
        let is_full =
            unit.rows() >= wanted && spread_out(&places, &places.select_rows(&[]), SAME_POINT, wanted).len() == wanted;
        let is_own = |&point: &usize| nearest[point].1 || grid.coverage[point] == 1.0;
        let own: Vec<usize> = (0..grid.count()).filter(is_own).collect();
        let range = if is_full && !own.is_empty() { own } else { grid.range().collect() };
        Self {
            inputs: unit.inputs.clone(),
            precisions: unit.precisions.clone(),
            nearest,
            is_full,
            range,
            targets: Patches::of_unit(family, &view.priors, unit),
            usual_precisions: (0..view.priors.len()).map(|target| unit.usual_precision(target)).collect(),
        }
    }

    pub fn fits(&self, unit: &Readings) -> bool {
        self.inputs == unit.inputs && self.precisions == unit.precisions
    }
}

#[derive(Debug)]
pub struct Estimate {
    pub layout: Arc<Layout>,
    pub targets: Vec<TargetEstimate>,
    /// The rows that were left out, in ascending order.
    pub outliers: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct TargetEstimate {
    /// For each patch.
    posteriors: Vec<Posterior>,
    noise: MeanSquare,
    /// At the grid.
    pub table: Vec<f64>,
    pub variances: Vec<f64>,
    /// Of each reading.
    pub residuals: Vec<Residual>,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Residual {
    pub row: usize,
    /// The reading less the posterior mean.
    pub value: f64,
    /// Its error when it is left out, in deviations.
    pub score: f64,
    pub is_bad: bool,
}

impl TargetEstimate {
    /// The posteriors and the residuals. Bad readings are sought only if `screens`.
    fn screened(
        family: &Family,
        prior: &Prior,
        patches: &Patches,
        unit: &Readings,
        target: usize,
        screens: bool,
    ) -> Result<Self> {
        let (probability, mut estimate) = (family.test_rate() / unit.measured(target).count() as f64, Self::default());
        for patch @ Patch { rows, design, .. } in &patches.all {
            // From few rows, a deviation is known no better than the size of the unit's change is.
            let is_bad = |score: f64| {
                screens
                    && score.abs() > 3.0
                    && is_outlier(score, family.responses[target].tail, rows.len() as f64, probability)
            };
            let values = patch.values(unit, target);
            let mut posterior = design.condition(&values, Vec::new(), estimate.posteriors.last())?;
            if screens {
                posterior = design.screen(&values, posterior, is_bad)?;
            }
            for (at, [value, score]) in posterior.residuals(design, &values).into_iter().enumerate() {
                let residual = Residual { row: rows[at], value, score, is_bad: posterior.left_out.contains(&at) };
                estimate.residuals.extend(patch.is_own[at].then_some(residual));
            }
            for (rows, block) in patch.blocks(family, prior, unit, target) {
                let (marginal, query) = &*block;
                let (means, variances) = (posterior.means(query), posterior.variances(design, query));
                for (at, &row) in rows.iter().enumerate() {
                    let value = unit.targets[(row, target)] - marginal.means[at] - means[at];
                    let score = value / (variances[at] + posterior.noise * marginal.noise[at]).sqrt();
                    estimate.residuals.push(Residual { row, value, score, is_bad: is_bad(score) });
                }
            }
            estimate.posteriors.push(posterior);
        }
        Ok(estimate)
    }
}

/// Adds a patch's `parts` to the `sums` at its `points`.
fn add_at(sums: &mut [f64], points: &[usize], parts: Vec<f64>) {
    points.iter().zip(parts).for_each(|(&point, part)| sums[point] += part);
}

impl Estimate {
    /// Bad readings are sought only if `screens`.
    pub fn new(family: &Family, view: &View, layout: Arc<Layout>, unit: &Readings, screens: bool) -> Result<Self> {
        let mut estimate = Self::without_variances(family, view, layout, unit, screens)?;
        for target in 0..estimate.targets.len() {
            let mut variances = vec![0.0; family.grid.count()];
            for (patch, posterior) in estimate.patches(target) {
                add_at(&mut variances, &patch.points, posterior.variances(&patch.design, &patch.grid));
            }
            estimate.targets[target].variances = variances;
        }
        Ok(estimate)
    }

    pub fn without_variances(
        family: &Family,
        view: &View,
        layout: Arc<Layout>,
        unit: &Readings,
        screens: bool,
    ) -> Result<Self> {
        let (screens, mut targets) = (screens && family.reference.is_regression(), Vec::new());
        for (target, (patches, prior)) in layout.targets.iter().zip(&view.priors).enumerate() {
            targets.push(TargetEstimate::screened(family, prior, patches, unit, target, screens)?);
        }
        let bad = targets.iter().flat_map(|target| &target.residuals).filter(|residual| residual.is_bad);
        let mut outliers: Vec<usize> = bad.map(|residual| residual.row).collect();
        outliers = ascending(&outliers);
        outliers.dedup();

        for (target, TargetEstimate { posteriors, noise, table, .. }) in targets.iter_mut().enumerate() {
            table.clone_from(&view.priors[target].grid.means);
            for (patch, posterior) in layout.targets[target].all.iter().zip(posteriors) {
                // A row is left out whole, since the fault may lie in its inputs.
                let left_out: Vec<usize> =
                    outliers.iter().filter_map(|row| patch.rows.binary_search(row).ok()).collect();
                if left_out != ascending(&posterior.left_out) {
                    *posterior = patch.design.condition(&patch.values(unit, target), left_out, Some(posterior))?;
                }
                add_at(table, &patch.points, posterior.means(&patch.grid));
                *noise = noise.pooled(posterior.noise_of(&patch.is_own));
            }
        }
        Ok(Self { layout, targets, outliers })
    }

    /// The variance of a reading of precision 1, where the noise is as usual.
    pub fn noise(&self, target: usize) -> f64 {
        self.targets[target].noise.value
    }

    /// The degrees of freedom that it is known with.
    pub fn freedom(&self, target: usize) -> f64 {
        self.targets[target].noise.freedom
    }

    fn patches(&self, target: usize) -> impl Iterator<Item = (&Patch, &Posterior)> {
        self.layout.targets[target].all.iter().zip(&self.targets[target].posteriors)
    }

    /// The noise by the unit's residuals alone.
    pub fn scatter(&self, family: &Family, target: usize) -> MeanSquare {
        let scatters = self.patches(target).map(|(patch, posterior)| posterior.scatter(&patch.design, &patch.is_own));
        let scatter = scatters.fold(MeanSquare::default(), MeanSquare::pooled);
        family.reference.above_misfit(target, scatter, self.layout.usual_precisions[target])
    }

    /// The posterior's means and variances at any points.
    pub fn at(&self, prior: &Prior, target: usize, marginal: &Marginal) -> (Vec<f64>, Vec<f64>) {
        let (mut means, mut variances) = (marginal.means.clone(), vec![0.0; marginal.means.len()]);
        let shares = self.layout.targets[target].tiling.share_out(&marginal.sites.places);
        for ((patch, posterior), points) in self.patches(target).zip(&shares) {
            let query = prior.query(&marginal.sites.select(points), &patch.marginal.sites);
            add_at(&mut means, points, posterior.means(&query));
            add_at(&mut variances, points, posterior.variances(&patch.design, &query));
        }
        (means, variances)
    }

    /// For each row of each patch: the patch's points, and what leaving the row out would add to the table and to its
    /// variances there.
    pub fn influences(&self, target: usize) -> impl Iterator<Item = (usize, &[usize], Vec<[f64; 2]>)> {
        self.patches(target).flat_map(|(patch, posterior)| {
            let changes = posterior.influences(&patch.design, &patch.grid);
            changes.map(|(at, changes)| (patch.rows[at], &patch.points[..], changes))
        })
    }
}
