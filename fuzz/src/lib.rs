//! Each target puts its input where one of our own parsers reads it, and audits the result.

use std::{num::NonZeroUsize, sync::LazyLock};

use fonds::{Code, Control, Engine, Schedule, Settings};
use tar::{EntryType, Header};

/// A sparse file may rightly take minutes to hash, which is no finding.
const LARGEST_AUDITED: u64 = 1 << 20;

pub const PAYLOAD: &[u8] = b"text\n";

/// Writes the files, of which the first is the package, and audits it.
pub fn audit(files: &[(&str, &[u8])]) {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    let paths: Vec<_> = files.iter().map(|(name, _)| FOLDER.path().join(name)).collect();
    paths.iter().zip(files).for_each(|(path, (_, bytes))| std::fs::write(path, bytes).unwrap());
    let (engine, control) =
        (Engine::new(Settings { jobs: Some(NonZeroUsize::MIN), ..Settings::default() }), Control::default());
    let collection = engine.discover(&paths[..1], &control, &mut |_| ()).unwrap();
    if engine.open(&collection.packages[0], &control).unwrap().identity.bytes.unwrap_or(0) <= LARGEST_AUDITED
    {
        let mut check = |reports: Vec<fonds::Report>| {
            assert!(
                reports
                    .iter()
                    .flat_map(|report| &report.findings)
                    .all(|finding| !matches!(finding.code, Code::InternalError | Code::IoError))
            );
        };
        assert_eq!(
            engine.verify(&collection, &Schedule::default(), &control, &mut check).unwrap().packages,
            1
        );
    }
    paths.iter().for_each(|path| std::fs::remove_file(path).unwrap());
}

pub fn tar(entries: &[(EntryType, &str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for &(kind, name, bytes) in entries {
        let mut header = Header::new_ustar();
        header.set_entry_type(kind);
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

/// Audits a tar of these records and two payload files.
pub fn audit_records(records: &[(&str, &[u8])]) {
    let payload = [("data/a.txt", PAYLOAD), ("data/b c%.txt", PAYLOAD)];
    let entries: Vec<_> =
        records.iter().chain(&payload).map(|&(name, bytes)| (EntryType::Regular, name, bytes)).collect();
    audit(&[("x.tar", &tar(&entries))]);
}

/// Corrects the checksum of each block that seems to have one, since no fuzzer guesses them.
pub fn with_checksums(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for block in bytes.chunks_exact_mut(512).filter(|block| block[148] == b'0') {
        let mut header = Header::from_byte_slice(block).clone();
        header.set_cksum();
        block.copy_from_slice(header.as_bytes());
    }
    bytes
}
