//! What was learnt of a family, as it is saved. Its *members* are the reference, first, and then the pilots.

use super::grid::Grid;
use super::reference::Reference;
use crate::error::{Result, fault};
use crate::linalg::Matrix;
use crate::retrain::geometry::nearest_each;
use crate::retrain::process::{Hyperprior, Interpolant, Kernel, Sites};
use crate::retrain::readings::Readings;
use crate::retrain::statistics::{MeanSquare, mean};
use serde::{Deserialize, Serialize};

/// With no pilots, a unit is expected to differ by about this share of each target's standard deviation.
const USUAL_CHANGE: f64 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Family {
    pub reference: Reference,
    pub grid: Grid,
    pub members: Vec<Member>,
    pub responses: Vec<Response>,
    /// The first points of the plan, at which units are compared.
    pub probes: Vec<usize>,
    /// The share of sound units that may be flagged.
    pub false_alarm_rate: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub readings: Readings,
    /// The size of its recentring.
    pub shift: f64,
}

/// One target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Response {
    /// The rms slope of the reference network over the grid, by standardised input.
    pub slope: f64,
    /// A row for each member: its change from the reference network at the grid.
    pub tables: Matrix,
    /// Unused. Some files of version 2 hold coefficients here.
    pub reserved: Matrix,
    /// The kernel that interpolates the tables, and the result, if the pilots have taught anything.
    pub basis: Kernel,
    #[serde(skip)]
    pub changes: Option<Interpolant>,
    /// How much each member counts in the mean and the covariance.
    pub influences: Vec<f64>,
    /// For each member and each of the reference's points, what its change leaves of its reading there, if it has one.
    pub residuals: Vec<Vec<Option<f64>>>,
    /// Of a unit's change about the members' mean.
    pub kernel: Kernel,
    /// The mean variance of a reading, and each feature's part in it: noise may grow with the reading, or with the slope.
    pub noise: f64,
    pub noise_shares: Vec<f64>,
    /// The degrees of freedom of the noise's Student distribution.
    pub tail: f64,
    /// Of each member, when left out. Empty with no pilots.
    pub scores: Vec<Scores>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scores {
    pub scatter: MeanSquare,
    pub distance: f64,
    /// For each length of plan.
    pub replayed: Vec<Replayed>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Replayed {
    /// The worst error and the rms error at the other rows, each over its predicted size.
    pub worst: f64,
    pub rms: f64,
    /// The mean square of those errors itself.
    pub error: f64,
    pub scatter: MeanSquare,
}

/// Inputs, and the reference network there.
#[derive(Clone, Debug)]
pub struct Points {
    pub inputs: Matrix,
    pub places: Matrix,
    pub outputs: Matrix,
    slopes: Matrix,
    /// The nearest of the reference's points, and the distance to it.
    pub nearest: Vec<(usize, f64)>,
}

impl Points {
    pub fn new(reference: &Reference, grid: &Grid, inputs: Matrix) -> Self {
        let (network, places) = (&reference.model.network, reference.places(&inputs));
        Self {
            outputs: network.topology.predict(&network.weights, &inputs),
            slopes: network.topology.input_jacobian(&network.weights, &inputs),
            nearest: nearest_each(&grid.places, grid.measured(), &places),
            inputs,
            places,
        }
    }

    fn slope(&self, reference: &Reference, row: usize, target: usize, input: usize) -> f64 {
        self.slopes[(row * reference.targets() + target, input)] * reference.metric[input].scale
    }
}

impl Response {
    /// Before any pilot is seen.
    pub fn new(reference: &Reference, grid: &Points, target: usize) -> Self {
        let (count, inputs) = (grid.inputs.rows(), grid.inputs.columns());
        let square = |row| (0..inputs).map(|input| grid.slope(reference, row, target, input).powi(2)).sum::<f64>();
        let level = reference.levels[target].scale;
        // Equal parts of offset, gain and shift, each a tenth as large again in its smoothly varying form.
        let variances = vec![(USUAL_CHANGE * level).powi(2) / 4.0; 3 + inputs];
        let smooth = variances.iter().map(|variance| 0.1 * variance).collect();
        let kernel =
            Kernel { lengths: vec![1.5 * (inputs as f64).sqrt(); inputs], constant: variances, smooth, pilots: 1.0 };
        Self {
            slope: mean((0..count).map(square)).sqrt().max(f64::EPSILON * level),
            tables: Matrix::zeros(1, count),
            reserved: Matrix::default(),
            basis: kernel.clone(),
            changes: None,
            influences: vec![1.0],
            residuals: vec![Vec::new()],
            kernel,
            noise: reference.noise[target].value,
            noise_shares: (0..3 + inputs).map(|feature| f64::from(feature == 0)).collect(),
            tail: HEAVIEST_TAIL,
            scores: Vec::new(),
        }
    }

    /// The features are what an offset, a gain about the mean, a gain about zero and a shift of each input would add.
    pub fn sites(&self, reference: &Reference, points: &Points, target: usize) -> Sites {
        let (level, scaling) = (reference.levels[target], reference.model.target_scaling()[target]);
        let zero = -scaling.offset / scaling.scale;
        let size = (level.offset - zero).hypot(level.scale);
        let feature = |row, feature| match feature {
            0 => 1.0,
            1 => (points.outputs[(row, target)] - level.offset) / level.scale,
            2 => (points.outputs[(row, target)] - zero) / size,
            _ => points.slope(reference, row, target, feature - 3) / self.slope,
        };
        let (rows, inputs) = (points.inputs.rows(), points.inputs.columns());
        let features = Matrix::from_fn(rows, 3 + inputs, feature);
        Sites { places: points.places.clone(), features, directions: Matrix::zeros(rows, 0) }
    }

    /// The variance of a reading at each site, against the mean.
    pub fn noise_at(&self, sites: &Sites) -> Vec<f64> {
        sites.features.clone().squared().times_vector(&self.noise_shares)
    }

    fn is_whole(&self, Family { reference, grid, members, .. }: &Family) -> bool {
        let inputs = reference.metric.len();
        let fits = |k: &Kernel| [k.lengths.len() + 3, k.constant.len(), k.smooth.len()] == [inputs + 3; 3];
        self.tables.has_shape(members.len(), grid.count())
            && self.noise_shares.len() == inputs + 3
            && fits(&self.basis)
            && fits(&self.kernel)
            && [self.residuals.len(), self.influences.len()] == [members.len(); 2]
            && self.residuals.iter().all(|residuals| residuals.len() == grid.rows.len())
            && self.scores.len() == if members.len() > 1 { members.len() } else { 0 }
    }
}

/// The usual choice for robust regression (Lange, Little and Taylor 1989). A heavier tail would excuse any glitch.
pub const HEAVIEST_TAIL: f64 = 4.0;

impl Family {
    pub fn pilots(&self) -> usize {
        self.members.len() - 1
    }

    /// The false-alarm rate of one test on one target. There are three: bad readings, noise and likeness.
    pub fn test_rate(&self) -> f64 {
        self.false_alarm_rate / (3 * self.reference.targets()) as f64
    }

    pub fn grid_points(&self) -> Points {
        Points::new(&self.reference, &self.grid, self.grid.inputs.clone())
    }

    /// Sets each response's `changes` from its tables.
    pub fn interpolate(&mut self) -> Result<()> {
        let (points, has_pilots) = (self.grid_points(), self.pilots() > 0);
        for (target, response) in self.responses.iter_mut().enumerate().filter(|_| has_pilots) {
            let sites = response.sites(&self.reference, &points, target);
            let changes = Interpolant::new(&response.basis, &sites, &response.tables);
            response.changes =
                Some(changes.ok_or_else(|| fault!(Numerical, "the pilots' changes are too large to be compared"))?);
        }
        Ok(())
    }

    pub fn hyperprior(&self, target: usize) -> Hyperprior {
        let (pilots, response) = (self.pilots() as f64, &self.responses[target]);
        // The noise is known within a quarter at best. With many pilots the size of a change is, within a factor of two.
        let readings = (self.reference.noise[target].freedom + pilots).clamp(1.0, 10.0);
        Hyperprior { noise: response.noise, readings, firmness: (pilots + 0.5) / (pilots + 5.0), may_shrink: true }
    }

    /// Whether the parts of a loaded value fit each other.
    pub fn is_whole(&self) -> bool {
        let Self { reference, grid, members, responses, probes, .. } = self;
        reference.is_whole()
            && grid.is_whole(reference)
            && !members.is_empty()
            && members.iter().all(|member| member.readings.is_whole(reference.metric.len(), reference.targets()))
            && responses.len() == reference.targets()
            && responses.iter().all(|response| response.is_whole(self))
            && probes.iter().all(|point| grid.measured().contains(point))
    }
}
