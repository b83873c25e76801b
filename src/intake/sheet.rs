//! A text file, or one sheet of a workbook.

use crate::error::{Error, Result};
use crate::table::{Partial, Table, TableOptions, decode};

/// A text file or one sheet of a workbook, with the table in it or the reason why it has none.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, serde::Deserialize))]
pub struct Sheet {
    /// The file's name or path.
    pub file: String,
    /// The sheet's name in its workbook. A text file has none.
    pub name: Option<String>,
    /// A hidden sheet is used only if it is asked for by name.
    pub is_hidden: bool,
    pub(crate) content: Partial,
}

impl Sheet {
    /// Reads a text file as [`Table::read`] does, but keeps a fault in its rows for [`Sheet::table`].
    pub fn from_text(file: &str, bytes: &[u8], encoding: Option<&str>, options: &TableOptions) -> Result<Self> {
        let content = decode(bytes, encoding).and_then(|text| Partial::parse(&text, options));
        Ok(Self {
            file: file.into(),
            name: None,
            is_hidden: false,
            content: content.map_err(|fault| fault.within(file))?,
        })
    }

    /// Its table, or why it has none.
    pub fn table(&self) -> Result<&Table> {
        self.content.check().map(|()| &self.content.table)
    }

    /// What messages call it.
    pub fn place(&self) -> String {
        self.name.as_ref().map_or_else(|| self.file.clone(), |name| format!("{}, sheet \"{name}\"", self.file))
    }

    #[cfg(all(target_arch = "wasm32", any(feature = "js-tables", feature = "js-workbooks")))]
    pub(crate) fn pack(&self) -> Vec<u8> {
        postcard::to_vec(self).unwrap_or_else(|_| unreachable!("plain data always serialises"))
    }

    pub(super) fn blame(&self, fault: Error) -> Error {
        fault.within(&self.place())
    }

    /// The file's name without its folder or extension.
    pub(super) fn stem(&self) -> &str {
        let name = self.file.rsplit(['/', '\\']).next().unwrap_or_default();
        name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name)
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        self.name.as_ref().is_some_and(|own| own.trim().to_lowercase() == name.trim().to_lowercase())
    }

    /// Why it is not among the sheets that these names choose. With no names, all that show are chosen.
    pub(super) fn reason_unchosen(&self, names: &[String]) -> Option<&'static str> {
        match names {
            [] => self.is_hidden.then_some("it is hidden"),
            _ => (self.name.is_some() && !names.iter().any(|name| self.is_named(name))).then_some("it was not chosen"),
        }
    }
}
