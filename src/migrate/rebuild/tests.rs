//! Copies are damaged at seeded places. A rebuild must give the original or a refusal, and never other bytes.

#[path = "../../../fixtures/generate/packing.rs"]
mod packing;

use std::{fs, io, io::Write, ops::Range, path::PathBuf};

use fastrand::Rng;

use super::*;
use crate::{
    audit::{self, AuditOptions, Depth, Subject},
    model::Inventory,
    standard::outside::OutsideClaims,
    store::{OpenFile, Status},
    threads::{Control, Cores},
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Known {
    Crc,
    Baseline,
    Nothing,
}

const ALL_KNOWN: [Known; 3] = [Known::Crc, Known::Baseline, Known::Nothing];
const CONTAINERS: [&str; 4] = ["zip", "stored.zip", "tar", "tar.gz"];

struct Original {
    name: String,
    bytes: Vec<u8>,
    baseline: Inventory,
}

fn meter() -> Meter {
    Meter::new(&Control::default(), &Cores::new(1), 0)
}

/// A bag whose files are text and noise in turn.
fn bag(files: usize, size: usize) -> packing::Files {
    let mut random = Rng::with_seed(1);
    let mut payload = packing::Files::new();
    for index in 0..files {
        let mut bytes = Vec::new();
        while bytes.len() < size + index {
            if index % 2 == 0 {
                bytes.extend(random.u64(..).to_le_bytes());
            } else {
                let word = ["parish", "deed", "harbour", "vestry"][random.usize(..4)];
                write!(bytes, "{word} {} ", random.u16(..)).unwrap();
            }
        }
        payload.push((format!("file-{index}"), bytes));
    }
    packing::under("bag", &packing::bag(&payload, &["md5"], ""))
}

fn stored_zip(files: &packing::Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, bytes) in files {
        zip.start_file(name.as_str(), options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Fails in every read that touches a range.
struct BadSectors(Box<dyn OpenFile>, Range<u64>);

impl OpenFile for BadSectors {
    fn status(&self) -> io::Result<Status> {
        self.0.status()
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        if offset < self.1.end && self.1.start < offset + buffer.len() as u64 {
            return Err(io::Error::other("bad sector"));
        }
        self.0.read_exact_at(buffer, offset)
    }
}

impl Original {
    fn of(container: &str, files: &packing::Files) -> Self {
        let bytes =
            if container == "stored.zip" { stored_zip(files) } else { packing::archive(container, files) };
        let name = format!("bag.{container}");
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(&name);
        fs::write(&path, &bytes).unwrap();
        let subject = Subject { path: &path, is_folder: false, outside_claims: &OutsideClaims::default() };
        let examined = audit::examine(&subject, AuditOptions::default(), Depth::Verify, &meter()).unwrap();
        assert_eq!(examined.survey.file_crc32, Some(crc32fast::hash(&bytes)), "{container}");
        Self { name, bytes, baseline: examined.whole_inventory().unwrap() }
    }

    fn copies(&self, count: usize) -> Vec<Vec<u8>> {
        vec![self.bytes.clone(); count]
    }

    fn rebuild(&self, copies: &[Vec<u8>], known: Known) -> Result<Vec<u64>, String> {
        self.rebuild_with_bad_sectors(copies, known, &[])
    }

    /// Returns the counts of stretches, or the cause of the refusal. Panics at any other result.
    fn rebuild_with_bad_sectors(
        &self,
        copies: &[Vec<u8>],
        known: Known,
        bad: &[Range<u64>],
    ) -> Result<Vec<u64>, String> {
        let folder = tempfile::tempdir().unwrap();
        let paths: Vec<PathBuf> =
            (0..copies.len()).map(|index| folder.path().join(index.to_string())).collect();
        for (path, bytes) in paths.iter().zip(copies) {
            fs::write(path, bytes).unwrap();
        }
        let job = RebuildJob {
            copies: &paths,
            to: &folder.path().join(&self.name),
            size: (known != Known::Nothing).then_some(self.bytes.len() as u64),
            file_crc32: (known == Known::Crc).then(|| crc32fast::hash(&self.bytes)),
            baseline: (known != Known::Nothing).then_some(&self.baseline),
            outside_claims: &OutsideClaims::default(),
            options: AuditOptions::default(),
        };
        let mut opened = Vec::new();
        for copy in copies::open_all(&paths, &Control::default()) {
            let range = bad.get(copy.position).cloned().unwrap_or_default();
            opened.push(DamagedCopy { file: Box::new(BadSectors(copy.file, range)), ..copy });
        }
        match rebuild_from(&opened, &job, &meter()) {
            Ok(rebuilt) => {
                let is_original = rebuilt.staged.blake3 == *blake3::hash(&self.bytes).as_bytes();
                assert!(is_original, "other bytes for {} with {known:?}", self.name);
                Ok(rebuilt.stretches_from)
            }
            Err(NotRebuilt::Refused(cause)) => Err(cause),
            Err(NotRebuilt::Failed(fault)) => panic!("{fault}"),
        }
    }
}

/// Flips bits, zeroes runs and writes garbage in `within`, and leaves each byte sound in some copy.
fn damage(copies: &mut [Vec<u8>], within: Range<usize>, faults: usize, random: &mut Rng) {
    let mut hit: Vec<Range<usize>> = Vec::new();
    while hit.len() < faults {
        let kind = random.u8(..8);
        let start = random.usize(within.clone());
        let length =
            [512, random.usize(1..700), random.usize(1..40)].get(usize::from(kind)).copied().unwrap_or(1);
        let range = start..within.end.min(start + length);
        if hit.iter().filter(|other| other.start < range.end && range.start < other.end).count() + 1
            >= copies.len()
        {
            continue;
        }
        let count = copies.len();
        let bytes = &mut copies[hit.len() % count][range.clone()];
        match kind {
            0 | 1 => bytes.fill(0),
            2 => random.fill(bytes),
            _ => bytes[0] ^= 1 << random.u8(..8),
        }
        hit.push(range);
    }
}

/// Runs seeded cases in each container, and asserts that at least so many in a hundred are rebuilt.
fn run_seeds(
    files: &packing::Files,
    percent: impl Fn(Known) -> u64,
    harm: impl Fn(&mut [Vec<u8>], &mut Rng),
) {
    let seeds = std::env::var("FONDS_REBUILD_SEEDS").map_or(20, |seeds| seeds.parse().unwrap());
    let mut shortfalls = Vec::new();
    for container in CONTAINERS {
        let original = Original::of(container, files);
        for known in ALL_KNOWN {
            let mut refusals = Vec::new();
            for seed in 0..seeds {
                let mut copies = original.copies(if seed % 4 == 0 { 3 } else { 2 });
                harm(&mut copies, &mut Rng::with_seed(seed));
                refusals.extend(original.rebuild(&copies, known).err().map(|cause| (seed, cause)));
            }
            println!(
                "{container}, {known:?}: {} refused: {:?}",
                refusals.len(),
                &refusals[..refusals.len().min(4)]
            );
            if 100 * (seeds - refusals.len() as u64) < percent(known) * seeds {
                shortfalls.push((container, known));
            }
        }
    }
    assert_eq!(shortfalls, []);
}

#[test]
fn faults_anywhere_give_the_original_or_a_refusal() {
    let percent = |known| if known == Known::Crc { 90 } else { 60 };
    run_seeds(&bag(6, 700), percent, |copies, random| damage(copies, 0..copies[0].len(), 4, random));
}

#[test]
fn twenty_faults_in_content_are_nearly_always_mended() {
    run_seeds(
        &bag(12, 20_000),
        |_| 85,
        |copies, random| {
            let size = copies[0].len();
            damage(copies, size / 50..size - size / 20, 20, random);
        },
    );
}

#[test]
fn more_faults_than_a_crc_has_bits_are_mended_member_by_member() {
    for container in ["zip", "stored.zip", "tar"] {
        let original = Original::of(container, &bag(30, 4000));
        let mut copies = original.copies(2);
        for fault in 0..60 {
            copies[fault % 2][original.bytes.len() / 64 * (fault + 1)] ^= 4;
        }
        assert_eq!(original.rebuild(&copies, Known::Crc), Ok(vec![30, 30]), "{container}");
    }
}

#[test]
fn the_crc_of_the_file_chooses_in_every_container() {
    for container in packing::ARCHIVES {
        let original = Original::of(container, &bag(4, 4000));
        let mut copies = original.copies(2);
        for fault in 0..30 {
            copies[fault % 2][original.bytes.len() / 30 * fault + 5] ^= 16;
        }
        assert_eq!(original.rebuild(&copies, Known::Crc), Ok(vec![15, 15]), "{container}");
    }
}

#[test]
fn zeroed_sectors_cuts_and_bad_sectors_are_made_good() {
    for container in CONTAINERS {
        let original = Original::of(container, &bag(4, 20_000));
        for known in ALL_KNOWN {
            let mut adjoining = original.copies(2);
            adjoining[0][..4096].fill(0);
            adjoining[1][4096..8192].fill(0);
            let mut overlapping = original.copies(3);
            overlapping[0][4096..8192].fill(0);
            overlapping[1][6000..10_000].fill(0);
            overlapping[2][9000..12_000].fill(0);
            let mut cut = original.copies(2);
            cut[0].truncate(30_000);
            cut[1][10_000] ^= 1;
            for (case, copies) in [adjoining, overlapping, cut].iter().enumerate() {
                assert_eq!(
                    original.rebuild(copies, known).err(),
                    None,
                    "{container}, {known:?}, case {case}"
                );
            }
            let mut flipped = original.copies(2);
            flipped[0][10_000] ^= 1;
            let counts = original.rebuild_with_bad_sectors(&flipped, known, &[512..1024, 1024..4096]);
            assert_eq!(counts, Ok(vec![0, 2]), "{container}, {known:?}");
        }
    }
}

#[test]
fn a_majority_that_shares_a_fault_is_overruled() {
    for container in CONTAINERS {
        let original = Original::of(container, &bag(4, 20_000));
        let mut copies = original.copies(3);
        copies[0][10_000] ^= 1;
        copies[1][10_000] ^= 1;
        copies[2][15_000] ^= 1;
        for known in ALL_KNOWN {
            assert_eq!(original.rebuild(&copies, known), Ok(vec![1, 0, 1]), "{container}, {known:?}");
        }
    }
}

#[test]
fn only_the_crc_of_the_file_knows_the_time_in_a_gzip_header() {
    let original = Original::of("tar.gz", &bag(2, 4000));
    let mut copies = original.copies(2);
    copies[0][2000] ^= 1;
    copies[1][5] ^= 1;
    assert_eq!(original.rebuild(&copies, Known::Crc), Ok(vec![1, 1]));
    let cause = original.rebuild(&copies, Known::Baseline).unwrap_err();
    assert_eq!(cause, "the copies differ at byte 5, and no check shows which has the original");
}

#[test]
fn a_flipped_bit_beside_garbage_is_not_vouched_for_by_it() {
    let original = Original::of("stored.zip", &bag(2, 4000));
    let mut copies = original.copies(2);
    // The garbage ends with the method of the first member, and no check covers the time behind that.
    copies[0][..10].fill(0xff);
    copies[1][10] ^= 1;
    assert_eq!(original.rebuild(&copies, Known::Crc), Ok(vec![1, 1]));
    let cause = original.rebuild(&copies, Known::Baseline).unwrap_err();
    assert_eq!(cause, "the copies differ at byte 10, and no check shows which has the original");
}

#[test]
fn what_no_copy_has_is_refused() {
    for container in CONTAINERS {
        let original = Original::of(container, &bag(4, 20_000));
        let mut copies = original.copies(2);
        copies[0][8192..9216].fill(0);
        copies[1][8704..9728].fill(0);
        for known in ALL_KNOWN {
            assert!(original.rebuild(&copies, known).is_err(), "{container}, {known:?}");
        }
        let cause = original.rebuild_with_bad_sectors(&copies, Known::Crc, &[0..1024, 512..2048]);
        assert_eq!(cause.unwrap_err(), "no copy can be read at byte 512");
        assert_eq!(
            original.rebuild(&copies[..1], Known::Crc).unwrap_err(),
            "fewer than two copies can be opened"
        );
    }
}

#[test]
fn too_many_combinations_in_one_member_are_refused() {
    let original = Original::of("tar", &bag(1, 40_000));
    let mut copies = original.copies(2);
    for fault in 0..20 {
        copies[fault % 2][5000 + 1000 * fault] ^= 1;
    }
    let cause = original.rebuild(&copies, Known::Baseline).unwrap_err();
    assert_eq!(cause, "choosing among the copies would take more than 1024 audits");
}
