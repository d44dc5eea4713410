//! What several topics share: odd tars, running processes, and a look into zips and folders.

use std::{
    io::{Cursor, Read},
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal};
use serde_json::Value;
pub use tar::EntryType::{Char, Directory, Fifo, Link, Regular, Symlink};

pub use crate::support::{FONDS, Ran, Scratch, findings, noise, packing, packing::Files, payload};

/// Each entry is a type, a name, and the content or the link's target. Nothing is checked.
pub fn odd_tar(entries: &[(tar::EntryType, &[u8], &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for &(kind, name, text) in entries {
        let (content, target) = if kind == Regular { (text, "") } else { ("", text) };
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name);
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(kind);
        header.set_size(content.len() as u64);
        header.set_mode(0o2750);
        header.set_mtime(86_401);
        header.set_uid(1234);
        header.set_gid(99);
        header.set_username("clerk").unwrap();
        header.set_cksum();
        builder.append(&header, content.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

/// One file, and no checksums.
pub fn plain(text: &str) -> Files {
    packing::files(&[("page.txt", text)])
}

pub fn bag(text: &str) -> Files {
    packing::bag(&plain(text), &["sha256"], "")
}

pub fn damaged_bag() -> Files {
    let mut files = bag("sound");
    *packing::content_of(&mut files, "data/page.txt") = b"wrong".into();
    files
}

/// A bag that does not compress.
pub fn heavy_bag(length: usize) -> Files {
    packing::bag(&vec![("scan.bin".into(), noise(1, length))], &["sha256"], "")
}

/// The document's findings as text, for a look at their causes.
#[track_caller]
pub fn says(package: &Value, words: &str) {
    assert!(package["findings"].to_string().contains(words), "no {words:?} in {package:#}");
}

#[track_caller]
pub fn holds(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in {text}");
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never came true");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A process that does not outlive its test.
pub struct Running(Option<Child>);

impl Running {
    pub fn new(command: &mut Command) -> Self {
        Self(Some(
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(),
        ))
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(Pid::from_child(self.0.as_ref().unwrap()), signal).unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_some()
    }

    pub fn wait_for_open(&self, name: &str) {
        let descriptors = format!("/proc/{}/fd", self.0.as_ref().unwrap().id());
        let is_it =
            |entry: std::fs::DirEntry| entry.path().read_link().is_ok_and(|path| path.ends_with(name));
        wait_until(|| std::fs::read_dir(&descriptors).unwrap().flatten().any(is_it));
    }

    pub fn finish(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl Scratch {
    /// Like [`Self::json`], but does not wait.
    pub fn start(&self, words: &str) -> Running {
        Running::new(self.command(FONDS).args(words.split(' ')).args(["--format", "json"]))
    }

    /// Runs a shell script that may fail.
    pub fn script(&self, script: &str) -> Ran {
        self.command("sh").args(["-c", script]).output().unwrap().into()
    }

    /// Everything below a folder but the folders, hidden or not.
    pub fn tree(&self, folder: &str) -> Vec<String> {
        fn walk(folder: &Path, top: &Path, found: &mut Vec<String>) {
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                if entry.file_type().unwrap().is_dir() {
                    walk(&entry.path(), top, found);
                } else {
                    found.push(entry.path().strip_prefix(top).unwrap().to_string_lossy().into());
                }
            }
        }
        let mut found = Vec::new();
        walk(&self.path(folder), &self.path(folder), &mut found);
        found.sort();
        found
    }

    pub fn zip(&self, path: &str) -> zip::ZipArchive<Cursor<Vec<u8>>> {
        zip::ZipArchive::new(Cursor::new(self.read(path))).unwrap()
    }

    /// A zip's entries, by another reader than the product's.
    pub fn unzipped(&self, path: &str) -> Files {
        let mut archive = self.zip(path);
        let read = |index| {
            let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
            entry.read_to_end(&mut bytes).unwrap();
            (String::from_utf8_lossy(entry.name_raw()).into(), bytes)
        };
        (0..self.zip(path).len()).map(read).collect()
    }

    pub fn receipt(&self, zip: &str) -> Value {
        serde_json::from_slice(&self.read(&format!("{zip}.receipt.json"))).unwrap()
    }

    /// Runs a shell script, which must succeed.
    pub fn then(&self, script: &str) -> &Self {
        self.sh(script);
        self
    }
}

/// The steps of a scenario, wherever its files lie.
pub trait Steps {
    /// Runs a command whose words are separated by spaces.
    fn words(&self, words: &str) -> Ran;

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self;

    fn read(&self, path: &str) -> Vec<u8>;

    fn json(&self, words: &str) -> Ran {
        self.words(&format!("{words} --format json"))
    }

    /// An archive if the name ends like one, and otherwise a folder.
    fn package(&self, path: &str, files: &Files) -> &Self {
        if let Some(extension) = packing::archive_extension(path) {
            return self.write(path, packing::archive(extension, files));
        }
        for (name, bytes) in files {
            self.write(&format!("{path}/{name}"), bytes);
        }
        self
    }

    /// A tar of one file, and no checksums.
    fn bare(&self, path: &str, text: &str) -> &Self {
        self.package(path, &plain(text))
    }

    /// An MD5 list of these files, which are named from `folder`.
    fn list_of(&self, list: &str, folder: &str, names: &[&str]) -> &Self {
        let file = |name: &&str| (name.to_string(), self.read(&format!("{folder}/{name}")));
        self.write(list, packing::checksum_list("md5", &names.iter().map(file).collect()))
    }

    /// Runs a command, which must exit so and give these rows, each as `path verdict`.
    #[track_caller]
    fn expect(&self, words: &str, status: i32, rows: &[&str]) -> &Self {
        assert_eq!(self.json(words).exits(status).each("verdict"), rows, "{words}");
        self
    }

    /// The same, for the rows that fail.
    #[track_caller]
    fn fails(&self, words: &str, rows: &[&str]) -> &Self {
        let mut failing = self.json(words).exits(1).each("verdict");
        failing.retain(|row| !["intact", "unchanged", "unverified"].iter().any(|good| row.ends_with(good)));
        assert_eq!(failing, rows, "{words}");
        self
    }

    #[track_caller]
    fn exits(&self, words: &str, status: i32) -> &Self {
        self.words(words).exits(status);
        self
    }

    /// `event verdict`, or `event` alone, for the one package at this path.
    fn events(&self, path: &str) -> Vec<String> {
        let history = self.json(&format!("history {path}")).exits(0).only();
        let line = |event: &Value| {
            ["event", "verdict"].iter().filter_map(|key| event[key].as_str()).collect::<Vec<_>>().join(" ")
        };
        history["events"].as_array().unwrap().iter().map(line).collect()
    }

    /// Runs `status`, which must exit so and give these rows, each as `path copies attention…`.
    #[track_caller]
    fn stands(&self, arguments: &str, status: i32, rows: &[&str]) -> &Self {
        let row = |package: &Value| {
            let mut words = vec![package["path"].as_str().unwrap().to_owned(), package["copies"].to_string()];
            words.extend(
                package["attention"].as_array().unwrap().iter().map(|word| word.as_str().unwrap().into()),
            );
            words.join(" ")
        };
        let found: Vec<String> =
            self.json(&format!("status {arguments}")).exits(status).packages().iter().map(row).collect();
        assert_eq!(found, rows, "{arguments}");
        self
    }
}

impl Steps for Scratch {
    fn words(&self, words: &str) -> Ran {
        self.fonds(&words.split(' ').collect::<Vec<_>>())
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        Scratch::write(self, path, bytes)
    }

    fn read(&self, path: &str) -> Vec<u8> {
        Scratch::read(self, path)
    }
}
