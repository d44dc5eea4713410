//! No false pass: each standard in each container, with one bit flipped or cut at one offset.
//!
//! A seeded sample runs by default. For every case:
//! `FONDS_EVERY_BIT=1 cargo test --test audit corruption -- --nocapture`

use std::io::{Cursor, Read};

use fonds::{Code, Verdict};
use serde_json::json;

use crate::{
    check::*,
    craft,
    support::{
        Scratch,
        packing::{self, Files},
    },
};

const SAMPLE: usize = 40;
const CONTENT: &str = "a.txt";

fn packages() -> Vec<(&'static str, Files)> {
    let payload = packing::files(&[(CONTENT, "Dear Sir, dear Sir\n")]);
    let web_archive =
        packing::files(&[("archive/a", "WARC"), ("indexes/a.cdx", "\n"), ("pages/pages.jsonl", "\n")]);
    vec![
        ("checksums", listed(&payload)),
        (
            "droid",
            with(
                &payload,
                "a.csv",
                format!(
                    "FILE_PATH,SIZE,MD5_HASH,PUID\n/in/{CONTENT},19,{},\n",
                    packing::hex("md5", &payload[0].1)
                ),
            ),
        ),
        ("datapackage", packing::data_package(&payload, json!({}))),
        ("bagit", without(&without(&packing::bag(&payload, &["md5"], ""), "tag"), "bag-info")),
        ("mets", packing::mets(&payload, "i", "t")),
        ("mhl", packing::mhl(&payload, 1)),
        ("ocfl", packing::ocfl(&payload, "i")),
        ("opex", packing::opex(&payload, "p", "i", "t")),
        ("rocrate", packing::ro_crate(&payload, "i", "t")),
        ("wacz", packing::wacz(&[payload.clone(), web_archive].concat(), json!({}))),
    ]
}

/// A flip's bit or a cut's offset.
#[derive(Clone, Copy, Debug)]
enum Harm {
    Flip(usize),
    Cut(usize),
}

impl Harm {
    fn cases(length: usize, sample: usize) -> Vec<Self> {
        let all = (0..length * 8).map(Self::Flip).chain((0..length).map(Self::Cut));
        match std::env::var_os("FONDS_EVERY_BIT") {
            Some(_) => all.collect(),
            None => fastrand::Rng::with_seed(length as u64).choose_multiple(all, sample),
        }
    }

    fn apply(self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        match self {
            Self::Flip(bit) => bytes[bit / 8] ^= 1 << (bit % 8),
            Self::Cut(length) => bytes.truncate(length),
        }
        bytes
    }
}

#[derive(Default)]
struct Tally {
    flips: usize,
    cuts: usize,
    harmless: usize,
    false_passes: Vec<String>,
}

impl Tally {
    fn judge(&mut self, path: &std::path::Path, case: (&str, Harm), is_right: impl FnOnce() -> bool) {
        *if matches!(case.1, Harm::Flip(_)) { &mut self.flips } else { &mut self.cuts } += 1;
        let Some(report) = audit_in_process(path) else { return };
        let is_ours = |code| matches!(code, Code::InternalError | Code::IoError | Code::ChangedWhileRead);
        assert!(
            !report.findings.iter().any(|finding| is_ours(finding.code)),
            "{case:?}: {:?}",
            report.findings
        );
        if report.audit.verdict == Some(Verdict::Intact) {
            if is_right() { self.harmless += 1 } else { self.false_passes.push(format!("{case:?}")) }
        }
    }

    fn finish(self, container: &str) {
        println!("{container}: {} flips, {} cuts, {} harmless", self.flips, self.cuts, self.harmless);
        assert!(
            self.false_passes.is_empty(),
            "{} false passes: {:?}",
            self.false_passes.len(),
            self.false_passes
        );
    }
}

fn drained(mut reader: impl Read) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).ok().map(|_| bytes)
}

fn untar(bytes: &[u8]) -> Option<Files> {
    let mut archive = tar::Archive::new(bytes);
    let members = archive.entries().ok()?.map_while(Result::ok);
    members
        .map(|entry| Some((String::from_utf8_lossy(&entry.path_bytes()).into(), drained(entry)?)))
        .collect()
}

/// By the directory alone, as the `zip` crate also refuses harmless changes to other fields.
fn unzip(bytes: &[u8]) -> Option<Files> {
    let number = |at: usize, width: usize| {
        Some(bytes.get(at..at + width)?.iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    };
    let member = |at: usize| {
        let local = number(at + 42, 4)?;
        let start = local + 30 + number(local + 26, 2)? + number(local + 28, 2)?;
        let content =
            miniz_oxide::inflate::decompress_to_vec(bytes.get(start..start + number(at + 20, 4)?)?).ok()?;
        Some((String::from_utf8_lossy(bytes.get(at + 46..at + 46 + number(at + 28, 2)?)?).into(), content))
    };
    memchr::memmem::find_iter(bytes, b"PK\x01\x02").map(member).collect()
}

fn un7z(bytes: &[u8]) -> Option<Files> {
    let mut reader =
        sevenz_rust2::ArchiveReader::new(Cursor::new(bytes), sevenz_rust2::Password::empty()).ok()?;
    let names: Vec<String> = reader.archive().files.iter().map(|file| file.name.clone()).collect();
    names.into_iter().map(|name| Some((name.clone(), reader.read_file(&name).ok()?))).collect()
}

fn uncompress(bytes: &[u8]) -> Vec<u8> {
    let widest = usize::from(bytes[2] & 31).max(10);
    let (mut table, mut output) = (Vec::from_iter((0..=256).map(|byte| vec![byte as u8])), Vec::new());
    let (mut previous, mut at, mut start, mut width) = (Vec::new(), 24, 24, 9);
    while at + width <= bytes.len() * 8 {
        let code = (at..at + width)
            .rev()
            .fold(0, |code, bit| code << 1 | usize::from(bytes[bit / 8] >> (bit % 8) & 1));
        at += width;
        if code == 256 {
            at = start + (at - start).next_multiple_of(8 * width);
            (start, width, previous) = (at, 9, Vec::new());
            table.truncate(257);
            continue;
        }
        if !previous.is_empty() {
            let first = table.get(code).unwrap_or(&previous)[0];
            table.push([&previous[..], &[first]].concat());
        }
        let Some(string) = table.get(code) else { break };
        previous = string.clone();
        output.extend(string);
        if table.len() >= 1 << width && width < widest {
            (start, width) = (at, width + 1);
        }
    }
    output
}

/// Without a checksum of the container's, nothing covers the records, so only the content is compared.
fn survives(
    name: &str,
    covers_records: bool,
    pack: fn(&Files) -> Vec<u8>,
    unpack: fn(&[u8]) -> Option<Files>,
) {
    let (scratch, mut tally) = (Scratch::new(), Tally::default());
    let compared = |files: Files| {
        Vec::from_iter(files.into_iter().filter(|file| covers_records || file.0.ends_with(CONTENT)))
    };
    for (standard, files) in packages() {
        let sound = pack(&files);
        audit_bytes(name, &sound).intact();
        assert_eq!(unpack(&sound).as_ref(), Some(&files));
        for harm in Harm::cases(sound.len(), SAMPLE) {
            let bytes = harm.apply(&sound);
            std::fs::write(scratch.path(name), &bytes).unwrap();
            tally.judge(&scratch.path(name), (standard, harm), || {
                unpack(&bytes).map(compared) == Some(compared(files.clone()))
            });
        }
    }
    tally.finish(name);
}

fn short_tar(files: &Files) -> Vec<u8> {
    [craft::entries(files), vec![0; 512]].concat()
}

#[test]
fn tar() {
    survives("p.tar", false, short_tar, untar);
}

#[test]
fn gzip() {
    survives(
        "p.tar.gz",
        true,
        |files| packing::archive("tar.gz", files),
        |bytes| untar(&drained(flate2::read::GzDecoder::new(bytes))?),
    );
}

#[test]
fn bzip2() {
    survives(
        "p.tar.bz2",
        true,
        |files| packing::archive("tar.bz2", files),
        |bytes| untar(&drained(bzip2::read::BzDecoder::new(bytes))?),
    );
}

#[test]
fn xz() {
    survives(
        "p.tar.xz",
        true,
        |files| packing::archive("tar.xz", files),
        |bytes| untar(&liblzma::decode_all(bytes).ok()?),
    );
}

#[test]
fn zstd() {
    let unpack = |bytes: &[u8]| {
        let mut decoder = zstd::Decoder::new(bytes).ok()?;
        decoder.window_log_max(31).ok()?;
        untar(&drained(decoder)?)
    };
    survives("p.tar.zst", false, |files| packing::archive("tar.zst", files), unpack);
}

#[test]
fn lz4() {
    let unpack = |bytes: &[u8]| untar(&drained(lz4_flex::frame::FrameDecoder::new(bytes))?);
    survives("p.tar.lz4", true, |files| packing::archive("tar.lz4", files), unpack);
}

#[test]
fn lzma() {
    let unpack = |bytes: &[u8]| {
        let stream = liblzma::stream::Stream::new_lzma_decoder(u64::MAX).ok()?;
        untar(&drained(liblzma::read::XzDecoder::new_stream(bytes, stream))?)
    };
    survives("p.tar.lzma", false, |files| packing::archive("tar.lzma", files), unpack);
}

#[test]
fn lzip() {
    let unpack = |bytes: &[u8]| {
        let stream = liblzma::stream::Stream::new_lzip_decoder(u64::MAX, 0).ok()?;
        untar(&drained(liblzma::read::XzDecoder::new_stream(bytes, stream))?)
    };
    survives("p.tar.lz", true, |files| packing::archive("tar.lz", files), unpack);
}

#[test]
fn compress() {
    survives("p.tar.Z", false, |files| craft::compress(&short_tar(files)), |bytes| untar(&uncompress(bytes)));
}

#[test]
fn zip() {
    survives("p.zip", true, packing::zip, unzip);
}

#[test]
fn seven_z() {
    use sevenz_rust2::EncoderMethod as Method;
    survives("p.7z", true, packing::seven_z, un7z);
    survives("lzma.7z", true, |files| packing::seven_z_in(Method::LZMA, files), un7z);
    survives("bzip2.7z", true, |files| packing::seven_z_in(Method::BZIP2, files), un7z);
    survives("copy.7z", true, |files| packing::seven_z_in(Method::COPY, files), un7z);
}

#[test]
fn folder() {
    let mut tally = Tally::default();
    for (standard, files) in packages() {
        let scratch = Scratch::new();
        for (name, bytes) in &files {
            scratch.package("p", &files);
            for harm in Harm::cases(bytes.len(), SAMPLE / 2) {
                std::fs::write(scratch.path("p").join(name), harm.apply(bytes)).unwrap();
                tally.judge(&scratch.path("p"), (standard, harm), || !name.ends_with(CONTENT));
            }
        }
    }
    tally.finish("folder");
}
