//! Where the header, the units and the data lie, judged from the first rows.

use super::row::{Kind, Row};
use super::split::Delimiter;
use super::words::is_unit;
use std::ops::Range;

/// The first rows that are not blank: enough to get past a long preamble, and fewer of a very wide table.
pub(super) fn sample(rows: &mut dyn Iterator<Item = Row>) -> Vec<Row> {
    let (mut sample, mut cells) = (Vec::new(), 0);
    for row in rows.filter(|row| !row.is_blank()) {
        cells += row.len();
        sample.push(row);
        if sample.len() >= 500 || (sample.len() >= 8 && cells >= 50_000) {
            break;
        }
    }
    sample
}

pub(super) struct Layout {
    /// The names, without a comment mark.
    pub header: Option<Row>,
    /// Whether the header is as wide as the data.
    pub header_fits: bool,
    pub units: Option<Row>,
    /// The line on which the data start.
    pub first_line: usize,
    /// The most cells that a row may fill.
    pub width: usize,
    /// The fewest cells that a row may have.
    pub least_width: usize,
    pub starts_with_number: bool,
}

impl Layout {
    /// `delimiter` is `None` for a spreadsheet's cells. With a `header_line`, the sample starts on that line.
    pub fn find(sample: &[Row], header_line: Option<usize>, delimiter: Option<Delimiter>) -> Self {
        let survey = Survey::new(sample, delimiter, usize::from(header_line.is_some_and(|line| line > 0)));
        let (header, start) = match header_line {
            _ if sample.is_empty() => (None, 0),
            Some(0) => (None, survey.first_clean_row()),
            Some(_) => (Some(0), 1),
            None => survey.header_of_words().map_or_else(|| survey.other_header(), |at| (Some(at), at + 1)),
        };
        let is_trimming = |&at: &usize| header.is_some() && survey.trims_header(at);
        let trimmings = start..start + (start..sample.len()).take_while(is_trimming).count();
        let names = header.map(|at| survey.names(at));
        let width = names.as_ref().map_or(survey.width, Row::len);
        Self {
            header_fits: width >= survey.least_width && (!survey.is_spaced || width == survey.width),
            units: trimmings.clone().find(|&at| survey.is_units(at)).map(|at| survey.names(at)),
            header: names,
            first_line: sample.get(trimmings.end).map_or(sample.last().map_or(0, |row| row.line + 1), |row| row.line),
            width: if delimiter.is_some() { width } else { usize::MAX },
            least_width: if survey.is_spaced { width } else { survey.least_width.min(width) },
            starts_with_number: survey.is_numeric(0),
        }
    }

    pub fn fits(&self, row: &Row) -> bool {
        row.len() >= self.least_width && (row.len() <= self.width || row.extent() <= self.width)
    }
}

/// The sample, with the shape of its main block of numbers.
struct Survey<'a> {
    rows: &'a [Row],
    kinds: Vec<Vec<Kind>>,
    /// The run of rows that holds the most numbers.
    block: Range<usize>,
    /// The columns that hold mostly numbers there, in order.
    numeric: Vec<usize>,
    width: usize,
    least_width: usize,
    is_spaced: bool,
}

impl<'a> Survey<'a> {
    /// The first `skip` rows are known not to be data.
    fn new(rows: &'a [Row], delimiter: Option<Delimiter>, skip: usize) -> Self {
        let kinds: Vec<Vec<_>> = rows.iter().map(|row| row.cells().map(Kind::of).collect()).collect();
        // Squared, so that a few rows of data outweigh many settings with one number each.
        let weight = |at: usize| {
            let numbers = kinds[at].iter().filter(|&&kind| kind == Kind::Number).count().min(8);
            if at < skip || rows[at].is_comment() { 0 } else { numbers * numbers }
        };
        let weights: Vec<_> = (0..rows.len()).map(weight).collect();
        let block = heaviest_run(rows, &weights);

        let widest = rows.iter().map(Row::len).max().unwrap_or(0);
        let (mut by_width, mut votes) = (vec![0; widest + 1], vec![0; widest]);
        for at in block.clone() {
            by_width[rows[at].len()] += weights[at];
            for (vote, kind) in votes.iter_mut().zip(&kinds[at]) {
                // A number counts double, so that a header among very few rows does not hide its column.
                *vote +=
                    weights[at] as isize * (2 * isize::from(*kind == Kind::Number) - isize::from(*kind == Kind::Text));
            }
        }
        let width = (0..=widest).filter(|_| delimiter.is_some()).max_by_key(|&width| by_width[width]).unwrap_or(widest);
        let numeric: Vec<_> = (0..width).filter(|&column| votes[column] > 0).collect();
        // Text and empty cells may be left off a line's end. Where a number is, no one can tell which.
        let least_width = numeric.last().filter(|_| delimiter.is_some()).map_or(0, |last| last + 1);
        let is_spaced = delimiter.is_some_and(Delimiter::is_blank_space);
        Self { rows, kinds, block, numeric, width, least_width, is_spaced }
    }

    fn is_numeric(&self, column: usize) -> bool {
        self.numeric.binary_search(&column).is_ok()
    }

    /// How many of the numeric columns hold this kind of cell in a row.
    fn count(&self, at: usize, kind: Kind) -> usize {
        self.numeric.iter().filter(|&&column| self.kinds[at].get(column) == Some(&kind)).count()
    }

    fn has_readings(&self, at: usize) -> bool {
        self.count(at, Kind::Number) > 0 && !self.rows[at].is_comment()
    }

    fn is_clean(&self, at: usize) -> bool {
        self.has_readings(at) && self.count(at, Kind::Text) == 0
    }

    fn first_clean_row(&self) -> usize {
        (0..self.block.end).find(|&at| self.is_clean(at)).unwrap_or(self.block.start)
    }

    /// A row's cells without its comment mark. Before a delimiter, a lone `#` or `%` is a name.
    fn names(&self, at: usize) -> Row {
        let row = &self.rows[at];
        let mut names = Row::default();
        names.restart(row.line);
        match row.after_comment_mark() {
            Some("") if self.is_spaced && row.len() != self.width => {}
            Some(rest) if rest.starts_with(' ') || (self.is_spaced && !rest.is_empty()) => names.push(rest),
            _ => names.push(row.cell(0)),
        }
        row.cells().skip(1).for_each(|cell| names.push(cell));
        names
    }

    /// Whether a row is as wide as the data, with words over most of the numbers and no number there.
    fn could_name(&self, at: usize) -> bool {
        let names = self.names(at);
        let over_numbers = |kind| self.numeric.iter().filter(|&&column| Kind::of(names.cell(column)) == kind).count();
        let must_match = self.is_spaced || self.rows[at].is_comment();
        let is_wide = if must_match { names.len() == self.width } else { names.len() >= self.least_width };
        // pandas leaves its index column unnamed.
        let unnamed_index = usize::from(self.is_numeric(0) && names.cell(0).is_empty());
        is_wide
            && !names.is_rule()
            && over_numbers(Kind::Number) == 0
            && 2 * over_numbers(Kind::Text) > self.numeric.len() - unnamed_index
    }

    fn is_units(&self, at: usize) -> bool {
        let names = self.names(at);
        let is_unit_at = |column| Kind::of(names.cell(column)) == Kind::Text && is_unit(names.cell(column));
        !self.has_readings(at)
            && (self.numeric.iter().copied().any(is_unit_at) || names.filled().all(|cell| cell == "-"))
    }

    /// Whether a row below the header belongs to it: units, a rule, a comment, or a lone mark such as `[Data]`.
    fn trims_header(&self, at: usize) -> bool {
        let row = &self.rows[at];
        let is_mark = row.len() == 1 && self.least_width > 1 && !row.has_number();
        row.is_comment() || row.is_rule() || is_mark || self.is_units(at)
    }

    /// The first row of words that heads data. The first, so that no rows above a repeated header are lost.
    fn header_of_words(&self) -> Option<usize> {
        let mut top = 0;
        for at in (0..self.block.end).filter(|&at| self.has_readings(at)) {
            let heads_data = at >= self.block.start || (self.is_clean(at) && self.rows[at].len() >= self.least_width);
            if let Some(header) = self.names_among(top..at).filter(|_| heads_data) {
                return Some(header);
            }
            if at >= self.block.start && self.is_clean(at) {
                break;
            }
            top = at + 1;
        }
        None
    }

    /// The lowest row that could hold the names, unless it holds the units of the row above, or says less.
    fn names_among(&self, rows: Range<usize>) -> Option<usize> {
        let mut candidates: Vec<_> = rows.filter(|&at| self.could_name(at)).collect();
        let is_plain = |&at: &usize| self.names(at).cell(0) == self.rows[at].cell(0);
        if candidates.iter().any(|at| is_plain(at) && !self.is_units(*at)) {
            candidates.retain(is_plain);
        }
        let mut header = candidates.pop()?;
        while let Some(above) = candidates.pop() {
            let (upper, lower) = (self.names(above), self.names(header));
            // Some files have a blank line after every line.
            let spacing = self.rows[header + 1].line - lower.line;
            let is_apart = lower.line - upper.line > spacing * (header - above);
            let is_lesser = self.is_units(header) || lower.filled().all(|cell| cell == lower.cell(lower.extent() - 1));
            if upper.is_setting() || is_apart || !is_lesser || upper.filled().count() < lower.filled().count() {
                break;
            }
            header = above;
        }
        Some(header)
    }

    /// The header, if any, and the first row of data, where no row of words fits. The names may be numbers, as
    /// serials are, or be too few or too many, which is an error later rather than a table without names.
    fn other_header(&self) -> (Option<usize>, usize) {
        if self.block.is_empty() {
            let widest = (0..self.rows.len()).find(|&at| self.rows[at].len() == self.width).unwrap_or(0);
            return (Some(widest), widest + 1);
        }
        let start = self.first_clean_row();
        if self.has_word_over_dates(start) {
            return (Some(start), start + 1);
        }
        let above = (0..start).rev().find(|&at| !self.trims_header(at)).filter(|&at| {
            let row = &self.rows[at];
            let is_title = self.is_spaced && row.len() > self.width;
            row.filled().count() > 1 && !row.is_setting() && !is_title
        });
        above.map_or((None, start), |at| (Some(at), at + 1))
    }

    /// Whether a row starts as `Time,101,102` does above its timestamps.
    fn has_word_over_dates(&self, at: usize) -> bool {
        let is_stamp = |row: &Row| row.cell(0).starts_with(|c: char| c.is_ascii_digit());
        let below = &self.rows[(at + 1).min(self.block.end)..self.block.end];
        !is_stamp(&self.rows[at]) && !self.is_numeric(0) && !below.is_empty() && below.iter().all(is_stamp)
    }
}

/// The heaviest run of rows with numbers; comments do not break a run.
fn heaviest_run(rows: &[Row], weights: &[usize]) -> Range<usize> {
    let (mut best, mut best_weight, mut start, mut weight) = (0..0, 1, 0, 0);
    for (at, row) in rows.iter().enumerate() {
        if weights[at] > 0 {
            start = if weight == 0 { at } else { start };
            weight += weights[at];
            if weight >= best_weight {
                (best, best_weight) = (start..at + 1, weight);
            }
        } else if !row.is_comment() {
            weight = 0;
        }
    }
    best
}
