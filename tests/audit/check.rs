//! Audits one package, and asserts on its report.

use std::{num::NonZeroUsize, path::Path};

use fonds::{Control, Engine, Report, Schedule, Settings};
use serde_json::Value;

pub use crate::support::noise;
use crate::support::{
    Scratch, findings,
    packing::{self, Files},
    payload,
};

pub struct Audited(pub Value);

pub fn audit(name: &str, files: &Files) -> Audited {
    Audited(Scratch::new().package(name, files).audit(name))
}

pub fn audit_bytes(name: &str, bytes: &[u8]) -> Audited {
    Audited(Scratch::new().write(name, bytes).audit(name))
}

/// Through the library, for tests of thousands of cases.
pub fn audit_in_process(path: &Path) -> Option<Report> {
    let engine = Engine::new(Settings { jobs: NonZeroUsize::new(1), ledger: None, ..Settings::default() });
    let (control, mut reports) = (Control::default(), Vec::new());
    let collection = engine.discover(&[path.into()], &control, &mut |_| ()).unwrap();
    if !collection.packages.is_empty() {
        engine
            .verify(&collection, &Schedule::default(), &control, &mut |batch| reports.extend(batch))
            .unwrap();
    }
    reports.pop()
}

impl Audited {
    /// The verdict, and every error as `code member`.
    #[track_caller]
    pub fn is(&self, verdict: &str, errors: &[&str]) -> &Self {
        assert_eq!(self.0["verdict"], verdict, "{}", self.0);
        assert_eq!(findings(&self.0, "error"), errors, "{}", self.0);
        self
    }

    #[track_caller]
    pub fn intact(&self) -> &Self {
        self.is("intact", &[])
    }

    /// The verdict, and one finding among others.
    #[track_caller]
    pub fn has(&self, verdict: &str, finding: &str) -> &Self {
        assert_eq!(self.0["verdict"], verdict, "{}", self.0);
        let mut all =
            ["error", "warning", "note"].into_iter().flat_map(|severity| findings(&self.0, severity));
        assert!(all.any(|found| found == finding), "no {finding} in {}", self.0);
        self
    }

    #[track_caller]
    pub fn warns(&self, warnings: &[&str]) -> &Self {
        assert_eq!(findings(&self.0, "warning"), warnings, "{}", self.0);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.mentions(words), "no \"{words}\" in {}", self.0);
        self
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.0["findings"]
            .as_array()
            .unwrap()
            .iter()
            .any(|finding| finding["message"].as_str().unwrap().contains(words))
    }

    #[track_caller]
    pub fn verified(&self, verified: u64, content: u64) -> &Self {
        assert_eq!([&self.0["verified"], &self.0["content"]], [verified, content], "{}", self.0);
        self
    }

    /// This key of each finding with this code.
    pub fn values(&self, code: &str, key: &str) -> Vec<Value> {
        let all = self.0["findings"].as_array().unwrap().iter();
        all.filter(|finding| finding["code"] == code).map(|finding| finding[key].clone()).collect()
    }
}

/// The files, with this one added or replaced.
pub fn with(files: &Files, name: &str, bytes: impl AsRef<[u8]>) -> Files {
    let mut files = files.clone();
    match files.iter_mut().find(|file| file.0 == name) {
        Some(file) => file.1 = bytes.as_ref().into(),
        None => files.push((name.into(), bytes.as_ref().into())),
    }
    files
}

pub fn without(files: &Files, start: &str) -> Files {
    files.iter().filter(|file| !file.0.starts_with(start)).cloned().collect()
}

pub fn text(files: &Files, name: &str) -> String {
    String::from_utf8(files.iter().find(|file| file.0 == name).unwrap().1.clone()).unwrap()
}

#[track_caller]
pub fn edited(files: &Files, name: &str, from: &str, to: &str) -> Files {
    assert!(text(files, name).contains(from), "no {from} in {name}");
    with(files, name, text(files, name).replace(from, to))
}

pub fn flipped(bytes: &[u8], at: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at] ^= 1;
    bytes
}

pub fn spoiled(files: &Files, name: &str) -> Files {
    with(files, name, flipped(packing::content_of(&mut files.clone(), name), 0))
}

pub fn position(bytes: &[u8], of: impl AsRef<[u8]>) -> usize {
    memchr::memmem::find(bytes, of.as_ref()).unwrap()
}

/// The files, after an `MD5SUMS` of them.
pub fn listed(files: &Files) -> Files {
    [vec![("MD5SUMS".into(), packing::checksum_list("md5", files))], files.clone()].concat()
}

pub fn sample() -> Files {
    listed(&payload())
}

/// Every archive's name, and a folder's.
pub fn containers() -> impl Iterator<Item = String> {
    packing::ARCHIVES.iter().map(|extension| format!("p.{extension}")).chain(["p".into()])
}

pub fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
}

/// A text as editors and transfers leave it.
pub fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let windows = text.replace('\n', "\r\n");
    vec![
        format!("\u{feff}{text}").into(),
        utf16(&windows, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        text.replace('\n', "\r").into(),
        text.replace('\n', "\n\n \t\n").into(),
        text.trim_end().into(),
        windows.into(),
    ]
}
