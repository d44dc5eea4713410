//! METS as E-ARK, Archivematica and the Finnish national service write it.

use serde_json::json;

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, Files, files, hex},
        payload,
    },
};

const METS: &str = "METS.xml";
const PREMIS_2: &str = "info:lc/xmlns/premis-v2";
const PREMIS_3: &str = "http://www.loc.gov/premis/v3";

fn document(body: &str) -> String {
    format!(
        r#"<m:mets xmlns:m="http://www.loc.gov/METS/" xmlns:x="http://www.w3.org/1999/xlink" OBJID="object" LABEL="A &amp; B">{body}</m:mets>"#
    )
}

fn technical(id: &str, premis: &str, bytes: &[u8]) -> String {
    let fixity = format!(
        "<fixity><messageDigestAlgorithm>SHA-256</messageDigestAlgorithm><messageDigest>\n{}\n</messageDigest></fixity><size>{}</size>",
        hex("sha256", bytes),
        bytes.len()
    );
    format!(
        r#"<m:techMD ID="{id}"><m:mdWrap><m:xmlData><object xmlns="{premis}"><objectCharacteristics>{fixity}</objectCharacteristics><originalName>old</originalName></object></m:xmlData></m:mdWrap></m:techMD>"#
    )
}

fn file(attributes: &str, href: &str) -> String {
    format!(
        r#"<m:fileSec><m:fileGrp><m:file {attributes}><m:FLocat x:href="{href}"/></m:file></m:fileGrp></m:fileSec>"#
    )
}

fn checksum(bytes: &[u8]) -> String {
    format!(r#"CHECKSUMTYPE="MD5" CHECKSUM="{}""#, hex("md5", bytes).to_uppercase())
}

fn of_one_file(premis: &str, href: &str, bytes: &[u8]) -> String {
    let deleted = r#"<m:fileSec><m:fileGrp USE="deleted"><m:file ID="gone"/></m:fileGrp></m:fileSec>"#;
    document(&format!(
        r#"<m:amdSec ID="amd">{}</m:amdSec>{}{deleted}"#,
        technical("t", premis, bytes),
        file(r#"ADMID="amd""#, href)
    ))
}

fn package() -> Files {
    packing::mets(&payload(), "box-1", "Letters")
}

#[test]
fn e_ark_with_a_representation_and_a_metadata_file() {
    let inner = packing::under("representations/r1", &package());
    let body = format!(
        r#"<m:dmdSec><m:mdRef x:href="metadata/ead.xml" {}/></m:dmdSec>{}<m:structMap><m:div><m:mptr x:href="{}"/></m:div></m:structMap>"#,
        checksum(b"<ead/>"),
        file(&checksum(&inner[0].1), &inner[0].0),
        inner[0].0
    );
    let sound = [files(&[(METS, &document(&body)), ("metadata/ead.xml", "<ead/>")]), inner].concat();
    let report = audit("p.tar.gz", &sound);
    assert_eq!([&report.intact().verified(3, 3).0["id"], &report.0["title"]], ["object", "A & B"]);
    for name in ["metadata/ead.xml", "representations/r1/two.txt"] {
        audit("p.zip", &spoiled(&sound, name)).is("damaged", &[&format!("checksum-mismatch {name}")]);
    }
    audit("p.zip", &without(&sound, "representations/r1/METS"))
        .is("damaged", &["member-missing representations/r1/METS.xml"]);
}

#[test]
fn archivematica_fixity_is_reached_through_its_section() {
    for premis in [PREMIS_2, PREMIS_3] {
        let mets = of_one_file(premis, "objects/a.txt", b"abc");
        let aip = |content| {
            packing::bag(
                &files(&[
                    ("METS.1234.xml", &mets),
                    ("objects/a.txt", content),
                    ("objects/old/METS.xml", &mets),
                ]),
                &["sha512"],
                "",
            )
        };
        assert_eq!(audit("p.7z", &aip("abc")).intact().0["standards"], json!(["mets", "bagit"]));
        audit("p.7z", &aip("abd"))
            .is("damaged", &["checksum-mismatch data/objects/a.txt"])
            .says("it matches manifest-sha512.txt, but not data/METS.1234.xml");
    }
}

#[test]
fn a_pointer_file_covers_the_container() {
    let (scratch, archive) = (Scratch::new(), packing::seven_z(&sample()));
    scratch.write("pointer.1234.xml", of_one_file(PREMIS_3, "/var/aips/p-1234.7z", &archive));
    Audited(scratch.write("p-1234.7z", archive).audit("p-1234.7z")).intact();
    Audited(scratch.package("p-1234.7z", &with(&sample(), "README", "New.")).audit("p-1234.7z"))
        .is("damaged", &["checksum-mismatch"])
        .says("packed anew");
}

#[test]
fn the_finnish_service_lists_technical_sections() {
    let body = format!(
        r#"<m:amdSec>{}{}</m:amdSec>{}{}"#,
        technical("a", PREMIS_2, b"abc"),
        technical("b", PREMIS_2, b"def"),
        file(r#"ADMID="event a""#, "file://data/a"),
        file(r#"ADMID="b event""#, "file://data/b")
    );
    let sound = files(&[
        ("mets.xml", &document(&body)),
        ("signature.sig", "signed"),
        ("data/a", "abc"),
        ("data/b", "def"),
    ]);
    audit("p.tar", &sound).intact().verified(2, 2);
    audit("p.tar", &spoiled(&sound, "data/b")).is("damaged", &["checksum-mismatch data/b"]);
}

#[test]
fn hrefs_in_every_spelling() {
    let spellings = [
        ("file://./d/a b", "d/a b"),
        ("file:d/a%20b", "d/a b"),
        ("./d%2Fa+b", "d/a b"),
        ("d/a+b", "d/a+b"),
        ("d/a&amp;b", "d/a&b"),
        ("d/100%25", "d/100%25"),
    ];
    for (href, name) in spellings {
        audit("p", &files(&[(METS, &document(&file(&checksum(b"abc"), href))), (name, "abc")])).intact();
    }
    audit("p", &files(&[(METS, &document(&file(&checksum(b"abc"), "https://example.org/a")))]))
        .has("unverified", "content-elsewhere");
    audit("p", &files(&[(METS, &document(&file(&checksum(b"abc"), "../a")))]))
        .is("invalid", &["unsafe-path"]);
}

#[test]
fn documents_as_people_save_them() {
    for bytes in as_saved(&text(&package(), METS)) {
        assert_eq!(audit("p", &with(&package(), METS, bytes)).intact().0["title"], "Letters");
    }
    let declared =
        text(&package(), METS).replace("UTF-8", "ISO-8859-1").replace("Letters", "Häme &#x26; Savo");
    assert_eq!(
        audit(
            "p",
            &with(&package(), METS, Vec::from_iter(declared.chars().map(|character| character as u8)))
        )
        .intact()
        .0["title"],
        "Häme & Savo"
    );
}

#[test]
fn a_missing_end_tag_is_noticed_and_the_files_are_still_checked() {
    audit("p", &edited(&package(), METS, "</mets>", "")).is("invalid", &["record-malformed"]).verified(2, 2);
    audit("p", &edited(&package(), METS, "loc.gov/METS", "example.org"))
        .is("invalid", &["record-malformed"])
        .verified(0, 2);
}

#[test]
fn an_unknown_algorithm_leaves_its_files_unverified() {
    audit("p", &edited(&package(), METS, "SHA-256", "HAVAL"))
        .has("unverified", "unknown-algorithm")
        .verified(0, 2);
}
