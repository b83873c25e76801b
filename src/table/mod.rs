//! Tables as engineers and instruments save them, into datasets and fleets. `docs/tables.md` gives the rules.
//!
//! `split` turns text into rows, `survey` and `layout` find the header among them, `body` sorts them into columns,
//! and `select` makes datasets of those. Cells stay text until their column is asked for as numbers.

mod body;
mod column;
mod layout;
mod number;
mod row;
mod select;
mod split;
mod survey;
mod totals;
mod words;

pub use number::DecimalMark;
pub use row::Cell;
pub use select::{Columns, Role, UnitColumns};
pub use split::Delimiter;

use crate::error::{Result, ensure, fault};
use crate::limits;
use body::Body;
use column::Column;
use row::{Row, shortened, shown, trim};
use serde::{Deserialize, Serialize};
use split::Rows;
use std::borrow::Cow;

/// What to tell the reader about a table that it cannot judge for itself.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TableOptions {
    /// What separates the cells of a line.
    pub delimiter: Option<Delimiter>,
    /// The decimal mark of every column.
    pub decimal: Option<DecimalMark>,
    /// The line that holds the names, counted from 1. With 0, no line does.
    pub header_line: Option<usize>,
}

/// A line that holds something, but neither data, names nor units.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SkippedLine {
    /// Counted from 1.
    pub line: usize,
    /// The start of its cells, joined by spaces.
    pub text: String,
    /// What it was taken for.
    pub reason: SkipReason,
}

/// What a skipped line was taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    /// Anything else above the data.
    Title,
    /// A comment, or a line drawn with dashes.
    Comment,
    /// The names or units again, as in files joined end to end.
    RepeatedHeader,
    /// A note or a total below the data.
    Footer,
}

/// Named columns of cells, with at least one row.
///
/// ```
/// use mlp_retrain::{Columns, Table};
/// let table = Table::parse("Bench 2\nSerial;Raw;kPa\n007;512;0,5\n007;890;1,25\n008;498;0,5\n")?;
/// assert_eq!(table.numbers("kpa")?, [0.5, 1.25, 0.5]);
/// let fleet = table.fleet("serial", &Columns::new(&["raw"], &["kPa"]))?;
/// assert_eq!((fleet[0].0.as_str(), fleet[0].1.rows()), ("007", 2));
/// # Ok::<(), mlp_retrain::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(target_arch = "wasm32", derive(Serialize, Deserialize))]
pub struct Table {
    columns: Vec<Column>,
    lines: Vec<usize>,
    skipped: Vec<SkippedLine>,
}

impl Table {
    /// Reads text, and finds its delimiter, header and decimal mark.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, &TableOptions::default())
    }

    /// [`Table::parse`], with some of that given.
    pub fn parse_with(text: &str, options: &TableOptions) -> Result<Self> {
        Self::check_bytes(text.len())?;
        let text = with_plain_line_ends(text.trim_start_matches('\u{feff}'));
        check_line_lengths(&text)?;
        let delimiter = options.delimiter.unwrap_or_else(|| Delimiter::detect(&text, options.header_line));
        let text = delimiter.prepare(&text);
        let mut rows = Rows::new(&text, delimiter);
        let mut body = Body::start(&mut rows, options, Some(delimiter))?;
        let mut row = Row::default();
        while rows.read(&mut row) {
            body.take(&row)?;
        }
        body.finish(options)
    }

    /// Reads a sheet's rows by the same rules as text. Messages call its rows lines.
    pub fn from_cells(rows: impl IntoIterator<Item = impl AsRef<[Cell]>>, options: &TableOptions) -> Result<Self> {
        ensure!(options.delimiter.is_none(), InvalidOption, "cells are split already, so they take no delimiter");
        let mut rows = rows.into_iter().zip(1..).map(|(cells, line)| Row::from_cells(line, cells.as_ref()));
        let mut body = Body::start(&mut rows, options, None)?;
        rows.try_for_each(|row| body.take(&row))?;
        body.finish(options)
    }

    pub(crate) fn check_bytes(bytes: usize) -> Result<()> {
        let most = limits::TABLE_BYTES;
        ensure!(bytes <= most, Limit, "a table of {bytes} bytes is over the limit of {most}");
        Ok(())
    }

    /// The names, trimmed. An unnamed third column is `column 3`, and two named `T` are `T (1)` and `T (2)`.
    pub fn columns(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.name.as_str()).collect()
    }

    /// The names of the columns whose first cells are mostly numbers.
    pub fn numeric_columns(&self) -> Vec<&str> {
        self.columns.iter().filter(|column| column.is_numeric).map(|column| column.name.as_str()).collect()
    }

    /// Each column's cell in the row of units, or an empty string.
    pub fn units(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.unit.as_str()).collect()
    }

    /// The number of rows of data.
    pub fn row_count(&self) -> usize {
        self.lines.len()
    }

    /// The line on which each row starts, counted from 1.
    pub fn lines(&self) -> &[usize] {
        &self.lines
    }

    /// The lines that were not taken for data, up to [`limits::SKIPPED_LINES`].
    pub fn skipped(&self) -> &[SkippedLine] {
        &self.skipped
    }

    /// The cells of the first rows, as text.
    pub fn preview(&self, rows: usize) -> Vec<Vec<&str>> {
        let mut columns: Vec<_> = self.columns.iter().map(Column::cells).collect();
        let next_row = |_| columns.iter_mut().filter_map(Iterator::next).map(shown).collect();
        (0..rows.min(self.row_count())).map(next_row).collect()
    }

    /// A column's numbers, with NaN for an empty cell. Any other cell that is not a number is an error.
    pub fn numbers(&self, column: &str) -> Result<Vec<f64>> {
        self.column(column)?.numbers(&self.lines)
    }

    /// A column's cells, trimmed.
    pub fn texts(&self, column: &str) -> Result<Vec<&str>> {
        Ok(self.column(column)?.cells().map(shown).collect())
    }

    /// The column spelt so or, failing that, the only one spelt so but for letter case, spaces and underscores.
    fn column(&self, name: &str) -> Result<&Column> {
        let name = trim(name);
        if let Some(exact) = self.columns.iter().find(|column| column.name == name) {
            return Ok(exact);
        }
        let key = folded(name);
        let is_alike = |column: &&Column| {
            let unnumbered = column.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ')').strip_suffix(" (");
            folded(&column.name) == key || unnumbered.is_some_and(|name| folded(name) == key)
        };
        let alike: Vec<_> = self.columns.iter().filter(is_alike).collect();
        let name = shortened(name);
        match alike[..] {
            [only] if folded(&only.name) == key => Ok(only),
            [_, _, ..] => {
                Err(fault!(InvalidTable, "several columns are named \"{name}\"; choose from {}", list(&alike)))
            }
            _ => Err(fault!(
                InvalidTable,
                "there is no column \"{name}\"; the columns are {}. If the names are on another line, set the option headerLine",
                list(&self.columns.iter().collect::<Vec<_>>())
            )),
        }
    }
}

/// Ends every line in `\n`, the only line end that the csv crate counts.
fn with_plain_line_ends(text: &str) -> Cow<'_, str> {
    if !text.contains('\r') {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    for (at, piece) in text.split('\r').enumerate() {
        if at > 0 && !piece.starts_with('\n') {
            plain.push('\n');
        }
        plain.push_str(piece);
    }
    plain.into()
}

/// A line is split before its cells can be counted, so its length is checked first.
fn check_line_lengths(text: &str) -> Result<()> {
    let most = limits::TABLE_LINE_BYTES;
    match text.split('\n').position(|line| line.len() > most) {
        Some(at) => Err(fault!(Limit, "line {} is longer than the limit of {most} bytes", at + 1)),
        None => Ok(()),
    }
}

fn folded(name: &str) -> String {
    let letters = name.trim_start_matches(['#', '%']).chars().filter(|&c| !c.is_whitespace() && c != '_');
    // The micro sign looks the same as the Greek letter.
    letters.flat_map(char::to_lowercase).map(|c| if c == 'µ' { 'μ' } else { c }).collect()
}

fn list(columns: &[&Column]) -> String {
    const MOST: usize = 30;
    let names: Vec<_> = columns.iter().take(MOST).map(|column| format!("\"{}\"", shortened(&column.name))).collect();
    names.join(", ") + if columns.len() > MOST { ", …" } else { "" }
}
