//! The manifest, each fixity block and each version's state map digests to arrays of paths. They share their
//! rules too, each under codes of its own (sections 3.5.2 to 3.5.4).

use std::borrow::Cow;

use super::{
    json_value::JsonValue,
    reporter::{Reporter, quoted},
};
use crate::model::{Code, Set};

/// The validation codes of the rules that every digest map has.
pub struct MapRules {
    not_object: &'static str,
    not_paths: &'static str,
    repeated_digest: &'static str,
    outer_slash: &'static str,
    bad_element: &'static str,
    conflict: &'static str,
}

pub const MANIFEST: MapRules = MapRules {
    not_object: "E106",
    not_paths: "E092",
    repeated_digest: "E096",
    outer_slash: "E100",
    bad_element: "E099",
    conflict: "E101",
};
pub const FIXITY: MapRules =
    MapRules { not_object: "E057", not_paths: "E057", repeated_digest: "E097", ..MANIFEST };
pub const STATE: MapRules = MapRules {
    not_object: "E050",
    not_paths: "E051",
    repeated_digest: "E050",
    outer_slash: "E053",
    bad_element: "E052",
    conflict: "E095",
};

#[derive(Default)]
pub struct DigestMap<'j> {
    /// The keys, as they are written.
    pub digests: Vec<&'j str>,
    /// These are in the order of their paths. A path that is not safe is left out.
    pub files: Vec<File<'j>>,
}

#[derive(Clone, Copy)]
pub struct File<'j> {
    pub path: &'j str,
    /// This is an index into the map's digests.
    pub digest: usize,
}

impl<'j> DigestMap<'j> {
    /// Reads all that can be read, and reports the rest. Returns `None` if the value is no object.
    pub fn read(value: &'j JsonValue, rules: &MapRules, reporter: &mut Reporter) -> Option<Self> {
        let mut map = Self::default();
        for (digest, paths) in value.expect_object(rules.not_object, reporter)?.iter() {
            map.add(digest, paths, rules, reporter);
        }
        map.files.sort_unstable_by_key(|file| file.path);
        map.check_repeated_digests(rules, reporter);
        map.check_conflicts(rules, reporter);
        Some(map)
    }

    pub fn file(&self, path: &str) -> Option<File<'j>> {
        let index = self.files.binary_search_by_key(&path, |file| file.path).ok()?;
        Some(self.files[index])
    }

    /// Says whether a file at any depth below this folder is listed.
    pub fn has_file_below(&self, folder: &[u8]) -> bool {
        let start = [folder, b"/"].concat();
        let first = self.files.partition_point(|file| file.path.as_bytes() < start.as_slice());
        self.files.get(first).is_some_and(|file| file.path.as_bytes().starts_with(&start))
    }

    /// Returns one path for each digest, or `None` for a digest that has no path.
    pub fn one_path_each(&self) -> Vec<Option<&'j str>> {
        let mut paths = vec![None; self.digests.len()];
        for file in &self.files {
            paths[file.digest].get_or_insert(file.path);
        }
        paths
    }

    fn add(&mut self, digest: &'j str, paths: &'j JsonValue, rules: &MapRules, reporter: &mut Reporter) {
        let index = self.digests.len();
        self.digests.push(digest);
        let Some(paths) = paths.as_array() else {
            reporter.at(digest).broken(rules.not_paths, "the value must be an array of paths");
            return;
        };
        for path in paths {
            let Some(path) = path.as_text() else {
                reporter.at(digest).broken(rules.not_paths, "a path must be a string");
                continue;
            };
            if path.starts_with('/') || path.ends_with('/') {
                let message = format!("{} starts or ends with a slash", quoted(path));
                reporter.report(Code::UnsafePath, rules.outer_slash, message);
            } else if path.as_bytes().split(|&byte| byte == b'/').any(is_forbidden_element) {
                let message = format!("{} has a part that is empty, \".\" or \"..\"", quoted(path));
                reporter.report(Code::UnsafePath, rules.bad_element, message);
            } else {
                self.files.push(File { path, digest: index });
            }
        }
    }

    fn check_repeated_digests(&self, rules: &MapRules, reporter: &mut Reporter) {
        let mut seen = Set::with_capacity_and_hasher(self.digests.len(), Default::default());
        for digest in &self.digests {
            if !seen.insert(in_lower_case(digest)) {
                reporter
                    .at(digest)
                    .broken(rules.repeated_digest, "the digest stands twice, if case is ignored");
            }
        }
    }

    /// No path may stand twice, or be a folder of another.
    fn check_conflicts(&self, rules: &MapRules, reporter: &mut Reporter) {
        // The paths that start with a path follow it directly, so a stack of the paths that the current one
        // starts with is enough. Looking up every folder of every path would take quadratic time in a deep one.
        let mut starts: Vec<&str> = Vec::new();
        for &File { path, .. } in &self.files {
            while starts.last().is_some_and(|start| !path.starts_with(start)) {
                starts.pop();
            }
            if let Some(start) = starts.last() {
                if path == *start {
                    reporter.broken(rules.conflict, format!("{} stands twice", quoted(path)));
                } else if path.as_bytes()[start.len()] == b'/' {
                    reporter.broken(rules.conflict, format!("{} is both a file and a folder", quoted(start)));
                }
            }
            starts.push(path);
        }
    }
}

fn is_forbidden_element(element: &[u8]) -> bool {
    matches!(element, b"" | b"." | b"..")
}

fn in_lower_case(digest: &str) -> Cow<'_, str> {
    // Without an early end, the compiler can test many bytes at once.
    let has_upper_case = digest.bytes().fold(false, |found, byte| found | byte.is_ascii_uppercase());
    if has_upper_case { Cow::Owned(digest.to_ascii_lowercase()) } else { Cow::Borrowed(digest) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{model::MemberPath, standard::ParsedRecords};

    #[test]
    fn paths_conflict_only_if_one_is_the_other_or_its_folder() {
        let cases: [(&[&str], usize); _] = [
            (&["a", "ab", "a.txt", "b/a"], 0),
            (&["a/b", "a/c"], 0),
            (&["a", "a"], 1),
            (&["a/b/c", "a"], 1),
            (&["a", "a.txt", "a.txt.bak", "a/b"], 1),
            (&["a", "a-", "a-/b"], 1),
        ];
        for (paths, conflicts) in cases {
            let json = serde_json::json!({ "00": paths }).to_string();
            let value: JsonValue = serde_json::from_str(&json).unwrap();
            let mut parsed = ParsedRecords::default();
            DigestMap::read(&value, &STATE, &mut Reporter::new(&MemberPath::default(), &mut parsed));
            assert_eq!(parsed.findings.len(), conflicts, "{paths:?}");
        }
    }
}
