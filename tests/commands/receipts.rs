//! Whatever a source holds besides its members is in the receipt, is said, or stops the migration.

use std::io::{Cursor, Write};

use serde_json::json;
use sevenz_rust2::{ArchiveEntry, ArchiveWriter};

use crate::{
    common::*,
    support::{seven_z_around, skippable_frame},
};

/// 1970 in Windows's steps of 100 nanoseconds.
const UNIX_EPOCH: u64 = 116_444_736_000_000_000;

fn seven_z_of(entries: Vec<(ArchiveEntry, Option<&[u8]>)>) -> Vec<u8> {
    let mut writer = ArchiveWriter::new(Cursor::new(Vec::new())).unwrap();
    for (entry, content) in entries {
        writer.push_archive_entry(entry, content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A 7z of the stored file `a`, which holds `x`. `gap` follows that, and `properties` follow its name.
fn crafted_seven_z(gap: &[u8], properties: &[u8]) -> Vec<u8> {
    let streams = b"\x01\x04\x06\0\x01\x09\x01\0\x07\x0b\x01\0\x01\x01\0\x0c\x01\0\x08\0\0";
    let header = [&streams[..], b"\x05\x01\x11\x05\0a\0\0\0", properties, b"\0\0"].concat();
    seven_z_around(&[b"x", gap].concat(), &header)
}

fn gzip_with(header: flate2::GzBuilder) -> Vec<u8> {
    let mut encoder = header.write(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&packing::tar(&bag("text"))).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn is_refused_for_stray_bytes(name: &str, bytes: &[u8]) {
    let scratch = Scratch::new();
    let report = scratch.write(name, bytes).json(&format!("repack {name} --to out")).exits(1).only();
    assert_eq!(report["outcome"], "refused");
    assert!(findings(&report, "warning").contains(&"stray-bytes".into()), "{report}");
    assert!(scratch.tree("out").is_empty());
}

#[test]
fn the_times_and_attributes_of_a_7z_are_in_the_receipt() {
    let entry = ArchiveEntry {
        has_creation_date: true,
        creation_date: (UNIX_EPOCH - 2_500_000).into(),
        has_access_date: true,
        access_date: (UNIX_EPOCH + 1_000_000_001).into(),
        has_last_modified_date: true,
        last_modified_date: u64::MAX.into(),
        has_windows_attributes: true,
        windows_attributes: 0x23,
        ..ArchiveEntry::new_file("a")
    };
    let scratch = Scratch::new();
    scratch.write("p.7z", seven_z_of(vec![(entry, Some(b"text"))])).json("repack p.7z --to out").exits(0);
    let receipt = scratch.receipt("out/p.zip");
    let expected = json!({
        "LIBARCHIVE.creationtime": "-0.2500000",
        "atime": "100.0000001",
        "mtime": "1833029933770.9551615",
        "7z.attributes": "00000023",
    });
    assert_eq!(receipt["members"][0]["attributes"], expected);
    holds(&receipt["only_in_receipt"].to_string(), "Windows attributes");
}

#[test]
fn an_anti_item_is_in_the_receipt_and_is_no_file() {
    // Three entries: an anti-file, the stored file `a`, and an anti-folder.
    let header = [
        &b"\x01\x04\x06\0\x01\x09\x01\0\x07\x0b\x01\0\x01\x01\0\x0c\x01\0\x08\0\0"[..],
        b"\x05\x03\x0e\x01\xa0\x0f\x01\x80\x10\x01\xc0",
        b"\x11\x0d\0f\0\0\0a\0\0\0d\0\0\0\0\0",
    ];
    let scratch = Scratch::new();
    scratch.write("p.7z", seven_z_around(b"x", &header.concat()));
    scratch.json("repack p.7z --to out").exits(0);
    assert_eq!(scratch.unzipped("out/p.zip"), packing::files(&[("a", "x")]));
    let receipt = scratch.receipt("out/p.zip");
    let omitted = receipt["omitted"].as_array().unwrap();
    let names_and_kinds = Vec::from_iter(omitted.iter().map(|entry| json!([entry["path"], entry["kind"]])));
    assert_eq!(names_and_kinds, [json!(["f", "file"]), json!(["d", "folder"])]);
    holds(omitted[0]["reason"].as_str().unwrap(), "anti-item");
    assert_eq!(receipt["only_in_receipt"], json!(["anti-items"]));
    scratch.json("compare p.7z out/p.zip").exits(0);
    assert_eq!(scratch.json("repack p.7z --to out").exits(0).only()["outcome"], "done-before");
}

#[test]
#[ignore = "needs 7z"]
fn what_7_zip_records_is_in_the_receipt() {
    let scratch = Scratch::new();
    scratch.sh("mkdir d; echo a > d/kept; echo b > d/gone; 7z a full.7z d; rm d/gone; echo c > d/new
         touch -a -d @1000000000 d/new; 7z u full.7z d -mtc=on -mta=on -u- '-up0q3r2x2y2z0w2!p.7z'");
    scratch.json("repack p.7z --to out").exits(0);
    assert!(scratch.unzipped("out/p.zip").iter().all(|(name, _)| name != "d/gone"));
    let receipt = scratch.receipt("out/p.zip");
    assert_eq!(receipt["omitted"][0]["path"], "d/gone");
    let new = receipt["members"].as_array().unwrap().iter().find(|entry| entry["path"] == "d/new").unwrap();
    assert_eq!(new["attributes"]["atime"], "1000000000.0000000");
    assert!(new["attributes"]["LIBARCHIVE.creationtime"].is_string(), "{new}");
}

#[test]
fn the_comment_of_a_7z_is_in_the_receipt() {
    let scratch = Scratch::new();
    scratch.write("p.7z", crafted_seven_z(b"", b"\x16\x04note")).json("repack p.7z --to out").exits(0);
    assert_eq!(scratch.receipt("out/p.zip")["attributes"], json!([["7z.files-property.16", "note"]]));
}

#[test]
fn the_fields_of_a_gzip_header_are_in_the_receipt() {
    let header = flate2::GzBuilder::new().extra(*b"AB\x01\0\xff").filename("old.tar").comment("Box 3");
    let scratch = Scratch::new();
    scratch.write("p.tar.gz", gzip_with(header)).json("repack p.tar.gz --to out").exits(0);
    let expected =
        json!([["gzip.extra", { "hex": "41420100ff" }], ["gzip.name", "old.tar"], ["gzip.comment", "Box 3"]]);
    assert_eq!(scratch.receipt("out/p.zip")["attributes"], expected);

    let bgzip = gzip_with(flate2::GzBuilder::new().extra(*b"BC\x02\0\0\0"));
    scratch.write("b.tar.gz", bgzip).json("repack b.tar.gz --to out").exits(0);
    assert_eq!(scratch.receipt("out/b.zip")["attributes"], json!(null));
}

#[test]
fn bytes_that_no_receipt_holds_stop_the_migration() {
    let frame = packing::archive("tar.zst", &bag("text"));
    is_refused_for_stray_bytes("p.tar.zst", &[frame, skippable_frame(3, &noise(1, 300_000))].concat());
    is_refused_for_stray_bytes("p.tar.gz", &gzip_with(flate2::GzBuilder::new().comment(vec![b'c'; 2 << 20])));
    is_refused_for_stray_bytes("p.7z", &crafted_seven_z(b"hidden", b""));

    // The file `a`, which holds `x`, in an LZMA2 block that goes on for six bytes after its end.
    let header = [
        &b"\x01\x04\x06\0\x01\x09\x0b\0\x07\x0b\x01\0\x01\x21\x21\x01\0\x0c\x01\0\x08\x0a\x01"[..],
        &crc32fast::hash(b"x").to_le_bytes(),
        b"\0\0\x05\x01\x11\x05\0a\0\0\0\0\0",
    ];
    is_refused_for_stray_bytes("p.7z", &seven_z_around(b"\x01\0\0x\0hidden", &header.concat()));
}

#[test]
#[ignore = "needs pzstd, bsdtar and 7z"]
fn what_other_tools_write_has_no_stray_bytes() {
    let scratch = Scratch::new();
    scratch.package("d", &heavy_bag(5 << 20)).sh("mkdir in; tar c d | pzstd -1 -p 2 > in/p.tar.zst
         cp /bin/sh d/program; 7z a -mx1 in/solid.7z d; 7z a -mx1 -ms=off -mhc=off in/plain.7z d
         7z a -mx1 -mf=BCJ2 in/filtered.7z d; 7z a -mx0 in/updated.7z d; 7z d in/updated.7z d/program
         7z a -mx1 -m0=LZMA in/lzma.7z d; 7z a -mx1 -m0=LZMA:eos in/marked.7z d; 7z a -mx1 -m0=BZip2 in/bz.7z d
         bsdtar --format 7zip -cf in/libarchive.7z d");
    let ran = scratch.json("repack in --to out").exits(0);
    assert_eq!(ran.document()["summary"]["outcomes"], json!({ "repacked": 9 }));
}

#[test]
fn names_that_climb_out_on_windows_are_refused() {
    let repack = |name: &str| {
        let scratch = Scratch::new();
        scratch.write("p.tar", odd_tar(&[(Regular, name.as_bytes(), "text")])).json("repack p.tar --to out")
    };
    for name in [r"..\..\x", r"a\..\..\x", r"a/..\../x", r".. \x", r"C:\x", "c:/x", "C:x", r"\x", r"\\host\x"]
    {
        let report = repack(name).exits(1).only();
        assert_eq!(report["outcome"], "refused", "{name}");
        says(&report, "on Windows");
    }
    for name in [r"a\b", r"a\..b", "a/C:x", "10:30.txt", "~draft", "a.."] {
        assert_eq!(repack(name).exits(0).only()["outcome"], "repacked", "{name}");
    }
}

#[test]
fn names_that_are_not_utf8_are_migrated_with_a_warning() {
    let scratch = Scratch::new();
    scratch.write("p.tar", odd_tar(&[(Regular, b"caf\xe9", "a"), (Regular, b"th\xe9", "b")]));
    for outcome in ["repacked", "done-before"] {
        let report = scratch.json("repack p.tar --to raw").exits(0).only();
        assert_eq!(report["outcome"], outcome);
        assert!(findings(&report, "warning").contains(&r"name-not-utf8 caf\xe9".into()), "{report}");
        says(&report, "2 such names");
        says(&report, "--name-encoding");
    }
    let converted = scratch.json("repack p.tar --to converted --name-encoding latin1").exits(0);
    assert!(!converted.stdout.contains("name-not-utf8"));
}
