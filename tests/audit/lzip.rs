//! lzip: every stream is read, and held to all three fields of its trailer.

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, lzip},
    },
};

const NAME: &str = "p.tar.lz";
const VERSION: usize = 4;
const DICTIONARY: usize = 5;

fn sample_with(at: usize, byte: u8) -> Vec<u8> {
    let mut bytes = packing::archive("tar.lz", &sample());
    bytes[at] = byte;
    bytes
}

#[test]
fn each_byte_of_each_trailer_is_checked() {
    let tar = packing::tar(&sample());
    let streams = [lzip(&tar[..1024]), lzip(b""), lzip(&tar[1024..])];
    let (sound, mut end) = (streams.concat(), 0);
    for stream in &streams {
        end += stream.len();
        for (field, words) in [(0..4, "CRC-32"), (4..12, "the length"), (12..20, "the size")] {
            for at in field {
                audit_bytes(NAME, &flipped(&sound, end - 20 + at)).has("damaged", "crc-mismatch").says(words);
            }
        }
    }
}

#[test]
fn a_later_stream_that_is_cut_or_lost_is_damage() {
    let tar = packing::tar(&sample());
    let (first, second) = (lzip(&tar[..700]), lzip(&tar[700..]));
    let is_truncated = |rest: &[u8]| {
        let report = audit_bytes(NAME, &[&first, rest].concat());
        report.0["verdict"] == "damaged" && !report.values("truncated", "code").is_empty()
    };
    for length in [0, 3, 5, 6, 20, second.len() - 20, second.len() - 1] {
        assert!(is_truncated(&second[..length]), "{length}");
    }
    assert!(!is_truncated(&flipped(&second, 0)));
    audit_bytes(NAME, &[first, flipped(&second, 0)].concat()).has("damaged", "trailing-bytes");
}

#[test]
fn another_version_is_unreadable_and_a_wrong_dictionary_is_damage() {
    for version in [0, 2] {
        assert_eq!(
            audit_bytes(NAME, &sample_with(VERSION, version)).says("version").0["verdict"],
            "unreadable"
        );
    }
    for size in [11, 30] {
        assert_eq!(
            audit_bytes(NAME, &sample_with(DICTIONARY, size)).says("dictionary").0["verdict"],
            "damaged"
        );
    }
}

#[test]
fn a_text_about_lzip_and_a_compressed_text_are_no_packages() {
    let scratch = Scratch::new();
    scratch.write("in/notes", "LZIP is a compressor.\n").write("in/word", "LZIP\n");
    scratch.write("in/a.txt.lz", lzip(&b"text\n".repeat(200))).package("in/p.tar", &sample());
    assert_eq!(scratch.audit("in")["path"], "in/p.tar");
}
