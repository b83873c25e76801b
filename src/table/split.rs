//! Text into rows, and the choice of the delimiter that does it.

use super::layout::{Layout, sample};
use super::number::is_number;
use super::row::{Kind, Row};
use serde::Deserialize;
use std::borrow::Cow;

/// What separates the cells of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Delimiter {
    /// One tab.
    #[serde(rename = "\t")]
    Tab,
    /// `;`
    #[serde(rename = ";")]
    Semicolon,
    /// `|`
    #[serde(rename = "|")]
    Bar,
    /// `,`
    #[serde(rename = ",")]
    Comma,
    /// Any run of spaces and tabs.
    #[serde(rename = " ")]
    Spaces,
    /// A tab or at least two spaces, so that a cell may hold single spaces.
    #[serde(rename = "aligned")]
    Aligned,
    /// Nothing: the table has one column.
    #[serde(rename = "none")]
    None,
}

impl Delimiter {
    /// The later ones also occur inside the cells of files that use the earlier ones.
    const BY_PRECEDENCE: [Self; 7] =
        [Self::Tab, Self::Semicolon, Self::Bar, Self::Comma, Self::Spaces, Self::Aligned, Self::None];

    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Bar => b'|',
            Self::Comma => b',',
            Self::Spaces | Self::Aligned => b' ',
            Self::None => b'\n',
        }
    }

    /// Whether a run of delimiters counts as one, so that an empty cell leaves no trace.
    pub(super) fn is_blank_space(self) -> bool {
        self.byte() == b' '
    }

    /// The delimiter under which the start of the text looks most like a table.
    pub(super) fn detect(text: &str, header_line: Option<usize>) -> Self {
        let text = head(text, header_line.unwrap_or(0));
        let trial = |delimiter: Self| {
            let text = delimiter.prepare(text);
            let mut rows = Rows::new(&text, delimiter).filter(|row| row.line >= header_line.unwrap_or(0));
            Trial::new(delimiter, &sample(&mut rows), header_line)
        };
        let occurs = |delimiter: &Self| {
            *delimiter == Self::None
                || text.as_bytes().contains(&delimiter.byte())
                || (delimiter.is_blank_space() && text.contains('\t'))
        };
        let trials: Vec<_> = Self::BY_PRECEDENCE.into_iter().filter(occurs).map(trial).collect();
        let Some(best) = trials.iter().rev().max_by_key(|trial| (trial.score, trial.has_header, trial.digits)) else {
            return Self::None;
        };
        // A header that fits is the strongest sign, unless it heads only a scrap of the file.
        let headed = trials.iter().find(|trial| trial.has_header && trial.score > 0 && 8 * trial.score >= best.score);
        headed.unwrap_or(best).delimiter
    }

    pub(super) fn prepare(self, text: &str) -> Cow<'_, str> {
        if self.is_blank_space() && text.contains('\t') { text.replace('\t', "  ").into() } else { text.into() }
    }
}

/// Enough whole lines for a sample that starts on the given line.
fn head(text: &str, line: usize) -> &str {
    let mut ends = text.match_indices('\n').map(|(end, _)| end).skip(line).enumerate();
    let last = ends.find(|&(count, end)| count >= 2000 || (count >= 8 && end >= 1 << 20));
    last.map_or(text, |(_, end)| &text[..end])
}

/// How well one delimiter splits the sample.
struct Trial {
    delimiter: Delimiter,
    /// Whether a row of words alone fits above the data.
    has_header: bool,
    score: isize,
    /// The length of all cells that are numbers.
    digits: usize,
}

impl Trial {
    /// The score of a row with several numbers. One number scores 1, because a line such as `Gain 5` has one too.
    const FULL_ROW: isize = 4;

    fn new(delimiter: Delimiter, sample: &[Row], header_line: Option<usize>) -> Self {
        let layout = Layout::find(sample, header_line, Some(delimiter));
        let stronger = &Delimiter::BY_PRECEDENCE[..(delimiter as usize).min(Delimiter::Spaces as usize)];
        let is_unsplit = |row: &Row| {
            let holds_stronger = |cell: &str| stronger.iter().any(|other| cell.as_bytes().contains(&other.byte()));
            row.cells().any(|cell| holds_stronger(cell) && Kind::of(cell) == Kind::Text)
        };
        let is_single = delimiter == Delimiter::None;
        let splits = is_single || layout.width > 1;
        let body = || sample.iter().filter(|row| row.line >= layout.first_line && !row.is_comment());
        let header = layout.header.as_ref();
        // Tabs that only line up the columns leave holes in the header, and rows of many lengths.
        let is_padded = |header: &Row| {
            delimiter == Delimiter::Tab
                && header.filled().count() < header.extent()
                && body().any(|row| row.len() < header.extent())
        };
        let has_header =
            splits && layout.header_fits && header.is_some_and(|header| !header.has_number() && !is_padded(header));
        let mut trial = Self { delimiter, has_header, score: 0, digits: 0 };
        if is_single && (header.is_some_and(is_unsplit) || !body().any(Row::has_number)) {
            return Self { has_header: false, score: isize::MIN, ..trial };
        }
        for row in body() {
            let numbers = || row.cells().filter(|cell| is_number(cell));
            trial.digits += if is_single { 0 } else { numbers().map(str::len).sum() };
            trial.score += match numbers().take(2).count() {
                // The fault is the header's, and is worth a message of its own.
                _ if splits && !layout.header_fits => 0,
                _ if !splits || !layout.fits(row) => -Self::FULL_ROW,
                _ if is_unsplit(row) => 0,
                2 => Self::FULL_ROW,
                count => count as isize,
            };
        }
        trial
    }
}

/// The rows of a text whose lines end in `\n`.
pub(super) struct Rows<'a> {
    text: &'a [u8],
    delimiter: Delimiter,
    reader: csv::Reader<&'a [u8]>,
    record: csv::StringRecord,
    joined: String,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, delimiter: Delimiter) -> Self {
        let text = text.as_bytes();
        // No UTF-8 text holds the byte 0xFF.
        let byte = if delimiter == Delimiter::None { 0xFF } else { delimiter.byte() };
        let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(byte).from_reader(text);
        Self { text, delimiter, reader, record: csv::StringRecord::new(), joined: String::new() }
    }

    /// Fills `row` with the next row, unless the text is at its end.
    pub fn read(&mut self, row: &mut Row) -> bool {
        let start = self.reader.position().clone();
        // Valid UTF-8 in memory, with rows of any length, gives the reader no cause to fail.
        if !self.reader.read_record(&mut self.record).unwrap_or(false) {
            return false;
        }
        let blank_lines = self.text[start.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        row.restart(start.line() as usize + blank_lines);
        if self.reader.position().line() as usize > row.line + 1 {
            row.has_runaway_quote = self.record.iter().any(|field| self.holds_rows(field));
        }

        let mut fields = self.record.iter().peekable();
        while let Some(field) = fields.next() {
            if self.delimiter.is_blank_space() {
                match field {
                    "" => continue,
                    "#" if row.has_number() && !row.is_comment() => break,
                    _ => {}
                }
            }
            if !fields.peek().is_some_and(|next| continues(self.delimiter, field, next)) {
                row.push(field);
                continue;
            }
            field.clone_into(&mut self.joined);
            while let Some(next) = fields.next_if(|next| continues(self.delimiter, &self.joined, next)) {
                self.joined.push(self.delimiter.byte().into());
                self.joined.push_str(next);
            }
            row.push(&self.joined);
        }
        true
    }

    /// Whether a field of several lines holds a row's worth of delimiters, and numbers between them.
    fn holds_rows(&self, field: &str) -> bool {
        let delimiter = char::from(self.delimiter.byte());
        let cells = self.record.iter().filter(|field| !field.is_empty()).count();
        field.contains('\n')
            && field.matches(delimiter).count() + 1 >= cells.max(2)
            && field.split([delimiter, '\n']).any(|piece| is_number(piece.trim()))
    }
}

/// Whether the next field belongs to the same cell.
fn continues(delimiter: Delimiter, cell: &str, next: &str) -> bool {
    match delimiter {
        Delimiter::Aligned => !next.is_empty(),
        // A name and its unit: `Temp (C)`.
        Delimiter::Spaces => {
            next.starts_with(['(', '[']) && cell.starts_with(char::is_alphabetic) && !cell.ends_with([')', ']'])
        }
        // The csv crate does not see a quote that follows padding.
        _ => cell.strip_prefix(" \"").is_some_and(|rest| !rest.is_empty() && !rest.trim_end().ends_with('"')),
    }
}

impl Iterator for Rows<'_> {
    type Item = Row;

    fn next(&mut self) -> Option<Row> {
        let mut row = Row::default();
        self.read(&mut row).then_some(row)
    }
}
