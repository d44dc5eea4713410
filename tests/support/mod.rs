//! Runs the real program in a scratch folder, with a ledger of its own.

#![allow(dead_code, reason = "each test program takes a part")]

#[path = "../../fixtures/generate/packing.rs"]
pub mod packing;

use std::{
    path::{Path, PathBuf},
    process::{Command, Output},
};

use packing::Files;
use serde_json::Value;

pub const FONDS: &str = env!("CARGO_BIN_EXE_fonds");

pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

pub fn project(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The public test corpus, which only ignored tests use.
pub fn corpus(relative: &str) -> PathBuf {
    project("../shared/corpus").join(relative)
}

/// Two small files, for tests in which the content does not matter.
pub fn payload() -> Files {
    packing::files(&[("letters/one.txt", "The first letter.\nYours truly.\n"), ("two.txt", "The second.\n")])
}

/// A 7z of these packed streams and this header, which are not checked.
pub fn seven_z_around(packed: &[u8], header: &[u8]) -> Vec<u8> {
    let (offset, size, crc) = (packed.len() as u64, header.len() as u64, crc32fast::hash(header));
    let start = [&offset.to_le_bytes()[..], &size.to_le_bytes(), &crc.to_le_bytes()].concat();
    [&b"7z\xbc\xaf\x27\x1c\0\x04"[..], &crc32fast::hash(&start).to_le_bytes(), &start, packed, header]
        .concat()
}

/// A zstd or LZ4 frame that decoders pass over. `variant` is from 0 to 15.
pub fn skippable_frame(variant: u8, content: &[u8]) -> Vec<u8> {
    [&[0x50 + variant, 0x2a, 0x4d, 0x18][..], &(content.len() as u32).to_le_bytes(), content].concat()
}

pub struct Scratch {
    /// Holds the working folder, and the ledger beside it.
    top: tempfile::TempDir,
    /// Every program gets these variables.
    pub environment: Vec<(&'static str, String)>,
}

pub struct Ran {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let ran = Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            bytes: output.stdout,
        };
        assert!(!ran.stderr.contains("panicked"), "{}", ran.stderr);
        ran
    }
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self { top: tempfile::tempdir().unwrap(), environment: Vec::new() };
        std::fs::create_dir(scratch.path("")).unwrap();
        scratch
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.top.path().join("work").join(relative)
    }

    pub fn ledger(&self) -> PathBuf {
        self.top.path().join("ledger.sqlite")
    }

    pub fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) -> &Self {
        packing::write(&self.path(relative), bytes.as_ref());
        self
    }

    pub fn read(&self, relative: &str) -> Vec<u8> {
        std::fs::read(self.path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    /// An archive if the name ends like one, and otherwise a folder.
    pub fn package(&self, relative: &str, files: &Files) -> &Self {
        packing::write_package(&self.path(relative), files);
        self
    }

    /// Any program, in the working folder, with `fonds` on its path.
    pub fn command(&self, program: &str) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path =
            Path::new(FONDS).parent().map(PathBuf::from).into_iter().chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        // No test may reach a real store with the keys of whoever runs it.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"AWS_"))
        {
            command.env_remove(name);
        }
        command
            .env("AWS_CONFIG_FILE", self.path("aws/config"))
            .env("AWS_SHARED_CREDENTIALS_FILE", self.path("aws/credentials"))
            .env("AWS_EC2_METADATA_DISABLED", "true")
            // Nor may it read their configuration, which names their ledger and their collections.
            .env_remove("FONDS_CONFIG")
            .env("XDG_CONFIG_HOME", self.path("config"))
            .envs(self.environment.iter().cloned())
            .current_dir(self.path(""))
            .env("FONDS_LEDGER", self.ledger())
            .env("PATH", std::env::join_paths(path).unwrap())
            .env("LC_ALL", "C.UTF-8");
        command
    }

    pub fn fonds(&self, arguments: &[&str]) -> Ran {
        self.command(FONDS).args(arguments).output().unwrap().into()
    }

    /// Runs a command, whose words are separated by spaces, with `--format json`.
    pub fn json(&self, words: &str) -> Ran {
        self.fonds(&words.split(' ').chain(["--format", "json"]).collect::<Vec<_>>())
    }

    /// The one report of a first audit.
    pub fn audit(&self, package: &str) -> Value {
        self.fonds(&["verify", package, "--no-ledger", "--format", "json"]).only()
    }

    /// Runs a shell script, which must succeed, and returns what it printed.
    pub fn sh(&self, script: &str) -> String {
        let ran = Ran::from(self.command("sh").args(["-ec", script]).output().unwrap());
        assert_eq!(ran.status, Some(0), "{script}\n{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn document(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn packages(&self) -> Vec<Value> {
        self.document()["packages"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn only(&self) -> Value {
        let [package] = <[Value; 1]>::try_from(self.packages())
            .unwrap_or_else(|_| panic!("not one package: {}", self.stdout));
        package
    }

    /// `path value` for each package, where the value is that of `key`.
    #[track_caller]
    pub fn each(&self, key: &str) -> Vec<String> {
        self.packages()
            .iter()
            .map(|package| {
                format!("{} {}", package["path"].as_str().unwrap(), package[key].as_str().unwrap_or("null"))
            })
            .collect()
    }
}

/// `code member`, or `code` alone, for each finding of this severity.
pub fn findings(package: &Value, severity: &str) -> Vec<String> {
    let all = package["findings"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|finding| finding["severity"] == severity);
    all.map(|finding| {
        ["code", "member"].iter().filter_map(|key| finding[key].as_str()).collect::<Vec<_>>().join(" ")
    })
    .collect()
}
