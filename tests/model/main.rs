//! Random harm and random commands on a small collection, held against a model of what fonds could know.
//!
//! After harm that it could know of, no audit that covers it exits 0 until it is restored or accepted.
//! After a full restore, none exits 1. `FONDS_SEEDS=0..10000` runs other seeds than the usual sample.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod commands;
mod harm;
#[path = "../support/mod.rs"]
mod support;
mod world;

use world::World;

const STEPS: usize = 24;

fn run(seed: u64) {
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
}

/// These reach what the usual sample does not, such as a migrated source that comes back, a move that is undone
/// unseen, a link after two remounts, and twins that move under two shards.
const RARE_SEEDS: &[u64] =
    &[897, 1773, 2064, 2920, 3014, 3263, 3954, 3989, 4526, 4671, 5513, 5523, 7822, 8202, 9111, 9648];

#[test]
fn rare_sequences_hold_too() {
    RARE_SEEDS.iter().copied().for_each(run);
}

#[test]
fn no_known_harm_passes_and_no_sound_collection_fails() {
    let seeds = std::env::var("FONDS_SEEDS").unwrap_or("0..60".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let failed: Vec<u64> =
        seeds.filter(|&seed| std::panic::catch_unwind(|| run(seed)).is_err()).take(3).collect();
    assert_eq!(failed, [0; 0], "these seeds fail");
}
