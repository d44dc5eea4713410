//! METS 2, and METS as DSpace, Goobi, Rosetta and HathiTrust write it.

use crate::{
    check::*,
    mets::{METS, PREMIS_3, checksum, document, file, technical},
    support::packing::{self, Files, files, hex},
};

fn pointer(attributes: &str) -> String {
    format!("<m:structMap><m:div><m:mptr {attributes}/></m:div></m:structMap>")
}

fn with_one_file(body: &str) -> Files {
    files(&[(METS, &document(&format!("{body}{}", file(&checksum(b"abc"), "a")))), ("a", "abc")])
}

#[test]
fn a_pointer_may_lead_to_another_package() {
    for attributes in [
        r#"LOCTYPE="URL" x:href="ITEM@123-4.zip""#,
        r#"LOCTYPE="HANDLE" x:href="123/4""#,
        r#"x:href="hdl:123/4""#,
        r#"x:href="../series/mets.xml""#,
    ] {
        audit("p.zip", &with_one_file(&pointer(attributes))).intact().warns(&[]);
        let collection = files(&[("mets.xml", &document(&pointer(attributes)))]);
        audit("p.zip", &collection).intact();
        audit("p.zip", &with(&collection, "logo.png", "logo")).has("unverified", "no-checksum");
    }
    let manifest_only = with_one_file(&pointer(r#"x:href="ITEM@123-4.xml""#));
    audit("p.zip", &edited(&manifest_only, METS, "OBJID", r#"TYPE="DSpace COLLECTION" OBJID"#)).intact();
    audit("p.zip", &manifest_only).is("damaged", &["member-missing ITEM@123-4.xml"]);
    audit("p.zip", &files(&[(METS, &document(""))])).has("unverified", "no-checksum");
}

#[test]
fn a_pointer_into_the_package_must_find_its_file() {
    for (location_type, href) in [("URN", "representations/1/METS.xml"), ("URL", "representations/1.zip")] {
        let lost = pointer(&format!(r#"LOCTYPE="{location_type}" x:href="{href}""#));
        audit("p.zip", &with_one_file(&lost)).is("damaged", &[&format!("member-missing {href}")]);
    }
}

#[test]
fn a_shallow_representation_is_not_intact() {
    const INNER: &str = "representations/1/METS.xml";
    for href in ["https://example.org/1.tif", "file:///data/scans/1.tif"] {
        let inner = document(&file(&checksum(b"scan"), href));
        let package = with(&with_one_file(&file(&checksum(inner.as_bytes()), INNER)), INNER, &inner);
        audit("p.zip", &package).is("unverified", &[]).warns(&["content-elsewhere"]);
        let bag = packing::bag(&files(&[(METS, &inner), ("data/a", "abc")]), &["md5"], "");
        audit("p.zip", &bag).is("unverified", &[]).warns(&["content-elsewhere"]);
    }
}

#[test]
fn a_pointer_is_followed_to_a_mets_of_any_name() {
    let volume = document(&file(&checksum(b"def"), "b"));
    let sound =
        [with_one_file(&pointer(r#"x:href="v/1.xml#top""#)), files(&[("v/1.xml", &volume), ("v/b", "def")])]
            .concat();
    for name in ["p", "p.zip", "p.tar.gz"] {
        audit(name, &sound).intact().verified(2, 2);
        audit(name, &spoiled(&sound, "v/b")).is("damaged", &["checksum-mismatch v/b"]);
    }
}

#[test]
fn a_placeholder_names_no_file() {
    audit("p.zip", &with_one_file(&file("", "#"))).intact().warns(&[]);
}

#[test]
fn an_absolute_path_leads_elsewhere() {
    for href in [
        "file:///opt/workflow/1.tif",
        "/opt/1.tif",
        r"C:\scans\1.tif",
        "file:///C:/scans/1.tif",
        r"\\host\scans\1.tif",
    ] {
        let package = with_one_file(&file(&checksum(b"scan"), href));
        for package in [packing::bag(&package, &["md5"], ""), package] {
            audit("p.zip", &package).is("unverified", &[]).warns(&["content-elsewhere"]).says("\"1.tif\"");
        }
    }
}

#[test]
fn an_absolute_path_is_checked_where_its_folder_came_along() {
    for start in ["file:///", "file:///opt/workflow/", "D:/out/"] {
        let body = file(&checksum(b"abc"), &format!("{start}scans/a"))
            + &file(&checksum(b"def"), &format!("{start}scans/b"));
        let sound = files(&[(METS, &document(&body)), ("scans/a", "abc"), ("scans/b", "def")]);
        audit("p.zip", &sound).intact();
        audit("p.zip", &spoiled(&sound, "scans/b")).is("damaged", &["checksum-mismatch scans/b"]);
        audit("p.zip", &without(&sound, "scans/b")).is("damaged", &["member-missing scans/b"]);
    }
}

#[test]
fn an_absolute_path_may_end_in_the_path_of_a_namesake() {
    let masters = file(&checksum(b"large"), "file:///opt/master/a") + &file("", "file:///opt/master/b");
    let bag = packing::bag(&files(&[(METS, &document(&masters)), ("a", "abc")]), &["md5"], "");
    for (package, copy) in [(with_one_file(&masters), "a"), (bag, "data/a")] {
        audit("p.zip", &package).has("unverified", "content-elsewhere").says("other bytes");
        audit("p.zip", &spoiled(&package, copy)).has("damaged", &format!("checksum-mismatch {copy}"));
    }
}

#[test]
fn paths_from_the_top_of_the_package_show_a_lost_folder() {
    let body = file(&checksum(b"abc"), "file:///content/a") + &file(&checksum(b"def"), "file:///metadata/b");
    audit("p.zip", &files(&[("sip.xml", &document(&body)), ("content/a", "abc")]))
        .is("damaged", &["member-missing metadata/b"]);
}

#[test]
fn mets_2_with_premis_and_a_pointer() {
    let version_2 = |body: &str| document(body).replace("METS/\"", "METS/v2\"").replace("x:href", "LOCREF");
    let premis = technical("t", PREMIS_3, b"abc").replace("techMD", "md");
    let title = r#"<m:md ID="d"><m:mdWrap><m:xmlData><title xmlns="http://purl.org/dc/terms/">Maps</title></m:xmlData></m:mdWrap></m:md>"#;
    let reference =
        format!(r#"<m:md ID="r" USE="RIGHTS"><m:mdRef LOCREF="rights" {}/></m:md>"#, checksum(b"free"));
    let grouped = format!(
        r#"<m:mdGrp USE="DESCRIPTIVE">{title}</m:mdGrp><m:mdGrp ID="g" USE="TECHNICAL">{premis}</m:mdGrp>"#
    );
    for (sections, ids) in [(format!("{title}{premis}"), "d t"), (grouped, "g")] {
        let body = format!(
            "<m:mdSec>{sections}{reference}</m:mdSec>{}<m:structSec>{}</m:structSec>",
            file(&format!(r#"MDID="{ids}""#), "a"),
            pointer(r#"LOCREF="part/METS.xml""#)
        );
        let sound = files(&[
            (METS, &version_2(&body)),
            ("a", "abc"),
            ("rights", "free"),
            ("part/METS.xml", &version_2("")),
        ]);
        assert_eq!(audit("p", &sound).intact().verified(2, 2).0["title"], "Maps");
        for name in ["a", "rights"] {
            audit("p", &spoiled(&sound, name)).is("damaged", &[&format!("checksum-mismatch {name}")]);
        }
        audit("p", &without(&sound, "part")).is("damaged", &["member-missing part/METS.xml"]);
    }
}

#[test]
fn a_nested_file_is_a_part_of_its_container_or_else_a_member() {
    let nested = |outer: &str| {
        format!(r#"<m:file>{outer}<m:file {}><m:FLocat x:href="inner"/></m:file></m:file>"#, checksum(b"def"))
    };
    audit("p", &with_one_file(&nested(r#"<m:FLocat x:href="a"/>"#))).intact();
    audit("p", &with_one_file(&nested("<m:FContent/>"))).intact();
    audit("p", &with_one_file(&nested(""))).is("damaged", &["member-missing inner"]);
    audit("p", &with(&with_one_file(&nested("")), "inner", "def")).intact();
}

#[test]
fn premis_counts_only_where_it_is_of_the_file() {
    let package = |section: &str| {
        let body = format!("<m:amdSec>{section}</m:amdSec>{}", file(r#"ADMID="t""#, "a"));
        files(&[(METS, &document(&body)), ("a", "abc")])
    };
    audit("p", &package(&technical("t", "http://www.loc.gov/standards/premis", b"abc"))).intact();
    let of_other_file = technical("t", PREMIS_3, b"other");
    let second = format!(r#"</object><object xmlns="{PREMIS_3}"><objectCharacteristics/></object>"#);
    audit("p", &package(&of_other_file.replace("</object>", &second))).is("unverified", &[]);
    audit("p", &package(&of_other_file.replace("ID=", r#"STATUS="SUPERSEDED" ID="#))).is("unverified", &[]);
}

fn rosetta(hrefs: [&str; 2]) -> String {
    let record = |keys: &[(&str, &str)]| {
        let keys: String =
            keys.iter().map(|(id, value)| format!(r#"<key id="{id}">{value}</key>"#)).collect();
        format!("<record>{keys}</record>")
    };
    let mut body = String::new();
    for (index, content) in ["abc", "def"].into_iter().enumerate() {
        let size = record(&[("fileSizeBytes", "3")]);
        let md5 = record(&[("fixityType", "MD5"), ("fixityValue", &hex("md5", content.as_bytes()))]);
        let crc = record(&[
            ("fixityValue", &format!("{:x}", crc32fast::hash(content.as_bytes()))),
            ("fixityType", "CRC32"),
        ]);
        body += &format!(
            r#"<m:amdSec ID="f{index}"><m:techMD ID="t{index}"><m:mdWrap><m:xmlData><dnx xmlns="http://www.exlibrisgroup.com/dps/dnx"><section id="generalFileCharacteristics">{size}</section><section id="fileFixity">{md5}{crc}</section></dnx></m:xmlData></m:mdWrap></m:techMD></m:amdSec>"#
        );
    }
    document(&(body + &file(r#"ADMID="f0""#, hrefs[0]) + &file(r#"ADMID="f1""#, hrefs[1])))
}

#[test]
fn rosetta_as_deposited_and_as_exported() {
    let deposit = rosetta(["pm/a.tif", "file://b.tif"]);
    let own_namespace = deposit.replace("www.loc.gov/METS/", "www.exlibrisgroup.com/xsd/dps/rosettaMets");
    let stored = rosetta(["/storage/2020/V1-FL11.tif", "/storage/2021/V2-FL12.tif"]);
    for [record, mets, first, second] in [
        ["mets.xml", &deposit, "streams/pm/a.tif", "streams/b.tif"],
        ["ie1.xml", &own_namespace, "streams/pm/a.tif", "streams/b.tif"],
        ["ie.xml", &rosetta(["REP1/FL11.tif", "REP1/FL12.tif"]), "REP1/FL11.tif", "REP1/FL12.tif"],
        ["IE9.xml", &stored, "REP1/FL11_a.tif", "REP2/FL12_b.tif"],
    ] {
        let sound = files(&[(record, mets), (first, "abc"), (second, "def")]);
        for name in ["p", "p.zip"] {
            audit(name, &sound).intact().verified(2, 2);
            audit(name, &spoiled(&sound, second)).is("damaged", &[&format!("checksum-mismatch {second}")]);
            assert_eq!(audit(name, &without(&sound, second)).0["verdict"], "damaged");
        }
        audit("p", &edited(&sound, record, ">3<", ">4<")).has("damaged", &format!("size-mismatch {first}"));
    }
    let rotten = files(&[
        ("dc.xml", "<record/>"),
        ("content/ie1.xml", &deposit),
        ("content/streams/pm/a.tif", "abc"),
        ("content/streams/b.tif", "dex"),
    ]);
    audit("p.zip", &rotten).is("damaged", &["checksum-mismatch content/streams/b.tif"]);
    assert_eq!(audit("p.zip", &without(&rotten, "content/streams")).0["verdict"], "damaged");
}

#[test]
fn hathitrust_packed_or_unpacked() {
    let scanning = document(&(file(&checksum(b"raw"), "1.jp2") + &file("", "1.raw")));
    let pages = files(&[("1.jp2", "abc"), ("2.jp2", "def"), ("SOURCE_39015.xml", &scanning)]);
    let zip = packing::zip(&pages);
    let mut body =
        file(&checksum(&zip), "39015.zip").replace("<m:fileGrp>", r#"<m:fileGrp USE="zip archive">"#);
    body.extend(pages.iter().map(|(name, bytes)| file(&checksum(bytes), name)));
    let mets = files(&[("39015.mets.xml", &document(&body))]);
    let (packed, unpacked) = (with(&mets, "39015.zip", &zip), [mets.clone(), pages].concat());
    for name in ["p", "p.tar"] {
        audit(name, &packed).intact().verified(1, 1);
        audit(name, &spoiled(&packed, "39015.zip")).is("damaged", &["checksum-mismatch 39015.zip"]);
        audit(name, &mets).is("damaged", &["member-missing 39015.zip"]);
        audit(name, &unpacked).intact().verified(3, 3);
        audit(name, &without(&unpacked, "2.jp2")).is("damaged", &["member-missing 2.jp2"]);
    }
}

#[test]
fn the_title_is_found_in_ead_dublin_core_and_mods() {
    let header = "<eadheader><titleproper>Guide</titleproper></eadheader>";
    let ead = format!(
        "<ead>{header}<archdesc><did><unittitle>Maps <emph>of</emph>\n  Savo</unittitle></did></archdesc></ead>"
    );
    for metadata in [
        &ead,
        r#"<ead xmlns="urn:isbn:1-931666-22-9"><titleproper>Maps of Savo</titleproper><dsc><unittitle>Part</unittitle></dsc></ead>"#,
        r#"<record xmlns:d="http://purl.org/dc/elements/1.1/"><d:title>Maps of Savo</d:title><d:identifier>other</d:identifier></record>"#,
        r#"<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>Maps of Savo</title></titleInfo></mods>"#,
    ] {
        let embedded = format!("<m:dmdSec><m:mdWrap><m:xmlData>{metadata}</m:xmlData></m:mdWrap></m:dmdSec>");
        assert_eq!(audit("p", &with_one_file(&embedded)).intact().0["title"], "Maps of Savo");
        for bytes in [metadata.as_bytes().to_vec(), utf16(metadata, u16::to_le_bytes)] {
            let reference = format!(
                r#"<m:dmdSec><m:mdRef x:href="metadata/my%20aid.xml" {}/></m:dmdSec>"#,
                checksum(&bytes)
            );
            let package = with(&with_one_file(&reference), "metadata/my aid.xml", bytes);
            for name in ["p", "p.zip", "p.tar.gz"] {
                let report = audit(name, &package);
                assert_eq!(
                    [&report.intact().verified(2, 2).0["title"], &report.0["id"]],
                    ["Maps of Savo", "object"]
                );
            }
        }
    }
}
