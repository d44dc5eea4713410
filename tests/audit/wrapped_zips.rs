//! Zips past 4 GiB without zip64, as macOS wrote them. The files are sparse, and only the ignored tests read
//! all of a large member.

use std::{fs::File, os::unix::fs::FileExt};

use flate2::{Compress, Compression, FlushCompress};

use crate::{
    check::*,
    craft::*,
    support::{Scratch, packing::files},
};

const MIB: u64 = 1 << 20;
const LARGE_BYTES: u64 = (4 << 30) + MIB;
const DESCRIPTOR: Option<(&[u8], usize)> = Some((b"PK\x07\x08", 4));

fn small(name: &str) -> ZipEntry {
    ZipEntry { descriptor: DESCRIPTOR, ..stored(&files(&[(name, name)])).remove(0) }
}

/// A stored member of zeros, which take no room on the disk.
fn large(name: &str) -> ZipEntry {
    let (mut crc, mut of_one_mib) = (crc32fast::Hasher::new(), crc32fast::Hasher::new());
    of_one_mib.update(&vec![0; MIB as usize]);
    (0..LARGE_BYTES / MIB).for_each(|_| crc.combine(&of_one_mib));
    ZipEntry { crc: crc.finalize(), size: LARGE_BYTES, packed: Vec::new(), hole: LARGE_BYTES, ..small(name) }
}

/// The same zeros, deflated to a few megabytes.
fn large_deflated(name: &str) -> ZipEntry {
    let mut blocks = Vec::with_capacity(MIB as usize);
    let mut deflate = Compress::new(Compression::best(), false);
    deflate.compress_vec(&vec![0; MIB as usize], &mut blocks, FlushCompress::Sync).unwrap();
    let last_block = vec![3, 0];
    let packed = [blocks.repeat((LARGE_BYTES / MIB) as usize), last_block].concat();
    ZipEntry { method: 8, packed, hole: 0, ..large(name) }
}

/// Writes `p.zip`, and returns it with the offset of each local header and of the directory.
fn write(scratch: &Scratch, entries: &[ZipEntry]) -> (File, Vec<u64>) {
    let file = File::create(scratch.path("p.zip")).unwrap();
    let (mut offsets, mut directory, mut position) = (Vec::new(), Vec::new(), 0);
    for entry in entries {
        offsets.push(position);
        directory.extend(entry.central(position as usize));
        let local = entry.local();
        let (header, rest) = local.split_at(30 + entry.name.len());
        file.write_all_at(header, position).unwrap();
        file.write_all_at(rest, position + header.len() as u64 + entry.hole).unwrap();
        position += local.len() as u64 + entry.hole;
    }
    let end = zip_end([entries.len() as u64, directory.len() as u64, position], false);
    file.write_all_at(&[directory, end].concat(), position).unwrap();
    offsets.push(position);
    (file, offsets)
}

fn sizes(scratch: &Scratch, package: &str) -> Vec<u64> {
    let shown = scratch.json(&format!("show {package}")).only();
    shown["entries"].as_array().unwrap().iter().map(|member| member["size"].as_u64().unwrap()).collect()
}

fn around_two_large_members() -> Vec<ZipEntry> {
    vec![large("1.mov"), small("a"), small("bb"), large("2.mov"), small("ccc")]
}

#[test]
fn offsets_and_sizes_are_recovered() {
    let scratch = Scratch::new();
    write(&scratch, &around_two_large_members());
    assert_eq!(sizes(&scratch, "p.zip"), [LARGE_BYTES, 1, 2, LARGE_BYTES, 3]);
    for name in ["a", "bb", "ccc"] {
        assert_eq!(scratch.fonds(&["cat", "p.zip", name]).exits(0).stdout, name);
    }
}

#[test]
fn rot_behind_the_wrap_fails() {
    let scratch = Scratch::new();
    let entries = around_two_large_members();
    let (signature, name, content, descriptor) = (0, 30, 33, 44);
    for place in [signature, name, content, descriptor] {
        let (file, offsets) = write(&scratch, &entries);
        file.write_all_at(b"X", offsets[4] + place).unwrap();
        scratch.fonds(&["cat", "p.zip", "ccc", "--no-ledger"]).exits(1);
    }
}

#[test]
fn a_cut_fails() {
    let scratch = Scratch::new();
    let (file, offsets) = write(&scratch, &around_two_large_members());
    for length in [offsets[5] + 50, offsets[5], offsets[3], 1 << 32] {
        file.set_len(length).unwrap();
        Audited(scratch.audit("p.zip")).has("damaged", "truncated");
    }
}

#[test]
fn four_gib_in_front_of_a_zip_are_no_wrap() {
    let scratch = Scratch::new();
    File::create(scratch.path("p.zip")).unwrap().write_all_at(&zip_of(&stored(&sample())), 1 << 32).unwrap();
    Audited(scratch.audit("p.zip")).intact().warns(&["stray-bytes"]);
}

#[test]
fn a_count_of_entries_wraps_round() {
    let folder = |number| ZipEntry { name: format!("{number}/").into(), ..ZipEntry::default() };
    let mut zip = zip_of(&[stored(&sample()), (0..1 << 16).map(folder).collect()].concat());
    audit_bytes("p.zip", &zip).intact().warns(&["zip64-missing"]);
    let end = zip.len() - 22;
    (zip[end + 8], zip[end + 10]) = (2, 2);
    audit_bytes("p.zip", &zip).has("damaged", "container-corrupt");
}

#[test]
fn a_small_zip_can_hold_a_member_whose_size_wraps() {
    let scratch = Scratch::new();
    write(&scratch, &[large_deflated("disk.img"), small("a")]);
    let report = Audited(scratch.audit("p.zip"));
    report.is("unverified", &[]).has("unverified", "zip64-missing disk.img");
    assert_eq!(report.0["bytes"], LARGE_BYTES + 1);
}

#[test]
#[ignore = "reads many gigabytes"]
fn large_members_are_read_whole_and_checked() {
    let scratch = Scratch::new();
    let sum = scratch.sh(&format!("head -c {LARGE_BYTES} /dev/zero | md5sum | cut -c-32"));
    let list = format!("{0}  1.mov\n{0}  disk.img\n", sum.trim());
    let list = stored(&files(&[("MD5SUMS", &list)])).remove(0);
    for descriptor in [DESCRIPTOR, None] {
        let members = [large("1.mov"), large_deflated("disk.img"), list.clone()];
        let (file, offsets) = write(&scratch, &members.map(|entry| ZipEntry { descriptor, ..entry }));
        Audited(scratch.audit("p.zip")).intact().warns(&["zip64-missing", "zip64-missing disk.img"]);

        file.write_all_at(b"X", offsets[1] - 100).unwrap();
        file.write_all_at(b"X", offsets[2] - 100_000).unwrap();
        let rotten = Audited(scratch.audit("p.zip"));
        rotten.has("damaged", "crc-mismatch 1.mov").verified(0, 2);
    }
}

#[test]
#[ignore = "reads many gigabytes"]
fn a_member_whose_size_wraps_is_copied_whole() {
    let scratch = Scratch::new();
    write(&scratch, &[large_deflated("disk.img"), small("a")]);
    assert_eq!(scratch.sh("fonds cat p.zip disk.img | wc -c").trim(), LARGE_BYTES.to_string());
    scratch.sh("fonds repack p.zip --recompress --to o || [ $? = 3 ]");
    assert_eq!(sizes(&scratch, "o/p.zip"), [LARGE_BYTES, 1]);
    Audited(scratch.audit("o/p.zip")).intact().warns(&[]);
}
