//! A rebuild from two damaged copies, against the audit of one sound copy.

use std::path::Path;

use fastrand::Rng;

use crate::{
    content::Generator,
    packing,
    timing::{race, table, timed},
    workloads::once,
};

const ARCHIVE_BYTES: usize = 200_000_000;
const MEMBERS: usize = 200;
const FAULTS: usize = 20;
const SECTOR_BYTES: usize = 4096;
const TARGET_IN_AUDITS: f64 = 5.0;

/// Makes the folders `sound`, `a` and `b`. The faults, flipped bits and zeroed sectors, are shared between `a`
/// and `b`, and each lies in its own part of the file.
fn damaged_copies(container: &str) -> String {
    once(format!("in/rebuild.{container}"), |folder| {
        let size = ARCHIVE_BYTES / MEMBERS;
        let payload = Generator::new(15).files(MEMBERS, &["jpg"], size, size);
        let sound = packing::archive(container, &packing::bag(&payload, &["sha256"], ""));
        let mut copies = [sound.clone(), sound.clone()];
        let mut random = Rng::with_seed(15);
        let part = sound.len() / FAULTS;
        for fault in 0..FAULTS {
            let at = fault * part + random.usize(..part - SECTOR_BYTES);
            let copy = &mut copies[fault % 2];
            if random.bool() {
                copy[at] ^= 1 << random.u8(..8);
            } else {
                copy[at..at + SECTOR_BYTES].fill(0);
            }
        }
        for (name, bytes) in [("sound", &sound), ("a", &copies[0]), ("b", &copies[1])] {
            packing::write(&Path::new(folder).join(name).join(format!("p.{container}")), bytes);
        }
    })
}

pub fn rebuild() {
    table("Rebuilding 200 MB with 20 faults", "container | repair, s | audit, s | audits | target");
    for container in ["zip", "tar", "tar.gz"] {
        let folder = damaged_copies(container);
        let with_baseline = format!("cp -R {folder}/sound out/c; fonds verify out/c");
        let results = race(
            3,
            vec![
                timed("repair", format!("fonds repair out/c --from {folder}/b"))
                    .after(format!("{with_baseline}; cp {folder}/a/* out/c; sync")),
                timed("audit", "fonds verify out/c").after(format!("{with_baseline}; sync")),
            ],
        );
        let (repair, audit) = (results[0].seconds, results[1].seconds);
        let audits = repair / audit;
        let missed = if audits < TARGET_IN_AUDITS { "" } else { ", missed" };
        println!(
            "| {container} | {repair:.3} | {audit:.3} | {audits:.1} | under {TARGET_IN_AUDITS}{missed} |"
        );
    }
}
