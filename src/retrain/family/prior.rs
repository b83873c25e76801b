//! What some of the members say of one target of a unit, before that unit is measured.

use super::response::{Family, Points, Response};
use crate::linalg::{Cholesky, Matrix, square_norm};
use crate::network::Network;
use crate::random::Random;
use crate::retrain::process::{Hyperprior, Kernel, Query, Sites};
use crate::retrain::statistics::mean;

#[derive(Clone, Debug)]
pub struct Prior {
    target: usize,
    members: Vec<usize>,
    pub kernel: Kernel,
    pub hyperprior: Hyperprior,
    /// At each of the reference's points: the misfit that all units share, and the noise variance against the usual.
    pub misfits: Vec<f64>,
    profile: Vec<f64>,
    /// A returning unit's last model, which then stands in for the family's mean.
    previous: Option<Network>,
    pub grid: Marginal,
}

/// The prior at some points.
#[derive(Clone, Debug)]
pub struct Marginal {
    pub sites: Sites,
    pub means: Vec<f64>,
    /// Of a reading there, against the usual.
    pub noise: Vec<f64>,
}

impl Marginal {
    pub fn select(&self, rows: &[usize]) -> Self {
        let [means, noise] = [&self.means, &self.noise].map(|all| rows.iter().map(|&row| all[row]).collect());
        Self { sites: self.sites.select(rows), means, noise }
    }
}

impl Prior {
    /// `grid` is [`Family::grid_points`].
    pub fn new(family: &Family, grid: &Points, target: usize, members: Vec<usize>, previous: Option<Network>) -> Self {
        let response = &family.responses[target];
        let sites = response.sites(&family.reference, grid, target);
        let (misfits, profile) = by_point(response, &members, &response.noise_at(&sites)[family.grid.measured()]);
        let (mut kernel, mut hyperprior) = (response.kernel.clone(), family.hyperprior(target));
        if previous.is_some() {
            // No pilot has shown how units drift, and no drift at some points says little of the others. So a drift may
            // be as large as the difference between new units. The last model's error adds to the noise.
            kernel = drift_kernel(response, &sites, 1.0);
            let noise = hyperprior.noise.max(family.reference.noise[target].value);
            hyperprior = Hyperprior { noise, may_shrink: false, ..hyperprior };
        }
        let empty = Marginal { sites: sites.select(&[]), means: Vec::new(), noise: Vec::new() };
        let mut prior = Self { target, members, kernel, hyperprior, misfits, profile, previous, grid: empty };
        prior.grid = prior.with_changes(family, grid, sites, response.tables.transposed());
        // Noise that is a millionth of the change is as little as a factorisation can tell from none.
        prior.hyperprior.noise = hyperprior.noise.max(1e-12 * mean(prior.kernel.variances(&prior.grid.sites)));
        prior
    }

    /// Narrows a returning unit's prior to the likeliest drift: mostly of offset and gain, and as small as it seems.
    pub fn expect_usual_drift(&mut self, family: &Family) {
        let response = &family.responses[self.target];
        let sites = Sites { directions: Matrix::zeros(family.grid.count(), 0), ..self.grid.sites.clone() };
        self.kernel = drift_kernel(response, &sites, 0.002);
        // The noise is held at its Student scale, which is a usual reading's, so that it cannot explain a drift away.
        let noise = self.hyperprior.noise * (response.tail - 2.0) / response.tail;
        self.hyperprior = Hyperprior { noise, readings: 100.0, firmness: 0.01, may_shrink: true };
    }

    pub fn at(&self, family: &Family, points: &Points) -> Marginal {
        let response = &family.responses[self.target];
        let sites = response.sites(&family.reference, points, self.target);
        let changes = match &response.changes {
            Some(changes) => changes.at(&sites),
            None => Matrix::zeros(sites.count(), family.members.len()),
        };
        self.with_changes(family, points, sites, changes)
    }

    /// `changes` has a column for each member of the family.
    fn with_changes(&self, family: &Family, points: &Points, sites: Sites, changes: Matrix) -> Marginal {
        let (rows, count) = (sites.count(), self.members.len() as f64);
        let weights = &family.responses[self.target].influences;
        let usual = mean(self.members.iter().map(|&m| weights[m]));
        let centre = |row| mean(self.members.iter().map(|&m| weights[m] * changes[(row, m)])) / usual;
        let centres: Vec<f64> = (0..rows).map(centre).collect();
        // A new unit differs from the mean by the members' covariance, and by the error of that mean.
        let factor = ((1.0 + count.recip()) / (count - 1.0).max(1.0)).sqrt();
        let direction = |row, at: usize| {
            factor * weights[self.members[at]].sqrt() * (changes[(row, self.members[at])] - centres[row])
        };
        let directions = Matrix::from_fn(rows, self.members.len(), direction);
        let means = match &self.previous {
            Some(last) => last.topology.predict(&last.weights, &points.inputs).column(self.target).collect(),
            None => {
                let mean = |(row, &(point, distance)): (usize, &(usize, f64))| {
                    // The shared misfit is known only at the points, and fades to nothing halfway to the next.
                    let closeness = (1.0 - (2.0 * distance / family.grid.spacings[point]).powi(2)).max(0.0);
                    points.outputs[(row, self.target)] + centres[row] + closeness * self.misfits[point]
                };
                points.nearest.iter().enumerate().map(mean).collect()
            }
        };
        let mut noise = family.responses[self.target].noise_at(&sites);
        noise.iter_mut().zip(&points.nearest).for_each(|(noise, &(point, _))| *noise *= self.profile[point]);
        if self.previous.is_some() {
            // The last model's error is no less where the noise is small.
            let share = (family.responses[self.target].noise / family.reference.noise[self.target].value).min(1.0);
            noise.iter_mut().for_each(|noise| *noise = share * *noise + 1.0 - share);
        }
        Marginal { sites: Sites { directions, ..sites }, means, noise }
    }

    /// For predicting at `at` from readings at `from`.
    pub fn query(&self, at: &Sites, from: &Sites) -> Query {
        Query::new(self.kernel.covariance(at, from), self.kernel.variances(at))
    }

    /// The covariance of a usual unit's readings at some points.
    pub fn covariance(&self, at: &Marginal) -> Matrix {
        let mut covariance = self.kernel.covariance(&at.sites, &at.sites);
        at.noise.iter().enumerate().for_each(|(row, own)| covariance[(row, row)] += self.hyperprior.noise * own);
        covariance
    }

    /// Simulated readings of `count` units at some points, a row for each unit.
    pub fn draw(&self, at: &Marginal, count: usize, random: &mut Random) -> Vec<Vec<f64>> {
        let factor = Cholesky::with_jitter(self.covariance(at));
        let mut draw = || {
            let standard: Vec<f64> = at.means.iter().map(|_| random.normal()).collect();
            let change = factor.as_ref().map_or(vec![0.0; standard.len()], |factor| factor.colour(&standard));
            at.means.iter().zip(change).map(|(mean, change)| mean + change).collect()
        };
        (0..count).map(|_| draw()).collect()
    }
}

/// A `share` of the family's kernel, plus an offset and a gain with a tenth of the variance between units.
fn drift_kernel(response: &Response, sites: &Sites, share: f64) -> Kernel {
    let changes = response.tables.values();
    let between_units = mean(response.kernel.variances(sites)).max(square_norm(changes) / changes.len() as f64);
    let mut kernel = response.kernel.clone().times(share);
    kernel.constant[..3].iter_mut().for_each(|variance| *variance += 0.1 * between_units / 3.0);
    kernel
}

/// The misfit that the members share at each point, and their scatter about it. Both are drawn towards "the same
/// everywhere" by as much as chance could explain their variation from point to point (empirical Bayes).
fn by_point(response: &Response, members: &[usize], noise: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let points = noise.len();
    let at = |point: usize| members.iter().filter_map(|&member| *response.residuals[member].get(point)?).collect();
    let residuals: Vec<Vec<f64>> = (0..points).map(at).collect();
    // A median, so that one unit's bad reading is no part of it. The network itself casts one vote for none.
    let middle = |own: &Vec<f64>| {
        let mut votes = Vec::with_capacity(own.len() + 1);
        own.iter().chain(&[0.0]).for_each(|&vote| votes.insert(votes.partition_point(|&other| other < vote), vote));
        let [low, high] = [(votes.len() - 1) / 2, votes.len() / 2].map(|rank| votes[rank]);
        0f64.clamp(low, high)
    };
    let mut misfits: Vec<f64> = residuals.iter().map(middle).collect();
    let by_chance = mean(residuals.iter().map(|own| response.noise / (own.len() + 1) as f64));
    let kept =
        (1.0 - by_chance / mean(misfits.iter().zip(noise).map(|(misfit, noise)| misfit * misfit / noise))).max(0.0);
    misfits.iter_mut().for_each(|misfit| *misfit *= kept);

    let squares = |point: usize| {
        residuals[point].iter().map(|residual| (residual - misfits[point]).powi(2) / noise[point]).collect()
    };
    let squares: Vec<Vec<f64>> = (0..points).map(squares).collect();
    // A residual counts up to five deviations, past which it may be a bad reading.
    let most = 25.0 * response.noise;
    let usual = mean(squares.iter().flatten().map(|square| square.min(most))).max(f64::MIN_POSITIVE);
    let sums = |own: &Vec<f64>| (own.iter().map(|square| square.min(most)).sum::<f64>() / usual, own.len() as f64);
    let seen = squares.iter().map(sums).filter(|&(_, count)| count > 0.0);
    let excess = mean(seen.map(|(sum, count)| (sum / count - 1.0).powi(2) - 2.0 / count));
    let readings = (2.0 / excess.max(f64::EPSILON)).max(2.0);
    (misfits, squares.iter().map(sums).map(|(sum, count)| (sum + readings) / (count + readings)).collect())
}
