//! Past a limit comes a quick refusal, and below it nothing grows faster than its input.
//! Each case runs under a cap on memory and processor time.

use crate::{
    check::*,
    craft::*,
    support::{
        Ran, Scratch,
        packing::{self, files},
        payload,
    },
};

const GIB: u64 = 1 << 30;
const METS_START: &str = r#"<mets xmlns="http://www.loc.gov/METS/">"#;

fn capped(command: &str, name: &str, bytes: &[u8]) -> Ran {
    let scratch = Scratch::new();
    let script = format!(
        "ulimit -v 1500000; ulimit -t 30; exec fonds {command} {name} --jobs 1 --no-ledger --format json"
    );
    scratch.write(name, bytes).command("sh").args(["-ec", &script]).output().unwrap().into()
}

fn verified(name: &str, bytes: &[u8]) -> Audited {
    Audited(capped("verify", name, bytes).only())
}

#[track_caller]
fn refused(name: &str, bytes: &[u8], words: &str) {
    let report = verified(name, bytes);
    assert_eq!(report.says(words).0["verdict"], "unreadable");
    assert!(!report.values("limit-exceeded", "code").is_empty(), "{}", report.0);
}

fn with_record(name: &str, text: &str) -> Vec<u8> {
    packing::tar(&with(&payload(), name, text))
}

#[test]
fn tar_headers_names_and_depth() {
    let named = |key, value: String, flag| tar_of(&[pax(b'x', &[(key, &value)]), entry("a", flag, b"")]);
    for flag in *b"LKxg" {
        refused(
            "p.tar",
            &tar_of(&[entry_with("long", flag, b"", |header| header.set_size(GIB))]),
            "header is larger",
        );
    }
    refused("p.tar", &named("path", "n".repeat(70_000), b'0'), "longer than 65535");
    refused("p.tar", &named("path", "d/".repeat(2000) + "a", b'0'), "folders deep");
    for (key, flag) in [("linkpath", b'1'), ("linkpath", b'2'), ("uname", b'0')] {
        refused("p.tar", &named(key, "n".repeat(70_000), flag), "longer than 65535");
    }
    let global = packing::gzip(&pax(b'g', &[("comment", &"c".repeat(1 << 20))]));
    refused("p.tar.gz", &global.repeat(70), "global headers exceed");
}

#[test]
fn sparse_holes() {
    refused("p.tar", &tar_of(&[sparse("a", b"x", 1 << 60)]), "of holes");
}

#[test]
fn records_too_large_to_hold() {
    for (name, size) in [("manifest-md5.txt", 3 * GIB), ("datapackage.json", 3 * GIB), ("METS.xml", 17 * GIB)]
    {
        assert!(
            capped("list", "p.tar", &tar_of(&[sparse(name, b"x", size)]))
                .exits(1)
                .stdout
                .contains("its records are larger"),
            "{name}"
        );
    }
    let links = Vec::from_iter((0..3000).flat_map(|index| link(&format!("{index}/bagit.txt"), b'1', "a")));
    refused("p.tar", &tar_of(&[sparse("a", b"x", 1 << 20), links]), "hard-linked records");
}

#[test]
fn payload_that_is_named_like_a_list_is_not_held() {
    let tar = tar_of(&[
        sparse("annual-sums.csv", b"year,sum\n", 2 * GIB - 1),
        entries(&packing::bag(&payload(), &["md5"], "Title: Sums\n")),
    ]);
    assert_eq!(capped("list", "p.tar", &tar).exits(0).only()["title"], "Sums");
}

#[test]
fn xml_depth_tokens_and_entities() {
    refused(
        "p.tar",
        &with_record("METS.xml", &format!("{METS_START}{}", "<a>".repeat(2000))),
        "nest more than",
    );
    assert!(
        capped("list", "p.tar", &tar_of(&[sparse("METS.xml", METS_START.as_bytes(), GIB)]))
            .exits(1)
            .stdout
            .contains("one tag or text")
    );
    let entities: String = (1..30)
        .map(|level| format!("<!ENTITY e{level} \"{}\">", format!("&e{};", level - 1).repeat(9)))
        .collect();
    verified(
        "p.tar",
        &with_record(
            "METS.xml",
            &format!("<!DOCTYPE mets [<!ENTITY e0 \"x\">{entities}]>{METS_START}&e29;</mets>"),
        ),
    )
    .is("unverified", &[]);
}

#[test]
fn digests_of_one_file() {
    let fixity = format!(
        "<fixity><messageDigestAlgorithm>MD5</messageDigestAlgorithm><messageDigest>{}</messageDigest></fixity>",
        "0".repeat(32)
    );
    let section = format!(
        r#"<techMD ID="t"><objectCharacteristics xmlns="info:lc/xmlns/premis-v2">{}</objectCharacteristics></techMD>"#,
        fixity.repeat(2000)
    );
    let file = format!(r#"<file ADMID="{}"><FLocat href="two.txt"/></file>"#, "t ".repeat(50_000));
    refused(
        "p.tar",
        &with_record("METS.xml", &format!("{METS_START}{section}{file}</mets>")),
        "more than 64 digests",
    );
    let line = "n".repeat(300_000) + &format!(" {}", "0".repeat(32)).repeat(10_000);
    assert_eq!(verified("p.tar", &with_record("MD5SUMS", &line)).0["verdict"], "damaged");
}

#[test]
fn decoder_windows() {
    refused("p.tar.zst", b"\x28\xb5\x2f\xfd\x00\xb0\x01\x00\x00", "decoder would need");
    let mut xz = packing::archive("tar.xz", &sample());
    let end = 12 + 4 * usize::from(xz[12]);
    let dictionary = 12 + position(&xz[12..], b"\x21\x01") + 2;
    xz[dictionary] = 40;
    let crc = crc32fast::hash(&xz[12..end]);
    xz[end..end + 4].copy_from_slice(&crc.to_le_bytes());
    refused("p.tar.xz", &xz, "decoder would need");
    let mut entries = stored(&payload());
    (entries[0].method, entries[0].packed) = (14, b"\x09\x14\x05\0\x5d\xff\xff\xff\xff\0\0\0\0\0".into());
    refused("p.zip", &zip_of(&entries), "decoder would need");
}

#[test]
fn overlapping_zip_entries() {
    let entry = &stored(&payload())[0];
    refused("p.zip", &zip_from(&entry.local(), &vec![entry.central(0); 1000], false), "overlap");
}

#[test]
fn declared_counts_and_sizes_reserve_no_memory() {
    let mut entries = stored(&sample());
    entries.iter_mut().for_each(|entry| (entry.zip64, entry.size) = (true, u64::MAX - 1));
    verified("p.zip", &zip_of(&entries)).has("damaged", "truncated MD5SUMS");
    for count in [50_000_000, 1 << 40] {
        for section in [&b"\x01\x05"[..], b"\x01\x04\x06\x00", b"\x01\x04\x07\x0b"] {
            let header = [section, b"\xff", &numbers(&[(count, 8)]), b"\0\0\0"].concat();
            let start = numbers(&[(0, 8), (header.len() as u64, 8), (crc32fast::hash(&header).into(), 4)]);
            let archive =
                [&b"7z\xbc\xaf\x27\x1c\0\x04"[..], &crc32fast::hash(&start).to_le_bytes(), &start, &header]
                    .concat();
            assert!(!capped("verify", "p.7z", &archive).exits(1).stdout.contains("internal-error"));
        }
    }
}

#[test]
fn descriptors_that_nest_or_expand() {
    verified("p.tar", &with_record("datapackage.json", &"[".repeat(100_000)))
        .is("invalid", &["record-malformed"]);
    let aliases: String = (1..30)
        .map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)))
        .collect();
    verified("p.tar", &with_record("datapackage.yaml", &format!("a0: &a0 x\n{aliases}")))
        .is("invalid", &["record-malformed"]);
}

#[test]
fn a_record_of_garbage_gives_few_findings() {
    let bag = with(
        &packing::bag(&files(&[("a", "")]), &["md5"], ""),
        "manifest-sha1.txt",
        "zz data/a\n".repeat(20_000),
    );
    let report = verified("p.tar", &packing::tar(&bag));
    assert_eq!(
        [report.values("record-malformed", "line").len(), report.values("rule-broken", "line").len()],
        [101; 2]
    );
}

#[test]
fn long_paths_and_tags_in_records_take_linear_time() {
    let deep = "d/".repeat(400_000) + "../a";
    verified("p.tar", &with_record("MD5SUMS", &format!("{}  {deep}\n", "0".repeat(32)))).says("is absent");
    let attributes: String = (0..100_000).map(|index| format!(" a{index}=''")).collect();
    verified("p.tar", &with_record("METS.xml", &format!("{METS_START}<file{attributes}/></mets>")))
        .is("unverified", &[]);
}

#[test]
fn manifests_of_one_bag() {
    let manifests = (0..70).map(|index| (format!("manifest-x{index}.txt"), Vec::new()));
    let bag = packing::bag(&payload(), &["md5"], "").into_iter().chain(manifests).collect();
    refused("p.tar", &packing::tar(&bag), "more than 64 manifests");
}

#[test]
fn a_repeated_part_is_not_read_again_each_time() {
    let resource = serde_json::json!({ "name": "r", "path": vec!["a"; 20_000], "hash": packing::hex("md5", &[b'x'; 20_000]) });
    let descriptor = serde_json::json!({ "resources": [resource] }).to_string();
    verified(
        "p.tar.bz2",
        &packing::archive("tar.bz2", &files(&[("datapackage.json", &descriptor), ("a", "x")])),
    )
    .intact();
}
