//! LZMA alone: it has no magic number, so a file counts as one only by its name or by the tar in it.

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, lzma},
    },
};

const NAME: &str = "p.tar.lzma";
const DICTIONARY: usize = 1;
const SIZE: usize = 5;
const HEADER_BYTES: usize = 13;

fn overwritten(bytes: &[u8], at: usize, field: &[u8]) -> Vec<u8> {
    [&bytes[..at], field, &bytes[at + field.len()..]].concat()
}

/// The stream of a 7z's one block has no end mark, and lies straight behind the 32 bytes of its start.
fn without_end_mark(bytes: &[u8]) -> Vec<u8> {
    let seven_z = packing::seven_z_in(sevenz_rust2::EncoderMethod::LZMA, &vec![("t".into(), bytes.into())]);
    let reader =
        sevenz_rust2::Archive::read(&mut std::io::Cursor::new(&seven_z), &Default::default()).unwrap();
    let stream = &seven_z[32..][..reader.pack_sizes()[0] as usize];
    [&b"\x5d\0\0\x80\0"[..], &(bytes.len() as u64).to_le_bytes(), stream].concat()
}

#[test]
fn a_size_in_the_header_is_checked_with_and_without_an_end_mark() {
    let tar = packing::tar(&sample());
    for stream in [lzma(&tar), without_end_mark(&tar)] {
        let sized = |size: usize| overwritten(&stream, SIZE, &(size as u64).to_le_bytes());
        for name in [NAME, "p"] {
            audit_bytes(name, &sized(tar.len())).intact().warns(&[]).verified(2, 2);
        }
        for size in [0, tar.len() - 1, tar.len() + 1000] {
            assert_eq!(audit_bytes(NAME, &sized(size)).0["verdict"], "damaged", "{size}");
        }
        audit_bytes(NAME, &sized(tar.len())[..stream.len() - 1]).has("damaged", "truncated");
    }
}

#[test]
fn only_zeros_may_follow_the_stream() {
    let sound = packing::archive("tar.lzma", &sample());
    audit_bytes(NAME, &[&sound[..], &[0; 1001]].concat()).intact().warns(&[]);
    audit_bytes(NAME, &sound.repeat(2)).is("invalid", &["trailing-bytes"]).verified(2, 2);
}

#[test]
fn a_tlz_is_lzma_or_lzip_by_its_content() {
    for extension in ["tar.lzma", "tar.lz"] {
        for name in ["p.tlz", "p.tar.lz", NAME] {
            let report = audit_bytes(name, &packing::archive(extension, &sample()));
            assert_eq!(report.intact().0["container"], extension);
        }
    }
    assert_eq!(audit_bytes("p.tlz", b"text").0["verdict"], "damaged");
}

#[test]
fn no_other_file_is_taken_for_one() {
    let (scratch, sound) = (Scratch::new(), packing::archive("tar.lzma", &sample()));
    scratch.write("in/a.txt.lzma", lzma(&b"text\n".repeat(200))).write("in/empty.lzma", lzma(b""));
    scratch.write("in/zeros", [0; 4096]).write("in/cut", &sound[..HEADER_BYTES + 5]);
    for model in 0..=u8::MAX {
        let header = overwritten(&sound[..=HEADER_BYTES], 0, &[model]);
        scratch.write(&format!("in/noise-{model}"), [&header[..], &noise(model.into(), 2000)].concat());
        let huge = overwritten(&header, DICTIONARY, &[0xff; 4]);
        scratch.write(&format!("in/huge-{model}"), [huge, vec![0; 2000]].concat());
    }
    assert_eq!(scratch.write("in/p", sound).audit("in")["path"], "in/p");
}

#[test]
fn a_zip_whose_start_looks_like_one_is_still_a_zip() {
    let start = &packing::archive("tar.lzma", &sample())[..=HEADER_BYTES];
    let report = audit_bytes("p.zip", &overwritten(&packing::zip(&sample()), 0, start));
    assert_eq!([&report.0["container"], &report.0["verdict"]], ["zip", "damaged"]);
}

#[test]
fn what_cannot_be_decoded_is_no_damage() {
    let sound = packing::archive("tar.lzma", &sample());
    for name in [NAME, "p"] {
        let report = audit_bytes(name, &overwritten(&sound, DICTIONARY, &[0xff; 4]));
        report.has("unreadable", "limit-exceeded").says("decoder would need");
    }
    let eight_context_bits = overwritten(&sound, 0, &[0x62]);
    assert_eq!(audit_bytes(NAME, &eight_context_bits).says("options").0["verdict"], "unreadable");
}
