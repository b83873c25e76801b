//! A retrainer as one file: a header, the model as JSON, a list of matrices, and a checksum. It holds the reference's
//! rows and every factorisation, so loading needs only products. `docs/formats.md` describes it.

use super::checked::Checked;
use super::design::Modes;
use super::estimate::Belief;
use super::family::Family;
use super::paper::Paper;
use super::pilots::Spread;
use super::prior::Prior;
use super::reference::Reference;
use super::stepper::Stepper;
use super::{Engine, Retrainer};
use crate::checksum::crc32;
use crate::error::{Error, Result, ensure, fault};
use crate::linalg::{Matrix, first_beyond};
use crate::model::Model;

const MAGIC: &[u8; 8] = b"MLPRETRN";
const VERSION: u32 = 1;

struct Writer(Vec<u8>);

impl Writer {
    fn count(&mut self, count: usize) {
        self.0.extend((count as u32).to_le_bytes());
    }

    fn values(&mut self, rows: usize, columns: usize, values: &[f64]) {
        self.count(rows);
        self.count(columns);
        let start = self.0.len();
        self.0.resize(start + 8 * values.len(), 0);
        self.0[start..]
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(values)
            .for_each(|(bytes, value)| *bytes = value.to_le_bytes());
    }

    fn matrix(&mut self, matrix: &Matrix) {
        self.values(matrix.rows(), matrix.columns(), matrix.values());
    }

    fn vector(&mut self, values: &[f64]) {
        self.values(1, values.len(), values);
    }

    fn modes(&mut self, modes: &Modes) {
        self.vector(&modes.strengths);
        self.matrix(&modes.steps);
        self.matrix(&modes.shapes);
    }
}

struct Reader<'a>(&'a [u8]);

fn damaged(cause: &str) -> Error {
    fault!(InvalidFile, "the saved retrainer is damaged: {cause}")
}

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| damaged("it is cut short"))
    }

    fn count(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.bytes(4)?.as_chunks().0[0]) as usize)
    }

    /// A matrix with one of the given numbers of `columns`, and these `rows` if given.
    fn matrix(&mut self, rows: Option<usize>, columns: &[usize]) -> Result<Matrix> {
        let shape = (self.count()?, self.count()?);
        if rows.is_some_and(|rows| rows != shape.0) || !(columns.is_empty() || columns.contains(&shape.1)) {
            return Err(damaged("a matrix does not fit the model"));
        }
        let bytes = self.bytes(shape.0.saturating_mul(shape.1).saturating_mul(8))?;
        let values: Vec<f64> = bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect();
        if first_beyond(&values, f64::MAX).is_some() {
            return Err(damaged("a number is not finite"));
        }
        Matrix::new(shape.0, shape.1, values)
    }

    fn vector(&mut self, lengths: &[usize]) -> Result<Vec<f64>> {
        self.matrix(Some(1), lengths).map(Matrix::into_values)
    }

    fn positive(&mut self, lengths: &[usize]) -> Result<Vec<f64>> {
        let values = self.vector(lengths)?;
        if values.iter().all(|&value| value > 0.0) { Ok(values) } else { Err(damaged("a size is not above 0")) }
    }

    fn modes(&mut self, weights: usize, readings: usize) -> Result<Modes> {
        let strengths = self.positive(&[])?;
        let count = Some(strengths.len());
        Ok(Modes { steps: self.matrix(count, &[weights])?, shapes: self.matrix(count, &[0, readings])?, strengths })
    }
}

impl Retrainer {
    /// One versioned binary file with a checksum. A station that loads it needs no training data.
    pub fn save(&self) -> Vec<u8> {
        let Reference { model, given, data, estimator, .. } = &self.reference;
        let (mut file, json) = (Writer(MAGIC.to_vec()), model.to_json());
        file.count(VERSION as usize);
        file.count(json.len());
        file.0.extend(json.as_bytes());
        given.iter().for_each(|matrix| file.matrix(matrix));
        file.matrix(data.weights.as_ref().unwrap_or(&Matrix::zeros(data.targets.rows(), 0)));
        file.modes(&estimator.design.modes);
        match &self.engine {
            Engine::Paper(Paper { inverse, cutoff }) => {
                file.count(0);
                file.vector(&[*cutoff]);
                file.matrix(inverse);
            }
            Engine::Checked(checked) => {
                let Checked { family: Family { belief, full, .. }, stepper, spread } = &**checked;
                file.count(1);
                file.matrix(&belief.prior.to_matrix(model.network.weights.len()));
                file.vector(&belief.mean);
                file.vector(&[belief.change, belief.firmness, belief.noise, belief.noise_readings]);
                file.modes(&full.design.modes);
                file.modes(&stepper.of_outputs.modes);
                file.count(spread.as_ref().map_or(0, |spread| spread.count));
                if let Some(spread) = spread {
                    file.vector(&spread.mean);
                    file.vector(&spread.variances);
                }
            }
        }
        file.count(crc32(&file.0) as usize);
        file.0
    }

    /// Reads [`Retrainer::save`], from Rust or JavaScript.
    pub fn load(saved: &[u8]) -> Result<Self> {
        let mut file = Reader(saved);
        ensure!(
            file.bytes(MAGIC.len()).is_ok_and(|magic| magic == MAGIC),
            InvalidFile,
            "this is not a saved retrainer"
        );
        let version = file.count()?;
        ensure!(
            version <= VERSION as usize,
            NewerVersion,
            "the retrainer has format version {version}, and this release reads up to {VERSION}: upgrade mlp-retrain"
        );
        if version == 0 || crc32(&saved[..saved.len() - 4]) != checksum(saved) {
            return Err(damaged("its checksum does not match, so it was cut short or changed"));
        }
        let length = file.count()?;
        let model =
            Model::from_json(str::from_utf8(file.bytes(length)?).map_err(|_| damaged("its model is not text"))?)?;
        model.network.topology.check_dense("a retrainer")?;
        let (weights, outputs) = (model.network.weights.len(), model.network.outputs().len());
        let inputs = file.matrix(None, &[model.network.input_count()])?;
        let (rows, readings) = (Some(inputs.rows()), inputs.rows().saturating_mul(outputs));
        let targets = file.matrix(rows, &[outputs])?;
        let precisions = Some(file.matrix(rows, &[0, outputs])?).filter(|matrix| matrix.columns() > 0);
        if precisions.iter().flat_map(Matrix::values).any(|&precision| precision < 0.0) {
            return Err(damaged("a reading's weight is below 0"));
        }
        let modes = file.modes(weights, readings)?;
        let reference = Reference::new(model, [inputs, targets], precisions, Some(modes))?;

        let engine = if file.count()? == 0 {
            Engine::Paper(Paper { cutoff: file.vector(&[1])?[0], inverse: file.matrix(Some(weights), &[weights])? })
        } else {
            let prior = Prior::Directions(file.matrix(None, &[weights])?);
            let (mean, sizes) = (file.vector(&[0, weights])?, file.positive(&[4])?);
            let belief =
                Belief { prior, mean, change: sizes[0], firmness: sizes[1], noise: sizes[2], noise_readings: sizes[3] };
            let family = Family::new(&reference, belief, Some(file.modes(weights, readings)?))?;
            let stepper = Stepper::new(&reference, Some(file.modes(weights, readings)?))?;
            let spread = match file.count()? {
                0 => None,
                count => Some(Spread {
                    count,
                    mean: file.vector(&[readings])?,
                    variances: file.positive(&[3])?.as_chunks().0[0],
                }),
            };
            Engine::Checked(Box::new(Checked { family, stepper, spread }))
        };
        if file.0.len() != 4 {
            return Err(damaged("its length is wrong"));
        }
        Ok(Self { hash: hash(saved), ..Self::unhashed(reference, engine) })
    }
}

fn checksum(saved: &[u8]) -> u32 {
    saved.last_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes))
}

/// A saved retrainer is named by its checksum.
pub fn hash(saved: &[u8]) -> String {
    format!("{:08x}", checksum(saved))
}
