//! `--exclude` and `.fondsignore` files leave files and folders out of a search, by gitignore's patterns.
//! The patterns of `--exclude` come first, and no `.fondsignore` takes them back.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use encoding_rs::UTF_8;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{model::Map, standard::lines};

pub const IGNORE_FILE: &str = ".fondsignore";

#[derive(Default)]
pub struct Exclusions {
    /// The patterns of `--exclude`, which start at each PATH.
    from_option: Option<Gitignore>,
    /// The patterns of each `.fondsignore`, by the key of the folder that holds it.
    from_files: Map<PathBuf, Gitignore>,
}

impl Exclusions {
    /// Takes the patterns of `--exclude`. Fails if one of them is malformed.
    pub fn new(patterns: &[String]) -> Result<Self, ignore::Error> {
        let from_option = if patterns.is_empty() { None } else { Some(compile(patterns.iter(), false)?) };
        Ok(Self { from_option, from_files: Map::default() })
    }

    /// Takes the bytes of the `.fondsignore` in a folder.
    pub(super) fn add_file(&mut self, folder: &Path, bytes: &[u8]) -> Result<(), ignore::Error> {
        let text = lines::decode(bytes, UTF_8);
        let patterns = compile(lines::numbered(&text).map(|(_, line)| line.to_str_lossy()), true)?;
        self.from_files.insert(folder.into(), patterns);
        Ok(())
    }

    /// Whether a search would leave this key out, or a folder above it. Nothing need be at the key.
    pub fn covers(&self, key: &Path, depth: usize, is_folder: bool) -> bool {
        for (levels_up, path) in key.ancestors().take(depth).enumerate() {
            let is_folder = is_folder || levels_up > 0;
            if self.matches(path, depth - levels_up, is_folder) {
                return true;
            }
        }
        false
    }

    /// Whether a pattern excludes this very key, which lies `depth` components below its PATH.
    pub(super) fn matches(&self, key: &Path, depth: usize, is_folder: bool) -> bool {
        if self.from_option.is_none() && self.from_files.is_empty() {
            return false;
        }
        // These go from the key's own folder up to the PATH.
        let folders = key.ancestors().skip(1).take(depth);
        if let Some(patterns) = &self.from_option
            && let Some(root) = folders.clone().last()
            && patterns.matched(relative_to(root, key), is_folder).is_ignore()
        {
            return true;
        }
        // As in git, the nearest file that has a pattern for the key decides.
        for folder in folders {
            let Some(patterns) = self.from_files.get(folder) else { continue };
            let answer = patterns.matched(relative_to(folder, key), is_folder);
            if !answer.is_none() {
                return answer.is_ignore();
            }
        }
        false
    }
}

/// In a file, a `[` that is never closed stands for itself, as in git. In an option it is taken for a slip.
fn compile(
    patterns: impl Iterator<Item = impl AsRef<str>>,
    is_file: bool,
) -> Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(is_file);
    for pattern in patterns {
        builder.add_line(None, pattern.as_ref())?;
    }
    builder.build()
}

fn relative_to<'k>(folder: &Path, key: &'k Path) -> &'k Path {
    key.strip_prefix(folder).unwrap_or(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_option_decides_first_and_then_the_nearest_file() {
        let mut exclusions = Exclusions::new(&["*.bak".into(), "/scratch/".into()]).unwrap();
        exclusions.add_file(Path::new("/c"), b"*.log\n").unwrap();
        exclusions.add_file(Path::new("/c/kept"), b"!*.log\n!*.bak\n").unwrap();
        // The PATH is `/c`.
        let cases = [
            ("/c/a.tar", 1, false),
            ("/c/a.log", 1, true),
            ("/c/kept/a.log", 2, false),
            ("/c/kept/a.bak", 2, true),
            ("/c/scratch/a.tar", 2, true),
            ("/c/kept/scratch/a.tar", 3, false),
        ];
        for (key, depth, expected) in cases {
            assert_eq!(exclusions.covers(Path::new(key), depth, false), expected, "{key}");
        }
    }
}
