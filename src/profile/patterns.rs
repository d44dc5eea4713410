//! A profile allows files by their paths, or by patterns as in glob(7). An asterisk stands for any
//! characters, so it also matches slashes. Names are compared in NFC, since file systems differ in the form
//! that they keep.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use unicode_normalization::UnicodeNormalization;

use crate::model::{MemberPath, Set};

pub struct Patterns {
    /// An entry such as `notes[1].txt` may be meant as a path.
    paths: Set<String>,
    globs: GlobSet,
}

impl Patterns {
    pub fn new(entries: &[String]) -> Result<Self, globset::Error> {
        let mut paths = Set::default();
        let mut globs = GlobSetBuilder::new();
        for entry in entries {
            let path = comparable(&MemberPath::new(entry));
            // Braces mean nothing in glob(7), but globset would take them for alternatives.
            let pattern = path.replace('{', "\\{").replace('}', "\\}");
            globs.add(GlobBuilder::new(&pattern).allow_unclosed_class(true).build()?);
            paths.insert(path);
        }
        Ok(Self { paths, globs: globs.build()? })
    }

    pub fn matches(&self, path: &MemberPath) -> bool {
        let path = comparable(path);
        self.paths.contains(&path) || self.globs.is_match(&path)
    }
}

pub fn comparable(path: &MemberPath) -> String {
    path.text().nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_a_path_or_a_pattern() {
        for (entry, path, matches) in [
            ("*", "a/b/c", true),
            ("meta/*", "meta/a/line\nbreak", true),
            ("meta/*", "metadata/a", false),
            ("*.xml", "a.XML", false),
            ("./v[0-9]/?.txt", "v1/a.txt", true),
            ("notes[1].txt", "notes[1].txt", true),
            ("[*", "[a", true),
            ("{a,b}*", "a.txt", false),
            ("{a,b}*", "{a,b}.txt", true),
            ("k\u{e4}si*", "ka\u{308}si.txt", true),
        ] {
            let patterns = Patterns::new(&[entry.into()]).unwrap();
            assert_eq!(patterns.matches(&MemberPath::new(path)), matches, "{entry} {path}");
        }
    }
}
