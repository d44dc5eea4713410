//! Packages, zones and records all count their files in the same way.

/// A number of regular files, and the sum of their sizes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileTotals {
    pub files: u64,
    pub bytes: u64,
}

impl FileTotals {
    /// Counts one more file. Sizes come from a package and can be anything, so their sum saturates.
    pub fn add_file(&mut self, size: u64) {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(size);
    }
}
