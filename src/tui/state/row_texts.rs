//! The table is filtered by each row's path and description. Those texts are kept here in lower case and without
//! accents, and the sort uses the same copies.

use std::path::PathBuf;

use super::{fuzzy_filter::FuzzyFilter, row::PackageRow};
use crate::model::search::searched_path;

// These are the positions of the fields in a `PackageText`.
const PATH_FIELD: usize = 0;
const TITLE_FIELD: usize = 1;
const IDENTIFIER_FIELD: usize = 2;

#[derive(Default)]
pub struct RowTexts {
    /// Every path starts with this folder, so it is not worth filtering by.
    common_folder: PathBuf,
    pub filter: FuzzyFilter,
}

impl RowTexts {
    pub fn below(common_folder: PathBuf) -> Self {
        Self { common_folder, filter: FuzzyFilter::default() }
    }

    /// Takes the texts of a new or changed row. Returns whether they differ from those that it had.
    pub fn set(&mut self, index: usize, row: &PackageRow) -> bool {
        let path = searched_path(&row.report.path, &self.common_folder);
        self.filter.set_text(index, &row.report.identity.searched_text(path))
    }

    pub fn path(&self, index: usize) -> &[u8] {
        self.filter.field(index, PATH_FIELD)
    }

    pub fn file_name(&self, index: usize) -> &[u8] {
        let path = self.path(index);
        match memchr::memrchr(b'/', path) {
            Some(slash) => &path[slash + 1..],
            None => path,
        }
    }

    pub fn title(&self, index: usize) -> &[u8] {
        self.filter.field(index, TITLE_FIELD)
    }

    pub fn identifier(&self, index: usize) -> &[u8] {
        self.filter.field(index, IDENTIFIER_FIELD)
    }
}
