//! Zips as real producers write them.

use fonds::{Code, Verdict};

use crate::{
    check::*,
    craft::*,
    support::{
        Scratch,
        packing::{self, files},
        payload,
    },
};

const UNIX: u8 = 3;

fn audit_zip(entries: &[ZipEntry]) -> Audited {
    audit_bytes("p.zip", &zip_of(entries))
}

fn with_two_names(local: &[u8], central: &[u8]) -> Vec<ZipEntry> {
    let entry = stored(&files(&[("", "text")])).remove(0);
    vec![ZipEntry { name: central.into(), local_name: Some(local.into()), ..entry }]
}

/// Flips each bit of these bytes of the zip, and asserts that the container is found damaged.
#[track_caller]
fn every_flip_is_damage(zip: &[u8], places: impl IntoIterator<Item = usize>) {
    let scratch = Scratch::new();
    for place in places {
        for bit in 0..8 {
            let mut bytes = zip.to_vec();
            bytes[place] ^= 1 << bit;
            let report = audit_in_process(&scratch.write("p.zip", bytes).path("p.zip")).unwrap();
            assert_eq!(report.audit.verdict, Some(Verdict::Damaged), "bit {bit} of byte {place}");
            assert!(
                report.findings.iter().all(|found| found.code != Code::Truncated),
                "{:?}",
                report.findings
            );
        }
    }
}

#[test]
fn a_name_may_be_spelled_otherwise_in_each_header_but_no_bit_of_it_may_flip() {
    let names: [(&[u8], &[u8]); 7] = [
        // PKZIP for Windows, in Finland, Denmark, Poland and Russia.
        (b"H\xe4me.txt", b"H\x84me.txt"),
        (b"K\xf8ge.txt", b"K\x9bge.txt"),
        (b"\xa3\xf3d\x9f.txt", b"\x9d\xa2d\xab.txt"),
        (b"\xf2\xe5\xf1\xf2.txt", b"\xe2\xa5\xe1\xe2.txt"),
        // IZArc.
        (b"letters/one.txt", b"letters\\one.txt"),
        ("排名.txt".as_bytes(), b"\xc5\xc5\xc3\xfb.txt"),
        (b"\x95\\\x8e\x86.txt", "表紙.txt".as_bytes()),
    ];
    for (local, central) in names {
        let zip = zip_of(&with_two_names(local, central));
        audit_bytes("p.zip", &zip).is("unverified", &[]);
        let bytes_of = |name: &[u8]| position(&zip, name)..position(&zip, name) + name.len();
        every_flip_is_damage(&zip, bytes_of(local).chain(bytes_of(central)));
    }
}

#[test]
fn a_name_that_a_flipped_bit_would_explain_needs_another_name_in_its_code_pages() {
    // In the Russian code pages this is "Hдme", and in the Western ones it is "Häme" with a flipped bit.
    let doubtful = with_two_names(b"H\xe4me", b"H\xa4me");
    let russian = with_two_names(b"\xf2\xe5\xf1\xf2", b"\xe2\xa5\xe1\xe2");
    let western = with_two_names(b"caf\xe9", b"caf\x82");
    audit_zip(&[doubtful.clone(), russian].concat()).is("unverified", &[]);
    audit_zip(&[doubtful, western].concat()).is("damaged", &["container-corrupt H\\xa4me"]);
}

#[test]
fn of_two_spellings_the_directory_s_counts() {
    let mut entries = stored(&listed(&files(&[("Häme.txt", "text")])));
    entries[1] = with_two_names(b"H\xe4me.txt", b"H\x84me.txt").remove(0);
    let scratch = Scratch::new();
    Audited(scratch.write("p.zip", zip_of(&entries)).json("verify p.zip --name-encoding cp850").only())
        .intact();
}

/// A bag with an empty folder, and with backslashes for slashes.
fn bag_of_powershell(top: &str, host: u8) -> Vec<ZipEntry> {
    let bag = with(&packing::bag(&payload(), &["md5"], ""), "data/empty/", "");
    let named = |entry: ZipEntry| {
        let name = format!("{top}{}", String::from_utf8_lossy(&entry.name)).replace('/', "\\");
        ZipEntry { name: name.into(), made_by: [20, host], ..entry }
    };
    stored(&bag).into_iter().map(named).collect()
}

#[test]
fn backslashes_part_the_folders_of_a_zip_without_slashes() {
    for (top, host) in [("", 0), ("bag/", 0), ("", UNIX), ("bag/", UNIX)] {
        let scratch = Scratch::new();
        scratch.write("p.zip", zip_of(&bag_of_powershell(top, host)));
        Audited(scratch.audit("p.zip")).intact().warns(&[]).verified(2, 2);
        assert_eq!(scratch.fonds(&["cat", "p.zip", "data/two.txt"]).exits(0).stdout, "The second.\n");
        scratch.sh("fonds extract p.zip --to x; find x -name empty -type d | grep -q data/empty");
        scratch.sh("fonds repack p.zip --recompress --to o; fonds compare p.zip o/p.zip; fonds verify o");
    }
}

#[test]
fn a_backslash_stays_in_a_zip_that_has_slashes_or_is_our_own() {
    let scratch = Scratch::new();
    let from_unix = |entry| ZipEntry { made_by: [30, UNIX], ..entry };
    let entries = Vec::from_iter(stored(&files(&[("a\\b", "1"), ("c/d", "2")])).into_iter().map(from_unix));
    scratch.write("p.zip", zip_of(&entries)).package("flat.tar", &listed(&files(&[("a\\b", "1")])));
    scratch.sh("fonds repack flat.tar --to .; fonds compare flat.tar flat.zip; fonds verify flat.zip");
    for package in ["p.zip", "flat.zip"] {
        let shown = scratch.json(&format!("show {package}")).only();
        assert!(
            shown["entries"].as_array().unwrap().iter().any(|member| member["member"] == "a\\b"),
            "{shown}"
        );
    }
}

#[test]
fn a_name_that_climbs_with_backslashes_is_unsafe() {
    let entry = ZipEntry { made_by: [20, UNIX], ..stored(&files(&[("..\\x", "")])).remove(0) };
    audit_zip(&[entry]).is("invalid", &["unsafe-path ../x"]);
}

#[test]
fn a_baseline_with_backslashes_still_holds() {
    // A zip that seems to be our own keeps its backslashes, as every zip from Unix did at first.
    let zip = |version, text| {
        let entries = stored(&files(&[("a\\", ""), ("a\\b", text), ("a\\empty\\", ""), ("c", "")]));
        zip_of(&Vec::from_iter(
            entries.into_iter().map(|entry| ZipEntry { made_by: [version, UNIX], ..entry }),
        ))
    };
    let scratch = Scratch::new();
    let verdict_of = |zip| scratch.write("p.zip", zip).json("verify p.zip").only()["verdict"].clone();
    assert_eq!(verdict_of(zip(45, "good")), "unverified");
    assert_eq!(verdict_of(zip(20, "evil")), "changed");
    scratch.fonds(&["cat", "p.zip", "a/b"]).exits(1);
    scratch.write("p.zip", zip(20, "good"));
    assert_eq!(scratch.fonds(&["cat", "p.zip", "a/b"]).exits(0).stdout, "good");
    assert_eq!(verdict_of(zip(20, "good")), "unchanged");
}

/// The `zip` crate did this for folders, and adm-zip for every entry that it copied.
#[test]
fn a_descriptor_may_be_announced_and_left_out() {
    let entries = Vec::from_iter(stored(&sample()).into_iter().map(|entry| ZipEntry { flags: 8, ..entry }));
    let zip = zip_of(&entries);
    audit_bytes("p.zip", &zip).intact().warns(&[]);
    let crc_and_sizes = 14..26;
    every_flip_is_damage(&zip, crc_and_sizes);

    let mut only_in_local_header = zip_of(&stored(&sample()));
    only_in_local_header[6] |= 8;
    audit_bytes("p.zip", &only_in_local_header).has("damaged", "container-corrupt MD5SUMS");
}

#[test]
fn a_zip64_field_may_hold_values_that_fit_the_header() {
    let entry = stored(&files(&[("a", "text")])).remove(0);
    let packed = miniz_oxide::deflate::compress_to_vec(&entry.packed, 6);
    let extra = numbers(&[(1, 2), (24, 2), (entry.size, 8), (packed.len() as u64, 8), (0, 8)]);
    let mut zip = zip_of(&[ZipEntry { method: 8, packed, extra, ..entry }]);
    let (local_packed_size, central_offset) = (18, position(&zip, "PK\x01\x02") + 42);
    for field in [local_packed_size, central_offset] {
        zip[field..field + 4].fill(0xff);
    }
    audit_bytes("p.zip", &zip).is("unverified", &[]);
}

#[test]
fn onedrive_counts_no_disks_and_dropbox_has_an_entry_for_the_top() {
    let top =
        ZipEntry { name: b"/".into(), method: 8, packed: vec![3, 0], zip64: true, ..ZipEntry::default() };
    let mut zip = zip_of(&[vec![top], stored(&sample())].concat());
    let disks = position(&zip, "PK\x06\x07") + 16;
    zip[disks] = 0;
    audit_bytes("p.zip", &zip).intact().warns(&[]);
}

#[test]
fn a_split_zip_of_one_part_starts_with_a_mark() {
    for mark in [b"PK00", b"PK\x07\x08"] {
        let zip = [&mark[..], &zip_of(&stored(&sample()))].concat();
        audit_bytes("p.zip", &zip).intact().warns(&[]);
        audit_bytes("p.zip", &flipped(&zip, 3)).warns(&["stray-bytes"]);
    }
}

#[test]
fn a_flipped_bit_is_not_taken_for_a_cut() {
    let rotten = std::fs::read(crate::support::project("fixtures/damaged/bit-rot.zip")).unwrap();
    audit_bytes("p.zip", &rotten).is("damaged", &["container-corrupt tiff/sheet-02.tiff"]);

    let entry = stored(&payload()).remove(0);
    let packed = miniz_oxide::deflate::compress_to_vec(&entry.packed, 6);
    let data_start = 30 + entry.name.len();
    let data = data_start + 1..data_start + packed.len() - 1;
    let zip = zip_of(&[ZipEntry { method: 8, packed, ..entry }]);
    let (directory, end_record) = (position(&zip, "PK\x01\x02"), zip.len() - 22);
    let central_sizes = directory + 20..directory + 28;
    every_flip_is_damage(&zip, data.chain(central_sizes).chain(end_record..zip.len()));
}
