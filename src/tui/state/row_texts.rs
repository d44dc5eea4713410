//! The table is filtered by each row's path, title, identifier and keywords. Those texts are kept here in
//! lower case and without accents, and the sort uses the same copies.

use std::path::{Path, PathBuf};

use super::{fuzzy_filter::FuzzyFilter, row::PackageRow};
use crate::model::text;

// These are the positions of the fields that `RowTexts::set` gives to the filter.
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
        let identity = &row.report.identity;
        let path = text::from_path(self.without_common_folder(&row.report.path));
        let title = row.title().unwrap_or_default();
        let identifier = identity.id.as_deref().unwrap_or_default();
        let keywords = identity.keywords.join(" ");
        self.filter.set_item(index, [path.as_ref(), title, identifier, &keywords])
    }

    /// A package that is itself the common folder keeps its whole path.
    fn without_common_folder<'p>(&self, path: &'p Path) -> &'p Path {
        match path.strip_prefix(&self.common_folder) {
            Ok(rest) if !rest.as_os_str().is_empty() => rest,
            _ => path,
        }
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
