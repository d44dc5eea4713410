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

/// bsdtar ends its numbers with a space, so its headers match their checksums one byte late too.
#[test]
fn a_byte_that_was_gained_is_damage() {
    let mut second = entries(&files(&[("two.txt", "")]));
    second[147] = b' ';
    second[148..156].fill(b' ');
    let sum: u32 = second[..512].iter().copied().map(u32::from).sum();
    second[148..156].copy_from_slice(format!("{sum:06o}\0 ").as_bytes());
    let tar =
        |gained: &[u8]| [&entries(&files(&[("one.txt", "One.")])), gained, &second, &[0; 1024]].concat();

    assert_eq!(audit_tar(&tar(&[])).0["verdict"], "unverified");
    assert_eq!(audit_tar(&tar(&[0])).0["verdict"], "damaged");
}

#[test]
fn no_end_marker_is_invalid_if_all_records_hold() {
    audit_tar(&entries(&sample())).is("invalid", &["end-marker-missing"]).verified(2, 2);
    audit_tar(&[entries(&sample()), vec![0; 512]].concat()).intact();
}

/// A bag in one folder, with its tag manifests last.
fn bag_as_dart_writes_it() -> packing::Files {
    let mut bag = packing::under("bag", &packing::bag(&payload(), &["md5", "sha256"], ""));
    bag.sort();
    bag
}

#[test]
fn no_end_marker_is_a_warning_if_a_bag_shows_that_nothing_is_lost() {
    let tar = entries(&bag_as_dart_writes_it());
    audit_tar(&tar).intact().warns(&["end-marker-missing"]).verified(2, 2);
    let scratch = Scratch::new();
    scratch.write("p.tar", &tar).json("repack p.tar --to o").exits(0);
    Audited(scratch.audit("o/p.zip")).intact();
    assert_eq!(scratch.fonds(&["cat", "p.tar", "data/two.txt"]).exits(0).stdout, "The second.\n");
}

#[test]
fn rot_in_a_bag_without_an_end_marker_is_not_called_a_cut() {
    let bag = spoiled(&bag_as_dart_writes_it(), "bag/data/two.txt");
    audit_tar(&entries(&bag)).is("damaged", &["checksum-mismatch data/two.txt"]);
    audit_tar(&entries(&bag[..bag.len() - 1])).has("damaged", "truncated");
}

#[test]
fn no_cut_of_a_bag_between_members_passes() {
    let bag = bag_as_dart_writes_it();
    for count in 1..bag.len() {
        let scratch = Scratch::new();
        let verdict = scratch.write("p.tar", entries(&bag[..count])).audit("p.tar")["verdict"].clone();
        assert!(verdict == "damaged" || verdict == "invalid", "{count}: {verdict}");
        scratch.json("repack p.tar --to o").exits(1);
        scratch.json("repack p.tar --to o --keep-damaged");
        let verdict = scratch.audit("o/p.zip")["verdict"].clone();
        assert!(verdict == "damaged" || verdict == "invalid", "{count}, repacked: {verdict}");
    }
}

#[test]
fn a_bag_shows_nothing_where_unlisted_files_may_have_followed() {
    let bag = bag_as_dart_writes_it();
    let doubtful = [
        with(&bag, "bag/unlisted-tags.txt", "More may follow."),
        with(&bag, "README", "Beside the bag."),
        [packing::under("a", &bag), packing::under("b", &bag)].concat(),
        packing::under("delivery", &bag),
    ];
    for package in doubtful {
        audit_tar(&entries(&package)).is("invalid", &["end-marker-missing"]);
    }
}

#[test]
fn no_end_marker_is_a_warning_if_the_whole_file_matches() {
    let (scratch, tar) = (Scratch::new(), entries(&payload()));
    scratch.write("p.tar", &tar).write("p.tar.md5", packing::hex("md5", &tar));
    Audited(scratch.audit("p.tar")).intact().warns(&["end-marker-missing"]);
    scratch.json("repack p.tar --to o").exits(0);
    Audited(scratch.audit("o/p.zip")).intact();
    Audited(scratch.write("p.tar", entries(&payload()[..1])).audit("p.tar")).has("damaged", "truncated");
}

const RECORD_BYTES: usize = 10240;

/// So many files of one block each, after their list.
fn small_files(folder: &str, count: usize) -> packing::Files {
    let files = (0..count).map(|number| (format!("{number}.txt"), noise(number as u64, 300))).collect();
    packing::under(folder, &listed(&files))
}

/// The last record is filled up with what the record before held in the same place.
fn as_old_ant_writes(files: &packing::Files, zero_blocks: usize) -> Vec<u8> {
    let mut tar = [entries(files), vec![0; zero_blocks * 512]].concat();
    while tar.len() % RECORD_BYTES != 0 {
        tar.push(tar[tar.len() - RECORD_BYTES]);
    }
    tar
}

#[test]
fn leftovers_of_the_record_before_are_no_members() {
    for zero_blocks in [1, 2] {
        for count in 10..21 {
            let tar = as_old_ant_writes(&small_files("a", count), zero_blocks);
            let report = audit_tar(&tar);
            assert_eq!(report.intact().0["members"], count + 1);
            assert!(report.values("joined-tars", "code").is_empty());
        }
        let scratch = Scratch::new();
        scratch.write("p.tar.gz", packing::gzip(&as_old_ant_writes(&small_files("a", 12), zero_blocks)));
        Audited(scratch.audit("p.tar.gz")).warns(&["end-padding"]);
        scratch.json("repack p.tar.gz --to o").exits(0);
        Audited(scratch.audit("o/p.zip")).intact();
    }
}

#[test]
fn leftovers_in_the_only_record_are_no_members() {
    for count in 4..8 {
        let tar = [entries(&small_files("a", count)), TAR_END.into()].concat();
        let filled = [&tar[..], &tar[..RECORD_BYTES - tar.len()]].concat();
        assert_eq!(audit_tar(&filled).intact().warns(&["end-padding"]).0["members"], count + 1);
        audit_tar(&tar.repeat(2)).has("intact", "joined-tars");
    }
}

#[test]
fn leftovers_hide_no_member() {
    let first = small_files("a", 12);
    let ant = as_old_ant_writes(&first, 2);
    let joined = [&ant[..], &as_old_ant_writes(&small_files("b", 13), 2)].concat();
    audit_tar(&joined).intact().warns(&["end-padding", "end-padding", "joined-tars"]).verified(25, 25);

    let members = entries(&first);
    let mut filled = tar_of(&[members.clone(), TAR_END.into(), entry("new", b'0', b"text")]);
    filled.resize(ant.len(), 0);
    audit_tar(&filled).has("unverified", "no-checksum new");

    let mut zeroed = ant.clone();
    zeroed[members.len() - 1024..][..512].fill(0);
    audit_tar(&zeroed).has("damaged", "member-missing 11.txt");
    assert_ne!(audit_tar(&flipped(&as_old_ant_writes(&first, 1), ant.len() - 1)).0["verdict"], "intact");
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
        entry_with("", b'0', b"text", |header| {
            header.set_path(&name).unwrap();
            let version = 263..265;
            header.as_mut_bytes()[version].fill(0);
        }),
        [entry("PaxHeader", b'x', format!("\n191 path={name}\n\n").as_bytes()), entry("cut", b'0', b"text")]
            .concat(),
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
fn a_size_without_data_swallows_no_member() {
    let sized = |name, flag| {
        entry_with(name, flag, b"", |header| {
            header.set_size(1024);
            header.set_link_name_literal("two.txt").unwrap();
        })
    };
    for flag in [0, b'0', b'5'] {
        audit_tar(&tar_of(&[sized("first/", flag), entries(&sample()), sized("last/", flag)]))
            .intact()
            .verified(2, 2);
    }
    let link = [pax(b'x', &[("mtime", "1")]), sized("again", b'1')].concat();
    let tar = tar_of(&[entries(&payload()), link, entries(&sample()[..1])]);
    audit_tar(&tar).is("unverified", &[]).verified(2, 3);
}

#[test]
fn a_hard_link_in_pax_may_carry_the_data() {
    let both = listed(&files(&[("a", "text"), ("b", "text")]));
    let with_data = |data: &[u8]| {
        let link = entry_with("b", b'1', data, |header| header.set_link_name_literal("a").unwrap());
        tar_of(&[entries(&both[..2]), pax(b'x', &[("mtime", "1")]), link])
    };
    audit_tar(&with_data(b"text")).intact().verified(2, 2);
    audit_tar(&with_data(b"rot!")).is("damaged", &["checksum-mismatch b"]);
}

#[test]
fn a_header_may_sum_signed_bytes() {
    let mut member = entry("\u{e9}", b'0', b"text");
    member[148..156].fill(b' ');
    let sum: i32 = member[..512].iter().map(|byte| i32::from(byte.cast_signed())).sum();
    member[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    audit_tar(&tar_of(&[list_of("\u{e9}", b"text"), member])).intact();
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
