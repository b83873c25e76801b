//! A pass over a family's members. Each is studied by itself, so any thread or worker may take any of them.

use super::estimate::{Estimate, Layout, Residual};
use super::replay::replay;
use super::response::{Family, Scores};
use super::view::View;
use crate::error::{Result, fault};
use crate::parallel::{self, Desk, Tick};
use crate::random::sample_rows;
use crate::retrain::readings::Readings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::OnceLock;

#[derive(Serialize, Deserialize)]
pub struct Survey<'a> {
    family: Cow<'a, Family>,
    /// With one, each member is judged by the others, and replayed.
    plan: Option<Vec<usize>>,
    /// Where no member is left out.
    #[serde(skip)]
    view: OnceLock<View>,
}

/// What is kept of a member's [`Estimate`], whose factors take megabytes for each target.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    pub outliers: Vec<usize>,
    /// For each point of the grid, the member's nearest row.
    pub nearest: Vec<usize>,
    pub targets: Vec<TargetOutline>,
}

#[derive(Serialize, Deserialize)]
pub struct TargetOutline {
    pub table: Vec<f64>,
    pub residuals: Vec<Residual>,
    /// With no plan, the scatter alone.
    pub scores: Scores,
}

fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(value).expect("every part has a known length")
}

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|_| fault!(InvalidData, "a message between workers is damaged"))
}

impl<'a> Survey<'a> {
    pub fn new(family: &'a Family, plan: Option<Vec<usize>>) -> Self {
        Self { family: Cow::Borrowed(family), plan, view: OnceLock::new() }
    }

    /// Of all the `members`, on this process's threads. A `desk` is instead handed the survey and then each member's
    /// rows, for [`Survey::unpack`] and [`Survey::answer`].
    pub async fn outlines(&self, members: &[&Readings], desk: Option<&Desk>, tick: Tick<'_>) -> Result<Vec<Outline>> {
        let Some(desk) = desk else {
            return parallel::map(members.len(), &|at, tick| tick().and_then(|()| self.outline(at, members[at])), tick);
        };
        let parts = [pack(self)].into_iter().chain(members.iter().map(|&rows| pack(rows)));
        desk.ask(parts.collect()).await.iter().map(|answer| unpack(answer)).collect()
    }

    #[cfg(all(target_arch = "wasm32", feature = "js"))]
    pub fn unpack(bytes: &[u8]) -> Result<Self> {
        let mut survey: Self = unpack(bytes)?;
        survey.family.to_mut().interpolate()?;
        Ok(survey)
    }

    #[cfg(all(target_arch = "wasm32", feature = "js"))]
    pub fn answer(&self, member: usize, rows: &[u8]) -> Result<Vec<u8>> {
        Ok(pack(&self.outline(member, &unpack(rows)?)?))
    }

    fn outline(&self, member: usize, rows: &Readings) -> Result<Outline> {
        let family = &*self.family;
        let view = match self.plan {
            Some(_) => &View::new(family, Some(member), None),
            None => self.view.get_or_init(|| View::new(family, None, None)),
        };
        let layout = Layout::new(family, view, rows).into();
        let estimate = Estimate::without_variances(family, view, layout, rows, true)?;
        let mut targets = Vec::new();
        for (target, own) in estimate.targets.iter().enumerate() {
            let scores = Scores { scatter: estimate.scatter(family, target), distance: 0.0, replayed: Vec::new() };
            targets.push(TargetOutline { table: own.table.clone(), residuals: own.residuals.clone(), scores });
        }
        if let Some(plan) = &self.plan {
            let clean = rows.without(&estimate.outliers);
            let clean = clean.select(&sample_rows(clean.rows(), 4 * family.grid.count()));
            let planned = family.rows_at(&clean, plan);
            for (target, TargetOutline { table, scores, .. }) in targets.iter_mut().enumerate() {
                scores.distance = view.distance(family, target, table);
                scores.replayed = replay(family, view, &clean, &planned, target)?;
            }
        }
        let nearest = estimate.layout.nearest.iter().map(|&(row, _)| row).collect();
        Ok(Outline { outliers: estimate.outliers, nearest, targets })
    }
}
