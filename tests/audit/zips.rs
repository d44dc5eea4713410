//! Zip's forms, and the damage that the `zip` crate passes in silence.

use crate::{
    check::*,
    craft::*,
    support::packing::{self, files},
};

/// The sample, with `adjust` applied to `letters/one.txt`.
fn zip_with(adjust: impl FnOnce(&mut ZipEntry)) -> Vec<u8> {
    let mut entries = stored(&sample());
    adjust(&mut entries[1]);
    zip_of(&entries)
}

fn audit_zip(bytes: &[u8]) -> Audited {
    audit_bytes("p.zip", bytes)
}

fn lzma(bytes: &[u8]) -> Vec<u8> {
    let stream =
        liblzma::stream::Stream::new_lzma_encoder(&liblzma::stream::LzmaOptions::new_preset(1).unwrap())
            .unwrap();
    let mut alone = Vec::new();
    std::io::copy(&mut liblzma::read::XzEncoder::new_stream(bytes, stream), &mut alone).unwrap();
    [&[9, 20, 5, 0], &alone[..5], &alone[13..]].concat()
}

fn ppmd(bytes: &[u8]) -> Vec<u8> {
    let order_8_in_one_mib = vec![7, 0];
    let mut encoder =
        ppmd_rust::Ppmd8Encoder::new(order_8_in_one_mib, 8, 1 << 20, ppmd_rust::RestoreMethod::Restart)
            .unwrap();
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish(true).unwrap()
}

#[test]
fn every_method_is_read_and_checked() {
    let content = &sample()[1].1;
    let deflated = miniz_oxide::deflate::compress_to_vec(content, 6);
    let methods = [
        (0, content.clone()),
        (8, deflated.clone()),
        (9, deflated),
        (12, packing::bzip2(content)),
        (14, lzma(content)),
        (93, zstd::encode_all(&content[..], 3).unwrap()),
        (95, liblzma::encode_all(&content[..], 1).unwrap()),
        (98, ppmd(content)),
    ];
    for (method, packed) in methods {
        let zip = |packed: Vec<u8>| {
            audit_zip(&zip_with(|entry| (entry.method, entry.flags, entry.packed) = (method, 2, packed)))
        };
        zip(packed.clone()).intact().warns(&[]);
        for wrong in [flipped(&packed, packed.len() / 2), packed[..packed.len() - 2].into()] {
            assert_eq!(zip(wrong).verified(1, 2).0["verdict"], "damaged", "method {method}");
        }
        let mut empty = stored(&listed(&files(&[("empty", "")])));
        empty[1].method = method;
        audit_zip(&zip_of(&empty)).intact();
    }
}

#[test]
fn a_skippable_frame_in_a_member_is_stray() {
    let frame = zstd::encode_all(&sample()[1].1[..], 3).unwrap();
    let packed = [frame, crate::support::skippable_frame(1, b"a hidden note")].concat();
    let zip = zip_with(|entry| (entry.method, entry.packed) = (93, packed));
    audit_zip(&zip).intact().warns(&[&format!("stray-bytes {}", sample()[1].0)]);
}

#[test]
fn zip64_and_every_data_descriptor() {
    let signature = &b"PK\x07\x08"[..];
    for descriptor in
        [None, Some((signature, 4)), Some((signature, 8)), Some((&[][..], 4)), Some((&[][..], 8))]
    {
        for zip64 in [false, true] {
            let zip = zip_with(|entry| (entry.descriptor, entry.zip64) = (descriptor, zip64));
            audit_zip(&zip).intact().warns(&[]);
            let in_descriptor_or_next_header = position(&zip, "truly.\n") + 7;
            assert_eq!(audit_zip(&flipped(&zip, in_descriptor_or_next_header)).0["verdict"], "damaged");
        }
    }
}

#[test]
fn bytes_around_the_zip_are_a_warning() {
    for zip in [zip_with(|_| ()), zip_with(|entry| entry.zip64 = true)] {
        audit_zip(&[b"MZ a program", &zip[..]].concat()).intact().warns(&["stray-bytes"]);
        audit_zip(&[&zip[..], b"a signature"].concat()).intact().warns(&["stray-bytes"]);
        audit_zip(&[&zip[..], &[0; 5000]].concat()).intact().warns(&["end-padding"]);
    }
}

#[test]
fn names_in_utf8_in_the_unicode_field_and_with_backslashes() {
    let sound = stored(&listed(&files(&[("kartat/Häme.txt", "text")])));
    audit_zip(&zip_of(&sound)).intact().warns(&[]);
    let named = |name: &[u8], extra: Vec<u8>| {
        zip_of(&[sound[0].clone(), ZipEntry { name: name.into(), extra, ..sound[1].clone() }])
    };
    let legacy = b"kartat/H\x84me.txt";
    let field = numbers(&[
        (0x7075, 2),
        (5 + sound[1].name.len() as u64, 2),
        (1, 1),
        (crc32fast::hash(legacy).into(), 4),
    ]);
    audit_zip(&named(legacy, [field, sound[1].name.clone()].concat())).intact().warns(&[]);
    audit_zip(&named("kartat\\Häme.txt".as_bytes(), Vec::new())).intact();

    let scratch = crate::support::Scratch::new();
    Audited(scratch.write("p.zip", named(legacy, Vec::new())).audit("p.zip"))
        .has("damaged", "member-missing kartat/Häme.txt")
        .says("under another name");
    Audited(scratch.json("verify p.zip --name-encoding cp437").only())
        .intact()
        .says("the stated name encoding");
}

#[test]
fn a_bad_crc_leaves_the_other_members_checked() {
    audit_zip(&zip_with(|entry| entry.crc ^= 1))
        .is("damaged", &["crc-mismatch letters/one.txt"])
        .verified(1, 2);
    let mut entries = stored(&spoiled(&sample(), "two.txt"));
    entries[1].packed[0] ^= 1;
    audit_zip(&zip_of(&entries)).is(
        "damaged",
        &["crc-mismatch letters/one.txt", "checksum-mismatch letters/one.txt", "checksum-mismatch two.txt"],
    );
}

#[test]
fn a_member_must_have_its_declared_size() {
    audit_zip(&zip_with(|entry| entry.size += 1)).is("damaged", &["container-corrupt letters/one.txt"]);
    audit_zip(&zip_with(|entry| entry.size -= 1)).has("damaged", "container-corrupt letters/one.txt");
}

#[test]
fn a_local_header_must_agree_in_all_but_its_time() {
    let zip = zip_with(|_| ());
    let header = stored(&sample())[0].local().len();
    for field in [0, 6, 8, 14, 18, 22, 30] {
        audit_zip(&flipped(&zip, header + field)).has("damaged", "container-corrupt letters/one.txt");
    }
    audit_zip(&flipped(&zip, header + 10)).intact();
}

#[test]
fn entries_cannot_hide_from_the_directory() {
    let mut zip = zip_of(&stored(&with(&sample(), "README", "Hidden.")));
    let end = zip.len() - 22;
    (zip[end + 8], zip[end + 10]) = (3, 3);
    audit_zip(&zip).is("damaged", &["container-corrupt"]).says("counts 3 entries");

    let entries = stored(&listed(&files(&[("a", "text")])));
    let body = [entries[0].local(), entries[1].local(), entries[1].local()];
    audit_zip(&zip_from(&body.concat(), &[entries[0].central(0), entries[1].central(body[0].len())], false))
        .has("damaged", "container-corrupt a");
}

#[test]
fn two_different_entries_of_one_name_are_never_intact() {
    let twice = |first: &str| audit_zip(&zip_of(&stored(&[files(&[("two.txt", first)]), sample()].concat())));
    twice("A draft.").is("invalid", &["duplicate-conflict two.txt"]);
    twice("The second.\n").intact().warns(&["duplicate-name two.txt"]);
}

#[test]
fn encryption_and_unknown_methods_are_unreadable() {
    audit_zip(&zip_with(|entry| entry.flags = 1)).is("unreadable", &["encrypted letters/one.txt"]);
    audit_zip(&zip_with(|entry| entry.method = 97))
        .is("unreadable", &["unsupported letters/one.txt"])
        .says("method 97");
}

#[test]
fn a_cut_zip_is_read_as_far_as_it_goes() {
    let zip = zip_with(|_| ());
    audit_zip(&zip[..position(&zip, "second")]).has("damaged", "truncated two.txt").verified(1, 2);
}

#[test]
fn a_cut_zip_is_not_taken_for_the_zip_inside_it() {
    let zip = zip_of(&stored(&vec![("inner.zip".into(), zip_with(|_| ()))]));
    assert_eq!(audit_zip(&zip[..zip.len() - 30]).0["verdict"], "damaged");
}
