//! 7z archives in the forms that 7-Zip and its forks write, but the crate does not.

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, Files},
        seven_z_around, skippable_frame,
    },
};

const COPY: &[u8] = &[0];
const DEFLATE64: &[u8] = &[0x04, 0x01, 0x09];
const LZ4: &[u8] = &[0x04, 0xf7, 0x11, 0x04];
const ZSTD: &[u8] = &[0x04, 0xf7, 0x11, 0x01];

/// A 7z of one block in one method. Its header has no names if the first file has none.
struct SevenZ {
    files: Files,
    method: &'static [u8],
    pack: fn(&[u8]) -> Vec<u8>,
    has_crcs: bool,
    has_delta_filter: bool,
}

/// The longest form of a number.
fn number(value: usize) -> Vec<u8> {
    [&[0xff][..], &(value as u64).to_le_bytes()].concat()
}

impl SevenZ {
    fn stored(files: Files) -> Self {
        Self { files, method: COPY, pack: <[u8]>::to_vec, has_crcs: true, has_delta_filter: false }
    }

    fn bytes(&self) -> Vec<u8> {
        let content: Vec<u8> = self.files.iter().flat_map(|file| file.1.clone()).collect();
        let packed = (self.pack)(&content);
        let pack_info = [&[6, 0, 1, 9][..], &number(packed.len()), &[0]].concat();
        let coders_info = self.coders_info(content.len());
        let streams_info = [vec![4], pack_info, coders_info, self.sub_streams_info(), vec![0]].concat();
        seven_z_around(&packed, &[vec![1], streams_info, self.files_info(), vec![0]].concat())
    }

    fn coders_info(&self, size: usize) -> Vec<u8> {
        let count = if self.has_delta_filter { 2 } else { 1 };
        let mut info = [&[7, 11, 1, 0, count, self.method.len() as u8], self.method].concat();
        if self.has_delta_filter {
            let (delta_of_distance_1, bind_pair) = ([0x21, 3, 1, 0], [1, 0]);
            info.extend([&delta_of_distance_1[..], &bind_pair].concat());
        }
        [info, vec![12], number(size).repeat(count.into()), vec![0]].concat()
    }

    fn sub_streams_info(&self) -> Vec<u8> {
        let mut info = vec![8, 13, self.files.len() as u8, 9];
        info.extend(self.files[..self.files.len() - 1].iter().flat_map(|file| number(file.1.len())));
        if self.has_crcs {
            info.extend([10, 1]);
            info.extend(self.files.iter().flat_map(|file| crc32fast::hash(&file.1).to_le_bytes()));
        }
        info.push(0);
        info
    }

    fn files_info(&self) -> Vec<u8> {
        let mut info = vec![5, self.files.len() as u8];
        if !self.files[0].0.is_empty() {
            let names: String = self.files.iter().map(|file| format!("{}\0", file.0)).collect();
            let names: Vec<u8> = names.encode_utf16().flat_map(u16::to_le_bytes).collect();
            info.extend([vec![17], number(1 + names.len()), vec![0], names].concat());
        }
        info.push(0);
        info
    }
}

fn nameless(content: &str) -> Vec<u8> {
    SevenZ::stored(vec![(String::new(), content.into())]).bytes()
}

#[test]
fn an_empty_7z_is_read() {
    let scratch = Scratch::new();
    Audited(scratch.write("p.7z", seven_z_around(b"", b"")).audit("p.7z")).is("unverified", &[]);
    scratch.json("repack p.7z --to o").exits(0);
    scratch.json("extract p.7z --to x").exits(0);
    audit_bytes("p.7z", &seven_z_around(b"lost data", b"")).is("damaged", &["container-corrupt"]);
    audit_bytes("p.7z", &[seven_z_around(b"", b""), b"more".into()].concat())
        .is("invalid", &["trailing-bytes"]);
}

#[test]
fn a_member_without_a_name_gets_that_of_the_archive() {
    for (archive, member) in [("dump.sql.7z", "dump.sql"), ("dump", "dump~"), ("...7z", "...7z~")] {
        let scratch = Scratch::new();
        scratch.write(archive, nameless("text"));
        assert_eq!(scratch.fonds(&["cat", archive, member]).exits(0).stdout, "text");
    }
    let scratch = Scratch::new();
    Audited(scratch.write("p.7z", nameless("text")).audit("p.7z")).is("unverified", &[]);
    scratch.json("repack p.7z --to o").exits(0);
    assert_eq!(scratch.fonds(&["cat", "o/p.zip", "p"]).exits(0).stdout, "text");
    scratch.fonds(&["compare", "p.7z", "o/p.zip"]).exits(0);
    scratch.json("extract p.7z --to x").exits(0);
    assert_eq!(scratch.read("x/p"), b"text");
}

#[test]
fn a_rename_keeps_the_baseline_of_a_member_without_a_name() {
    let scratch = Scratch::new();
    scratch.write("c/old.7z", nameless("text")).json("verify c");
    scratch.sh("mv c/old.7z c/new.7z");
    Audited(scratch.json("verify c").only()).has("unchanged", "moved");
    scratch.fonds(&["cat", "c/new.7z", "new"]).exits(0);
    scratch.write("c/new.7z", nameless("other text")).fonds(&["cat", "c/new.7z", "new"]).exits(1);
    assert_eq!(scratch.json("verify c").only()["verdict"], "changed");
}

/// A deflate stream without a match of the greatest length is also one in Deflate64.
fn deflate64(bytes: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec(bytes, 6)
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 3).unwrap()
}

/// The forks of 7-Zip put the size of each LZ4 frame in front of it.
fn lz4mt(bytes: &[u8]) -> Vec<u8> {
    let frame = packing::lz4(bytes);
    [skippable_frame(0, &(frame.len() as u32).to_le_bytes()), frame].concat()
}

fn delta(bytes: &[u8]) -> Vec<u8> {
    let earlier = [0].iter().chain(bytes);
    bytes.iter().zip(earlier).map(|(byte, earlier)| byte.wrapping_sub(*earlier)).collect()
}

#[test]
fn deflate64_zstd_and_lz4_are_read() {
    let archives = [
        SevenZ { method: DEFLATE64, pack: deflate64, ..SevenZ::stored(sample()) },
        SevenZ { method: DEFLATE64, pack: deflate64, has_crcs: false, ..SevenZ::stored(sample()) },
        SevenZ { method: ZSTD, pack: zstd, ..SevenZ::stored(sample()) },
        SevenZ { method: LZ4, pack: lz4mt, ..SevenZ::stored(sample()) },
        SevenZ {
            method: ZSTD,
            pack: |bytes| zstd(&delta(bytes)),
            has_delta_filter: true,
            ..SevenZ::stored(sample())
        },
    ];
    for archive in archives {
        let (scratch, bytes) = (Scratch::new(), archive.bytes());
        Audited(scratch.write("p.7z", &bytes).audit("p.7z")).intact().warns(&[]).verified(2, 2);
        scratch.json("repack p.7z --to o").exits(0);
        Audited(scratch.audit("o/p.zip")).intact();
        scratch.json("extract p.7z --to x").exits(0);
        assert_eq!(scratch.read("x/two.txt"), b"The second.\n");
        let verdict = audit_bytes("p.7z", &flipped(&bytes, 100)).0["verdict"].clone();
        // Without a CRC, the flipped bit only spoils a line of the list.
        assert_eq!(verdict, if archive.has_crcs { "damaged" } else { "invalid" });
    }
}

#[test]
fn a_skippable_frame_in_a_block_is_stray_bytes() {
    let pack = |bytes: &[u8]| [skippable_frame(3, b"a note"), zstd(bytes)].concat();
    let archive = SevenZ { method: ZSTD, pack, ..SevenZ::stored(sample()) };
    audit_bytes("p.7z", &archive.bytes()).intact().warns(&["stray-bytes"]);
}

#[test]
fn data_that_comes_out_short_is_no_cut() {
    let archive =
        SevenZ { method: ZSTD, pack: |bytes| zstd(&bytes[..bytes.len() - 1]), ..SevenZ::stored(sample()) };
    audit_bytes("p.7z", &archive.bytes()).is("damaged", &["container-corrupt two.txt"]);
    audit_bytes("p.7z", &archive.bytes()[..20]).is("damaged", &["truncated"]);
}

#[test]
fn a_7z_without_crcs_dates_no_fault() {
    for has_crcs in [false, true] {
        let archive = SevenZ { has_crcs, ..SevenZ::stored(spoiled(&sample(), "two.txt")) };
        let report = audit_bytes("p.7z", &archive.bytes());
        assert_eq!(report.is("damaged", &["checksum-mismatch two.txt"]).mentions("CRC holds"), has_crcs);
    }
}
