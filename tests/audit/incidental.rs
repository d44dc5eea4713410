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
    for (path, content) in [
        ("data/._notes.txt", "Notes\n"),
        ("data/__MACOSX/p.tif", "Notes\n"),
        ("data/__MACOSX/p.tif", APPLE_DOUBLE),
        ("data/__MACOSX/._notes.txt", "Notes\n"),
        ("data/__MACOSX/._notes.txt", "\0\x05\x16\x07Notes\n"),
        ("data/pax_global_header", "Notes\n"),
        ("data/pax_global_header", "1850,12,3\n"),
        ("data/pax_global_header", "12 baptisms in May\n"),
    ] {
        for name in containers() {
            audit(&name, &with(&bag, path, content)).has("invalid", &format!("member-unlisted {path}"));
            audit(&name, &with(&sample(), path, content)).is("unverified", &[]).verified(2, 3);
        }
    }
}

#[test]
fn an_apple_double_file_that_is_listed_is_checked() {
    let files = listed(&with(&payload(), "._two.txt", APPLE_DOUBLE));
    let spoiled = with(&files, "._two.txt", APPLE_DOUBLE.replace("Mac", "Moc"));
    audit("p.zip", &spoiled).is("damaged", &["checksum-mismatch ._two.txt"]);
}

#[test]
fn a_file_managers_file_is_known_by_its_content() {
    let real: [(&str, &[u8]); 2] =
        [(".DS_Store", b"\0\0\0\x01Bud1\0"), ("Thumbs.db", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0")];
    for (name, content) in real {
        audit("p.tar", &with(&sample(), name, content)).intact().warns(&[&format!("system-file {name}")]);
        audit("p.tar", &with(&sample(), name, "Notes\n")).is("unverified", &[]).verified(2, 3);
    }
}
