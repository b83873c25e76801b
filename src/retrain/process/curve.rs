//! A smooth curve through one short table. A network can pass through such a table in many ways, and a bad reading
//! leaves no trace in it; the curve says what lies between the points, how surely, and which reading is off.

use super::{Design, Hyperprior, Kernel, Posterior, Query, Sample, Sites, tune};
use crate::error::Result;
use crate::linalg::Matrix;
use crate::model::{Scaling, extent};
use crate::retrain::statistics::student_tail;

pub struct Curve {
    level: f64,
    kernel: Kernel,
    sites: Sites,
    design: Design,
    posterior: Posterior,
}

/// The features are a constant and the inputs, so the curve is a plane plus a smooth remainder.
fn sites(places: &Matrix) -> Sites {
    let feature = |row, column: usize| column.checked_sub(1).map_or(1.0, |input| places[(row, input)]);
    let features = Matrix::from_fn(places.rows(), 1 + places.columns(), feature);
    Sites { places: places.clone(), features, directions: Matrix::zeros(places.rows(), 0) }
}

impl Curve {
    /// `places` are standardised inputs, and `noise` each value's variance against the usual.
    pub fn new(places: &Matrix, values: &[f64], noise: &[f64]) -> Result<Self> {
        let (Scaling { offset: level, scale }, inputs) = (Scaling::standardising(values), places.columns());
        let sample =
            Sample { sites: sites(places), values: values.iter().map(|y| y - level).collect(), noise: noise.to_vec() };
        let variances = vec![scale * scale; 1 + inputs];
        // The remainder is a tenth of the curve, and the same size everywhere: the inputs' parts in it are as good as nil.
        let smooth = (0..=inputs).map(|feature| scale * scale * if feature == 0 { 1e-2 } else { 1e-12 }).collect();
        let lengths = vec![2.0 * (inputs as f64).sqrt(); inputs];
        let start = Kernel { lengths, smooth, constant: variances, pilots: 1.0 };
        let (kernel, noise) = tune(&start, &[1e-6 * scale * scale], 0.0, 6.0, std::slice::from_ref(&sample));
        let gram = kernel.covariance(&sample.sites, &sample.sites);
        let prior = Hyperprior { noise: noise[0], readings: 1.0, firmness: 1.0, may_shrink: true };
        let design = Design::new(gram, sample.noise, prior);
        let posterior = design.condition(&sample.values, Vec::new(), None)?;
        Ok(Self { level, kernel, sites: sample.sites, design, posterior })
    }

    /// Its means and variances.
    pub fn at(&self, places: &Matrix) -> (Vec<f64>, Vec<f64>) {
        let sites = sites(places);
        let query = Query::new(self.kernel.covariance(&sites, &self.sites), self.kernel.variances(&sites));
        let means = self.posterior.means(&query).iter().map(|mean| mean + self.level).collect();
        (means, self.posterior.variances(&self.design, &query))
    }

    /// The variance of a reading about it.
    pub fn noise(&self) -> f64 {
        self.posterior.noise
    }

    /// The value that a curve through the others contradicts most, if that is rarer than `probability`. Smoothness
    /// alone cannot tell a bad reading on the edge of the range from a sharp bend there, so edges are not tested.
    pub fn outlier(places: &Matrix, values: &[f64], noise: &[f64], probability: f64) -> Result<Option<usize>> {
        let ranges: Vec<_> = (0..places.columns()).map(|input| extent(places.column(input))).collect();
        let is_inner = |at: usize| places.row(at).iter().zip(&ranges).all(|(x, [low, high])| low < x && x < high);
        let all = Self::new(places, values, noise)?;
        let inner = all.posterior.studentised().filter(|&(at, _)| is_inner(at));
        let Some((worst, _)) = inner.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())) else { return Ok(None) };
        let others: Vec<usize> = (0..values.len()).filter(|&at| at != worst).collect();
        let [own_values, own_noise] = [values, noise].map(|all| others.iter().map(|&at| all[at]).collect::<Vec<_>>());
        let rest = Self::new(&places.select_rows(&others), &own_values, &own_noise)?;
        let (means, variances) = rest.at(&places.select_rows(&[worst]));
        let residual = (values[worst] - means[0]) / (variances[0] + rest.posterior.noise * noise[worst]).sqrt();
        // A plane and a bend are paid for first, and the tail is the heaviest that a family may have.
        let freedom = (others.len() as f64 - places.columns() as f64 - 2.0).min(4.0);
        Ok((2.0 * student_tail(residual.abs(), freedom) < probability).then_some(worst))
    }
}
