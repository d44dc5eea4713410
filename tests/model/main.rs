//! Random harm and random commands on a small collection, held against a model of what fonds could know.
//!
//! After harm that it could know of, no audit that covers it exits 0 until it is restored or accepted.
//! After a full restore, none exits 1. No command leaves fewer copies of anything, except `dispose`, and that
//! never leaves none. `FONDS_SEEDS=0..10000` runs other seeds than the usual sample.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod commands;
mod copying;
mod disk;
mod disposing;
mod harm;
mod repairing;
mod replicas;
mod running;
mod status;
#[path = "../support/mod.rs"]
mod support;
mod world;

use std::collections::{BTreeMap, BTreeSet};

use world::World;

const STEPS: usize = 24;

/// What the steps of one seed have brought about.
type Effects = BTreeSet<&'static str>;

/// One collection, which is audited, and restored by hand. A change to these steps changes what every seed
/// means, the rare ones too.
fn audit_one_collection(seed: u64) -> Effects {
    let mut world = World::new(seed);
    if world.random.usize(..4) > 0 {
        world.verify_all();
    }
    for _ in 0..STEPS {
        match world.random.usize(..20) {
            0..8 => world.harm(),
            8 => world.restore_one(),
            9 => world.rearrange(),
            10 => world.repack(),
            11 => world.accept(),
            12 => world.restore_and_expect_a_pass(),
            _ => _ = world.some_audit(),
        }
    }
    world.restore_and_expect_a_pass();
    world.effects
}

/// The same harm and the same audits, among the commands that make, count, mend and delete copies.
fn keep_several_copies(seed: u64) -> Effects {
    let mut world = World::new(seed);
    world.verify_all();
    world.introduce_replica();
    for _ in 0..STEPS {
        match world.random.usize(..32) {
            0..6 => world.harm(),
            6..9 => world.harm_replica(),
            9 => world.rearrange(),
            10 => world.accept(),
            11 => world.restore_and_expect_a_pass(),
            12..14 => _ = world.some_audit(),
            14..18 => world.copy_to_replica(),
            18..21 => world.repair_collection(),
            21..23 => world.repair_replica(),
            23 => world.corrupt_both_and_repair(),
            24..26 => world.repack_and_copy_rest(),
            26..29 => world.dispose(),
            _ => world.status(),
        }
        world.check_things_on_disk();
        world.update_condemned();
    }
    world.restore_and_expect_a_pass();
    world.effects
}

/// Runs the seeds, and returns in what share of them each effect came about.
fn run_seeds(scenario: fn(u64) -> Effects) -> BTreeMap<&'static str, f64> {
    let seeds = std::env::var("FONDS_SEEDS").unwrap_or("0..60".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let (first, end): (u64, u64) = (first.parse().unwrap(), end.parse().unwrap());
    let mut shares = BTreeMap::new();
    let mut failed = Vec::new();
    for seed in first..end {
        match std::panic::catch_unwind(|| scenario(seed)) {
            Ok(effects) => {
                for effect in effects {
                    *shares.entry(effect).or_default() += 1.0 / (end - first) as f64;
                }
            }
            Err(_) => failed.push(seed),
        }
        if failed.len() == 10 {
            break;
        }
    }
    assert_eq!(failed, [0; 0], "these seeds fail");
    shares
}

/// These reach what the usual sample does not, such as a migrated source that comes back, a move that is undone
/// unseen, a link after two remounts, and twins that move under two shards.
const RARE_SEEDS: &[u64] =
    &[897, 1773, 2064, 2920, 3014, 3263, 3954, 3989, 4526, 4671, 5513, 5523, 7822, 8202, 9111, 9648];

/// These reach a copy after a remount, a restored list that names what was disposed of, and an edited line
/// whose file moves or is migrated.
const RARE_SEEDS_WITH_COPIES: &[u64] = &[134, 146, 277, 471, 481, 769, 996, 1053, 1158, 1237];

#[test]
fn rare_sequences_hold_too() {
    for &seed in RARE_SEEDS_WITH_COPIES {
        keep_several_copies(seed);
    }
    for &seed in RARE_SEEDS {
        audit_one_collection(seed);
    }
}

#[test]
fn no_known_harm_passes_and_no_sound_collection_fails() {
    run_seeds(audit_one_collection);
}

/// A step that is always refused would break no rule, so each of these must come about in a tenth of the seeds.
const EXPECTED_EFFECTS: &[&str] = &[
    "copy adds to a replica",
    "copy makes a replica",
    "copy replaces a rotten file",
    "dispose plans",
    "dispose refuses",
    "dispose trusts a copy",
    "dispose trusts a zip",
    "repack migrates everything",
    "repair mends a replica",
    "repair mends the collection",
    "repair rebuilds a tar",
    "status meets a failure",
    "status passes",
];

#[test]
fn no_command_loses_a_copy() {
    let shares = run_seeds(keep_several_copies);
    println!("{shares:#.2?}");
    // Seeds that were asked for may be too few to show every effect.
    if std::env::var_os("FONDS_SEEDS").is_none() {
        for effect in EXPECTED_EFFECTS {
            assert!(shares.get(effect).is_some_and(|&share| share >= 0.1), "too rare: {effect}");
        }
    }
}
