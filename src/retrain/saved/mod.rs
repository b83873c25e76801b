//! A retrainer as one file: a header, its parts in postcard's encoding, and a checksum. `docs/formats.md` describes it.

mod version_1;

use super::family::{Family, View};
use super::judge::{Specification, Tolerance};
use super::legend::Legend;
use super::retrainer::{Engine, Retrainer};
use super::step::{Factors, Paper, Stepper};
use crate::checksum::crc32;
use crate::error::{Error, Result, ensure, fault};
use crate::json::{parse, to_json};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

const MAGIC: &[u8; 8] = b"MLPRETRN";
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Body<'a> {
    /// As JSON, in which a later release can add a kind of limit.
    tolerance: String,
    risk: f64,
    legend: Cow<'a, Legend>,
    family: Cow<'a, Family>,
    step: Step<'a>,
}

#[derive(Serialize, Deserialize)]
enum Step<'a> {
    Paper(Cow<'a, Paper>),
    Checked(Cow<'a, Factors>),
}

fn damaged(cause: &str) -> Error {
    fault!(InvalidFile, "the saved retrainer is damaged: {cause}")
}

/// A saved retrainer is named by its checksum.
fn hash(saved: &[u8]) -> String {
    format!("{:08x}", saved.last_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes)))
}

impl Retrainer {
    /// One versioned binary file with a checksum. A station that loads it needs no training data.
    pub fn save(&self) -> Vec<u8> {
        if let Some(source) = &self.source {
            return source.to_vec();
        }
        let step = match &self.engine {
            Engine::Paper(paper) => Step::Paper(Cow::Borrowed(paper)),
            Engine::Checked(stepper) => Step::Checked(Cow::Borrowed(&stepper.factors)),
        };
        let Specification { tolerance, risk } = &self.specification;
        let body = Body {
            tolerance: to_json(tolerance),
            risk: *risk,
            legend: Cow::Borrowed(&self.legend),
            family: Cow::Borrowed(&self.family),
            step,
        };
        let mut file = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        postcard::to_extend(&body, &mut file).expect("every part has a known length");
        file.extend(crc32(&file).to_le_bytes());
        file
    }

    pub(super) fn hashed(self) -> Self {
        Self { hash: hash(&self.save()), ..self }
    }

    /// Reads [`Retrainer::save`], from Rust or JavaScript, of this release or an earlier one.
    pub fn load(saved: &[u8]) -> Result<Self> {
        let rest = saved.strip_prefix(MAGIC).ok_or_else(|| fault!(InvalidFile, "this is not a saved retrainer"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        let version = u32::from_le_bytes(*version);
        ensure!(
            version <= VERSION,
            NewerVersion,
            "the retrainer has format version {version}, and this release reads up to {VERSION}: upgrade mlp-retrain"
        );
        let is_intact =
            |(_, sum): &(&[u8], &[u8; 4])| version > 0 && crc32(&saved[..saved.len() - 4]) == u32::from_le_bytes(**sum);
        let intact = rest.split_last_chunk().filter(is_intact);
        let (body, _) = intact.ok_or_else(|| damaged("its checksum does not match, so it was cut short or changed"))?;
        let retrainer = match version {
            1 => Self { source: Some(saved.into()), ..version_1::migrate(body)? },
            _ => Self::read(body)?,
        };
        Ok(Self { hash: hash(saved), ..retrainer })
    }

    fn read(body: &[u8]) -> Result<Self> {
        let (Body { tolerance, risk, legend, family, step }, []) =
            postcard::take_from_bytes(body).map_err(|_| damaged("a part cannot be read"))?
        else {
            return Err(damaged("its length is wrong"));
        };
        let misfit = || damaged("its parts do not fit each other");
        let mut family = Some(family.into_owned()).filter(Family::is_whole).ok_or_else(misfit)?;
        family.interpolate().map_err(|_| misfit())?;
        let weights = family.reference.model.network.weights.len();
        let engine = match step {
            Step::Paper(paper) => paper.inverse.has_shape(weights, weights).then(|| Engine::Paper(paper.into_owned())),
            Step::Checked(factors) => {
                Stepper::restore(&family, factors.into_owned()).map(|own| Engine::Checked(own.into()))
            }
        };
        let specification = parse::<Tolerance>(&tolerance)
            .and_then(|tolerance| Specification::default().with(&tolerance, Some(risk), family.reference.targets()));
        let (engine, specification) = engine.zip(specification.ok()).ok_or_else(misfit)?;
        let view = View::new(&family, None, None);
        let legend = legend.into_owned().checked(&family.reference.model, family.reference.given[0].rows());
        Ok(Self { legend: legend.map_err(|_| misfit())?, ..Self::from_parts(family, view, engine, specification) })
    }
}
