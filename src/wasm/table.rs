//! Tables. JavaScript keeps each one as packed bytes, and opens one at a time.

use super::from_json;
use crate::error::{Result, ensure, fault};
use crate::json::to_json;
use crate::{Cell, Dataset, Matrix, Table, limits};
use js_sys::{Array, Date, Float64Array, JsString, Uint8Array, Uint32Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct OpenTable(pub(super) Table);

#[wasm_bindgen]
impl OpenTable {
    /// Refuses a text that is too long before it is decoded or copied.
    #[wasm_bindgen(js_name = checkSize)]
    pub fn check_size(bytes: f64) -> Result<()> {
        Table::check_bytes(bytes as usize)
    }

    pub fn parse(text: &str, options: &str) -> Result<Self> {
        Table::parse_with(text, &from_json(options)?).map(Self)
    }

    pub fn read(bytes: &[u8], encoding: Option<String>, options: &str) -> Result<Self> {
        Table::read(bytes, encoding.as_deref(), &from_json(options)?).map(Self)
    }

    #[wasm_bindgen(js_name = fromCells)]
    pub fn from_cells(rows: &Array, options: &str) -> Result<Self> {
        Matrix::check_size(rows.length() as usize, 0)?;
        let (mut failure, mut bytes) = (None, 0);
        let cells = |(row, line)| cells_of(&row, line, &mut bytes).map_err(|error| failure = Some(error)).ok();
        let table = Table::from_cells(rows.iter().zip(1..).map_while(cells).fuse(), &from_json(options)?);
        failure.map_or(table, Err).map(Self)
    }

    pub fn pack(&self) -> Result<Vec<u8>> {
        postcard::to_vec(&self.0).map_err(|_| fault!(InvalidTable, "the table cannot be stored"))
    }

    pub fn unpack(packed: &[u8]) -> Result<Self> {
        postcard::from_bytes(packed).map(Self).map_err(|_| fault!(InvalidTable, "this is not a table"))
    }

    /// The names, the numeric ones, the units, the row count and the skipped lines, as JSON.
    pub fn outline(&self) -> String {
        let table = &self.0;
        to_json(&(table.columns(), table.numeric_columns(), table.units(), table.row_count(), table.skipped()))
    }

    pub fn lines(&self) -> Vec<usize> {
        self.0.lines().to_vec()
    }

    pub fn preview(&self, rows: f64) -> String {
        to_json(&self.0.preview(rows as usize))
    }

    pub fn numbers(&self, column: &str) -> Result<Vec<f64>> {
        self.0.numbers(column)
    }

    pub fn texts(&self, column: &str) -> Result<String> {
        Ok(to_json(&self.0.texts(column)?))
    }

    pub fn inputs(&self, columns: &str) -> Result<Vec<f64>> {
        let columns: crate::Columns = from_json(columns)?;
        Ok(self.0.inputs(&columns.inputs)?.into_values())
    }

    pub fn dataset(&self, columns: &str) -> Result<Array> {
        Ok(flat_fleet(&[(String::new(), self.0.dataset(&from_json(columns)?)?)]))
    }

    pub fn fleet(&self, unit: &str, columns: &str) -> Result<Array> {
        Ok(flat_fleet(&self.0.fleet(unit, &from_json(columns)?)?))
    }

    #[wasm_bindgen(js_name = wideFleet)]
    pub fn wide_fleet(&self, units: &str, shared: &str) -> Result<Array> {
        Ok(flat_fleet(&self.0.wide_fleet(&from_json(units)?, &from_json(shared)?)?))
    }

    #[wasm_bindgen(js_name = fleetFromTables)]
    pub fn fleet_from_tables(serials: &str, packed: &Array, columns: &str) -> Result<Array> {
        let serials: Vec<String> = from_json(serials)?;
        let unpack = |packed: JsValue| Self::unpack(&packed.unchecked_into::<Uint8Array>().to_vec());
        let tables = packed.iter().map(unpack).collect::<Result<Vec<_>>>()?;
        let named: Vec<_> = serials.iter().zip(&tables).map(|(serial, table)| (serial.as_str(), &table.0)).collect();
        Ok(flat_fleet(&Table::fleet_from_tables(&named, &from_json(columns)?)?))
    }
}

fn cells_of(row: &JsValue, line: usize, bytes: &mut usize) -> Result<Vec<Cell>> {
    if row.is_undefined() || row.is_null() {
        return Ok(Vec::new());
    }
    let row: &Array = row.dyn_ref().ok_or_else(|| fault!(InvalidTable, "row {line} is not an array of cells"))?;
    let most = limits::TABLE_COLUMNS;
    ensure!(row.length() as usize <= most, Limit, "row {line} is over the limit of {most} cells");
    let cell = |(value, column): (JsValue, usize)| {
        if let Some(number) = value.as_f64() {
            return Ok(Cell::Number(number));
        }
        if value.is_undefined() || value.is_null() {
            return Ok(Cell::Empty);
        }
        if let Some(flag) = value.as_bool() {
            return Ok(Cell::Text(flag.to_string()));
        }
        let date = value
            .dyn_ref::<Date>()
            .map(|date| if date.get_time().is_nan() { date.to_string() } else { date.to_iso_string() });
        let text = date.as_ref().or(value.dyn_ref::<JsString>()).ok_or_else(|| {
            fault!(InvalidTable, "row {line}, column {column}: a cell must be a number, string, boolean, Date or null")
        })?;
        *bytes = bytes.saturating_add(text.length() as usize);
        Table::check_bytes(*bytes)?;
        Ok(Cell::Text(text.into()))
    };
    row.iter().zip(1..).map(cell).collect()
}

fn flat_fleet(fleet: &[(String, Dataset)]) -> Array {
    fleet.iter().map(|(serial, data)| flat_unit(serial, data)).collect()
}

/// A `FlatUnit` of `www/lib/table.ts`.
pub(super) fn flat_unit(serial: &str, data: &Dataset) -> Array {
    let values = |matrix: &Matrix| JsValue::from(Float64Array::from(matrix.values()));
    let names = |names: Option<&[String]>| names.into_iter().flatten().map(JsValue::from).collect::<Array>().into();
    let verify: Vec<_> = data.verification_rows().iter().map(|&row| row as u32).collect();
    let parts: [JsValue; 7] = [
        serial.into(),
        names(data.input_names()),
        names(data.target_names()),
        values(data.inputs()),
        values(data.targets()),
        data.deviations().map_or(JsValue::UNDEFINED, values),
        Uint32Array::from(&verify[..]).into(),
    ];
    parts.iter().collect()
}
