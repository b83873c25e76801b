//! The reference unit: its model, its rows, and how closely the one follows the other.

use crate::dataset::Dataset;
use crate::error::{Result, ensure, fault};
use crate::linalg::{Matrix, square_norm};
use crate::model::{Model, Scaled, Scaling, extent, to_scaled};
use crate::network::Head;
use crate::retrain::geometry::standardising;
use crate::retrain::linear::{Linearised, Modes};
use crate::retrain::process::Curve;
use crate::retrain::readings::{Readings, Unit};
use crate::retrain::statistics::{MeanSquare, mean};
use crate::train::MOST_DECAY;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

/// A smooth curve is drawn through a table of up to this many rows. Its cost grows with their cube.
pub const MOST_SHORT_ROWS: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reference {
    #[serde(with = "as_json")]
    pub model: Model,
    /// Its inputs and targets as they were given, and each reading's precision if those differ.
    pub given: [Matrix; 2],
    pub precisions: Option<Matrix>,
    pub readings: Readings,
    /// From scaled inputs to places.
    pub metric: Vec<Scaling>,
    /// The mean and standard deviation of each target, in scaled values.
    pub levels: Vec<Scaling>,
    /// Of each target about the model, whose misfit it includes.
    pub noise: Vec<MeanSquare>,
    /// A factor on each target's precisions that evens out their noise.
    pub balance: Vec<f64>,
    /// γ.
    pub parameters: f64,
    /// The weight decay of the highest evidence, under that balance.
    pub ridge: f64,
    /// Of each target. They are kept, since finding them takes a pass over every row.
    #[serde(skip)]
    usual_precisions: OnceLock<Vec<f64>>,
}

/// For each target, the mean of these variances over its own.
pub fn balance(variances: &[f64]) -> Vec<f64> {
    let pooled = mean(variances.iter().copied()).max(f64::MIN_POSITIVE);
    // Past the square root of the rounding, the other targets would vanish from JᵀJ.
    variances.iter().map(|own| pooled / own.max(f64::EPSILON.sqrt() * pooled)).collect()
}

impl Reference {
    /// Also gives the modes of its own fit.
    pub fn new(model: &Model, data: &Dataset) -> Result<(Self, Modes)> {
        let (readings, precisions) = (Unit::new(model, data)?.fitted, model.scale(data)?.weights);
        let mut model = model.clone().with_margin(Vec::new())?;
        let rows: Vec<usize> = (0..readings.rows()).map(|row| readings.numbers(row)[0]).collect();
        model.widen_range(&data.inputs().select_rows(&rows), |_| true);
        let targets = 0..readings.targets.columns();
        let values = |m| readings.measured(m).map(|row| readings.targets[(row, m)]).collect::<Vec<_>>();
        if let Some(target) = targets.clone().find(|&target| values(target).is_empty()) {
            return Err(fault!(InvalidData, "there is no reading of {}", model.target_label(target)));
        }
        let levels: Vec<Scaling> = targets.clone().map(|target| Scaling::standardising(&values(target))).collect();

        let network = &model.network;
        let outputs = network.topology.predict(&network.weights, &readings.inputs);
        let mean_square = |m: usize| {
            let square = |row| readings.precisions[(row, m)] * (readings.targets[(row, m)] - outputs[(row, m)]).powi(2);
            mean(readings.measured(m).map(square)).max((1e-9 * levels[m].scale).powi(2)).max(f64::MIN_POSITIVE)
        };
        let squares: Vec<f64> = targets.clone().map(mean_square).collect();
        ensure!(squares.iter().sum::<f64>().is_finite(), Numerical, "the model's error overflows");
        let is_regression = network.topology.head == Head::Squares;
        let balance = if is_regression { balance(&squares) } else { vec![1.0; squares.len()] };

        let scaled = readings.scaled(&balance);
        let linear = Linearised::new(network, scaled.inputs, scaled.weights.unwrap_or_default());
        let (modes, count) = (Modes::of_all(&linear)?, readings.reading_count() as f64);
        // MacKay's (1992) iteration, damped. It ends at the model's own weight decay if training chose that.
        let misfit = square_norm(&linear.gap(&outputs, &readings.targets));
        let spare = |ridge| (count - modes.freedom(ridge)).max(f64::EPSILON);
        let next = |ridge: f64| modes.freedom(ridge) * misfit / spare(ridge) / square_norm(&network.weights);
        let least = modes.least_ridge();
        let damped = |ridge: f64, _| (ridge * next(ridge)).sqrt().min(MOST_DECAY * count).max(least);
        let ridge = (0..20).fold(model.weight_decay().max(least), damped);
        let share = spare(ridge) / count;
        // A long table has no midpoints to show the error between its points. So where a fit spends over half its
        // readings, that error counts as noise, as in generalised cross-validation.
        let shrinkage = share * if readings.rows() > MOST_SHORT_ROWS { f64::min(2.0 * share, 1.0) } else { 1.0 };
        let noise = |m: usize| MeanSquare { value: squares[m] / shrinkage, freedom: share * values(m).len() as f64 };
        let reference = Self {
            given: [data.inputs().clone(), data.targets().clone()],
            precisions,
            metric: standardising(&readings.inputs),
            noise: targets.map(noise).collect(),
            parameters: count * (1.0 - share),
            model,
            readings,
            levels,
            balance,
            ridge,
            usual_precisions: OnceLock::new(),
        };
        Ok((reference, modes))
    }

    /// What is far finer than the network can follow does not matter, so no noise is taken to be less than this.
    pub fn least_noise(&self, target: usize) -> f64 {
        0.25 * self.noise[target].value
    }

    /// The scatter of its usual reading about its model.
    pub fn scatter(&self, target: usize) -> MeanSquare {
        let usual = || (0..self.targets()).map(|target| self.readings.usual_precision(target)).collect();
        MeanSquare {
            value: self.noise[target].value / self.usual_precisions.get_or_init(usual)[target],
            ..self.noise[target]
        }
    }

    /// A unit's scatter as it is tested: that of its usual reading, whatever its weights, and no less than the reference's.
    pub fn above_misfit(&self, target: usize, scatter: MeanSquare, precision: f64) -> MeanSquare {
        MeanSquare { value: (scatter.value / precision).max(self.scatter(target).value), ..scatter }
    }

    pub fn targets(&self) -> usize {
        self.levels.len()
    }

    /// Labels are not readings with noise about a curve, so they are not tested as such.
    pub fn is_regression(&self) -> bool {
        self.model.network.topology.head == Head::Squares
    }

    pub fn places(&self, inputs: &Matrix) -> Matrix {
        to_scaled(inputs.clone(), &self.metric)
    }

    /// Its rows in the order given.
    pub fn scaled(&self) -> Scaled {
        let inputs = to_scaled(self.given[0].clone(), self.model.input_scaling());
        let targets = to_scaled(self.given[1].clone(), self.model.target_scaling());
        Scaled { inputs, targets, weights: self.precisions.clone() }
    }

    /// Of a target's readings, in the data's units.
    pub fn span(&self, target: usize) -> f64 {
        let [low, high] = extent(self.readings.measured(target).map(|row| self.readings.targets[(row, target)]));
        (high - low) * self.model.target_scaling()[target].scale
    }

    /// The mean square by which the model may miss the reference unit at `inputs`, a column for each target: by the
    /// network's own error bars (MacKay 1992), or against a smooth curve through the readings if that says less.
    pub fn doubts(&self, modes: &Modes, inputs: &Matrix) -> Result<Matrix> {
        let (network, readings) = (&self.model.network, &self.readings);
        Matrix::check_size(inputs.rows() * self.targets(), network.weights.len())?;
        let variances = modes.variances(&network.topology.jacobian(&network.weights, inputs), self.ridge);
        let of_reading = |row, m: usize| variances[row * self.targets() + m] * self.noise[m].value * self.balance[m];
        let mut doubts = Matrix::from_fn(inputs.rows(), self.targets(), of_reading);
        // The Laplace approximation holds with readings to spare. With none it was up to thirty times too low.
        let optimism = (1.0 - self.parameters / readings.reading_count() as f64).powi(-2).min(30.0);
        let outputs = network.topology.predict(&network.weights, inputs);
        for target in (0..self.targets()).filter(|_| readings.rows() <= MOST_SHORT_ROWS) {
            let own = readings.select(&readings.measured(target).collect::<Vec<_>>());
            let noise: Vec<f64> = own.precisions.column(target).map(f64::recip).collect();
            let curve = Curve::new(&self.places(&own.inputs), &own.targets.column(target).collect::<Vec<_>>(), &noise)?;
            let (means, variances) = curve.at(&self.places(inputs));
            // The size of either was found from these few readings, so the error is Student's, whose variance is larger.
            // The factor centres the expected error on the simulated short tables of tests/retraining.test.mjs.
            let inflation = 1.0 + 4.5 / own.rows() as f64;
            for row in 0..inputs.rows() {
                let by_curve = variances[row] + (means[row] - outputs[(row, target)]).powi(2);
                doubts[(row, target)] = inflation * by_curve.min(optimism * doubts[(row, target)]);
            }
        }
        Ok(doubts)
    }

    /// Whether the parts of a loaded value fit each other.
    pub fn is_whole(&self) -> bool {
        let (inputs, targets) = (self.model.network.input_count(), self.model.network.outputs().len());
        let rows = self.given[0].rows();
        self.given[0].has_shape(rows, inputs)
            && self.precisions.iter().chain([&self.given[1]]).all(|matrix| matrix.has_shape(rows, targets))
            && self.readings.is_whole(inputs, targets)
            && (0..self.readings.rows()).flat_map(|row| self.readings.numbers(row)).all(|&number| number < rows)
            && self.metric.len() == inputs
            && [self.levels.len(), self.noise.len(), self.balance.len()] == [targets; 3]
    }
}

/// A model has a versioned format of its own.
mod as_json {
    use crate::model::Model;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(model: &Model, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&model.to_json())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Model, D::Error> {
        Model::from_json(<&str>::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
