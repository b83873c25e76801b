//! Conditioning on some values d, when neither their noise σ² nor the size of the process is known.
//!
//! The values have the covariance σ² C, with C = t K + R for the kernel's K and a diagonal R. The noise has an
//! inverse-gamma prior worth ν readings at σ₀², and is integrated out. The ratio t is then the rung of a ladder with the least
//!
//! ```text
//! (n + ν) ln(ν σ₀² + dᵀ C⁻¹ d) + ln |C| + firmness × ln²(t σ₀²).
//! ```

use crate::error::{Result, fault};
use crate::linalg::{Cholesky, Matrix, add_scaled, dot, scale, square_norm};
use crate::retrain::statistics::{MeanSquare, student_tail};
use std::sync::OnceLock;

/// Each rung is three times the last, which finds a deviation within 30%. The middle one is the usual unit's.
const RUNGS: usize = 41;

/// What is expected of a unit's noise and size.
#[derive(Clone, Copy, Debug)]
pub struct Hyperprior {
    /// σ₀².
    pub noise: f64,
    /// ν.
    pub readings: f64,
    pub firmness: f64,
    /// Whether the size may be less than the usual.
    pub may_shrink: bool,
}

/// All that does not depend on the values.
#[derive(Debug)]
pub struct Design {
    gram: Matrix,
    /// R.
    noise: Vec<f64>,
    prior: Hyperprior,
    factors: Vec<OnceLock<Option<Factor>>>,
}

/// Points to predict at.
#[derive(Clone, Debug)]
pub struct Query {
    /// A row for each of them, and a column for each of the design's points.
    cross: Matrix,
    prior_variances: Vec<f64>,
    /// For each rung, when no value is left out.
    variances: Vec<OnceLock<Vec<f64>>>,
}

impl Query {
    pub fn new(cross: Matrix, prior_variances: Vec<f64>) -> Self {
        Self { cross, prior_variances, variances: vec![OnceLock::new(); RUNGS] }
    }
}

/// C = L Lᵀ at one rung.
#[derive(Clone, Debug)]
struct Factor {
    cholesky: Cholesky,
    log_determinant: f64,
    /// L⁻¹ and the diagonal of C⁻¹, which only a rung that is chosen needs.
    inverse: OnceLock<(Matrix, Vec<f64>)>,
}

impl Factor {
    fn inverse(&self) -> &(Matrix, Vec<f64>) {
        self.inverse.get_or_init(|| {
            let lower = self.cholesky.inverse();
            let diagonal = lower.clone().squared().combine_rows(&vec![1.0; lower.rows()]);
            (lower, diagonal)
        })
    }

    /// A value is left out by projecting its column out of L⁻¹. Gives those columns made orthonormal, and what
    /// ln |C| gains.
    fn directions(&self, left_out: &[usize], size: usize) -> (Vec<Vec<f64>>, f64) {
        let (mut directions, mut gain) = (Vec::new(), 0.0);
        for &at in left_out {
            let mut column = self.cholesky.solve_lower(&(0..size).map(|row| f64::from(row == at)).collect::<Vec<_>>());
            project_out(&directions, &mut column);
            let square = square_norm(&column);
            scale(&mut column, square.sqrt().recip());
            directions.push(column);
            gain += square.ln();
        }
        (directions, gain)
    }
}

fn project_out(directions: &[Vec<f64>], vector: &mut [f64]) {
    directions.iter().for_each(|direction| add_scaled(vector, -dot(direction, vector), direction));
}

impl Design {
    pub fn new(gram: Matrix, noise: Vec<f64>, prior: Hyperprior) -> Self {
        Self { gram, noise, prior, factors: vec![OnceLock::new(); RUNGS] }
    }

    fn ratio(&self, rung: usize) -> f64 {
        3f64.powi(rung as i32 - RUNGS as i32 / 2) / self.prior.noise
    }

    fn factor(&self, rung: usize) -> Option<&Factor> {
        let factorise = || {
            let mut covariance = self.gram.clone();
            scale(covariance.values_mut(), self.ratio(rung));
            self.noise.iter().enumerate().for_each(|(at, noise)| covariance[(at, at)] += noise);
            let cholesky = Cholesky::with_jitter(covariance)?;
            Some(Factor { log_determinant: cholesky.log_determinant(), cholesky, inverse: OnceLock::new() })
        };
        self.factors.get(rung)?.get_or_init(factorise).as_ref()
    }

    /// On all the values but those `left_out`. The search for t begins at that of a posterior `like` this one, if there is one.
    pub fn condition(&self, values: &[f64], left_out: Vec<usize>, like: Option<&Posterior>) -> Result<Posterior> {
        let start = like.map_or(RUNGS / 2, |like| like.rung);
        let mut values = values.to_vec();
        left_out.iter().for_each(|&at| values[at] = 0.0);
        let (prior, count) = (self.prior, (values.len() - left_out.len()) as f64);
        let at = |rung: usize| {
            let factor = (prior.may_shrink || rung >= RUNGS / 2).then(|| self.factor(rung))??;
            let (directions, gain) = factor.directions(&left_out, values.len());
            let mut whitened = factor.cholesky.solve_lower(&values);
            project_out(&directions, &mut whitened);
            let misfit = prior.readings * prior.noise + square_norm(&whitened);
            let surprise = prior.firmness * (self.ratio(rung) * prior.noise).ln().powi(2);
            let cost = (count + prior.readings) * misfit.ln() + factor.log_determinant + gain + surprise;
            cost.is_finite().then_some((cost, rung, factor, directions, whitened, misfit))
        };
        let overflow = || fault!(Numerical, "the readings are too large to be compared with the reference's");
        let mut best = at(start).or_else(|| at(RUNGS / 2)).ok_or_else(overflow)?;
        let start = best.1;
        for direction in [1, -1] {
            while let Some(next) = at(best.1.wrapping_add_signed(direction)).filter(|next| next.0 < best.0) {
                best = next;
            }
            if best.1 != start {
                break;
            }
        }
        let (_, rung, factor, directions, whitened, misfit) = best;
        let mut coefficients = factor.cholesky.solve_upper(whitened);
        left_out.iter().for_each(|&at| coefficients[at] = 0.0);
        let lost: Vec<_> = directions.into_iter().map(|direction| factor.cholesky.solve_upper(direction)).collect();
        let left = |(at, whole): (usize, &f64)| {
            (whole - lost.iter().map(|lost| lost[at] * lost[at]).sum::<f64>()).max(f64::EPSILON * whole)
        };
        let diagonal = factor.inverse().1.iter().enumerate().map(left).collect();
        let freedom = count + prior.readings;
        Ok(Posterior {
            rung,
            ratio: self.ratio(rung),
            coefficients,
            noise: misfit / freedom,
            freedom,
            left_out,
            lost,
            diagonal,
        })
    }

    /// From the `posterior` on all the values, that without those that are bad by their residual, in deviations, from the
    /// fit to the rest. Suspects are first set aside one by one, since two bad values can hide each other. A quarter
    /// may go at most.
    pub fn screen(&self, values: &[f64], mut posterior: Posterior, is_bad: impl Fn(f64) -> bool) -> Result<Posterior> {
        // The largest of n normal values is about √(2 ln n).
        let usual_worst = (2.0 * (values.len() as f64).ln()).sqrt();
        while posterior.left_out.len() < values.len() / 4 {
            let worst = posterior.studentised().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
            let Some((at, _)) = worst.filter(|(_, t)| t.abs() > usual_worst + 0.5) else { break };
            posterior = self.condition(values, [&posterior.left_out[..], &[at]].concat(), Some(&posterior))?;
        }
        while !posterior.left_out.is_empty() {
            let residuals = posterior.left_out.iter().zip(posterior.left_out_residuals(self, values));
            let bad: Vec<usize> = residuals.filter(|(_, [_, t])| is_bad(*t)).map(|(&at, _)| at).collect();
            if bad.len() == posterior.left_out.len() {
                break;
            }
            posterior = self.condition(values, bad, Some(&posterior))?;
        }
        Ok(posterior)
    }
}

/// Whether a residual of this many deviations is rarer than `probability`, under Student noise with this `tail`.
pub fn is_outlier(residual: f64, tail: f64, freedom: f64, probability: f64) -> bool {
    2.0 * student_tail(residual.abs() * (tail / (tail - 2.0)).sqrt(), tail.min(freedom)) < probability
}

/// Every method takes the design that it came from.
#[derive(Debug)]
pub struct Posterior {
    rung: usize,
    /// t.
    ratio: f64,
    /// C⁻¹ d.
    coefficients: Vec<f64>,
    /// σ².
    pub noise: f64,
    /// n + ν.
    freedom: f64,
    pub left_out: Vec<usize>,
    /// Without those values, C⁻¹ is less by u uᵀ for each of these u, and has this diagonal.
    lost: Vec<Vec<f64>>,
    diagonal: Vec<f64>,
}

impl Posterior {
    /// L⁻¹.
    fn whitener<'a>(&self, design: &'a Design) -> &'a Matrix {
        &design.factor(self.rung).expect("it was conditioned with this factor").inverse().0
    }

    fn kept(&self) -> impl Iterator<Item = usize> {
        (0..self.coefficients.len()).filter(|at| !self.left_out.contains(at))
    }

    /// Eq. 2.25.
    pub fn means(&self, query: &Query) -> Vec<f64> {
        let mut means = query.cross.times_vector(&self.coefficients);
        scale(&mut means, self.ratio);
        means
    }

    /// Eq. 2.26. They leave out the noise of a new reading.
    pub fn variances(&self, design: &Design, query: &Query) -> Vec<f64> {
        let compute = || {
            let whitened = query.cross.times_lower_transposed(self.whitener(design));
            let left = |(at, prior): (usize, &f64)| (prior - self.ratio * square_norm(whitened.row(at))).max(0.0);
            query.prior_variances.iter().enumerate().map(left).collect::<Vec<f64>>()
        };
        let mut variances = query.variances[self.rung].get_or_init(compute).clone();
        for parts in self.lost.iter().map(|lost| query.cross.times_vector(lost)) {
            variances.iter_mut().zip(parts).for_each(|(variance, part)| *variance += self.ratio * part * part);
        }
        scale(&mut variances, self.ratio * self.noise);
        variances
    }

    /// For each value: its residual from the posterior mean, and its error in deviations when it is left out.
    pub fn residuals(&self, design: &Design, values: &[f64]) -> Vec<[f64; 2]> {
        let mut residuals = vec![[0.0; 2]; values.len()];
        for (at, score) in self.studentised() {
            residuals[at] = [self.coefficients[at] * design.noise[at], score];
        }
        self.left_out.iter().zip(self.left_out_residuals(design, values)).for_each(|(&at, own)| residuals[at] = own);
        residuals
    }

    /// The noise, with no freedom from the values that are not `counted`.
    pub fn noise_of(&self, counted: &[bool]) -> MeanSquare {
        MeanSquare { value: self.noise, freedom: self.freedom - self.kept().filter(|&at| !counted[at]).count() as f64 }
    }

    /// The noise by the residuals of the `counted` values alone, with no help from the prior.
    pub fn scatter(&self, design: &Design, counted: &[bool]) -> MeanSquare {
        let (mut squares, mut freedom) = (0.0, f64::MIN_POSITIVE);
        for at in self.kept().filter(|&at| counted[at]) {
            squares += self.coefficients[at].powi(2) * design.noise[at];
            freedom += self.diagonal[at] * design.noise[at];
        }
        MeanSquare { value: squares / freedom, freedom }
    }

    /// Each kept value's leave-one-out residual (eq. 5.12), in deviations that are themselves found without it.
    pub fn studentised(&self) -> impl Iterator<Item = (usize, f64)> {
        let (diagonal, misfit) = (&self.diagonal, self.noise * self.freedom);
        self.kept().map(move |at| {
            let residual = self.coefficients[at] / diagonal[at].sqrt();
            let others = (misfit - residual * residual).max(f64::EPSILON * misfit);
            (at, residual * ((self.freedom - 1.0) / others).sqrt())
        })
    }

    fn left_out_residuals(&self, design: &Design, values: &[f64]) -> Vec<[f64; 2]> {
        if self.left_out.is_empty() {
            return Vec::new();
        }
        let prior_variances = self.left_out.iter().map(|&at| design.gram[(at, at)]).collect();
        let query = Query::new(design.gram.select_rows(&self.left_out), prior_variances);
        let parts = self.left_out.iter().zip(self.means(&query)).zip(self.variances(design, &query));
        // A few other values may make a unit look smaller than usual by chance, which must not condemn this one.
        let larger =
            (design.ratio(RUNGS / 2) / self.ratio).max(1.0).powf(1.0 / (1.0 + self.coefficients.len() as f64 / 16.0));
        let residual = |((&at, mean), variance): ((&usize, f64), f64)| {
            [values[at] - mean, (values[at] - mean) / (larger * variance + self.noise * design.noise[at]).sqrt()]
        };
        parts.map(residual).collect()
    }

    /// For each kept value, what leaving it out would add to the mean and to the variance at each of the query's points.
    pub fn influences<'a>(&'a self, design: &'a Design, query: &Query) -> impl Iterator<Item = (usize, Vec<[f64; 2]>)> {
        let (mut inverse, diagonal) = (self.whitener(design).transposed().gram(), &self.diagonal);
        for lost in &self.lost {
            lost.iter().enumerate().for_each(|(row, part)| add_scaled(inverse.row_mut(row), -part, lost));
        }
        let weights = inverse.times_transposed(&query.cross);
        self.kept().map(move |at| {
            let change = |weight: f64| [-weight * self.coefficients[at], weight * weight * self.noise];
            let changes = weights.row(at).iter().map(|weight| change(self.ratio * weight).map(|v| v / diagonal[at]));
            (at, changes.collect())
        })
    }
}
