//! A failure says what most likely happened.

use std::io::Write;

use fonds::Code;
use liblzma::stream::Check;
use lz4_flex::frame::FrameInfo;
use serde_json::json;

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, files},
        payload,
    },
};

#[test]
fn the_content_is_there_under_another_name() {
    for name in containers() {
        audit(&name, &with(&without(&sample(), "two.txt"), "TWO.txt", "The second.\n"))
            .is("damaged", &["member-missing two.txt"])
            .says("under another name: TWO.txt");
    }
}

#[test]
fn it_differs_only_in_line_endings() {
    for name in containers() {
        audit(&name, &edited(&sample(), "letters/one.txt", "\n", "\r\n")).says("with LF it would match");
    }
    audit("p", &with(&listed(&files(&[("a", "x\r\ny\r\n")])), "a", "x\ny\n"))
        .says("with CRLF it would match");
    assert!(!audit("p", &spoiled(&sample(), "two.txt")).mentions("line endings"));
}

#[test]
fn only_a_good_container_crc_dates_the_fault_before_the_packing() {
    for name in containers() {
        let has_crc = !["p", "p.tar", "p.tar.Z", "p.tar.zst", "p.tar.lzma"].contains(&&name[..]);
        let report = audit(&name, &spoiled(&sample(), "two.txt"));
        assert_eq!(
            report.is("damaged", &["checksum-mismatch two.txt"]).mentions("predates the packing"),
            has_crc,
            "{name}"
        );
        assert_eq!(
            report.values("checksum-mismatch", "expected"),
            [format!("md5:{}", packing::hex("md5", b"The second.\n"))]
        );
        assert_eq!(
            report.values("checksum-mismatch", "actual"),
            [format!("md5:{}", packing::hex("md5", b"Uhe second.\n"))]
        );
    }
}

#[test]
fn an_optional_checksum_dates_the_fault_only_where_every_stream_has_one() {
    let tar = packing::tar(&spoiled(&sample(), "two.txt"));
    let (start, rest) = tar.split_at(700);
    let xz = |bytes: &[u8], check| {
        let stream = liblzma::stream::Stream::new_easy_encoder(1, check).unwrap();
        let mut encoder = liblzma::write::XzEncoder::new_stream(Vec::new(), stream);
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let zstd = |bytes: &[u8], has_checksum| {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.include_checksum(has_checksum).unwrap();
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let rows = [
        ("p.tar.xz", xz(&tar, Check::None), false),
        ("p.tar.xz", xz(&tar, Check::Crc32), true),
        ("p.tar.xz", xz(&tar, Check::Sha256), true),
        ("p.tar.xz", [xz(start, Check::Crc64), xz(rest, Check::None)].concat(), false),
        ("p.tar.zst", zstd(&tar, true), true),
        ("p.tar.zst", [zstd(start, false), zstd(rest, true)].concat(), false),
        ("p.tar.lz4", packing::lz4_with(FrameInfo::new().content_checksum(true), &tar), true),
        ("p.tar.lz4", packing::lz4_with(FrameInfo::new().block_checksums(true), &tar), true),
        ("p.tar.lz4", packing::lz4_with(FrameInfo::new(), &tar), false),
    ];
    for (row, (name, bytes, is_dated)) in rows.iter().enumerate() {
        let report = audit_bytes(name, bytes);
        assert_eq!(
            report.is("damaged", &["checksum-mismatch two.txt"]).mentions("CRC holds"),
            *is_dated,
            "{row}"
        );
    }
}

/// The other codecs have no end by which a whole file could be known.
#[test]
fn a_flipped_bit_is_no_cut_and_a_cut_is_one() {
    for extension in ["tar", "tar.gz", "tar.bz2", "tar.xz", "tar.lz", "7z"] {
        let (scratch, name) = (Scratch::new(), format!("p.{extension}"));
        let is_truncated = |bytes: &[u8]| {
            let report = audit_in_process(&scratch.write(&name, bytes).path(&name)).unwrap();
            report.findings.iter().any(|finding| finding.code == Code::Truncated)
        };
        let sound = packing::archive(extension, &sample());
        for at in (0..sound.len()).step_by(1 + sound.len() / 500) {
            assert!(!is_truncated(&flipped(&sound, at)), "{extension} at {at}");
        }
        for length in [sound.len() / 3 + 1, sound.len() / 2 + 1] {
            assert!(is_truncated(&sound[..length]), "{extension} of {length}");
        }
    }
}

#[test]
fn only_the_container_is_blamed_only_if_no_member_is_in_doubt() {
    let bag = packing::bag(&payload(), &["md5"], "");
    let with_bad_trailer = |files: &packing::Files| {
        let gzip = packing::archive("tar.gz", files);
        audit_bytes("p.tar.gz", &flipped(&gzip, gzip.len() - 5))
    };
    with_bad_trailer(&bag).says("only the container");
    assert!(!with_bad_trailer(&spoiled(&bag, "bag-info.txt")).mentions("only the container"));

    let mut tar = packing::tar(&with(&sample(), "unlisted", "text"));
    let last_header = position(&tar, "unlisted");
    tar[last_header] ^= 1;
    assert!(!audit_bytes("p.tar", &tar).has("damaged", "container-corrupt").mentions("only the container"));
}

#[test]
fn a_break_tells_what_was_verified_hit_and_not_reached() {
    let package = listed(&Vec::from_iter(
        ["a", "b", "c"].map(|name| (name.into(), noise(name.as_bytes()[0].into(), 300_000))),
    ));
    for extension in
        ["tar", "tar.gz", "tar.bz2", "tar.xz", "tar.zst", "tar.lz4", "tar.lzma", "tar.lz", "tar.Z", "zip"]
    {
        let sound = packing::archive(extension, &package);
        audit_bytes(&format!("p.{extension}"), &sound[..sound.len() * 3 / 5])
            .has("damaged", "truncated b")
            .has("damaged", "not-reached c")
            .verified(1, 2);
    }
    let solid = packing::seven_z(&package);
    audit_bytes("p.7z", &flipped(&solid, solid.len() / 2))
        .has("damaged", "crc-mismatch b")
        .has("damaged", "not-reached c")
        .verified(1, 3);
}

#[test]
fn all_manifests_are_checked_at_once() {
    let scratch = Scratch::new();
    let audit_with = |inner: &packing::Files, beside: Option<&str>| {
        let tar = packing::archive("tar.gz", &packing::under("bag", &packing::bag(inner, &["md5"], "")));
        Audited(
            scratch
                .write("p.tar.gz.sha1", beside.map_or(packing::hex("sha1", &tar), String::from))
                .write("p.tar.gz", tar)
                .audit("p.tar.gz"),
        )
    };
    let inner = packing::mets(&payload(), "id", "title");
    assert_eq!(audit_with(&inner, None).intact().0["standards"], json!(["mets", "bagit", "checksums"]));
    audit_with(&spoiled(&inner, "two.txt"), None)
        .is("damaged", &["checksum-mismatch data/two.txt"])
        .says("it matches manifest-md5.txt, but not data/METS.xml");
    audit_with(&inner, Some(&"0".repeat(40)))
        .is("damaged", &["checksum-mismatch"])
        .says("its members match their checksums");
}

#[test]
fn normalisation_is_tolerated_but_members_are_never_merged() {
    let composed = listed(&files(&[("H\u{e4}me", "one")]));
    audit("p.tar", &with(&composed[..1].into(), "Ha\u{308}me", "one")).intact().says("NFC against NFD");
    audit("p.tar", &with(&composed, "Ha\u{308}me", "two")).is("unverified", &[]).verified(1, 2);
}

#[test]
fn every_root_is_checked_and_what_lies_outside_is_unrecorded() {
    let bag = packing::bag(&payload(), &["md5"], "");
    let two = [packing::under("a", &bag), packing::under("ab/deep", &bag)].concat();
    audit("p.tar", &two).intact().verified(4, 4);
    audit("p.tar", &spoiled(&two, "ab/deep/data/two.txt"))
        .is("damaged", &["checksum-mismatch ab/deep/data/two.txt"]);
    audit("p.tar", &with(&two, "loose.txt", "")).is("unverified", &[]).verified(4, 5);
}

#[test]
fn nothing_unchecked_is_intact() {
    for name in containers().filter(|name| name != "p") {
        audit(&name, &payload()).is("unverified", &[]).verified(0, 2);
    }
    audit("p.zip", &Vec::new()).is("unverified", &[]);
    audit("p.zip", &files(&[("README", "Nothing else.")])).is("unverified", &[]);
}

#[test]
fn names_are_escaped_on_screen() {
    let name = "Icon\r\u{1b}[2J\u{202e}";
    let scratch = Scratch::new();
    scratch.package("p.tar", &with(&packing::bag(&payload(), &["md5"], ""), &format!("data/{name}"), ""));
    for command in ["verify", "show"] {
        let printed = scratch.fonds(&[command, "p.tar"]).stdout;
        assert!(
            printed.contains(r"Icon\r\u{1b}[2J\u{202e}") && !printed.contains(['\r', '\u{1b}', '\u{202e}']),
            "{printed}"
        );
    }
}

#[test]
fn an_audit_writes_no_file() {
    let scratch = Scratch::new();
    containers().for_each(|name| _ = scratch.package(&format!("c/{name}"), &sample()));
    assert_eq!(
        scratch.sh("ulimit -f 0; fonds verify c --no-ledger --format jsonl").matches("\"intact\"").count(),
        containers().count()
    );
}

#[test]
fn a_lost_file_is_not_taken_for_its_lookalike() {
    let twins = files(&[("a b", "same"), ("a+b", "same"), ("a b ", "same")]);
    audit("p.tar", &without(&packing::mets(&twins[..2].into(), "id", "title"), "a+b"))
        .is("damaged", &["member-missing a+b"]);
    audit("p.tar", &without(&listed(&twins), "a b ")).is("damaged", &["member-missing a b "]);
}
