//! The test's own reading of the disk, and the rule that every command is held to: none leaves fewer copies of
//! any content than before, except `dispose`, and that never leaves none.

use std::{
    collections::BTreeMap,
    fs,
    io::{Cursor, Read},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

/// The most that a command may do to the files that were there before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Reads,
    Adds,
    /// It may move a file to the quarantine, and put another in its place.
    Replaces,
    Deletes,
}

/// The bytes of every regular file below a folder. Links are not followed, since a link is no copy.
#[derive(PartialEq)]
pub struct Disk(BTreeMap<PathBuf, Vec<u8>>);

impl Disk {
    pub fn read(top: &Path) -> Self {
        let mut files = BTreeMap::new();
        let mut folders = vec![top.to_path_buf()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
                let kind = entry.file_type().unwrap();
                if kind.is_dir() {
                    folders.push(entry.path());
                } else if kind.is_file() {
                    files.insert(entry.path(), fs::read(entry.path()).unwrap());
                }
            }
        }
        Self(files)
    }

    /// Says how a command with this effect has broken the rule on its way from this disk to `after`.
    pub fn loss_in(&self, after: &Self, effect: Effect) -> Option<String> {
        if self == after {
            return None;
        }
        let touched = self.0.iter().find(|(path, bytes)| after.0.get(*path) != Some(bytes));
        match (effect, touched) {
            (Effect::Reads, _) => return Some("a command that only reads has written".into()),
            (Effect::Adds, Some((path, _))) => return Some(format!("{} was touched", path.display())),
            _ => {}
        }
        // Users empty the quarantine, so nothing may be deleted on the strength of what lies there.
        let counts = |path: &Path| effect != Effect::Deletes || !is_in_quarantine(path);
        let left = after.copies(counts);
        for (content, before) in self.copies(counts) {
            let least = if effect == Effect::Deletes { 1 } else { before };
            let left = left.get(&content).copied().unwrap_or(0);
            if left < least {
                let content = content.trim_end_with(|character| character == '\0').as_bstr();
                return Some(format!("{left} of {before} copies are left of {content:.60}"));
            }
        }
        None
    }

    /// Counts the copies of each content, in any container. Rotten bytes count too, as a rebuild may need them.
    fn copies(&self, counts: impl Fn(&Path) -> bool) -> BTreeMap<Vec<u8>, usize> {
        let mut copies = BTreeMap::new();
        for (path, bytes) in self.0.iter().filter(|(path, _)| counts(path)) {
            let members = match path.extension().and_then(|extension| extension.to_str()) {
                Some("tar") => members_of_tar(bytes),
                Some("zip") => members_of_zip(bytes),
                _ => None,
            };
            for content in members.unwrap_or_else(|| vec![bytes.clone()]) {
                *copies.entry(content).or_default() += 1;
            }
        }
        copies
    }
}

fn is_in_quarantine(path: &Path) -> bool {
    path.iter().any(|name| name == ".fonds-quarantine")
}

fn all_of(mut member: impl Read) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    member.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn members_of_tar(bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
    tar::Archive::new(bytes).entries().ok()?.map(|member| all_of(member.ok()?)).collect()
}

fn members_of_zip(bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    (0..zip.len()).map(|index| all_of(zip.by_index(index).ok()?)).collect()
}

/// The file that has the bytes of the thing at this path.
pub fn file_of(path: &Path) -> PathBuf {
    if path.is_dir() { path.join("data/page.txt") } else { path.into() }
}

/// The bytes of the thing at this path, if it is there.
pub fn bytes_at(path: &Path) -> Option<Vec<u8>> {
    fs::read(file_of(path)).ok()
}
