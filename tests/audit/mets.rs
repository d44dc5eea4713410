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

pub const METS: &str = "METS.xml";
const PREMIS_2: &str = "info:lc/xmlns/premis-v2";
pub const PREMIS_3: &str = "http://www.loc.gov/premis/v3";

pub fn document(body: &str) -> String {
    format!(
        r#"<m:mets xmlns:m="http://www.loc.gov/METS/" xmlns:x="http://www.w3.org/1999/xlink" OBJID="object" LABEL="A &amp; B">{body}</m:mets>"#
    )
}

pub fn technical(id: &str, premis: &str, bytes: &[u8]) -> String {
    let fixity = format!(
        "<fixity><messageDigestAlgorithm>SHA-256</messageDigestAlgorithm><messageDigest>\n{}\n</messageDigest></fixity><size>{}</size>",
        hex("sha256", bytes),
        bytes.len()
    );
    format!(
        r#"<m:techMD ID="{id}"><m:mdWrap><m:xmlData><object xmlns="{premis}"><objectCharacteristics>{fixity}</objectCharacteristics><originalName>old</originalName></object></m:xmlData></m:mdWrap></m:techMD>"#
    )
}

pub fn file(attributes: &str, href: &str) -> String {
    format!(
        r#"<m:fileSec><m:fileGrp><m:file {attributes}><m:FLocat x:href="{href}"/></m:file></m:fileGrp></m:fileSec>"#
    )
}

pub fn checksum(bytes: &[u8]) -> String {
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

#[test]
fn a_file_element_that_is_overwritten_by_zeros_does_not_hide_its_loss() {
    let (kept, lost) = (file(&checksum(b"abc"), "a"), file(&checksum(b"def"), "b"));
    let mets = document(&format!("{}{kept}", "\0".repeat(lost.len())));
    audit("p", &files(&[(METS, &mets), ("a", "abc")])).is("invalid", &["record-malformed"]).says("U+0000");
    // What follows the flaw is still checked.
    audit("p", &files(&[(METS, &mets), ("a", "abd")])).has("damaged", "checksum-mismatch a");
}

/// A package of one sound file, with this text before, inside and after the root of its METS.
fn around_one_file([prolog, body, epilog]: [&str; 3]) -> Files {
    let root = document(&format!("{}{body}", file(&checksum(b"abc"), "a")));
    files(&[(METS, &format!("{prolog}{root}{epilog}")), ("a", "abc")])
}

#[test]
fn xml_that_is_not_well_formed_is_malformed() {
    let prologs = [
        "text",
        " <?xml version='1.0'?>",
        "<?xml encoding='UTF-8'?>",
        "<?xml version='1.0' encodinf='UTF-8'?>",
        "<?xml version='1.p'?>",
        "<?xml version='1.0' encoding='UTF)8'?>",
        "<?xml version='1.0' standalone='np'?>",
        "<?XML version='1.0'?>",
        "<!DOCTYPE a><!DOCTYPE a>",
        "<![CDATA[]]>",
    ];
    let bodies = [
        "\u{1}",
        "\u{ffff}",
        "]]>",
        "a & b",
        "&nbsp;",
        "&#0;",
        "&#x1f;",
        "&#xd800;",
        "<!-- \0 -->",
        "<!-- a -- b -->",
        "<!-- a --->",
        "<![CDATA[\0]]>",
        "<?1?>",
        "<!DOCTYPE a>",
        "<1a/>",
        "<a$/>",
        "< a/>",
        "<n:a/>",
        "<a b/>",
        "<a b=c/>",
        "<a 1=''/>",
        "<a b='' b=''/>",
        "<a b=''c=''/>",
        "<a b='<'/>",
        "<a b='&'/>",
        "<a b='&c;'/>",
        "<a b='\0'/>",
    ];
    let epilogs = ["text", "\0\0", "&amp;", "<a/>", &document("")];
    let mut cases = Vec::from(prologs.map(|prolog| [prolog, "", ""]));
    cases.extend(bodies.map(|body| ["", body, ""]));
    cases.extend(epilogs.map(|epilog| ["", "", epilog]));
    cases.push(["<!DOCTYPE a [<!-- <!ENTITY e 'x'> --><!ENTITY % e 'x'>]>", "&e;", ""]);
    for case in cases {
        println!("{case:?}");
        audit("p", &around_one_file(case)).is("invalid", &["record-malformed"]).verified(1, 1);
    }
}

#[test]
fn rare_but_well_formed_xml_passes() {
    for case in [
        ["<?xml version='1.0' encoding='utf-8' standalone='no' ?>\n<?xml-stylesheet href='a'?>", "", ""],
        ["<!-- - -->", "<!---->", "\r\n<!-- end --><?done?>\n"],
        ["<?xml version='1.1'?>", "&#1;", ""],
        ["", "<ä-1.b\n_c = '>\"&#x9;&lt;' xml:lang='fi'></ä-1.b >", ""],
        ["", "]] > \u{85}\u{fffd}\u{1f4dc}&#x1F4DC;<![CDATA[<&]]]>", ""],
        ["<!DOCTYPE a [<!ENTITY e 'x &f;'><!ENTITY f \"]>'\">]>", "<a b='&e;'>&e;</a>", ""],
        ["<!DOCTYPE a SYSTEM 'a.dtd'>", "<m:xmlData>&nbsp;</m:xmlData>", ""],
        ["<!DOCTYPE a [<!ENTITY % p SYSTEM 'p'> %p;]>", "<a b='&nbsp;'/>", ""],
    ] {
        println!("{case:?}");
        audit("p", &around_one_file(case)).intact().warns(&[]);
    }
}

#[test]
fn declared_entities_are_expanded_or_said() {
    let mets = format!(
        "<!DOCTYPE mets [<!ENTITY folder 'd&amp;e'>]>{}",
        document(&file(&checksum(b"abc"), "&folder;/a"))
    );
    audit("p", &files(&[(METS, &mets), ("d&e/a", "abc")])).intact();
    for definition in ["SYSTEM 'more.xml'", "'<m:fileSec/>'"] {
        let prolog = format!("<!DOCTYPE mets [<!ENTITY more {definition}>]>");
        audit("p", &around_one_file([&prolog, "&more;", ""])).is("unverified", &[]).says("not expanded");
    }
}

#[test]
fn embedded_content_is_checked() {
    let places = [
        "<m:fileSec><m:fileGrp><m:file ATTRIBUTES><m:FContent>DATA</m:FContent></m:file></m:fileGrp></m:fileSec>",
        "<m:file><m:file ATTRIBUTES><m:FContent>DATA</m:FContent></m:file></m:file>",
        "<m:dmdSec><m:mdWrap ATTRIBUTES>DATA</m:mdWrap></m:dmdSec>",
        "<m:amdSec><m:techMD><m:mdWrap ATTRIBUTES>DATA</m:mdWrap></m:techMD></m:amdSec>",
        "<m:amdSec><m:rightsMD><m:mdWrap ATTRIBUTES>DATA</m:mdWrap></m:rightsMD></m:amdSec>",
    ];
    let right = format!(r#"SIZE="5" {}"#, checksum(b"hello"));
    for place in places {
        let audited = |attributes: &str, base64: &str| {
            let data = format!("<m:binData>{base64}</m:binData>");
            let section = format!("<m:amdSec>{}</m:amdSec>", technical("t", PREMIS_3, b"hello"));
            let body = section + &place.replace("ATTRIBUTES", attributes).replace("DATA", &data);
            audit("p", &around_one_file(["", &body, ""]))
        };
        for base64 in ["aGVsbG8=", "\n aGV&#13;\n s<![CDATA[bG]]>8\n"] {
            audited(&right, base64).intact();
        }
        audited("", "anything?").intact();
        audited(r#"ADMID="t""#, "aGVsbG8=").intact();
        audited(r#"ADMID="t""#, "aGVsbG4=").is("damaged", &["checksum-mismatch"]);
        audited(&right, "aGVsbG4=").is("damaged", &["checksum-mismatch"]);
        audited(&right, "aGV?sbG8=").is("damaged", &["checksum-mismatch"]).says("not Base64");
        audited(&right, "").is("damaged", &["size-mismatch"]);
        audited(r#"SIZE="6""#, "aGVsbG8=").is("damaged", &["size-mismatch"]);
    }
}

#[test]
fn long_embedded_content_is_hashed_across_pieces() {
    let lines = format!("{}\r\n", "YWJj".repeat(19)).repeat(3000);
    let wrap = format!(
        "<m:mdWrap {}><m:binData> {lines}</m:binData></m:mdWrap>",
        checksum("abc".repeat(19 * 3000).as_bytes())
    );
    audit("p", &around_one_file(["", &wrap, ""])).intact();
}
