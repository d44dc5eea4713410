//! The same content gives the same findings, in any member order and any container.

use serde_json::json;

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, Files},
    },
};

fn random_package(random: &mut fastrand::Rng) -> Files {
    let names = ["a.txt", "b c.txt", "maps/1.tif", "maps/2.tif", "maps-old/Häme.csv", "x/y/z"];
    let count = random.usize(2..=names.len());
    let payload = Vec::from_iter(
        names[..count]
            .iter()
            .map(|name| (name.to_string(), noise(random.u64(..4), [0, 9, 513, 3000][random.usize(..4)]))),
    );
    let mut package = match random.u8(..9) {
        0 => listed(&payload),
        1 => packing::bag(&payload, &["md5", "sha512"], ""),
        2 => packing::data_package(&payload, json!({})),
        3 => packing::mets(&payload, "id", "title"),
        4 => packing::ocfl(&payload, "id"),
        5 => packing::ro_crate(&payload, "id", "title"),
        6 => packing::opex(&payload, "box", "id", "title"),
        7 => packing::mhl(&payload, 2),
        _ => packing::bag(&packing::mets(&payload, "id", "title"), &["sha1"], ""),
    };
    for harm in 0..random.usize(..3) {
        let index = random.usize(1..package.len());
        match random.u8(..4) {
            0 => package[index].1.push(b'x'),
            1 => package[index].0 += ".moved",
            2 => _ = package.remove(index),
            _ => package.push((format!("{}.{harm}", package[index].0), package[index].1.clone())),
        }
    }
    package
}

#[test]
fn order_and_container_do_not_matter() {
    let mut verdicts = std::collections::BTreeSet::new();
    for seed in 0..40 {
        let (mut random, scratch) = (fastrand::Rng::with_seed(seed), Scratch::new());
        let mut package = random_package(&mut random);
        let mut outcomes = containers().map(|name| {
            random.shuffle(&mut package);
            let wrapped = if name != "p" && random.bool() {
                packing::under("top/box", &package)
            } else {
                package.clone()
            };
            let mut report = audit_in_process(&scratch.package(&name, &wrapped).path(&name)).unwrap();
            for finding in &mut report.findings {
                finding.message.truncate(finding.message.find("; its CRC holds").unwrap_or(usize::MAX));
            }
            (name, (report.audit.verdict, report.audit.coverage, report.findings))
        });
        let (_, first) = outcomes.next().unwrap();
        outcomes.for_each(|(name, outcome)| assert_eq!(outcome, first, "seed {seed}, {name}"));
        verdicts.extend(first.0);
    }
    assert_eq!(verdicts.len(), 4, "{verdicts:?}");
}
