//! `repair` under random damage to every copy, and under a kill or an I/O error at each step.

use fastrand::Rng;

use crate::{
    common::*,
    injection::{WRITES, at_each},
};

fn damaged(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        match random.u8(..8) {
            0 => bytes.truncate(at.max(1)),
            1 | 2 => bytes[at..].iter_mut().take(512).for_each(|byte| *byte = 0),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
    }
    bytes
}

#[test]
fn two_damaged_copies_give_the_original_or_a_refusal() {
    const PACKAGES: u64 = 25;
    for extension in ["zip", "tar", "tar.gz"] {
        let (scratch, mut random) = (Scratch::new(), Rng::with_seed(15));
        let mut originals = Vec::new();
        for number in 0..PACKAGES {
            let scans: Files =
                (0..6).map(|scan| (format!("{scan}.bin"), noise(number * 6 + scan, 9000))).collect();
            let original = packing::archive(extension, &packing::bag(&scans, &["sha256"], ""));
            scratch.write(&format!("c/{number:02}.{extension}"), &original);
            originals.push((format!("{number:02}.{extension}"), original));
        }
        scratch.exits("verify c", 0);
        let mut before = Vec::new();
        for (name, original) in &originals {
            let copies = [damaged(original, &mut random), damaged(original, &mut random)];
            scratch.write(&format!("c/{name}"), &copies[0]).write(&format!("b/{name}"), &copies[1]);
            before.push(copies);
        }

        let rows = scratch.json("repair c --from b --changed").packages();
        let mut repaired = 0;
        for (((name, original), [ours, theirs]), row) in originals.iter().zip(&before).zip(&rows) {
            let is_repaired = row["outcome"] == "repaired";
            assert!(
                scratch.read(&format!("c/{name}")) == *if is_repaired { original } else { ours },
                "{row:#}"
            );
            assert!(scratch.read(&format!("b/{name}")) == *theirs && row["outcome"] != "failed", "{row:#}");
            repaired += u64::from(is_repaired);
        }
        assert!(repaired > PACKAGES / 2, "{repaired} of {PACKAGES} in {extension}");
    }
}

/// One archive is replaced, one is lost, and a file in a bag is replaced. `rebuilds` damages the copy too.
fn repair_survives(calls: &[&str], fault: &str, rebuilds: bool) {
    let original = packing::tar(&heavy_bag(300_000));
    let with_fault_at = |at: usize| {
        let mut bytes = original.clone();
        bytes[at] ^= 1;
        bytes
    };
    let prepare = |scratch: &Scratch| {
        scratch
            .write("in/deep/a.tar", &original)
            .package("in/bag", &bag("sound"))
            .package("in/lost.zip", &bag("lost"));
        scratch.then("cp -a in b; cp -a in whole").exits("verify in", 0).then("rm in/lost.zip");
        scratch.write("in/deep/a.tar", with_fault_at(100_000)).write("in/bag/data/page.txt", "wrong");
        if rebuilds {
            scratch.write("b/deep/a.tar", with_fault_at(200_000));
        }
    };
    let check = |scratch: &Scratch, ran: Ran| {
        let (archive, page) = (scratch.read("in/deep/a.tar"), scratch.read("in/bag/data/page.txt"));
        assert!(archive == original || (archive == with_fault_at(100_000) && ran.status != Some(0)));
        assert!(page == b"sound" || (page == b"wrong" && ran.status != Some(0)));
        scratch.exits("repair in --from b", 0).then("diff -r -x '.*' in whole").exits("verify in", 0);
        for package in ["in/deep/a.tar", "in/bag", "in/lost.zip"] {
            assert!(scratch.events(package).contains(&"repair".into()), "{package}");
        }
        let kept = |name: &str| scratch.sh(&format!("find in/.fonds-quarantine -name {name}"));
        assert!(kept("a.tar").lines().any(|path| scratch.read(path) == with_fault_at(100_000)));
        assert!(kept("page.txt").lines().any(|path| scratch.read(path) == b"wrong"));
    };
    at_each(calls, fault, "repair in --from b", prepare, check);
}

const STEPS: [&str; 5] = ["?link", "linkat", "?mkdir", "?unlink", "unlinkat"];

#[test]
#[ignore = "needs strace"]
fn a_repair_survives_a_kill_at_each_step() {
    repair_survives(&[&WRITES[..], &STEPS].concat(), "signal=KILL", false);
}

#[test]
#[ignore = "needs strace"]
fn a_repair_survives_an_io_error_at_each_step() {
    repair_survives(&[&WRITES[..], &STEPS, &["pread64"]].concat(), "error=EIO", false);
}

#[test]
#[ignore = "needs strace"]
fn a_rebuild_survives_a_read_error_at_each_step() {
    repair_survives(&["pread64"], "error=EIO", true);
}
