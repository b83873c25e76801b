//! Rows into columns. Each row that is not blank becomes data, is listed as skipped, or is an error.

use super::column::{Column, name_columns, settle_decimal_marks};
use super::layout::{Layout, sample};
use super::number::is_number;
use super::row::Row;
use super::split::Delimiter;
use super::words::{is_statistic, is_total};
use super::{SkipReason, SkippedLine, Table, TableOptions};
use crate::error::{Result, ensure, fault};
use crate::limits;
use crate::linalg::Matrix;

/// The most rows that can be a footer.
const FOOTER_ROWS: usize = 100;

pub(super) struct Body {
    layout: Layout,
    delimiter: Option<Delimiter>,
    table: Table,
    /// Rows that are a footer, unless data follow.
    held: Vec<Row>,
}

impl Body {
    /// Takes as many rows as show the layout. `delimiter` is `None` for a spreadsheet's cells.
    pub fn start(
        rows: &mut dyn Iterator<Item = Row>,
        options: &TableOptions,
        delimiter: Option<Delimiter>,
    ) -> Result<Self> {
        let mut table = Table { columns: Vec::new(), lines: Vec::new(), skipped: Vec::new() };
        let header_line = options.header_line.unwrap_or(0);
        let sample = sample(&mut rows.filter(|row| {
            if row.line < header_line && !row.is_blank() {
                table.skip(row, SkipReason::Title);
            }
            row.line >= header_line
        }));
        let has_header = header_line == 0 || sample.first().is_some_and(|row| row.line == header_line);
        ensure!(has_header, InvalidOption, "headerLine is {header_line}, but no row starts on that line");
        ensure!(!sample.is_empty(), InvalidTable, "the table is empty");
        sample.iter().try_for_each(check_width)?;

        let layout = Layout::find(&sample, options.header_line, delimiter);
        let mut body = Self { layout, delimiter, table, held: Vec::new() };
        body.widen(body.layout.header.as_ref().map_or(0, Row::extent))?;
        sample.iter().try_for_each(|row| body.take(row))?;
        Ok(body)
    }

    pub fn take(&mut self, row: &Row) -> Result<()> {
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
        if self.held.len() < FOOTER_ROWS && self.could_be_footer(row) {
            self.held.push(row.clone());
            return Ok(());
        }
        self.release(self.held.len())?;
        self.push(row)
    }

    pub fn finish(mut self, options: &TableOptions) -> Result<Table> {
        self.release(self.held_data())?;
        let Self { mut table, layout, delimiter, held } = self;
        held.iter().for_each(|row| table.skip(row, SkipReason::Footer));
        ensure!(table.row_count() > 0, InvalidTable, "the table has no rows of data");
        name_columns(&mut table.columns, layout.header.as_ref(), layout.units.as_ref());
        settle_decimal_marks(&mut table.columns, options.decimal, delimiter);
        table.skip_totals();
        Ok(table)
    }

    fn reason_to_skip(&self, row: &Row) -> Option<SkipReason> {
        let Layout { header, units, first_line, starts_with_number, .. } = &self.layout;
        let is_marked = row.after_comment_mark().is_some();
        if row.is_rule() || (is_marked && (*starts_with_number || row.is_comment() || !self.layout.fits(row))) {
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
        let is_set_apart = match (&self.table.lines[..], self.held.first()) {
            ([.., before, last], Some(first)) => first.line - last > last - before,
            _ => false,
        };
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

    fn misfit(&self, row: &Row) -> crate::Error {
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
            "line {line} (\"{text}\") ends at column {count}, but {model} at column {width}: {cause}. \
             If the layout is misjudged, set the option delimiter or headerLine"
        )
    }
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
        if self.skipped.len() < limits::SKIPPED_LINES {
            self.skipped.push(SkippedLine { line: row.line, text: row.excerpt(), reason });
        }
    }
}
