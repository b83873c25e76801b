//! Replay: a member is left out, measured by the plan, and compared with all its other rows. The scores say how far the
//! posterior's deviations can be trusted, and set the guard bands (Barber and others 2021, with a unit as the sample).

use super::response::{Family, Replayed};
use super::rows::Rows;
use super::view::{LENGTHS, View};
use crate::error::Result;
use crate::linalg::square_norm;
use crate::random::{in_turn, sample_rows};
use crate::retrain::geometry::{SAME_SETTING, square_distance};
use crate::retrain::process::{Design, Query};
use crate::retrain::readings::Readings;

impl Family {
    /// A unit's rows at these points of the grid, in their order. A point that it lacks is skipped. Repeats take turns,
    /// since the first is the lowest.
    pub fn rows_at(&self, unit: &Readings, points: &[usize]) -> Vec<usize> {
        let (settings, places) = (self.grid.settings(&self.reference, unit), self.reference.places(&unit.inputs));
        let row_at = |&point: &usize| {
            let first = settings.iter().position(|&own| own == point)?;
            let is_repeat = |&row: &usize| {
                settings[row] == point && square_distance(places.row(row), places.row(first)) <= SAME_SETTING.powi(2)
            };
            in_turn(&(first..unit.rows()).filter(is_repeat).collect::<Vec<_>>(), point)
        };
        points.iter().filter_map(row_at).collect()
    }
}

/// The largest of many Student errors with ν degrees of freedom scales with the ν-norm of their deviations. Six lies
/// between the tails of real fleets, and replay corrects for the rest.
pub fn scale_of_worst(deviations: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = deviations.clone().fold(f64::MIN_POSITIVE, f64::max);
    largest * deviations.map(|deviation| (deviation / largest).powi(6)).sum::<f64>().powf(1.0 / 6.0)
}

/// One target, for each length of plan that leaves a third of the rows to compare with.
pub fn replay(
    family: &Family,
    view: &View,
    unit: &Readings,
    planned: &[usize],
    target: usize,
) -> Result<Vec<Replayed>> {
    let (prior, rows) = (&view.priors[target], unit.measured(target).collect::<Vec<_>>());
    let all = Rows::new(family, unit, rows.clone()).marginal(family, prior, unit, target);
    let values: Vec<f64> = rows.iter().zip(&all.means).map(|(&row, mean)| unit.targets[(row, target)] - mean).collect();
    let planned: Vec<usize> = planned.iter().filter_map(|row| rows.binary_search(row).ok()).collect();
    let (cross, prior_variances) =
        (prior.kernel.covariance(&all.sites, &all.sites.select(&planned)), prior.kernel.variances(&all.sites));
    let replay = |length: usize| {
        let (used, cross) = (&planned[..length], cross.first_columns(length));
        let [own_values, noise] = [&values, &all.noise].map(|all| used.iter().map(|&at| all[at]).collect::<Vec<_>>());
        let design = Design::new(cross.select_rows(used), noise, prior.hyperprior);
        let (posterior, query) =
            (design.condition(&own_values, Vec::new(), None)?, Query::new(cross, prior_variances.clone()));
        let (means, variances) = (posterior.means(&query), posterior.variances(&design, &query));
        let others = (0..rows.len()).filter(|at| !used.contains(at));
        let (errors, deviations): (Vec<f64>, Vec<f64>) =
            others.map(|at| (values[at] - means[at], (variances[at] + posterior.noise * all.noise[at]).sqrt())).unzip();
        // The station will know the deviations only at the grid, which may be a sample of these rows.
        let known = sample_rows(deviations.len(), family.grid.rows.len()).into_iter().map(|at| deviations[at]);
        let worst = errors.iter().fold(0.0, |worst, error| error.abs().max(worst)) / scale_of_worst(known);
        let rms = (square_norm(&errors) / square_norm(&deviations)).sqrt();
        let scatter = posterior.scatter(&design, &vec![true; length]);
        Ok(Replayed {
            worst,
            rms,
            error: square_norm(&errors) / errors.len() as f64,
            scatter: family.reference.above_misfit(target, scatter, unit.usual_precision(target)),
        })
    };
    LENGTHS
        .into_iter()
        .take_while(|&length| length <= planned.len() && 3 * length <= 2 * rows.len())
        .map(replay)
        .collect()
}
