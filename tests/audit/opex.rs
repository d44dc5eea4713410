//! OPEX: the records of files, of folders and of PAX assets, in packages and outside them.

use serde_json::json;

use crate::{
    check::*,
    support::{
        Scratch, findings,
        packing::{self, Files, files, opex_fixity, opex_record, under},
        payload,
    },
};

const TOP: &str = "box.opex";
const SECOND: &str = "two.txt";
const SIDECAR: &str = "two.txt.opex";
const MISMATCH: &str = "checksum-mismatch two.txt";
const PAGE: &str = "Representation_Preservation/page.tif";

fn sound() -> Files {
    packing::opex(&payload(), "box", "ark:/1/2", "Letters")
}

fn fixities(entries: &str) -> Vec<u8> {
    opex_record(&format!("<Transfer><Fixities>\n{entries}</Fixities></Transfer>"))
}

fn titled(title: &str) -> Vec<u8> {
    opex_record(&format!("<Properties><Title>{title}</Title></Properties>"))
}

/// One file and its record.
fn pair(name: &str, bytes: &[u8]) -> Files {
    vec![(name.into(), bytes.into()), (format!("{name}.opex"), fixities(&opex_fixity("", bytes)))]
}

/// A PAX folder with one page, and its record.
fn asset() -> Files {
    let manifest = format!(
        "<Manifest><Files><File size=\"4\">{PAGE}</File></Files>\
         <Folders><Folder>Representation_Preservation</Folder></Folders></Manifest>"
    );
    let transfer =
        format!("<Transfer>{manifest}<Fixities>{}</Fixities></Transfer>", opex_fixity(PAGE, b"page"));
    with(&under("a.pax", &files(&[(PAGE, "page")])), "a.pax.opex", opex_record(&transfer))
}

#[test]
fn any_container_and_any_name_of_the_top_folder_will_do() {
    let plain = containers().chain(["box".into()]).map(|name| (name, sound()));
    let wrapped = ["box", "renamed", "a/b"].map(|folder| ("p.zip".into(), under(folder, &sound())));
    for (name, files) in plain.chain(wrapped) {
        let report = audit(&name, &files);
        report.intact().warns(&[]).verified(2, 2);
        let shown = ["standards", "id", "title"].map(|key| report.0[key].clone());
        assert_eq!(json!(shown), json!([["opex"], "ark:/1/2", "Letters"]), "{name}");
    }
}

#[test]
fn what_is_recorded_must_match_and_be_there() {
    let report = audit("p", &spoiled(&sound(), SECOND));
    assert_eq!(report.is("damaged", &[MISMATCH]).values("checksum-mismatch", "record"), [SIDECAR]);
    audit("p", &without(&sound(), SECOND))
        .is("damaged", &["member-missing two.txt", "member-missing two.txt.opex"]);
    audit("p", &without(&sound(), "letters/")).is("damaged", &["member-missing letters"]);
    audit("p", &edited(&sound(), TOP, "size=\"12\"", "size=\"13\""))
        .is("damaged", &["size-mismatch two.txt"]);
    audit("p", &with(&sound(), "new", "x")).is("unverified", &[]).warns(&["no-checksum new"]);
    audit("p", &with(&sound(), SIDECAR, titled("Two"))).is("unverified", &[]).verified(1, 2);
    audit("p", &with(&sound(), "lost.opex", titled("Lost"))).is("damaged", &["member-missing lost"]);

    let wrong_md5 = format!("<Fixities><Fixity type=\"MD5\" value=\"{}\"/>", "ab".repeat(16));
    audit("p", &edited(&sound(), SIDECAR, "<Fixities>", &wrong_md5)).is("damaged", &[MISMATCH]);
}

#[test]
fn names_are_taken_as_they_are() {
    let payload = files(&[("~$draft.doc", "2"), ("R&D ", "3"), ("a%20b", "4")]);
    let mut package = packing::opex(&payload, "box", "i", "t");
    audit("p", &package).intact().warns(&[]).verified(3, 3);
    package.extend(under("box", &packing::opex(&payload, "box", "j", "inner")));
    let package = edited(&package, TOP, "<Folders>", "<Folders><Folder>\n  box\n</Folder>");
    assert_eq!(audit("p", &package).intact().0["title"], "t");
    audit("box.zip", &under("box", &pair("box", b"1"))).intact();
}

#[test]
fn the_top_folder_describes_the_package_even_without_a_manifest() {
    let properties = "<Properties><Title>A &amp; B</Title><Description>Text</Description><Identifiers>\
        <Identifier type=\"code\">MS 1</Identifier></Identifiers></Properties>\
        <DescriptiveMetadata><Title>No</Title><Fixity/></DescriptiveMetadata>";
    let package = with(&with(&sound(), TOP, opex_record(properties)), "a.opex", titled("Of a file"));
    for name in ["box", "renamed", "p.zip"] {
        let scratch = Scratch::new();
        let report = scratch.package(name, &with(&package, "a", "")).audit(name);
        assert_eq!([&report["title"], &report["id"], &report["verdict"]], ["A & B", "MS 1", "unverified"]);
        let shown = scratch.fonds(&["show", name]).stdout;
        assert!(shown.contains("Text") && shown.contains("code"), "{shown}");
    }
}

#[test]
fn paths_lead_into_a_pax_folder_but_not_into_an_archive() {
    let package = [sound(), asset()].concat();
    assert_eq!(audit("p", &package).intact().verified(3, 3).0["title"], "Letters");
    let page = format!("a.pax/{PAGE}");
    audit("p.zip", &spoiled(&package, &page)).is("damaged", &[&format!("checksum-mismatch {page}")]);
    audit("p", &without(&package, "a.pax/")).has("damaged", &format!("member-missing {page}"));

    let inner = opex_fixity(PAGE, b"page");
    let package = with(&sound(), "a.pax.zip.opex", fixities(&inner));
    audit("p", &package).is("damaged", &["member-missing a.pax.zip"]);
    let package = with(&package, "a.pax.zip", "zip");
    audit("p", &package).is("unverified", &[]).warns(&["no-checksum a.pax.zip"]);
    audit("p", &with(&package, "a.pax.zip.opex", fixities(&(inner + &opex_fixity("", b"zip"))))).intact();
}

#[test]
fn a_bad_record_is_reported_at_its_line_and_spoils_nothing_else() {
    let cases = [
        (SIDECAR, "value=\"", "value=\"z", "record-malformed"),
        (SIDECAR, "value=", "digest=", "record-malformed"),
        (SIDECAR, "<Fixity ", "<fixity ", "record-malformed"),
        (SIDECAR, "<Fixity ", "<Fixity path=\"../x\" ", "unsafe-path"),
        (SIDECAR, "</Fixities>", "</Fix>", "record-malformed"),
        (SIDECAR, "OPEXMetadata", "html", "record-malformed"),
        (TOP, "size=\"12\"", "size=\"-1\"", "record-malformed"),
        (TOP, ">two.txt<", "><", "record-malformed"),
        (TOP, ">two.txt<", ">/two.txt<", "unsafe-path"),
        (TOP, "<Transfer>", "<Transfer", "record-malformed"),
    ];
    for (record, from, to, code) in cases {
        let before = text(&sound(), record);
        let line = before[..position(before.as_bytes(), from)].matches('\n').count() + 1;
        let report = audit("p", &spoiled(&edited(&sound(), record, from, to), "letters/one.txt"));
        report.is("damaged", &["checksum-mismatch letters/one.txt", code]);
        assert_eq!(
            json!([report.values(code, "record"), report.values(code, "line")]),
            json!([[record], [line]])
        );
    }
    audit("p", &with(&sound(), TOP, "")).is("invalid", &["record-malformed"]).verified(2, 2);
}

#[test]
fn the_form_of_a_record_changes_nothing() {
    let digest = packing::hex("sha256", &payload()[1].1);
    for record in [TOP, SIDECAR] {
        let plain = text(&sound(), record);
        let prefixed = plain.replace('<', "<o:").replace("<o:/", "</o:").replace("xmlns", "xmlns:o");
        let versions = ["v1.0", "v1.1"].map(|version| plain.replace("v1.2", version));
        let variants = [prefixed, plain.replace(&digest, &digest.to_uppercase())].into_iter().chain(versions);
        for bytes in as_saved(&plain).into_iter().chain(variants.map(Vec::from)) {
            assert_eq!(audit("p", &with(&sound(), record, bytes)).intact().warns(&[]).0["title"], "Letters");
        }
    }
    audit("p", &edited(&sound(), SIDECAR, "v1.2", "v9")).intact().warns(&["record-tolerated"]);
}

#[test]
fn a_bag_may_hold_opex_but_an_ocfl_object_only_stores_it() {
    for folder in ["", "box/"] {
        let payload =
            spoiled(&sound(), SECOND).into_iter().map(|(name, bytes)| (format!("{folder}{name}"), bytes));
        let report = audit("p", &packing::bag(&payload.collect(), &["md5"], ""));
        report.has("damaged", &format!("checksum-mismatch data/{folder}two.txt"));
    }
    audit("p", &packing::ocfl(&without(&sound(), "letters/"), "id")).intact();
}

#[test]
fn records_of_files_need_no_record_of_a_folder() {
    for name in ["p", "p.zip", "p.tar.gz"] {
        let package = [pair(SECOND, b"2"), asset()].concat();
        assert_eq!(audit(name, &package).intact().verified(2, 2).0["standards"], json!(["opex"]));
        audit(name, &spoiled(&package, SECOND)).is("damaged", &[MISMATCH]);
    }
}

#[test]
fn a_record_beside_an_archive_covers_its_bytes_or_its_members() {
    let zip = |content| Scratch::new().package("a.zip", &files(&[(PAGE, content)])).read("a.zip");
    for path in ["", PAGE] {
        let scratch = Scratch::new();
        let recorded = if path.is_empty() { zip("page") } else { b"page".into() };
        scratch
            .write("c/a.pax.zip", zip("page"))
            .write("c/a.pax.zip.opex", fixities(&opex_fixity(path, &recorded)));
        for named in ["c", "c/a.pax.zip"] {
            assert_eq!(Audited(scratch.audit(named)).intact().warns(&[]).0["standards"], json!(["opex"]));
        }
        assert_eq!(scratch.write("c/a.pax.zip", zip("rage")).audit("c")["verdict"], "damaged");
        scratch.sh("rm c/a.pax.zip");
        assert_eq!(scratch.audit("c")["verdict"], "missing");
    }
}

#[test]
fn a_loose_file_is_held_to_its_record() {
    let scratch = Scratch::new();
    scratch.package(
        "c",
        &[pair(SECOND, b"2"), pair("~lost", b"3"), pair("~lost.tif", b"5"), pair("x.txt", b"4"), asset()]
            .concat(),
    );
    scratch.package("c/p.zip", &sample());
    assert_eq!(scratch.json("verify c").exits(0).each("verdict"), ["c/p.zip intact"]);

    scratch.write("c/two.txt", "3").write(&format!("c/a.pax/{PAGE}"), "rage").sh("rm c/~lost");
    scratch.write("c/x.txt.opex", fixities("<Fixity/>"));
    let ran = scratch.json("verify c --no-ledger").exits(1);
    let page = format!("c/a.pax/{PAGE} damaged");
    let expected = [&page, "c/p.zip intact", "c/two.txt damaged", "c/x.txt invalid", "c/~lost missing"];
    let mut rows = ran.each("verdict");
    rows.sort();
    assert_eq!(rows, expected);
    assert_eq!(scratch.audit("c/two.txt")["verdict"], "damaged");
    assert_eq!(findings(&scratch.audit("c/x.txt"), "error"), ["record-malformed"]);

    scratch.package("c", &edited(&asset(), "a.pax.opex", "</Transfer>", ""));
    let rows = scratch.json("verify c --no-ledger").each("verdict");
    assert!(rows.contains(&format!("c/a.pax/{PAGE} invalid")), "{rows:?}");
}
