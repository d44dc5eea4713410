//! What `--exclude` and `.fondsignore` files leave out of a search, by gitignore's patterns.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use encoding_rs::UTF_8;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{model::Map, standard::lines};

pub const IGNORE_FILE: &str = ".fondsignore";

#[derive(Default)]
pub struct Exclusions {
    /// Relative to each PATH. No `.fondsignore` takes these back.
    given: Option<Gitignore>,
    /// By the key of the folder that holds the file.
    by_folder: Map<PathBuf, Gitignore>,
}

fn compile(patterns: impl Iterator<Item = impl AsRef<str>>) -> Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new(".");
    for pattern in patterns {
        builder.add_line(None, pattern.as_ref())?;
    }
    builder.build()
}

impl Exclusions {
    /// Fails on a pattern that is none.
    pub fn new(patterns: &[String]) -> Result<Self, ignore::Error> {
        let given = if patterns.is_empty() { None } else { Some(compile(patterns.iter())?) };
        Ok(Self { given, by_folder: Map::default() })
    }

    pub(super) fn add_file(&mut self, folder: &Path, bytes: &[u8]) -> Result<(), ignore::Error> {
        let text = lines::decode(bytes, UTF_8);
        let patterns = compile(lines::numbered(&text).map(|(_, line)| line.to_str_lossy()))?;
        self.by_folder.insert(folder.into(), patterns);
        Ok(())
    }

    /// Whether a pattern matches this very name, which lies `depth` folders below its PATH.
    pub(super) fn matches(&self, key: &Path, depth: usize, is_folder: bool) -> bool {
        if self.given.is_none() && self.by_folder.is_empty() {
            return false;
        }
        let from = |folder: &Path| key.strip_prefix(folder).unwrap_or(key);
        let folders = || key.ancestors().skip(1).take(depth);
        if let Some((given, root)) = self.given.as_ref().zip(folders().last())
            && given.matched(from(root), is_folder).is_ignore()
        {
            return true;
        }
        // As in git, the nearest file that has a pattern for it decides.
        let answers =
            folders().filter_map(|folder| Some(self.by_folder.get(folder)?.matched(from(folder), is_folder)));
        answers.into_iter().find(|answer| !answer.is_none()).is_some_and(|answer| answer.is_ignore())
    }

    /// Whether a search would leave this path out, or a folder above it. It need not exist.
    pub fn covers(&self, key: &Path, depth: usize, is_folder: bool) -> bool {
        let mut levels = key.ancestors().zip((1..=depth).rev());
        levels.any(|(path, level)| self.matches(path, level, is_folder || level < depth))
    }
}
