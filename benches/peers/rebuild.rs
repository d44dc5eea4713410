//! A rebuild from two damaged copies, in the time of so many audits. No peer does this job.

use std::fs;

use crate::{
    packing,
    timing::{race, shell, table, timed},
    workloads::once,
};

const FILES: usize = 200;
const FILE_BYTES: usize = 1_000_000;
const FAULTS: usize = 20;
const SECTOR_BYTES: usize = 4096;

/// Makes `sound`, and the copies `a` and `b`, which share the faults. Every fifth fault is a zeroed sector.
fn damaged_copies(container: &str) -> String {
    once(format!("in/rebuild.{container}"), |folder| {
        let mut random = fastrand::Rng::with_seed(1);
        let mut payload = packing::Files::new();
        for index in 0..FILES {
            let mut bytes = vec![0; FILE_BYTES];
            random.fill(&mut bytes);
            payload.push((format!("scan-{index}.jp2"), bytes));
        }
        let bag = packing::under("bag", &packing::bag(&payload, &["sha256"], ""));
        let sound = packing::archive(container, &bag);
        let mut copies = [sound.clone(), sound.clone()];
        for fault in 0..FAULTS {
            let start = random.usize(..sound.len() - SECTOR_BYTES);
            if fault % 5 == 0 {
                copies[fault % 2][start..start + SECTOR_BYTES].fill(0);
            } else {
                copies[fault % 2][start] ^= 1 << random.u8(..8);
            }
        }
        for (name, bytes) in [("sound", &sound), ("a", &copies[0]), ("b", &copies[1])] {
            fs::create_dir(format!("{folder}/{name}")).unwrap();
            fs::write(format!("{folder}/{name}/bag.{container}"), bytes).unwrap();
        }
    })
}

pub fn twenty_faults() {
    table(
        "Rebuild 200 MB with 20 faults in two copies",
        "container | audit, s | repair, s | audits | repair without a baseline, s | audits",
    );
    for container in ["zip", "tar", "tar.gz"] {
        let folder = damaged_copies(container);
        let repair = format!("fonds repair out/a --from {folder}/b");
        let audited = format!("cp -R {folder}/sound out/a; fonds verify out/a");
        let results = race(
            3,
            vec![
                timed("audit", format!("fonds verify {folder}/sound")),
                timed("repair", &repair).after(format!("{audited}; cp {folder}/a/* out/a; sync")),
                timed("never audited", &repair).after(format!("cp -R {folder}/a out/a; sync")),
            ],
        );
        shell(&format!("cmp out/a/bag.{container} {folder}/sound/bag.{container}"));
        let [audit, known, unknown] = [0, 1, 2].map(|index| results[index].seconds);
        println!(
            "| {container} | {audit:.2} | {known:.2} | {:.1} | {unknown:.2} | {:.1} |",
            known / audit,
            unknown / audit
        );
    }
}
