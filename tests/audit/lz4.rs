//! LZ4: every kind of frame is read, and every checksum that a frame has is checked.

use lz4_flex::frame::{BlockMode, BlockSize, FrameInfo};

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, lz4, lz4_with},
        skippable_frame,
    },
};

const NAME: &str = "p.tar.lz4";
/// The magic number, FLG, BD and the checksum.
const HEADER_BYTES: usize = 7;

fn legacy(bytes: &[u8]) -> Vec<u8> {
    let mut frame = b"\x02\x21\x4c\x18".to_vec();
    for block in bytes.chunks(8 << 20).map(lz4_flex::block::compress) {
        frame.extend((block.len() as u32).to_le_bytes());
        frame.extend(block);
    }
    frame
}

/// The sample in a frame with this descriptor, under a right header checksum.
fn with_descriptor(descriptor: &[u8]) -> Vec<u8> {
    let checksum = twox_hash::XxHash32::oneshot(0, descriptor).to_le_bytes()[1];
    let frame = lz4_with(FrameInfo::new(), &packing::tar(&sample()));
    [&frame[..4], descriptor, &[checksum], &frame[HEADER_BYTES..]].concat()
}

#[test]
fn every_option_of_a_frame() {
    let repeats = noise(2, 50_000).repeat(8);
    let tar = packing::tar(&listed(&vec![("noise".into(), noise(1, 200_000)), ("repeats".into(), repeats)]));
    for size in [BlockSize::Max64KB, BlockSize::Max256KB, BlockSize::Max1MB, BlockSize::Max4MB] {
        for mode in [BlockMode::Independent, BlockMode::Linked] {
            for has_fields in [false, true] {
                let info = FrameInfo::new()
                    .block_size(size)
                    .block_mode(mode)
                    .block_checksums(has_fields)
                    .content_checksum(has_fields)
                    .content_size(has_fields.then_some(tar.len() as u64));
                audit_bytes(NAME, &lz4_with(info, &tar)).intact().warns(&[]).verified(2, 2);
            }
        }
    }
}

#[test]
fn each_checksum_and_the_size_are_checked() {
    let tar = packing::tar(&sample());
    let of_content = lz4(&tar);
    audit_bytes(NAME, &flipped(&of_content, of_content.len() - 1))
        .has("damaged", "crc-mismatch")
        .says("members themselves all matched");
    for at in 4..HEADER_BYTES {
        audit_bytes(NAME, &flipped(&of_content, at)).has("damaged", "crc-mismatch").says("header");
    }
    let of_blocks = lz4_with(FrameInfo::new().block_checksums(true), &tar);
    for at in [HEADER_BYTES + 20, of_blocks.len() - 5] {
        audit_bytes(NAME, &flipped(&of_blocks, at)).has("damaged", "crc-mismatch").says("LZ4 block");
    }
    let sized = |size: usize| with_descriptor(&[&[0x68, 0x40][..], &(size as u64).to_le_bytes()].concat());
    audit_bytes(NAME, &sized(tar.len())).intact();
    for size in [0, tar.len() - 1, tar.len() + 1] {
        audit_bytes(NAME, &sized(size)).has("damaged", "crc-mismatch").says("length");
    }
}

#[test]
fn a_cut_in_the_last_fields_is_damage_though_the_members_matched() {
    let tar = packing::tar(&sample());
    let frame = lz4_with(FrameInfo::new().block_checksums(true).content_checksum(true), &tar);
    for lost in 1..=14 {
        audit_bytes(NAME, &frame[..frame.len() - lost]).has("damaged", "truncated").verified(2, 2);
    }
    let frame = legacy(&tar);
    audit_bytes(NAME, &frame[..frame.len() - 1]).has("damaged", "truncated").verified(2, 2);
}

#[test]
fn an_empty_block_is_no_end_mark() {
    let mut frame = packing::archive("tar.lz4", &sample());
    frame.splice(HEADER_BYTES..HEADER_BYTES, [0, 0, 0, 0x80]);
    audit_bytes(NAME, &frame).intact().warns(&[]);
}

#[test]
fn a_block_may_not_exceed_the_size_in_its_header() {
    for content in [noise(1, 100_000), vec![0; 100_000]] {
        let tar = packing::tar(&listed(&vec![("a".into(), content)]));
        let frame = lz4_with(FrameInfo::new().block_size(BlockSize::Max256KB), &tar);
        let header = &with_descriptor(&[0x60, 0x40])[..HEADER_BYTES];
        audit_bytes(NAME, &[header, &frame[HEADER_BYTES..]].concat()).has("damaged", "container-corrupt");
    }
}

#[test]
fn a_dictionary_or_an_unknown_option_is_no_damage() {
    for descriptor in [&[0x61, 0x40, 1, 2, 3, 4][..], &[0xa0, 0x40], &[0x62, 0x40], &[0x60, 0x30]] {
        audit_bytes(NAME, &with_descriptor(descriptor)).has("unreadable", "unsupported");
    }
}

#[test]
fn a_legacy_frame_ends_at_whatever_is_no_block() {
    let tar = packing::tar(&sample());
    let joined = [legacy(&tar[..700]), legacy(&tar[700..900]), lz4(&tar[900..2000]), legacy(&tar[2000..])];
    for padding in [0, 1, 3, 4, 1001] {
        audit_bytes(NAME, &[joined.concat(), vec![0; padding]].concat()).intact().warns(&[]);
    }
    audit_bytes(NAME, &[legacy(&tar), packing::zip(&sample())].concat()).is("invalid", &["trailing-bytes"]);
    let two_blocks = packing::tar(&listed(&vec![("a".into(), vec![7; 9 << 20])]));
    audit_bytes(NAME, &legacy(&two_blocks)).intact();
}

#[test]
fn skippable_frames_are_stray_bytes() {
    let tar = packing::tar(&sample());
    let (first, second) = (legacy(&tar[..700]), lz4(&tar[700..]));
    let note = skippable_frame(3, b"a hidden note");
    for frames in [[&note[..], &first, &second], [&first, &note, &second], [&first, &second, &note]] {
        audit_bytes(NAME, &frames.concat()).intact().warns(&["stray-bytes"]).says("13 bytes");
    }
    audit_bytes(NAME, &[lz4(&tar), skippable_frame(0, b"")].concat()).intact().warns(&[]);
    for length in 4..note.len() {
        audit_bytes(NAME, &[&lz4(&tar), &note[..length]].concat()).has("damaged", "truncated");
    }
}

#[test]
fn the_frame_behind_skippable_ones_tells_lz4_from_zstd() {
    let start = [skippable_frame(0, &noise(1, 2 << 20)), vec![0; 5], skippable_frame(15, b"")].concat();
    for extension in ["tar.lz4", "tar.zst"] {
        let bytes = [start.clone(), packing::archive(extension, &sample())].concat();
        for name in ["p.tar.lz4", "p.tar.zst", "p"] {
            let scratch = Scratch::new();
            scratch.write(name, &bytes).write(&format!("{name}.sha256"), packing::hex("sha256", &bytes));
            assert_eq!(Audited(scratch.audit(name)).intact().0["container"], extension, "{name}");
        }
        // Where no other frame is left, the name decides.
        let report = audit_bytes(&format!("p.{extension}"), &start[..1000]);
        assert_eq!(report.has("damaged", "truncated").0["container"], extension);
    }
}
