//! On a terminal, the folder that all rows share is said once, and each row is named from there.
//! In a pipe every row keeps its whole path.

use std::path::{Path, PathBuf};

use super::presentation::Presentation;
use crate::model::text;

/// The folder from which rows are named. By default there is none.
#[derive(Clone, Default)]
pub struct CommonRoot(Option<PathBuf>);

impl CommonRoot {
    /// The deepest folder that is or holds each of these.
    pub fn of<'a>(folders: impl IntoIterator<Item = &'a Path>, presentation: &Presentation) -> Self {
        let folder = common_folder(folders);
        // Naming rows from `/` or `.` would save nothing.
        let is_worth_saying = presentation.width.is_some() && folder.file_name().is_some();
        Self(is_worth_saying.then(|| folder.into()))
    }

    /// The root of rows that are all known.
    pub fn above<'a>(rows: impl IntoIterator<Item = &'a Path>, presentation: &Presentation) -> Self {
        Self::of(rows.into_iter().filter_map(Path::parent), presentation)
    }

    /// The line that says the root, as in `In /archive:`.
    pub fn heading(&self, lead: &str, presentation: &Presentation) -> Option<String> {
        Some(presentation.line_around(lead, &text::from_path(self.0.as_ref()?), ":"))
    }

    /// A path that does not lie below the root stays whole.
    pub fn name_of(&self, path: &Path) -> String {
        let below = self.0.as_ref().and_then(|root| path.strip_prefix(root).ok());
        text::from_path(below.filter(|below| !below.as_os_str().is_empty()).unwrap_or(path)).into()
    }
}

/// The deepest path that is or holds each of these, or an empty path if there is none.
pub fn common_folder<'a>(paths: impl IntoIterator<Item = &'a Path>) -> &'a Path {
    let nowhere = Path::new("");
    let mut paths = paths.into_iter();
    let mut common = paths.next().unwrap_or(nowhere);
    for path in paths {
        common = common.ancestors().find(|ancestor| path.starts_with(ancestor)).unwrap_or(nowhere);
    }
    common
}
