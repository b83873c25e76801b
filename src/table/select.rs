//! Chosen columns into datasets and fleets.

use super::Table;
use super::column::{Column, group_by_text};
use super::row::{shortened, shown};
use super::words::verification_flag;
use crate::dataset::Dataset;
use crate::error::{Result, ensure};
use crate::linalg::Matrix;
use serde::Deserialize;

/// Which columns make a dataset. An empty target cell means "not measured".
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Columns {
    /// The columns that a model reads.
    pub inputs: Vec<String>,
    /// The columns that a model predicts.
    pub targets: Vec<String>,
    /// A column of standard deviations for each target, or none at all.
    pub deviations: Vec<String>,
    /// A column that marks rows to judge and never fit, with 1, true, yes, x or verify.
    pub verification: Option<String>,
    /// Leaves out the rows that lack an input or a serial, which are otherwise an error.
    pub skip_incomplete_rows: bool,
}

impl Columns {
    /// Inputs and targets, and nothing else.
    pub fn new(inputs: &[&str], targets: &[&str]) -> Self {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        Self { inputs: owned(inputs), targets: owned(targets), ..Self::default() }
    }
}

/// The part that a column plays in a dataset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// A model reads it, as with sensors logged beside one reference.
    Input,
    /// A model predicts it, as with units that answer one stimulus.
    Target,
}

/// The columns of a table that has one for each unit.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct UnitColumns {
    /// A column for each unit, whose name becomes the serial.
    pub units: Vec<String>,
    /// Whether a unit's column is its first input or its first target. By default, whichever has no other column.
    #[serde(default)]
    pub role: Option<Role>,
    /// What every dataset calls that column; "reading" by default.
    #[serde(default)]
    pub name: Option<String>,
}

impl Table {
    /// These columns side by side, such as the inputs of a prediction. An empty cell is an error.
    pub fn inputs(&self, columns: &[impl AsRef<str>]) -> Result<Matrix> {
        ensure!(!columns.is_empty(), InvalidOption, "name at least one input column");
        Matrix::check_size(self.row_count(), columns.len())?;
        let inputs = columns.iter().map(|name| self.series(name.as_ref())).collect::<Result<Vec<_>>>()?;
        for input in &inputs {
            if let Some(row) = input.values.iter().position(|value| value.is_nan()) {
                return Err(input.column.fault(self.lines[row], "the input is missing"));
            }
        }
        Ok(Matrix::from_fn(self.row_count(), inputs.len(), |row, at| inputs[at].values[row]))
    }

    /// Every row, as one dataset that carries the table's names.
    pub fn dataset(&self, columns: &Columns) -> Result<Dataset> {
        Selection::new(self, columns)?.whole()
    }

    /// A dataset for each serial in the column `unit`, in order of first appearance.
    pub fn fleet(&self, unit: &str, columns: &Columns) -> Result<Vec<(String, Dataset)>> {
        let (serials, selection) = (self.column(unit)?, Selection::new(self, columns)?);
        selection.check()?;
        let mut fleet = Vec::new();
        for (serial, rows) in group_by_text(&mut serials.cells().map(shown)) {
            if !serial.is_empty() {
                fleet.push(unit_of(serial, selection.dataset(&rows))?);
            } else if !columns.skip_incomplete_rows {
                return Err(serials.fault(self.lines[rows[0]], &format!("the serial is missing; {SKIP_HINT}")));
            }
        }
        ensure!(!fleet.is_empty(), InvalidTable, "the column \"{}\" holds no serial", shortened(&serials.name));
        Ok(fleet)
    }

    /// A dataset for each of the units' columns, together with the `shared` columns.
    pub fn wide_fleet(&self, units: &UnitColumns, shared: &Columns) -> Result<Vec<(String, Dataset)>> {
        ensure!(!units.units.is_empty(), InvalidOption, "name at least one column in units");
        let is_clear = units.role.is_some() || shared.inputs.is_empty() != shared.targets.is_empty();
        ensure!(is_clear, InvalidOption, "name only inputs or only targets, or set role to \"input\" or \"target\"");
        let role = units.role.unwrap_or(if shared.inputs.is_empty() { Role::Input } else { Role::Target });
        let width = shared.inputs.len() + shared.targets.len() + 1;
        Matrix::check_size(self.row_count(), width.saturating_mul(units.units.len()))?;

        let mut selection = Selection::new(self, shared)?;
        let mut fleet = Vec::new();
        for unit in &units.units {
            let own = Series { name: units.name.as_deref().unwrap_or("reading"), ..self.series(unit)? };
            let serial = &own.column.name;
            selection.with_role(role).insert(0, own);
            fleet.push(unit_of(serial, selection.whole())?);
            selection.with_role(role).remove(0);
        }
        distinct(fleet)
    }

    /// A dataset from each unit's own table. All carry the names as the first table spells them.
    pub fn fleet_from_tables(tables: &[(&str, &Table)], columns: &Columns) -> Result<Vec<(String, Dataset)>> {
        ensure!(!tables.is_empty(), InvalidData, "the fleet is empty: there are no tables");
        let mut fleet: Vec<(String, Dataset)> = Vec::new();
        for (serial, table) in tables {
            let dataset = table.dataset(columns).and_then(|dataset| match fleet.first() {
                Some((_, first)) => {
                    dataset.with_names(first.input_names().map(Vec::from), first.target_names().map(Vec::from))
                }
                None => Ok(dataset),
            });
            fleet.push(unit_of(serial, dataset)?);
        }
        distinct(fleet)
    }

    fn series(&self, name: &str) -> Result<Series<'_>> {
        let column = self.column(name)?;
        Ok(Series { name: &column.name, column, values: column.numbers(&self.lines)? })
    }
}

const SKIP_HINT: &str = "fill it in, or set skipIncompleteRows";

fn unit_of(serial: &str, dataset: Result<Dataset>) -> Result<(String, Dataset)> {
    Ok((serial.to_owned(), dataset.map_err(|error| error.within(&format!("unit \"{}\"", shortened(serial))))?))
}

fn distinct(fleet: Vec<(String, Dataset)>) -> Result<Vec<(String, Dataset)>> {
    for (serial, places) in group_by_text(&mut fleet.iter().map(|(serial, _)| serial.as_str())) {
        ensure!(places.len() == 1, InvalidOption, "the unit \"{serial}\" is named twice");
    }
    Ok(fleet)
}

/// A column's numbers, under the name that a dataset gives them.
struct Series<'a> {
    name: &'a str,
    column: &'a Column,
    values: Vec<f64>,
}

/// The chosen columns, read once for all units.
struct Selection<'a> {
    lines: &'a [usize],
    inputs: Vec<Series<'a>>,
    targets: Vec<Series<'a>>,
    deviations: Vec<Series<'a>>,
    /// Empty if no column marks any row.
    verify: Vec<bool>,
    skip_incomplete_rows: bool,
}

impl<'a> Selection<'a> {
    fn new(table: &'a Table, columns: &Columns) -> Result<Self> {
        let Columns { inputs, targets, deviations, verification, skip_incomplete_rows } = columns;
        Matrix::check_size(table.row_count(), inputs.len() + targets.len() + deviations.len())?;
        let read = |names: &[String]| names.iter().map(|name| table.series(name)).collect::<Result<Vec<_>>>();
        let mut verify = Vec::new();
        if let Some(name) = verification {
            let column = table.column(name)?;
            for (cell, &line) in column.cells().map(shown).zip(&table.lines) {
                let unclear = || column.fault(line, &format!("\"{}\" is neither yes nor no", shortened(cell)));
                verify.push(verification_flag(cell).ok_or_else(unclear)?);
            }
        }
        let (inputs, targets, deviations) = (read(inputs)?, read(targets)?, read(deviations)?);
        Ok(Self {
            lines: &table.lines,
            inputs,
            targets,
            deviations,
            verify,
            skip_incomplete_rows: *skip_incomplete_rows,
        })
    }

    fn with_role(&mut self, role: Role) -> &mut Vec<Series<'a>> {
        if role == Role::Input { &mut self.inputs } else { &mut self.targets }
    }

    fn check(&self) -> Result<()> {
        let (targets, deviations) = (self.targets.len(), self.deviations.len());
        ensure!(
            !self.inputs.is_empty() && targets > 0,
            InvalidOption,
            "name at least one column in inputs and one in targets"
        );
        let is_paired = deviations == 0 || deviations == targets;
        ensure!(is_paired, InvalidOption, "there are {deviations} columns of deviations for {targets} targets");
        let mut names = self.inputs.iter().chain(&self.targets).map(|series| series.column.name.as_str());
        for (name, places) in group_by_text(&mut names) {
            ensure!(places.len() == 1, InvalidOption, "the column \"{name}\" is chosen twice");
        }
        Ok(())
    }

    fn whole(&self) -> Result<Dataset> {
        self.check()?;
        self.dataset(&(0..self.lines.len()).collect::<Vec<_>>())
    }

    fn dataset(&self, rows: &[usize]) -> Result<Dataset> {
        let rows = self.complete(rows)?;
        let gather = |all: &[Series]| Matrix::from_fn(rows.len(), all.len(), |row, at| all[at].values[rows[row]]);
        let names = |all: &[Series]| Some(all.iter().map(|series| series.name.to_owned()).collect());
        let targets = gather(&self.targets);
        let mut deviations = None;
        if !self.deviations.is_empty() || targets.values().iter().any(|target| target.is_nan()) {
            let cells = rows.iter().flat_map(|&row| (0..targets.columns()).map(move |at| self.deviation(row, at)));
            deviations = Some(Matrix::new(rows.len(), targets.columns(), cells.collect::<Result<_>>()?)?);
        }
        let verify = (0..rows.len()).filter(|&at| self.verify.get(rows[at]) == Some(&true)).collect();
        Dataset::with_deviations(gather(&self.inputs), targets, deviations)?
            .with_names(names(&self.inputs), names(&self.targets))?
            .with_verification_rows(verify)
    }

    /// The rows that have every input.
    fn complete(&self, rows: &[usize]) -> Result<Vec<usize>> {
        let mut complete = Vec::with_capacity(rows.len());
        for &row in rows {
            match self.inputs.iter().find(|input| input.values[row].is_nan()) {
                None => complete.push(row),
                Some(_) if self.skip_incomplete_rows => {}
                Some(input) => {
                    return Err(input.column.fault(self.lines[row], &format!("the input is missing; {SKIP_HINT}")));
                }
            }
        }
        Ok(complete)
    }

    fn deviation(&self, row: usize, target: usize) -> Result<f64> {
        match self.deviations.get(target) {
            _ if self.targets[target].values[row].is_nan() => Ok(f64::INFINITY),
            None => Ok(1.0),
            Some(given) if given.values[row] > 0.0 => Ok(given.values[row]),
            Some(given) => Err(given.column.fault(self.lines[row], "a reading needs a deviation above 0")),
        }
    }
}
