//! Measuring plans: their order, the error to expect of them, and the shortest that meets a tolerance.

use super::family::{Planner, SCORE_DEVIATION};
use super::judge::{Specification, Status, Tolerance};
use super::options::PlanOptions;
use super::readings::Readings;
use super::retrainer::{Engine, Retrainer, TRIALS};
use super::statistics::{LogNormal, mean};
use crate::error::{Result, ensure};
use crate::linalg::{Matrix, ascending, median};
use crate::model::to_own_units;
use crate::network::check_result;
use serde::{Deserialize, Serialize};

/// One of the reference's rows, as a point to measure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ReferencePoint {
    /// The reference's inputs there.
    pub inputs: Vec<f64>,
    /// Its targets there.
    pub targets: Vec<f64>,
    /// Its label there, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// One point of a measuring plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct PlanStep {
    /// The reference's row.
    pub row: usize,
    /// Its inputs there.
    pub inputs: Vec<f64>,
    /// Its targets there.
    pub targets: Vec<f64>,
    /// Its label there, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The error to expect of a usual unit that is measured at this point and those before it.
    pub expected_rms: Vec<f64>,
}

/// Called before each replay of a unit. It ends the job by returning an error.
pub type OnReplay<'a> = &'a dyn Fn() -> Result<()>;

/// A unit whose every reading is known, to try the station's procedure on.
pub(super) struct Trial<'a> {
    retrainer: &'a Retrainer,
    on_replay: OnReplay<'a>,
    /// `None` if it is simulated.
    member: Option<usize>,
    /// Without its bad readings, which are not the unit's fault.
    pub readings: Readings,
}

/// What the station made of a trial unit.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub status: Status,
    pub next_row: Option<usize>,
    /// Whether nothing was found but a need for more points.
    pub is_sound: bool,
    /// The largest share of a limit that the station found taken up, guard band included.
    pub usage: f64,
    /// The same by the true errors at all its rows. Past 1 it is out of tolerance.
    pub error: f64,
}

impl Trial<'_> {
    /// Its rows at these points of the grid.
    pub fn rows_at(&self, points: &[usize]) -> Vec<usize> {
        self.retrainer.family.rows_at(&self.readings, points)
    }

    pub fn run(&self, rows: &[usize], specification: &Specification) -> Result<Outcome> {
        (self.on_replay)()?;
        let (retrainer, model, rows) = (self.retrainer, self.retrainer.model(), ascending(rows));
        let unit = self.readings.select(&rows).renumbered();
        let mut given = unit.inputs.clone();
        to_own_units(&mut given, model.input_scaling());
        let study = retrainer.study(unit.into(), self.member, None)?;
        let (network, route) = retrainer.fit(&study, true)?;
        let (report, usage) = retrainer.report(&study, &given, &network, route, specification);

        let network = study.folded(network);
        let (mut outputs, mut readings) =
            (network.topology.predict(&network.weights, &self.readings.inputs), self.readings.targets.clone());
        [&mut outputs, &mut readings].into_iter().for_each(|values| to_own_units(values, model.target_scaling()));
        let of_target = |target: usize| {
            let (span, tolerance) = (retrainer.family.reference.span(target), &specification.tolerance);
            let errors = self
                .readings
                .measured(target)
                .map(|row| (readings[(row, target)], outputs[(row, target)] - readings[(row, target)]));
            let rms = mean(errors.clone().map(|(_, error)| error * error)).sqrt();
            let shares = errors.map(|(reading, error)| error.abs() / tolerance.point_limit(target, span, reading));
            shares.fold(rms / tolerance.rms_limit(target), f64::max)
        };
        let error = (0..outputs.columns()).map(of_target).fold(0.0, f64::max).min(f64::MAX);
        let is_sound = report.findings.iter().all(|finding| finding.code.status() == Status::Incomplete);
        Ok(Outcome { is_sound, status: report.status, next_row: report.next_row, usage, error })
    }
}

impl Retrainer {
    /// The reference's row that a plan or a report's `next_row` names.
    pub fn point(&self, row: usize) -> Result<ReferencePoint> {
        let [inputs, targets] = &self.family.reference.given;
        ensure!(
            row < inputs.rows(),
            InvalidOption,
            "there is no row {row}: the reference has {} rows, numbered from 0",
            inputs.rows()
        );
        Ok(ReferencePoint {
            inputs: inputs.row(row).to_vec(),
            targets: targets.row(row).to_vec(),
            label: self.legend.label(row),
        })
    }

    /// The reference's rows most worth measuring, best first.
    pub fn plan(&self, count: usize) -> Result<Vec<usize>> {
        let (reference, grid) = (&self.family.reference, &self.family.grid);
        let rows = reference.given[0].rows();
        ensure!(count <= rows, InvalidOption, "a plan of {count} rows was asked for, but the reference has {rows}");
        let mut plan: Vec<usize> = self.planner()?.take(count).map(|point| grid.row_number(reference, point)).collect();
        // After the grid's points come repeats, and the rows of a long table that the grid leaves out.
        let mut is_planned = vec![false; rows];
        plan.iter().for_each(|&row| is_planned[row] = true);
        plan.extend((0..rows).filter(|&row| !is_planned[row]).take(count - plan.len()));
        Ok(plan)
    }

    /// The same plan, of up to `count` rows, with the error to expect after each.
    pub fn plan_curve(&self, count: usize) -> Result<Vec<PlanStep>> {
        let (family, mut planner, mut steps) = (&self.family, self.planner()?, Vec::<PlanStep>::new());
        while steps.len() < count
            && let Some(point) = planner.next()
        {
            let row = family.grid.row_number(&family.reference, point);
            let ReferencePoint { inputs, targets, label } = self.point(row)?;
            let expected = |(target, variance): (usize, f64)| {
                let correction = self.view.rms_score(family, target, steps.len() + 1).mean_square;
                let misfit = mean(self.view.priors[target].misfits.iter().map(|misfit| misfit * misfit));
                let doubt = mean(family.grid.range().map(|point| family.grid.doubt(point, target)));
                let rms = (correction * variance + misfit + doubt).sqrt() * self.model().target_scaling()[target].scale;
                // Replay's corrections are noisy, but a further point does no harm.
                steps.last().map_or(rms, |last| rms.min(last.expected_rms[target]))
            };
            let expected_rms: Vec<f64> =
                planner.mean_variances(family.grid.range().end).enumerate().map(expected).collect();
            check_result(&expected_rms)?;
            steps.push(PlanStep { row, inputs, targets, label, expected_rms });
        }
        Ok(steps)
    }

    /// [`Retrainer::smallest_plan_with`] at the retrainer's risk, for a yield of 90%.
    pub fn smallest_plan(&self, tolerance: &Tolerance) -> Result<Option<Vec<usize>>> {
        self.smallest_plan_with(&PlanOptions { tolerance: tolerance.clone(), ..Default::default() })
    }

    /// The shortest plan with which the wanted share of units pass at the wanted risk; `None` if there is none.
    pub fn smallest_plan_with(&self, options: &PlanOptions) -> Result<Option<Vec<usize>>> {
        self.smallest_plan_watched(options, &|| Ok(()))
    }

    pub(crate) fn smallest_plan_watched(
        &self,
        options: &PlanOptions,
        on_replay: OnReplay,
    ) -> Result<Option<Vec<usize>>> {
        let (specification, yield_share) = self.requirements(options)?;
        let (points, all): (Vec<usize>, _) = (self.planner()?.collect(), self.trials(on_replay)?);
        // The yield is of the units that would pass if they were measured at every point.
        let (count, mut trials) = (all.len(), Vec::new());
        for trial in all {
            if trial.run(&(0..trial.readings.rows()).collect::<Vec<_>>(), &specification)?.status != Status::Failed {
                trials.push(trial);
            }
        }
        if 4 * trials.len() < 3 * count {
            return Ok(None);
        }
        let rows: Vec<Vec<usize>> = trials.iter().map(|trial| trial.rows_at(&points)).collect();
        let is_enough = |length: usize| -> Result<bool> {
            let run = |(trial, rows): (&Trial, &Vec<usize>)| trial.run(&rows[..length.min(rows.len())], &specification);
            let outcomes = trials.iter().zip(&rows).map(run).collect::<Result<Vec<_>>>()?;
            // No length of plan would pass a unit that is suspect or fails, so up to a quarter may be.
            let usages: Vec<f64> = outcomes.iter().filter(|own| own.is_sound).map(|own| own.usage).collect();
            // One odd unit must not stretch the plan of all, so each counts within half as much again as the median.
            // It still counts against the yield, of which one unit is within chance.
            let (usual, count) = (median(&usages), usages.len() as f64);
            let passed = usages.iter().filter(|&&usage| usage <= 1.0).count() as f64;
            let usages: Vec<f64> = usages.iter().map(|usage| usage.max(usual / 1.5).min(usual * 1.5)).collect();
            Ok(4 * usages.len() >= 3 * outcomes.len()
                && passed + 1.0 >= yield_share * count
                && LogNormal::new(&usages, None, SCORE_DEVIATION / 2.0).limit(1.0 - yield_share) <= 1.0)
        };
        // By doubling and then halving, since short plans are the quickest to try.
        let (mut short, mut enough) = (0, 1);
        while !is_enough(enough)? {
            if enough == points.len() {
                return Ok(None);
            }
            (short, enough) = (enough, points.len().min(2 * enough));
        }
        while enough - short > 1 {
            let middle = short.midpoint(enough);
            if is_enough(middle)? { enough = middle } else { short = middle }
        }
        self.plan(enough).map(Some)
    }

    pub(super) fn requirements(&self, options: &PlanOptions) -> Result<(Specification, f64)> {
        let specification =
            self.specification.with(&options.tolerance, options.risk, self.family.reference.targets())?;
        ensure!(!specification.tolerance.is_empty(), InvalidOption, option: "tolerance", "the tolerance has no limit in it");
        let share = options.yield_share.unwrap_or(0.9);
        ensure!((0.5..=0.999_999).contains(&share), InvalidOption, option: "yield", "the share must lie from 0.5 to 0.999999, as 0.9 does, not {share}");
        Ok((specification, share))
    }

    /// The members, each to be left out in turn; or with no pilots, simulated units.
    pub(super) fn trials<'a>(&'a self, on_replay: OnReplay<'a>) -> Result<Vec<Trial<'a>>> {
        let family = &self.family;
        if family.pilots() == 0 {
            let own = family.reference.readings.select(&family.grid.rows);
            let unit = |table: Matrix| Readings::simulated(own.inputs.clone(), table, own.precisions.clone());
            let trial = |table| Trial { retrainer: self, on_replay, member: None, readings: unit(table) };
            return Ok(self.view.simulate(family, TRIALS).into_iter().map(trial).collect());
        }
        let trial = |member: usize| {
            let all = &family.members[member].readings;
            let outliers = self.study(all.clone().into(), Some(member), None)?.estimate.outliers;
            Ok(Trial { retrainer: self, on_replay, member: Some(member), readings: all.without(&outliers) })
        };
        (0..family.members.len()).map(trial).collect()
    }

    pub(super) fn planner(&self) -> Result<Planner> {
        let is_auto = matches!(self.engine, Engine::Checked(_));
        ensure!(is_auto, InvalidOption, option: "method", "the paper's step measures every row; a plan needs the method \"auto\"");
        Ok(Planner::new(&self.family, &self.view))
    }
}
