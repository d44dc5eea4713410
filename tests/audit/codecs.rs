//! Compressed streams: each is read to its end, and nothing hides behind it.

use std::io::Write;

use fonds::Verdict;
use miniz_oxide::inflate::{
    TINFLStatus,
    core::{DecompressorOxide, decompress, inflate_flags},
};

use crate::{
    check::*,
    craft,
    support::{Scratch, packing, payload, skippable_frame},
};

type Compressor = fn(&[u8]) -> Vec<u8>;

const CODECS: [(&str, Compressor); 6] = [
    ("p.tar.gz", packing::gzip),
    ("p.tar.bz2", packing::bzip2),
    ("p.tar.xz", |bytes| liblzma::encode_all(bytes, 1).unwrap()),
    ("p.tar.lz", packing::lzip),
    ("p.tar.zst", |bytes| zstd::encode_all(bytes, 3).unwrap()),
    ("p.tar.lz4", packing::lz4),
];

#[test]
fn later_streams_and_tape_padding() {
    let tar = packing::tar(&sample());
    for (name, compress) in CODECS {
        let streams = [
            compress(&tar[..700]),
            compress(b""),
            compress(&tar[700..2000]),
            vec![0; 8],
            compress(&tar[2000..]),
            vec![0; 1001],
        ];
        audit_bytes(name, &streams.concat()).intact().warns(&[]).verified(2, 2);
    }
}

#[test]
fn other_trailing_bytes_are_invalid() {
    for name in ["tar.gz", "tar.bz2", "tar.xz", "tar.zst", "tar.lz4", "tar.lzma", "tar.lz", "7z"] {
        let bytes = [packing::archive(name, &sample()), vec![0; 4], packing::zip(&payload())].concat();
        audit_bytes(&format!("p.{name}"), &bytes).is("invalid", &["trailing-bytes"]).verified(2, 2);
    }
}

#[test]
fn skippable_frames_are_stray_bytes_unless_they_index_the_others() {
    let frame = packing::archive("tar.zst", &sample());
    let frame_size = (frame.len() as u32).to_le_bytes();
    let seek_table = |frames: u32, entry_bytes: usize, descriptor: u8| {
        let entries = vec![1; frames as usize * entry_bytes];
        let table = [&entries[..], &frames.to_le_bytes(), &[descriptor], b"\xb1\xea\x92\x8f"].concat();
        skippable_frame(14, &table)
    };
    let audited = |before: &[u8], after: &[u8]| audit_bytes("p.tar.zst", &[before, &frame, after].concat());
    audited(&skippable_frame(0, &frame_size), b"").intact().warns(&[]);
    for after in [seek_table(1, 8, 0), seek_table(1, 12, 0x80), skippable_frame(7, b"")] {
        audited(b"", &after).intact().warns(&[]);
    }
    for stray in [
        skippable_frame(0, b"a hidden note"),
        skippable_frame(14, &noise(1, 2 << 20)),
        seek_table(1000, 8, 0),
    ] {
        audited(&stray, b"").intact().warns(&["stray-bytes"]);
        audited(b"", &stray).intact().warns(&["stray-bytes"]);
        audited(b"", &stray[..stray.len() - 1]).has("damaged", "truncated");
    }
}

#[test]
fn a_wrong_or_cut_trailer_is_damage_though_the_members_matched() {
    for (name, compress) in &CODECS[..4] {
        let sound = compress(&packing::tar(&sample()));
        for bytes in [
            flipped(&sound, sound.len() - 2),
            flipped(&sound, sound.len() - 5),
            sound[..sound.len() - 1].into(),
            sound[..sound.len() - 3].into(),
        ] {
            audit_bytes(name, &bytes)
                .has("damaged", "diagnosis")
                .says("members themselves all matched")
                .verified(2, 2);
        }
    }
}

#[test]
fn a_gzip_header_with_every_field() {
    for padding in [0, 2_500_000] {
        let mut encoder = flate2::GzBuilder::new()
            .filename("p.tar")
            .comment(" ".repeat(padding) + "note")
            .extra(*b"AB\0\0")
            .write(Vec::new(), flate2::Compression::fast());
        encoder.write_all(&packing::tar(&sample())).unwrap();
        let mut gzip = encoder.finish().unwrap();
        let end = position(&gzip, "note\0") + 5;
        gzip[3] |= 2;
        gzip.splice(end..end, (crc32fast::hash(&gzip[..end]) as u16).to_le_bytes());
        audit_bytes("p.tar.gz", &gzip).intact();
        audit_bytes("p.tar.gz", &flipped(&gzip, end - 2)).is("damaged", &["crc-mismatch"]);
    }
}

#[test]
fn a_file_that_only_has_the_name_is_damaged() {
    for extension in packing::ARCHIVES {
        for bytes in [&[][..], &[0; 4096], b"<html>Not found</html>"] {
            assert_eq!(audit_bytes(&format!("p.{extension}"), bytes).0["verdict"], "damaged", "{extension}");
        }
    }
}

#[test]
fn a_misnamed_file_is_known_by_its_content() {
    for extension in packing::ARCHIVES {
        for name in ["p.zip", "p.tar.gz", "p"] {
            assert_eq!(
                audit_bytes(name, &packing::archive(extension, &sample())).intact().0["container"],
                extension
            );
        }
    }
}

/// The zip records what miniz_oxide made of the stream, so it is intact exactly where ours agrees.
#[test]
fn our_inflate_agrees_with_miniz_oxide_on_corrupted_streams() {
    let (scratch, mut random, mut accepted) = (Scratch::new(), fastrand::Rng::with_seed(11), 0);
    let words = ["tithe ", "map ", "of the parish ", "1850\n", "\0\0\0\0\0\0\0\0\0", "é", "q"];
    let mut output = vec![0; 1 << 20];
    for case in 0..1500 {
        let length = [8, 200, 3000][case % 3];
        let text: String = (0..length).map(|_| random.choice(words).unwrap()).collect();
        let mut packed = miniz_oxide::deflate::compress_to_vec(text.as_bytes(), random.u8(0..10));
        for _ in 0..random.usize(1..3) {
            let reach = if random.bool() { packed.len().min(40) } else { packed.len() };
            packed[random.usize(..reach)] ^= 1 << random.u8(..8);
        }
        let flags = inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
        let (status, read, written) =
            decompress(&mut DecompressorOxide::new(), &packed, &mut output, 0, flags);
        let is_sound = status == TINFLStatus::Done && read == packed.len();
        let mut entries = craft::stored(&listed(&vec![("a".into(), output[..written].into())]));
        (entries[1].method, entries[1].packed) = (8, packed);
        let verdict = audit_in_process(&scratch.write("p.zip", craft::zip_of(&entries)).path("p.zip"))
            .unwrap()
            .audit
            .verdict;
        assert_eq!(
            verdict,
            Some(if is_sound { Verdict::Intact } else { Verdict::Damaged }),
            "case {case}: {status:?}"
        );
        accepted += usize::from(is_sound);
    }
    assert!((300..1200).contains(&accepted), "{accepted} sound streams test only one side");
}

#[test]
fn lzma_options_that_cannot_be_read_are_no_damage() {
    let mut entries = crate::craft::stored(&sample());
    (entries[1].method, entries[1].packed) = (14, b"\x09\x14\x05\0\x62\0\0\x01\0\0\0\0\0\0".into());
    assert_eq!(
        audit_bytes("p.zip", &crate::craft::zip_of(&entries)).says("options").0["verdict"],
        "unreadable"
    );
}
