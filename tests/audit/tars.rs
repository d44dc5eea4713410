//! Tar's dialects, and the damage that the `tar` crate passes in silence.

use crate::{
    check::*,
    craft::*,
    support::{
        Scratch,
        packing::{self, files},
        payload,
    },
};

/// A plain tar is read by its index and a compressed one as a stream, and both must agree.
fn audit_tar(bytes: &[u8]) -> Audited {
    let (plain, stream) = (audit_bytes("p.tar", bytes), audit_bytes("p.tar.gz", &packing::gzip(bytes)));
    for key in ["verdict", "members", "verified"] {
        assert_eq!(plain.0[key], stream.0[key], "{}\n{}", plain.0, stream.0);
    }
    plain
}

fn list_of(name: &str, content: &[u8]) -> Vec<u8> {
    entries(&listed(&vec![(name.into(), content.into())])[..1])
}

#[test]
fn a_cut_between_members_is_damage() {
    audit_tar(&entries(&sample()[..2])).is("damaged", &["truncated", "member-missing two.txt"]);
    audit_tar(&entries(&payload())).is("damaged", &["truncated"]);
}

#[test]
fn no_end_marker_is_invalid_if_all_records_hold() {
    audit_tar(&entries(&sample())).is("invalid", &["end-marker-missing"]).verified(2, 2);
    audit_tar(&[entries(&sample()), vec![0; 512]].concat()).intact();
}

#[test]
fn a_cut_in_a_member_names_it_and_those_behind_it() {
    let tar = packing::tar(&sample());
    audit_tar(&tar[..position(&tar, "Yours")])
        .is("damaged", &["truncated letters/one.txt"])
        .has("damaged", "not-reached two.txt");
    audit_tar(&tar[..1024 + 100]).has("damaged", "truncated");
}

#[test]
fn members_behind_a_destroyed_header_are_still_checked() {
    for filling in [0, b'x'] {
        let mut tar = packing::tar(&sample());
        tar[1024..1536].fill(filling);
        audit_tar(&tar)
            .is("damaged", &["container-corrupt", "member-missing letters/one.txt"])
            .verified(1, 1);
    }
}

#[test]
fn a_header_checksum_that_tar_cannot_read_is_damage() {
    let mut tar = packing::tar(&sample());
    tar[1024 + 148..][..2].fill(0);
    audit_tar(&tar).has("damaged", "container-corrupt");
}

#[test]
fn an_extended_header_needs_its_member() {
    for zeros in [0, 512, 1024] {
        audit_tar(&[entries(&sample()), pax(b'x', &[("path", "lost")]), vec![0; zeros]].concat())
            .has("damaged", "container-corrupt");
    }
}

#[test]
fn joined_tars_are_one_package() {
    let joined = |files: &packing::Files| {
        [packing::tar(&files[..2].into()), packing::tar(&files[2..].into())].concat()
    };
    audit_tar(&joined(&sample())).intact().warns(&["joined-tars"]).verified(2, 2);
    audit_tar(&joined(&spoiled(&sample(), "two.txt"))).is("damaged", &["checksum-mismatch two.txt"]);
}

#[test]
fn stray_bytes_are_tolerated_only_in_the_last_record() {
    let tar = packing::tar(&sample());
    audit_tar(&[&tar[..], b"leftover"].concat()).intact().warns(&["end-padding"]);
    audit_tar(&[&tar[..], &[0; 10240], b"leftover"].concat()).is("invalid", &["trailing-bytes"]);
}

#[test]
fn the_last_of_two_entries_counts() {
    let old = entry("two.txt", b'0', b"A draft.");
    audit_tar(&tar_of(&[old.clone(), entries(&sample())])).intact().warns(&["duplicate-name two.txt"]);
    audit_tar(&tar_of(&[entries(&sample()), old])).is("damaged", &["checksum-mismatch two.txt"]);
}

#[test]
fn names_in_every_dialect() {
    let name = format!("{}/{}", "f".repeat(90), "n".repeat(90));
    let dialects = [
        entry_with("", b'0', b"text", |header| header.set_path(&name).unwrap()),
        [entry("././@LongLink", b'L', format!("{name}\0").as_bytes()), entry("cut", b'0', b"text")].concat(),
        [pax(b'x', &[("comment", "two\nlines"), ("path", &name)]), entry("cut", b'0', b"text")].concat(),
    ];
    for member in dialects {
        audit_tar(&tar_of(&[list_of(&name, b"text"), member])).intact().warns(&[]);
    }
}

#[test]
fn sizes_and_types_in_every_dialect() {
    let dialects = [
        entry_with("a", 0, b"text", |header| header.as_mut_bytes()[257..265].fill(0)),
        entry_with("a", b'0', b"text", |header| header.as_old_mut().size = *b"\x80\0\0\0\0\0\0\0\0\0\0\x04"),
        entry_with("a", b'7', b"text", |header| header.as_old_mut().size = *b"          4 "),
        [pax(b'x', &[("size", "4")]), entry_with("./a", b'0', b"text", |header| header.set_size(0))].concat(),
        [pax(b'g', &[("comment", "no member")]), entry("label", b'V', b""), entry("/a", b'0', b"text")]
            .concat(),
        [entry("old-folder/", 0, b""), entry("folder", b'5', b""), entry("a", b'0', b"text")].concat(),
    ];
    for member in dialects {
        assert_eq!(audit_tar(&tar_of(&[member, list_of("a", b"text")])).intact().warns(&[]).0["members"], 2);
    }
}

#[test]
fn sparse_files_in_every_form() {
    let content = [&[0; 1024][..], b"middle", &[0; 970]].concat();
    let old_gnu = entry_with("a", b'S', b"middle", |header| {
        header.as_mut_bytes()[257..265].copy_from_slice(b"ustar  \0");
        let gnu = header.as_gnu_mut().unwrap();
        gnu.sparse[0].set_offset(1024);
        gnu.sparse[0].set_length(6);
        gnu.set_real_size(2000);
    });
    let in_pax =
        |records: &[(&str, &str)], name, data: &[u8]| [pax(b'x', records), entry(name, b'0', data)].concat();
    let forms = [
        old_gnu,
        in_pax(
            &[("GNU.sparse.size", "2000"), ("GNU.sparse.offset", "1024"), ("GNU.sparse.numbytes", "6")],
            "a",
            b"middle",
        ),
        in_pax(
            &[("GNU.sparse.size", "2000"), ("GNU.sparse.name", "a"), ("GNU.sparse.map", "1024,6,2000,0")],
            "GNUSparseFile.1/a",
            b"middle",
        ),
        in_pax(
            &[("GNU.sparse.major", "1"), ("GNU.sparse.name", "a"), ("GNU.sparse.realsize", "2000")],
            "GNUSparseFile.1/a",
            &[&padded(b"1\n1024\n6\n")[..], b"middle"].concat(),
        ),
    ];
    for form in forms {
        let tar = tar_of(&[form, list_of("a", &content)]);
        audit_tar(&tar).intact().verified(1, 1);
        audit_tar(&flipped(&tar, position(&tar, "middle"))).is("damaged", &["checksum-mismatch a"]);
    }
    let beyond_its_size = in_pax(&[("GNU.sparse.size", "5"), ("GNU.sparse.map", "0,6")], "a", b"middle");
    audit_tar(&tar_of(&[beyond_its_size])).is("damaged", &["container-corrupt"]);
}

#[test]
fn a_pax_time_counts() {
    let tar = tar_of(&[pax(b'x', &[("mtime", "-86400.0")]), entry("a", b'0', b"")]);
    assert_eq!(
        Scratch::new().write("p.tar", tar).json("show p.tar").only()["entries"][0]["modified"],
        "1969-12-31T00:00:00Z"
    );
}

#[test]
fn both_names_of_a_hard_link_hold_the_content() {
    let both = listed(&files(&[("a", "text"), ("b", "text")]));
    audit_tar(&tar_of(&[entries(&both[..2]), link("b", b'1', "./a")])).intact().verified(2, 2);
    audit_tar(&tar_of(&[entries(&both[..2]), link("b", b'1', "gone")])).has("damaged", "container-corrupt b");
}

#[test]
fn records_may_be_hard_links() {
    for package in [sample(), packing::mets(&payload(), "id", "title")] {
        let (name, record) = &package[0];
        let first = [
            entry("one/README", b'0', record),
            link(&format!("one/{name}"), b'1', "one/README"),
            link(&format!("two/{name}"), b'1', &format!("one/{name}")),
        ];
        let content =
            [packing::under("one", &payload()), packing::under("two", &spoiled(&payload(), "two.txt"))]
                .concat();
        audit_tar(&tar_of(&[first.concat(), entries(&content)]))
            .is("damaged", &["checksum-mismatch two/two.txt"]);
    }
}

#[test]
fn a_symbolic_link_is_never_followed() {
    let both = listed(&files(&[("a", "text"), ("b", "text")]));
    audit_tar(&tar_of(&[entries(&both[..2]), link("b", b'2', "a")])).has("unverified", "content-elsewhere b");
    let scratch = Scratch::new();
    scratch.package("p", &both[..2].into()).sh("ln -s a p/b");
    Audited(scratch.audit("p")).has("unverified", "content-elsewhere b");
}

#[test]
fn a_climbing_name_is_invalid() {
    audit_tar(&tar_of(&[entries(&sample()), entry("../x", b'0', b"")])).is("invalid", &["unsafe-path ../x"]);
}

#[test]
fn a_later_volume_is_unreadable() {
    audit_bytes("p.tar", &tar_of(&[entry("a", b'M', b"rest")])).is("unreadable", &["unsupported"]);
}
