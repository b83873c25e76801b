//! Rows into columns. Each row that is not blank becomes data, is listed as skipped, or is an error.

use super::column::{Column, name_columns, settle_decimal_marks};
use super::contents::Table;
use super::delimiter::Delimiter;
use super::layout::{Layout, sample};
use super::number::is_number;
use super::options::TableOptions;
use super::row::{Row, shortened, shown};
use super::skipped::SkipReason;
use super::words::{is_statistic, is_total};
use crate::error::{Error, Result, ensure, fault};
use crate::limits;
use crate::linalg::Matrix;
use std::collections::BTreeMap;

/// The most rows that can be a footer.
const FOOTER_ROWS: usize = 100;

/// A table as far as it could be read. Its names show whether the fault matters, as it does not in a sheet of notes.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Partial {
    pub table: Table,
    pub fault: Option<Error>,
}

impl Partial {
    pub fn failed(fault: Error) -> Self {
        Self { table: Table::empty(), fault: Some(fault) }
    }

    pub fn check(&self) -> Result<()> {
        ensure!(!self.has_only_names(), InvalidTable, "the table has no rows of data");
        self.fault.clone().map_or(Ok(()), Err)
    }

    pub fn has_only_names(&self) -> bool {
        self.fault.is_none() && self.table.row_count() == 0
    }

    pub fn whole(self) -> Result<Table> {
        self.check().map(|()| self.table)
    }
}

pub(super) struct Body {
    layout: Layout,
    delimiter: Option<Delimiter>,
    table: Table,
    /// Rows that are a footer, unless data follow.
    held: Vec<Row>,
}

impl Body {
    /// `next` fills in each row, until it returns false. `delimiter` is `None` for a spreadsheet's cells.
    pub fn read(
        next: &mut dyn FnMut(&mut Row) -> bool,
        options: &TableOptions,
        delimiter: Option<Delimiter>,
    ) -> Partial {
        let mut rows = std::iter::repeat_with(Row::default).map_while(|mut row| next(&mut row).then_some(row));
        let (mut body, sample) = match Self::start(&mut rows, options, delimiter) {
            Ok(started) => started,
            Err(fault) => return Partial::failed(fault),
        };
        let mut take_all = || {
            body.check_titles(&sample)?;
            sample.iter().try_for_each(|row| body.take(row))?;
            let mut row = Row::default();
            while next(&mut row) {
                body.take(&row)?;
            }
            body.release(body.held_data())
        };
        Partial { fault: take_all().err(), table: body.finish(options) }
    }

    /// Reads as many rows as show the layout, and returns them too.
    fn start(
        rows: &mut dyn Iterator<Item = Row>,
        options: &TableOptions,
        delimiter: Option<Delimiter>,
    ) -> Result<(Self, Vec<Row>)> {
        let mut table = Table::empty();
        let header_line = options.header_line.unwrap_or(0);
        let sample = sample(&mut rows.filter(|row| {
            if row.line < header_line && !row.is_blank() {
                table.skip(row, SkipReason::Title);
            }
            row.line >= header_line
        }));
        let has_header = header_line == 0 || sample.first().is_some_and(|row| row.line == header_line);
        ensure!(has_header, InvalidOption, option: "headerLine", "no row starts on line {header_line}");
        ensure!(!sample.is_empty(), InvalidTable, "the table is empty");
        sample.iter().try_for_each(check_width)?;

        let layout = Layout::find(&sample, options.header_line, delimiter);
        let mut body = Self { layout, delimiter, table, held: Vec::new() };
        body.widen(body.layout.header.as_ref().map_or(0, Row::extent))?;
        Ok((body, sample))
    }

    /// Rows of numbers under some of the same names are no title, but a table above the one that was found.
    fn check_titles(&self, sample: &[Row]) -> Result<()> {
        let Some(header) = &self.layout.header else { return Ok(()) };
        let titles = &sample[..sample.partition_point(|row| row.line < header.line)];
        let is_table = |[names, rows @ ..]: &[Row; 3]| {
            let is_data = |row: &Row| row.cells().filter(|cell| is_number(cell)).count() > 1 && !row.is_comment();
            !names.has_number() && rows.iter().all(is_data) && self.layout.shared_names(names) > 1
        };
        if titles.array_windows().any(is_table) { Err(second_table(header)) } else { Ok(()) }
    }

    fn take(&mut self, row: &Row) -> Result<()> {
        let line = row.line;
        ensure!(
            !row.has_runaway_quote,
            InvalidTable,
            "line {line} opens a quote (\") that runs over the rows below it; close the quote or remove it"
        );
        let is_head = |head: &Option<Row>| head.as_ref().is_some_and(|head| head.line == line);
        if row.is_blank() || is_head(&self.layout.header) || is_head(&self.layout.units) {
            return Ok(());
        }
        if let Some(reason) = self.reason_to_skip(row) {
            self.table.skip(row, reason);
            return Ok(());
        }
        if self.held.len() < FOOTER_ROWS && (self.could_be_footer(row) || self.starts_table(row)) {
            self.held.push(row.clone());
            return Ok(());
        }
        if let Some(names) = self.held.iter().find(|held| self.starts_table(held)) {
            return Err(second_table(names));
        }
        self.release(self.held.len())?;
        self.push(row)
    }

    fn finish(self, options: &TableOptions) -> Table {
        let Self { mut table, layout, delimiter, held } = self;
        held.iter().for_each(|row| table.skip(row, SkipReason::Footer));
        name_columns(&mut table.columns, layout.header.as_ref(), layout.units.as_ref());
        settle_decimal_marks(&mut table.columns, options.decimal, delimiter);
        table.skip_totals();
        table.list_overloads();
        table
    }

    /// Whether a row holds new names, and is not a row of data with words for readings.
    fn starts_table(&self, row: &Row) -> bool {
        self.table.row_count() > 0
            && self.layout.could_be_names(row)
            && (self.is_set_apart(row) || !self.layout.fits(row) || self.layout.shared_names(row) > 0)
    }

    /// Whether more lines lie between this row and the data than between the last rows of data.
    fn is_set_apart(&self, row: &Row) -> bool {
        matches!(self.table.lines[..], [.., before, last] if row.line - last > last - before)
    }

    fn reason_to_skip(&self, row: &Row) -> Option<SkipReason> {
        let Layout { header, units, first_line, numeric, .. } = &self.layout;
        let starts_with_number = numeric.first() == Some(&0);
        let is_marked = row.after_comment_mark().is_some();
        if row.is_rule() || (is_marked && (starts_with_number || row.is_comment() || !self.layout.fits(row))) {
            Some(SkipReason::Comment)
        } else if row.line < *first_line {
            Some(SkipReason::Title)
        } else {
            header.iter().chain(units).any(|head| row.repeats(head)).then_some(SkipReason::RepeatedHeader)
        }
    }

    fn could_be_footer(&self, row: &Row) -> bool {
        let label = label(row);
        if label.starts_with(|c: char| c.is_ascii_digit() || c == '-') || self.table.columns.len() == 1 {
            return false;
        }
        let is_note = row.extent() == 1 && !is_number(label);
        let is_remark = if self.layout.fits(row) {
            row.is_setting() && !row.has_number()
        } else {
            row.is_setting() || !row.has_number()
        };
        is_note || is_remark || is_statistic(label)
    }

    /// How many of the rows held at the end are data after all. A summary has a total or a gap above it, and labels
    /// that no row shares.
    fn held_data(&self) -> usize {
        let is_set_apart = self.held.first().is_some_and(|first| self.is_set_apart(first));
        let is_summary = is_set_apart || self.held.iter().any(|row| is_total(label(row)));
        let is_data = |row: &Row| {
            let (own, column) = (label(row), row.cells().take_while(|cell| cell.is_empty()).count());
            let is_shared = self.held.iter().filter(|other| label(other) == own).count() > 1
                || self.table.columns.get(column).is_some_and(|column| column.cells().any(|cell| cell == own));
            is_statistic(own) && (is_shared || !is_summary)
        };
        self.held.iter().rposition(is_data).map_or(0, |last| last + 1)
    }

    fn release(&mut self, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let rows: Vec<_> = self.held.drain(..count).collect();
        rows.iter().try_for_each(|row| self.push(row))
    }

    fn push(&mut self, row: &Row) -> Result<()> {
        if !self.layout.fits(row) {
            return Err(self.misfit(row));
        }
        if row.len() > self.table.columns.len() {
            check_width(row)?;
            self.widen(row.extent())?;
        }
        Matrix::check_size(self.table.row_count() + 1, self.table.columns.len())?;
        for (at, column) in self.table.columns.iter_mut().enumerate() {
            column.push(row.cell(at));
        }
        self.table.lines.push(row.line);
        Ok(())
    }

    fn widen(&mut self, width: usize) -> Result<()> {
        let rows = self.table.row_count();
        if width > self.table.columns.len() {
            Matrix::check_size(rows, width)?;
            self.table.columns.resize(width, Column::empty(rows));
        }
        Ok(())
    }

    fn misfit(&self, row: &Row) -> Error {
        let Layout { header, width, .. } = &self.layout;
        let (line, text) = (row.line, row.excerpt());
        let model =
            header.as_ref().map_or("the other rows end".into(), |row| format!("the header on line {} ends", row.line));
        let (count, cause) = if row.len() < *width {
            (row.len(), "add a delimiter for each empty cell, or start a remark with #")
        } else {
            (row.extent(), "name every column, and quote any cell that holds the delimiter")
        };
        fault!(
            InvalidTable,
            option: "delimiter",
            "line {line} (\"{text}\") ends at column {count}, but {model} at column {width}: {cause}. \
             If the layout is misjudged, give the delimiter or the header's line"
        )
    }
}

fn second_table(names: &Row) -> Error {
    let (line, text) = (names.line, names.excerpt());
    fault!(
        InvalidTable,
        "a second table starts on line {line} (\"{text}\"); give each table a file or sheet of its own"
    )
}

fn label(row: &Row) -> &str {
    row.filled().next().unwrap_or_default()
}

fn check_width(row: &Row) -> Result<()> {
    let (line, count, most) = (row.line, row.len(), limits::TABLE_COLUMNS);
    ensure!(count <= most, Limit, "line {line} has {count} cells, which is over the limit of {most}");
    Ok(())
}

impl Table {
    fn skip(&mut self, row: &Row, reason: SkipReason) {
        self.skipped.add(row.line, reason, || row.excerpt());
    }

    fn list_overloads(&mut self) {
        let mut first_marks = BTreeMap::new();
        for column in &self.columns {
            for (cell, &line) in column.cells().zip(&self.lines).filter(|(cell, _)| column.is_overload(cell)) {
                first_marks.entry(line).or_insert((&column.name, shown(cell)));
            }
        }
        for (line, (name, mark)) in first_marks {
            self.skipped.add(line, SkipReason::Overload, || shortened(&format!("{name} {mark}")));
        }
    }
}
