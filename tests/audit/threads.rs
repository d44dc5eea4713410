//! Packages large enough for hash lanes, parallel bzip2 and parallel members, on any number of threads.

use crate::{
    check::*,
    craft,
    support::{
        Scratch,
        packing::{self, Files},
    },
};

/// The manifests come last, and use algorithms that nothing before them suggests.
fn bag(large: usize) -> Files {
    let mut payload = vec![("large".into(), noise(0, large))];
    payload.extend((1..40).map(|index| (format!("small-{index}"), noise(index, 40_000 + index as usize))));
    let mut bag = packing::bag(&payload, &["md5", "sha1", "sha512"], "");
    bag.rotate_right(payload.len());
    bag
}

fn on_any_threads(name: &str, bytes: &[u8]) -> Audited {
    let scratch = Scratch::new();
    scratch.write(name, bytes);
    let [one, two, many] =
        [1, 2, 16].map(|jobs| scratch.json(&format!("verify {name} --no-ledger --jobs {jobs}")).only());
    assert_eq!([&two, &many], [&one; 2]);
    Audited(one)
}

#[test]
fn every_reader_finds_the_same_two_faults() {
    let mut bag = spoiled(&bag(9 << 20), "data/small-20");
    let tar = packing::tar(&bag);
    on_any_threads("p.tar", &tar).is("damaged", &["checksum-mismatch data/small-20"]).verified(39, 40);
    on_any_threads("p.tar.zst", &zstd::encode_all(&tar[..], 1).unwrap())
        .is("damaged", &["checksum-mismatch data/small-20"])
        .verified(39, 40);
    on_any_threads("p.tar.gz", &packing::gzip(&tar))
        .is("damaged", &["checksum-mismatch data/small-20"])
        .verified(39, 40);
    *packing::content_of(&mut bag, "data/large").last_mut().unwrap() ^= 1;
    on_any_threads("p.zip", &craft::zip_of(&craft::stored(&bag)))
        .is("damaged", &["checksum-mismatch data/large", "checksum-mismatch data/small-20"])
        .verified(38, 40);
}

#[test]
fn bzip2_blocks_are_decoded_side_by_side() {
    let tar = packing::tar(&with(&without(&bag(500_000), "tagmanifest"), "zeros.bin", vec![0; 6 << 20]));
    let (first, second) = (packing::bzip2(&tar[..700_000]), packing::bzip2(&tar[700_000..]));
    on_any_threads("p.tar.bz2", &[&first[..], &second].concat()).intact().verified(40, 40);
    on_any_threads("p.tar.bz2", &[flipped(&first, 300_000), second].concat())
        .has("damaged", "container-corrupt data/large");
}

#[test]
fn a_digest_beside_a_zip_covers_bytes_that_are_read_out_of_order() {
    let (scratch, zip) =
        (Scratch::new(), craft::zip_of(&craft::stored(&without(&bag(5 << 20), "manifest")[..40].into())));
    scratch
        .write("p.zip", &zip)
        .write("p.zip.sha256", packing::hex("sha256", &zip))
        .write("p.zip.blake3", packing::hex("blake3", &zip));
    for jobs in [1, 2, 16] {
        Audited(scratch.json(&format!("verify p.zip --no-ledger --jobs {jobs}")).only())
            .intact()
            .verified(40, 40);
    }
}
