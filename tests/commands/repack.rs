//! What a migration keeps, what it refuses, and its options.

use serde_json::json;

use crate::common::*;

fn sorted(mut files: Files) -> Files {
    files.sort();
    files
}

#[test]
fn every_container_becomes_an_intact_zip_of_the_same_files() {
    let (scratch, files) = (Scratch::new(), payload());
    for extension in &packing::ARCHIVES[1..] {
        scratch.package(&format!("in/{extension}-x/a.{extension}"), &files);
    }
    scratch.package("in/folder", &bag("one"));
    // The folder takes the place of the zip.
    let packages = packing::ARCHIVES.len();
    let ran = scratch.json("repack in --to out").exits(0);
    assert_eq!(ran.document()["summary"]["outcomes"], json!({ "repacked": packages }));
    for extension in &packing::ARCHIVES[1..] {
        assert_eq!(sorted(scratch.unzipped(&format!("out/{extension}-x/a.zip"))), files);
    }
    assert_eq!(scratch.tree("out").len(), 2 * packages);
    assert_eq!(
        scratch.json("verify out").exits(0).document()["summary"]["verdicts"],
        json!({ "intact": packages })
    );
    scratch.json("compare in out").exits(0);
}

#[test]
fn the_zip_and_its_receipt_keep_everything() {
    let scratch = Scratch::new();
    let source = odd_tar(&[
        (Directory, b"./empty/", ""),
        (Regular, "./käsi.txt".as_bytes(), "text"),
        (Regular, b"/caf\xe9", "raw"),
        (Link, b"again", "./käsi.txt"),
        (Symlink, b"pointer", "again"),
        (Fifo, b"pipe", ""),
        (Char, b"device", ""),
    ]);
    scratch.write("a.tar", &source);
    let only_there = json!(["devices and FIFOs", "hard link relations", "owner names"]);
    for outcome in ["repacked", "done-before"] {
        let report = scratch.json("repack a.tar --to out").exits(0).only();
        assert_eq!((&report["outcome"], &report["only_in_receipt"]), (&json!(outcome), &only_there));
    }
    let expected = [
        ("empty/", ""),
        ("käsi.txt", "text"),
        ("caf\u{fffd}", "raw"),
        ("again", "text"),
        ("pointer", "again"),
    ];
    assert_eq!(scratch.unzipped("out/a.zip"), packing::files(&expected));
    let mut zip = scratch.zip("out/a.zip");
    let modes: Vec<_> = (0..5).map(|index| zip.by_index(index).unwrap().unix_mode().unwrap()).collect();
    assert_eq!(modes, [0o40750, 0o100750, 0o100750, 0o100750, 0o120750]);
    // That reader drops the setgid bit.
    assert!(scratch.read("out/a.zip").windows(4).any(|field| field == (0o102750u32 << 16).to_le_bytes()));
    assert_eq!(zip.by_index(2).unwrap().name_raw(), b"caf\xe9");
    assert_eq!(scratch.json("show out/a.zip").only()["entries"][0]["modified"], "1970-01-02T00:00:01Z");

    let (receipt, zip) = (scratch.receipt("out/a.zip"), scratch.read("out/a.zip"));
    let digest = |bytes: &[u8]| format!("blake3:{}", blake3::hash(bytes));
    assert_eq!(receipt["output"], json!({ "name": "a.zip", "size": zip.len(), "digest": digest(&zip) }));
    assert_eq!(receipt["source"]["digest"], digest(&source));
    assert_eq!(receipt["source"]["verdict"], "unverified");
    assert_eq!(receipt["members"][2]["path"], json!({ "hex": "636166e9" }));
    let link = json!({ "path": "again", "kind": "file", "size": 4, "blake3": packing::hex("blake3", b"text"), "modified": "1970-01-02T00:00:01Z", "mode": "2750", "uid": 1234, "gid": 99, "user": "clerk", "hard_link_to": "käsi.txt" });
    assert_eq!(receipt["members"][3], link);
    assert_eq!(
        [&receipt["omitted"][0]["kind"], &receipt["omitted"][1]["kind"]],
        ["fifo", "character-device"]
    );
    assert_eq!(scratch.json("verify out").exits(0).only()["verdict"], "intact");
    assert_eq!(scratch.read("a.tar"), source);
}

#[test]
fn the_receipt_keeps_attributes_and_finer_times() {
    let (scratch, mut builder) = (Scratch::new(), tar::Builder::new(Vec::new()));
    builder
        .append_pax_extensions([("mtime", &b"1000000000.25"[..]), ("SCHILY.xattr.user.mark", b"\xff\x00")])
        .unwrap();
    builder.get_mut().extend(packing::tar(&plain("one")));
    scratch.write("a.tar", builder.get_ref());
    holds(
        &scratch.words("repack a.tar --to out").exits(0).stdout,
        "extended attributes (1), fractions of seconds (1)",
    );
    let member = &scratch.receipt("out/a.zip")["members"][0];
    assert_eq!(member["modified"], "2001-09-09T01:46:40.25Z");
    assert_eq!(member["attributes"], json!({ "SCHILY.xattr.user.mark": { "hex": "ff00" } }));
}

#[test]
fn each_refusal_names_its_cause_and_leaves_nothing() {
    let sound = packing::tar(&payload());
    let cases = [
        (packing::tar(&damaged_bag()), "the source is damaged"),
        (sound[..520].to_vec(), "the source is damaged"),
        (Vec::new(), "refused"),
        ([&sound[..], &[0; 10240], b"hidden"].concat(), "belong to no member"),
        (odd_tar(&[(Regular, b"a/../../b", "x")]), "climbs"),
        (odd_tar(&[(Regular, b"a", "x"), (Regular, b"./a", "y")]), "two different members"),
        (odd_tar(&[(Symlink, b"a", "b"), (Regular, b"a/b", "y")]), "inside another member"),
        (odd_tar(&[(Regular, b"a", "x"), (Link, b"b", "nothing")]), "the source is damaged"),
    ];
    for (source, cause) in cases {
        let scratch = Scratch::new();
        scratch.write("in/deep/a.tar", source).package("in/b.tar", &payload());
        let ran = scratch.json("repack in --to out").exits(1);
        assert_eq!(ran.each("outcome"), ["in/b.tar repacked", "in/deep/a.tar refused"]);
        says(&ran.packages()[1], cause);
        assert_eq!(scratch.tree("out"), ["b.zip", "b.zip.receipt.json"]);
        assert!(!scratch.path("out/deep").exists());
    }
}

#[test]
fn two_sources_never_share_an_output() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &plain("one")).package("in/a.tar.gz", &plain("two"));
    let ran = scratch.json("repack in --to out").exits(1);
    says(&ran.packages()[0], "in/a.tar.gz would also become out/a.zip");
    assert!(scratch.tree("out").is_empty());
    scratch.json("repack in/a.tar --to out").exits(0);
    says(&scratch.json("repack in/a.tar.gz --to out").exits(1).only(), "another source");
    assert_eq!(scratch.unzipped("out/a.zip"), plain("one"));
}

#[test]
fn a_changed_source_is_refused_even_if_its_zip_was_made_without_the_ledger() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &plain("one")).json("verify in").exits(3);
    scratch.package("in/a.tar", &plain("two"));
    let report = scratch.json("repack in --to out").exits(1).only();
    assert_eq!(report["verdict"], "changed");
    assert_eq!(findings(&report, "error"), ["member-changed page.txt", "refused"]);
    scratch.json("repack in --to out --no-ledger").exits(0);
    says(&scratch.json("repack in --to out").exits(1).only(), "differs from its baseline");
    scratch.json("accept in --reason rescan").exits(0);
    assert_eq!(scratch.json("repack in --to out").exits(0).only()["outcome"], "done-before");
}

#[test]
fn an_invalid_source_migrates_and_stays_invalid() {
    let scratch = Scratch::new();
    scratch.package("a.tar", &[bag("one"), packing::files(&[("data/extra", "")])].concat());
    assert_eq!(scratch.json("repack a.tar --to out").exits(0).only()["verdict"], "invalid");
    assert_eq!(scratch.audit("out/a.zip")["verdict"], "invalid");
}

#[test]
fn keep_last_gives_what_tar_would_unpack() {
    let scratch = Scratch::new();
    let entries: [(_, &[u8], _); 7] = [
        (Regular, b"a", "old"),
        (Link, b"first", "a"),
        (Link, b"second", "a"),
        (Link, b"replaced", "a"),
        (Regular, b"a", "newer"),
        (Link, b"third", "a"),
        (Regular, b"replaced", "own"),
    ];
    scratch.write("a.tar", odd_tar(&entries)).json("repack a.tar --to out --keep-last").exits(0);
    let expected =
        [("a", "newer"), ("first", "old"), ("replaced", "own"), ("second", "old"), ("third", "newer")];
    assert_eq!(sorted(scratch.unzipped("out/a.zip")), packing::files(&expected));
    let other = &scratch.receipt("out/a.zip")["omitted"][0];
    assert_eq!((&other["path"], &other["blake3"]), (&json!("a"), &json!(packing::hex("blake3", b"old"))));
    scratch.json("verify out").exits(0);
}

#[test]
fn equal_members_of_one_name_need_no_option() {
    let scratch = Scratch::new();
    scratch.write(
        "a.tar",
        odd_tar(&[(Regular, b"a", "x"), (Link, b"b", "a"), (Regular, b"a", "x"), (Link, b"a", "a")]),
    );
    scratch.json("repack a.tar --to out").exits(0);
    assert_eq!(sorted(scratch.unzipped("out/a.zip")), packing::files(&[("a", "x"), ("b", "x")]));
}

#[test]
fn a_salvaged_zip_stays_damaged_without_its_receipt() {
    let files = [plain("saved"), vec![("scan".into(), noise(1, 300_000))]].concat();
    let (tar, gzip) = (packing::tar(&files), packing::archive("tar.gz", &files));
    for (name, source) in
        [("a.tar", &tar[..200_000]), ("a.tar.gz", &gzip[..200_000]), ("a.tar.gz", &gzip[..gzip.len() - 3])]
    {
        let scratch = Scratch::new();
        scratch.write(name, source);
        let command = format!("repack {name} --to out --keep-damaged");
        assert_eq!(scratch.json(&command).exits(0).only()["verdict"], "damaged");
        assert_eq!(scratch.json(&command).exits(0).only()["outcome"], "done-before");
        scratch.json(&format!("repack {name} --to out")).exits(1);
        let saved = scratch.unzipped("out/a.zip");
        assert!(saved[0] == files[0] && files[1].1.starts_with(&saved[1].1) && saved[1].1.len() > 100_000);
        assert_eq!(scratch.audit("out/a.zip")["verdict"], "damaged");
        scratch.sh("cp out/a.zip alone.zip");
        assert_eq!(findings(&scratch.audit("alone.zip"), "error"), ["migrated-damaged"]);
        scratch.json("repack alone.zip --to again --recompress").exits(1);
        scratch.json("repack alone.zip --to again --recompress --keep-damaged").exits(0);
        scratch.sh("rm again/*.json");
        assert_eq!(scratch.audit("again/alone.zip")["verdict"], "damaged");
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_jobs() {
    const CHUNK: usize = 4 << 20;
    let text = |length| b"Baptisms, marriages and burials.\n".repeat(length / 33 + 1)[..length].to_vec();
    let files: Files = vec![
        ("noise".into(), noise(1, 2 * CHUNK + 5)),
        ("small".into(), text(100)),
        ("text".into(), text(2 * CHUNK)),
        ("noise-then-text".into(), [noise(2, 2 * CHUNK), text(CHUNK + 1)].concat()),
        ("text-then-noise".into(), [text(CHUNK), noise(3, 70_000)].concat()),
        ("empty".into(), Vec::new()),
    ];
    let scratch = Scratch::new();
    scratch.package("a.tar", &files);
    for jobs in [1, 5] {
        scratch.json(&format!("repack a.tar --to {jobs} --jobs {jobs}")).exits(0);
    }
    let zip = scratch.read("1/a.zip");
    assert!(zip == scratch.read("5/a.zip") && scratch.unzipped("1/a.zip") == files);
    assert!(zip.len() < 4 * CHUNK + 200_000, "{}", zip.len());
    assert!(!zip[zip.len() - 100..].windows(4).any(|bytes| bytes == b"PK\x06\x06"), "Zip64 is not needed");
}

#[test]
fn zips_are_taken_only_on_request_and_a_wacz_never() {
    let scratch = Scratch::new();
    scratch.package("in/a.zip", &payload()).write("in/b.wacz", packing::zip(&payload()));
    assert_eq!(
        scratch.json("repack in --to out").exits(0).each("outcome"),
        ["in/a.zip skipped", "in/b.wacz skipped"]
    );
    let ran = scratch.json("repack in --to out --recompress --smallest").exits(0);
    assert_eq!(ran.each("outcome"), ["in/a.zip repacked", "in/b.wacz skipped"]);
    assert_eq!(scratch.unzipped("out/a.zip"), payload());
    scratch.json("repack in/a.zip --to in --recompress").exits(1);
    assert_eq!(scratch.read("in/a.zip"), packing::zip(&payload()));
}

#[test]
fn a_dry_run_foresees_the_outcome_and_writes_nothing() {
    let scratch = Scratch::new();
    scratch.package("in/a.tar", &heavy_bag(50_000)).write("in/b.tar", odd_tar(&[(Regular, b"../b", "x")]));
    scratch.write("in/misnamed.tar", packing::zip(&payload()));
    let plan = scratch.json("repack in --to out --dry-run").exits(1);
    assert_eq!(plan.each("outcome"), ["in/a.tar planned", "in/b.tar refused", "in/misnamed.tar planned"]);
    assert!(!scratch.path("out").exists() && !scratch.ledger().exists());
    assert_eq!(scratch.json("repack in --to out").exits(1).each("output"), plan.each("output"));
    let needed = scratch.read("out/a.zip").len() + scratch.read("out/a.zip.receipt.json").len();
    assert!(plan.packages()[0]["output_size"].as_u64().unwrap() >= needed as u64);
}

#[test]
fn the_root_is_lifted_and_the_name_comes_from_the_identifier() {
    let scratch = Scratch::new();
    let files = packing::data_package(&payload(), json!({ "name": "a", "id": "../ark:/1/2" }));
    scratch.package("in/a.tar", &packing::under("wrapper", &files)).package("in/b.tar", &payload());
    let ran = scratch.json("repack in --to out --strip-root --name-by-id").exits(1);
    says(&ran.packages()[1], "no identifier");
    let written = scratch.tree("out");
    assert!(written.len() == 2 && written[0].contains("ark") && !written[0].contains('/'), "{written:?}");
    let zip = format!("out/{}", written[0]);
    assert_eq!(scratch.unzipped(&zip), files);
    assert_eq!(scratch.receipt(&zip)["members"][0]["source_path"], "wrapper/datapackage.json");
    assert_eq!(scratch.json("verify out").exits(0).only()["verdict"], "intact");
    scratch.json(&format!("compare in/a.tar {zip}")).exits(0);
}

#[test]
fn names_are_converted_on_request() {
    let scratch = Scratch::new();
    scratch.write("a.tar", odd_tar(&[(Regular, b"caf\xe9", "x")]));
    scratch.json("repack a.tar --to out --name-encoding latin1").exits(0);
    assert_eq!(scratch.unzipped("out/a.zip"), packing::files(&[("café", "x")]));
    assert_eq!(scratch.receipt("out/a.zip")["members"][0]["source_path"], json!({ "hex": "636166e9" }));
    scratch.json("verify out").exits(0);
    scratch.json("compare a.tar out/a.zip --name-encoding latin1").exits(0);
    scratch.write("b.tar", odd_tar(&[(Regular, b"caf\xe9", "x"), (Regular, "café".as_bytes(), "y")]));
    says(&scratch.json("repack b.tar --to out --name-encoding latin1").exits(1).only(), "two different");
}

#[test]
fn converting_names_never_breaks_a_link() {
    let (scratch, mut builder) = (Scratch::new(), tar::Builder::new(Vec::new()));
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(Symlink);
    header.set_size(0);
    header.set_link_name_literal(b"caf\xe9").unwrap();
    builder.append_data(&mut header, "link", &[][..]).unwrap();
    builder.get_mut().extend(odd_tar(&[(Regular, b"caf\xe9", "x")]));
    scratch.write("a.tar", builder.get_ref());
    says(&scratch.json("repack a.tar --to out --name-encoding latin1").exits(1).only(), "would break");
    scratch.json("repack a.tar --to out").exits(0);
    assert_eq!(scratch.unzipped("out/a.zip")[0].1, b"caf\xe9");
}

#[test]
fn outside_records_are_checked_and_then_named_as_stale() {
    let (scratch, tar) = (Scratch::new(), packing::tar(&payload()));
    scratch
        .write("in/a.tar", &tar)
        .write("in/a.tar.md5", packing::checksum_list("md5", &vec![("a.tar".into(), tar)]));
    for _ in 0..2 {
        holds(&scratch.words("repack in --to out").exits(0).stdout, "Still naming an old container: ");
    }
    scratch.package("in/a.tar", &plain("other"));
    assert_eq!(scratch.json("repack in --to other --no-ledger").exits(1).only()["verdict"], "damaged");
}

#[test]
fn nothing_is_written_into_a_package() {
    let scratch = Scratch::new();
    scratch.package("bag", &bag("one"));
    let before = scratch.tree("bag");
    for command in [
        "repack bag --to bag/out",
        "pack bag --to bag/out",
        "extract bag --to bag/out",
        "verify bag --ledger bag/l",
    ] {
        holds(&scratch.words(command).exits(2).stderr, "inside this package");
    }
    assert_eq!(scratch.tree("bag"), before);
}
