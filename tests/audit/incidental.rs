//! What archivers add needs no checksum, but content does not escape one by its name.

use crate::{
    check::*,
    support::{packing, payload},
};

const APPLE_DOUBLE: &str = "\0\x05\x16\x07\0\x02\0\0Mac OS X        ";

#[test]
fn what_archivers_add_is_not_content() {
    let added = [
        ("data/._two.txt", APPLE_DOUBLE),
        ("__MACOSX/data/._two.txt", APPLE_DOUBLE),
        ("__MACOSX/empty", ""),
        ("pax_global_header", "52 comment=0123456789012345678901234567890123456789\n"),
    ];
    for base in [packing::bag(&payload(), &["md5"], ""), sample()] {
        let files = added.iter().fold(base, |files, (name, bytes)| with(&files, name, bytes));
        for name in containers() {
            audit(&name, &files).intact().verified(2, 2);
        }
    }
}

#[test]
fn content_under_an_archivers_name_needs_a_checksum() {
    let bag = packing::bag(&payload(), &["md5"], "");
    for path in ["data/._notes.txt", "data/__MACOSX/p.tif", "data/pax_global_header"] {
        for name in containers() {
            audit(&name, &with(&bag, path, "Notes\n")).has("invalid", &format!("member-unlisted {path}"));
            audit(&name, &with(&sample(), path, "Notes\n")).is("unverified", &[]).verified(2, 3);
        }
    }
}

#[test]
fn an_apple_double_file_that_is_listed_is_checked() {
    let files = listed(&with(&payload(), "._two.txt", APPLE_DOUBLE));
    let spoiled = with(&files, "._two.txt", APPLE_DOUBLE.replace("Mac", "Moc"));
    audit("p.zip", &spoiled).is("damaged", &["checksum-mismatch ._two.txt"]);
}
