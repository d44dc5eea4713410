//! Past a limit comes a quick refusal, and below it nothing grows faster than its input.
//! Each case runs under a cap on memory and processor time.

use std::os::unix::fs::FileExt;

use crate::{
    check::*,
    craft::*,
    support::{
        Ran, Scratch,
        packing::{self, files},
        payload, seven_z_around,
    },
};

const GIB: u64 = 1 << 30;
const METS_START: &str = r#"<mets xmlns="http://www.loc.gov/METS/">"#;

fn run_capped(scratch: &Scratch, command: &str, name: &str) -> Ran {
    let script = format!(
        "ulimit -v 1500000; ulimit -t 30; exec fonds {command} {name} --jobs 1 --no-ledger --format json"
    );
    scratch.command("sh").args(["-ec", &script]).output().unwrap().into()
}

fn capped(command: &str, name: &str, bytes: &[u8]) -> Ran {
    run_capped(Scratch::new().write(name, bytes), command, name)
}

/// A file that is mostly a hole, between these two ends.
fn write_hollow(scratch: &Scratch, name: &str, start: &[u8], end_at: u64, end: &[u8]) {
    let file = std::fs::File::create(scratch.path(name)).unwrap();
    file.write_all_at(start, 0).and_then(|()| file.write_all_at(end, end_at)).unwrap();
}

fn verified(name: &str, bytes: &[u8]) -> Audited {
    Audited(capped("verify", name, bytes).only())
}

#[track_caller]
fn refused(name: &str, bytes: &[u8], words: &str) {
    let report = verified(name, bytes);
    assert_eq!(report.says(words).0["verdict"], "unreadable");
    assert!(!report.values("limit-exceeded", "code").is_empty(), "{}", report.0);
}

fn with_record(name: &str, text: &str) -> Vec<u8> {
    packing::tar(&with(&payload(), name, text))
}

#[test]
fn tar_headers_names_and_depth() {
    let named = |key, value: String, flag| tar_of(&[pax(b'x', &[(key, &value)]), entry("a", flag, b"")]);
    for flag in *b"LKxg" {
        refused(
            "p.tar",
            &tar_of(&[entry_with("long", flag, b"", |header| header.set_size(GIB))]),
            "header is larger",
        );
    }
    refused("p.tar", &named("path", "n".repeat(70_000), b'0'), "longer than 65535");
    refused("p.tar", &named("path", "d/".repeat(2000) + "a", b'0'), "folders deep");
    for (key, flag) in [("linkpath", b'1'), ("linkpath", b'2'), ("uname", b'0')] {
        refused("p.tar", &named(key, "n".repeat(70_000), flag), "longer than 65535");
    }
    let global = packing::gzip(&pax(b'g', &[("comment", &"c".repeat(1 << 20))]));
    refused("p.tar.gz", &global.repeat(70), "global headers exceed");
}

#[test]
fn sparse_holes() {
    refused("p.tar", &tar_of(&[sparse("a", b"x", 1 << 60)]), "of holes");
}

#[test]
fn records_too_large_to_hold() {
    for (name, size) in [("manifest-md5.txt", 3 * GIB), ("datapackage.json", 3 * GIB), ("METS.xml", 17 * GIB)]
    {
        assert!(
            capped("list", "p.tar", &tar_of(&[sparse(name, b"x", size)]))
                .exits(1)
                .stdout
                .contains("its records are larger"),
            "{name}"
        );
    }
    let links = Vec::from_iter((0..3000).flat_map(|index| link(&format!("{index}/bagit.txt"), b'1', "a")));
    refused("p.tar", &tar_of(&[sparse("a", b"x", 1 << 20), links]), "its records are larger");
}

#[test]
fn payload_that_is_named_like_a_list_is_not_held() {
    let tar = tar_of(&[
        sparse("annual-sums.csv", b"year,sum\n", 2 * GIB - 1),
        entries(&packing::bag(&payload(), &["md5"], "Title: Sums\n")),
    ]);
    assert_eq!(capped("list", "p.tar", &tar).exits(0).only()["title"], "Sums");
}

#[test]
fn xml_depth_tokens_and_entities() {
    refused(
        "p.tar",
        &with_record("METS.xml", &format!("{METS_START}{}", "<a>".repeat(2000))),
        "nest more than",
    );
    assert!(
        capped("list", "p.tar", &tar_of(&[sparse("METS.xml", METS_START.as_bytes(), GIB)]))
            .exits(1)
            .stdout
            .contains("one tag or text")
    );
    let entities: String = (1..30)
        .map(|level| format!("<!ENTITY e{level} \"{}\">", format!("&e{};", level - 1).repeat(9)))
        .collect();
    verified(
        "p.tar",
        &with_record(
            "METS.xml",
            &format!("<!DOCTYPE mets [<!ENTITY e0 \"x\">{entities}]>{METS_START}&e29;</mets>"),
        ),
    )
    .is("unverified", &[]);
}

#[test]
fn digests_of_one_file() {
    let fixity = format!(
        "<fixity><messageDigestAlgorithm>MD5</messageDigestAlgorithm><messageDigest>{}</messageDigest></fixity>",
        "0".repeat(32)
    );
    let section = format!(
        r#"<techMD ID="t"><objectCharacteristics xmlns="info:lc/xmlns/premis-v2">{}</objectCharacteristics></techMD>"#,
        fixity.repeat(2000)
    );
    let file = format!(r#"<file ADMID="{}"><FLocat href="two.txt"/></file>"#, "t ".repeat(50_000));
    refused(
        "p.tar",
        &with_record("METS.xml", &format!("{METS_START}{section}{file}</mets>")),
        "more than 64 digests",
    );
    let line = "n".repeat(300_000) + &format!(" {}", "0".repeat(32)).repeat(10_000);
    assert_eq!(verified("p.tar", &with_record("MD5SUMS", &line)).0["verdict"], "damaged");
}

#[test]
fn decoder_windows() {
    refused("p.tar.zst", b"\x28\xb5\x2f\xfd\x00\xb0\x01\x00\x00", "decoder would need");
    let mut xz = packing::archive("tar.xz", &sample());
    let end = 12 + 4 * usize::from(xz[12]);
    let dictionary = 12 + position(&xz[12..], b"\x21\x01") + 2;
    xz[dictionary] = 40;
    let crc = crc32fast::hash(&xz[12..end]);
    xz[end..end + 4].copy_from_slice(&crc.to_le_bytes());
    refused("p.tar.xz", &xz, "decoder would need");
    let mut entries = stored(&payload());
    (entries[0].method, entries[0].packed) = (14, b"\x09\x14\x05\0\x5d\xff\xff\xff\xff\0\0\0\0\0".into());
    refused("p.zip", &zip_of(&entries), "decoder would need");
    // One member of one byte, in LZMA2 with a dictionary of 4 GiB.
    let header = b"\x01\x04\x06\0\x01\x09\x05\0\x07\x0b\x01\0\x01\x21\x21\x01\x28\x0c\x01\0\x08\0\0\x05\x01\x11\x05\0a\0\0\0\0\0";
    refused("p.7z", &seven_z_around(b"\x01\0\0x\0", header), "decoder would need");
}

#[test]
fn members_of_a_zip_and_a_7z() {
    let (count, scratch) = (20_000_001, Scratch::new());
    let (body, size) = (stored(&payload())[0].local(), 47 * count);
    let start = body.len() as u64;
    write_hollow(
        &scratch,
        "p.zip",
        &[&body[..], b"PK\x01\x02"].concat(),
        start + size,
        &zip_end([count, size, start], true),
    );
    Audited(run_capped(&scratch, "verify", "p.zip").only())
        .is("unreadable", &["limit-exceeded"])
        .says("more than 20000000 members");
    let header = [&b"\x01\x05\xff"[..], &count.to_le_bytes(), &vec![0; count as usize]].concat();
    refused("p.7z", &seven_z_around(b"", &header), "members");
}

fn seven_z_number(number: u64) -> Vec<u8> {
    [&[0xff][..], &number.to_le_bytes()].concat()
}

/// A 7z whose header is `start` and then zeros, packed with this method and under this CRC.
fn with_packed_header(method: &str, start: &[u8], zeros: usize, crc_error: u32) -> Vec<u8> {
    let header = [start, &vec![0; zeros]].concat();
    let (coder, packed): (&[u8], _) = match method {
        "bzip2" => (b"\x03\x04\x02\x02", packing::bzip2(&header)),
        _ => (b"\x03\x04\x01\x08", miniz_oxide::deflate::compress_to_vec(&header, 1)),
    };
    let info = [
        &b"\x17\x06\0\x01\x09"[..],
        &seven_z_number(packed.len() as u64),
        b"\0\x07\x0b\x01\0\x01",
        coder,
        b"\x0c",
        &seven_z_number(header.len() as u64),
        b"\x0a\x01",
        &(crc32fast::hash(&header) ^ crc_error).to_le_bytes(),
        b"\0\0",
    ];
    seven_z_around(&packed, &info.concat())
}

#[test]
fn what_a_7z_header_declares_is_counted_before_room_is_made() {
    let declaring = |section: &[u8], count| [section, &seven_z_number(count)].concat();
    let one_block = b"\x01\x04\x07\x0b\x01\0\x01\x01\0\x0c\x01\0\x08\x0d";
    for method in ["bzip2", "deflate"] {
        for (start, words) in [
            (declaring(b"\x01\x05", 20_000_001), "more than 20000000 members"),
            (declaring(b"\x01\x05", 19_000_000), "ulimit -v"),
            (declaring(b"\x01\x05", 1_000_000), "no names"),
            (declaring(b"\x01\x04\x06\0", 19_000_000), "packed streams"),
            (declaring(b"\x01\x04\x07\x0b", 19_000_000), "blocks"),
            (declaring(one_block, 20_000_001), "more than 20000000 members"),
        ] {
            refused("p.7z", &with_packed_header(method, &start, 21_000_000, 0), words);
        }
    }
    refused("p.7z", &with_packed_header("deflate", b"\x01\x05\x01", 70 << 20, 0), "for 1 member");
    let rotten = with_packed_header("deflate", &declaring(b"\x01\x05", 1 << 40), 0, 1);
    verified("p.7z", &rotten).is("damaged", &["crc-mismatch"]);
}

#[test]
fn receipts_and_lists_beside_an_archive() {
    let entry = format!("{}  p.zip\n", "0".repeat(32)).repeat(2000);
    for (name, size) in [("p.zip.receipt.json", 9 * GIB), ("p.zip.md5", 3 * GIB)] {
        let scratch = Scratch::new();
        write_hollow(scratch.package("p.zip", &sample()), name, entry.as_bytes(), size, b"\n");
        Audited(run_capped(&scratch, "verify", "p.zip").only())
            .is("unreadable", &["limit-exceeded"])
            .says("larger than");
    }
}

#[test]
fn lines_and_values_of_records() {
    for (name, start, filling) in [
        ("datapackage.json", "{\"resources\":[", "[],"),
        ("manifest-md5.txt", "", "\r\n"),
        ("checksums.txt", "d41d8cd98f00b204e9800998ecf8427e  a\n", "\r\n"),
    ] {
        let (piece, pieces) = (filling.repeat(1 << 20), 48);
        let size = start.len() + pieces * piece.len();
        let header = entry_with(name, b'0', b"", |header| header.set_size(size as u64));
        let tar = [
            packing::gzip(&[&header, start.as_bytes()].concat()),
            packing::gzip(piece.as_bytes()).repeat(pieces),
            packing::gzip(&[0; 2048]),
        ];
        holds_limit(&capped("list", "p.tar.gz", &tar.concat()).exits(1), "lines and values");
    }
}

#[track_caller]
fn holds_limit(ran: &Ran, words: &str) {
    assert!(!Audited(ran.only()).says(words).values("limit-exceeded", "code").is_empty());
}

/// A package whose record is `shape`, with its `…` replaced by so many of the item.
fn with_list(name: &str, shape: &str, item: &str, count: usize) -> Vec<u8> {
    let items = format!("{item},").repeat(count - 1) + item;
    with_record(name, &shape.replace('…', &items))
}

#[test]
fn records_of_many_short_values() {
    let inventory = r#"{"digestAlgorithm":"sha256","manifest":{"a":[…]},"versions":{}}"#;
    for (name, shape, item) in [
        ("datapackage.json", "[…]", r#"{"a":0}"#),
        ("datapackage.json", r#"{"resources":[…]}"#, r#"{"a":0}"#),
        ("datapackage.json", r#"{"resources":[],"custom":[…]}"#, r#"{"a":0}"#),
        ("datapackage.json", r#"{"resources":[{"path":[…]}]}"#, r#""a""#),
        ("datapackage.yaml", "resources: […]", r#"{"a":0}"#),
        ("datapackage.yaml", "[…]", r#"{"a":0}"#),
        ("inventory.json", inventory, r#""a""#),
        ("ro-crate-metadata.json", r#"{"@graph":[…]}"#, r#"{"a":0}"#),
        ("ro-crate-metadata.json", r#"{"@graph":[{"@id":"a","sha256":[…]}]}"#, r#""a""#),
    ] {
        println!("{name} {shape}");
        refused("p.tar", &with_list(name, shape, item, 6_000_000), "");
    }
    let digest = format!("[{}0]", r#"{"a":0},"#.repeat(6_000_000));
    let wacz = files(&[("datapackage.json", "{}"), ("datapackage-digest.json", &digest)]);
    refused("p.tar", &packing::tar(&wacz), "values");
}

/// A tar.gz of one record: `start`, so many millions of the item, and `end`.
fn gzipped_record(name: &str, [start, item, end]: [&str; 3], millions: usize) -> Vec<u8> {
    let million = item.repeat(1_000_000);
    let size = start.len() + millions * million.len() + end.len();
    let header = entry_with(name, b'0', b"", |header| header.set_size(size as u64));
    let streams = [
        packing::gzip(&[&header, start.as_bytes()].concat()),
        packing::gzip(million.as_bytes()).repeat(millions),
        packing::gzip(&[end.as_bytes(), &[0; 2048]].concat()),
    ];
    streams.concat()
}

#[test]
fn the_neighbours_of_a_refused_package_get_their_rows() {
    let scratch = Scratch::new();
    let descriptor = [r#"{"resources":["#, r#"{"a":0},"#, "{}]}"];
    scratch.package("c/a.tar", &sample()).package("c/c.tar", &sample());
    scratch.write("c/b.tar.gz", gzipped_record("datapackage.json", descriptor, 6));
    assert_eq!(
        run_capped(&scratch, "verify", "c").exits(1).each("verdict"),
        ["c/a.tar intact", "c/b.tar.gz unreadable", "c/c.tar intact"]
    );
}

#[test]
fn a_mets_of_many_short_entries() {
    for entry in [r#"<file><FLocat href="a"/></file>"#, r#"<mptr href="a"/>"#] {
        let package = gzipped_record("METS.xml", [METS_START, entry, "</mets>"], 6);
        refused("p.tar.gz", &package, "so many and so short");
    }
    let premis = r#"<objectCharacteristics xmlns="http://www.loc.gov/premis/v3"><size>1</size></objectCharacteristics>"#;
    let file = format!(r#"<file ADMID="{}"><FLocat href="a"/></file>"#, "t ".repeat(60));
    let mets = format!(r#"{METS_START}<techMD ID="t">{premis}</techMD>{}</mets>"#, file.repeat(30_000));
    refused("p.tar", &with_record("METS.xml", &mets), "so many and so short");
}

#[test]
fn a_record_that_is_padded_to_raise_its_budget_must_still_fit() {
    let item = format!("{{}},{}", " ".repeat(97));
    let package = gzipped_record("datapackage.json", [r#"{"resources":["#, &item, "{}]}"], 2);
    refused("p.tar.gz", &package, "ulimit -v");
}

#[test]
fn lists_manifests_and_inventories_must_fit_too() {
    let inventory = [r#"{"digestAlgorithm":"md5","versions":{},"manifest":{"a":["#, r#""a","#, r#""a"]}}"#];
    for (name, parts) in [
        ("a.sfv", ["", "a 00000000\n", ""]),
        ("manifest-md5.txt", ["", "d41d8cd98f00b204e9800998ecf8427e data/a\r", ""]),
        ("inventory.json", inventory),
        ("a.csv", ["filename,filesize,modified,errors\n", "a,,,\nb,,,\n", ""]),
    ] {
        refused("p.tar.gz", &gzipped_record(name, parts, 2), "ulimit -v");
    }
    let bag = with(&packing::bag(&payload(), &["md5"], ""), "bag-info.txt", "a: b\n".repeat(2_000_000));
    refused("p.tar", &packing::tar(&bag), "ulimit -v");
}

#[test]
fn the_records_of_a_package_share_one_budget() {
    let descriptor = format!(r#"{{"resources":[{}0]}}"#, "0,".repeat(600_000));
    let both = files(&[("a/datapackage.json", &descriptor), ("b/datapackage.json", &descriptor)]);
    refused("p.tar", &packing::tar(&both), "so many and so short");
}

#[test]
fn inline_data_is_not_held() {
    let shape = r#"{"resources":[{"name":"rows","data":[…]}]}"#;
    verified("p.tar", &with_list("datapackage.json", shape, r#"{"a":0}"#, 6_000_000)).is("unverified", &[]);
}

#[test]
#[ignore = "takes half a minute without optimisation"]
fn a_descriptor_with_a_million_resources() {
    let hash = packing::hex("md5", b"x");
    let resource = |index| format!(r#"{{"name":"r{index}","path":"a","bytes":1,"hash":"{hash}"}}"#);
    let descriptor =
        format!(r#"{{"resources":[{}]}}"#, Vec::from_iter((0..1_000_000).map(resource)).join(","));
    let scratch = Scratch::new();
    scratch.package("p.tar", &files(&[("datapackage.json", &descriptor), ("a", "x")]));
    Audited(scratch.audit("p.tar")).intact();
}

#[test]
fn a_crate_of_many_files() {
    let payload = Vec::from_iter((0..100_000).map(|index| (format!("scans/page {index}"), Vec::new())));
    verified("p.tar", &packing::tar(&packing::ro_crate(&payload, "i", "t")))
        .intact()
        .verified(100_000, 100_000);
}

#[test]
fn an_object_of_many_files() {
    let payload =
        Vec::from_iter((0..100_000).map(|index| (format!("scans/page {index}"), index.to_string().into())));
    verified("p.tar", &packing::tar(&packing::ocfl_versions(&[payload], "i")))
        .intact()
        .verified(100_000, 100_000);
}

#[test]
fn an_object_of_many_versions() {
    let state = |index: u32| files(&[("kept", "kept"), ("changed", &index.to_string())]);
    let object = packing::ocfl_versions(&Vec::from_iter((0..300).map(state)), "i");
    verified("p.tar", &packing::tar(&object)).intact().verified(301, 301);
}

#[test]
fn many_small_inventories_beside_a_large_one() {
    let payload = Vec::from_iter((0..20_000).map(|index| (format!("page {index}"), Vec::new())));
    let mut object = packing::ocfl(&payload, "i");
    let small = r#"{"manifest":{},"versions":{"v1":{"state":{}}}}"#;
    object.extend((2..10_000).map(|number| (format!("v{number}/inventory.json"), small.into())));
    assert_eq!(verified("p.tar", &packing::tar(&object)).says("[E023]").0["verdict"], "invalid");
}

#[test]
fn an_export_of_many_files() {
    let payload = Vec::from_iter((0..100_000).map(|index| (format!("scans/page {index}"), Vec::new())));
    let md5 = packing::hex("md5", b"");
    let rows: String = payload.iter().map(|(name, _)| format!("/mnt/in/{name},0,{md5},fmt/1\n")).collect();
    let package = with(&payload, "a.csv", format!("FILE_PATH,SIZE,MD5_HASH,PUID\n{rows}"));
    verified("p.tar", &packing::tar(&package)).intact().verified(100_000, 100_000);
}

#[test]
fn many_files_each_with_its_opex() {
    let payload = Vec::from_iter((0..100_000).map(|index| (format!("scans/page {index}"), Vec::new())));
    verified("p.tar", &packing::tar(&packing::opex(&payload, "p", "i", "t")))
        .intact()
        .verified(100_000, 100_000);
}

#[test]
fn an_opex_of_many_short_entries() {
    let record = ["<OPEXMetadata><Transfer><Manifest><Files>", "<File>a</File>", ""];
    refused("p.tar.gz", &gzipped_record("p.opex", record, 6), "so many and so short");
}

#[test]
fn a_history_of_many_files() {
    let payload = Vec::from_iter((0..100_000).map(|index| (format!("clips/frame {index}"), Vec::new())));
    verified("p.tar", &packing::tar(&packing::mhl(&payload, 2))).intact().verified(100_000, 100_000);
}

#[test]
fn entries_renames_and_patterns_of_a_history() {
    let record = ["<hashlist>", "<hash><file>a</file></hash>", ""];
    refused("p.tar.gz", &gzipped_record("ascmhl/0001_p.mhl", record, 6), "so many and so short");

    let history = |generations: &[String]| packing::tar(&packing::mhl_history(generations));
    let renaming = |name: &str| {
        let entry =
            format!("<directoryhash><path>{name}</path><previousPath>d</previousPath></directoryhash>");
        packing::mhl_generation(&entry)
    };
    refused("p.tar", &history(&vec![renaming("e"); 257]), "generations rename files");
    let many = packing::mhl_generation(&"<hash><path>d/a</path></hash>".repeat(100_000));
    refused("p.tar", &history(&[many, renaming(&"e".repeat(60_000))]), "so many and so short");

    let patterns = format!("<ignore>{}", "<pattern>*.tmp</pattern>".repeat(60_000));
    refused(
        "p.tar",
        &history(&[packing::mhl_generation("").replace("<ignore>", &patterns)]),
        "ignore patterns",
    );
}

#[test]
fn a_descriptor_of_garbage_gives_few_findings() {
    let descriptor = format!("{{\"resources\":[{}{{}}]}}", "{},".repeat(20_000));
    let report = verified("p.tar", &with_record("datapackage.json", &descriptor));
    assert_eq!(report.0["verdict"], "invalid");
    assert_eq!(report.values("rule-broken", "pointer").len(), 101);
}

#[test]
fn overlapping_zip_entries() {
    let entry = &stored(&payload())[0];
    refused("p.zip", &zip_from(&entry.local(), &vec![entry.central(0); 1000], false), "overlap");
}

#[test]
fn declared_counts_and_sizes_reserve_no_memory() {
    let mut entries = stored(&sample());
    entries.iter_mut().for_each(|entry| (entry.zip64, entry.size) = (true, u64::MAX - 1));
    verified("p.zip", &zip_of(&entries)).has("damaged", "container-corrupt MD5SUMS");
    for count in [50_000_000, 1 << 40] {
        for section in [&b"\x01\x05"[..], b"\x01\x04\x06\x00", b"\x01\x04\x07\x0b"] {
            let header = [section, b"\xff", &numbers(&[(count, 8)]), b"\0\0\0"].concat();
            assert!(
                !capped("verify", "p.7z", &seven_z_around(b"", &header))
                    .exits(1)
                    .stdout
                    .contains("internal-error")
            );
        }
    }
}

#[test]
fn descriptors_that_nest_or_expand() {
    verified("p.tar", &with_record("datapackage.json", &"[".repeat(100_000)))
        .is("invalid", &["record-malformed"]);
    let aliases: String = (1..30)
        .map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)))
        .collect();
    refused("p.tar", &with_record("datapackage.yaml", &format!("a0: &a0 x\n{aliases}")), "YAML");
}

#[test]
fn a_record_of_garbage_gives_few_findings() {
    let bag = with(
        &without(&packing::bag(&files(&[("a", "")]), &["md5"], ""), "tagmanifest"),
        "manifest-sha1.txt",
        "zz data/a\n".repeat(20_000),
    );
    let report = verified("p.tar", &packing::tar(&bag));
    assert_eq!(
        [report.values("record-malformed", "line").len(), report.values("rule-broken", "line").len()],
        [101; 2]
    );
}

#[test]
fn long_paths_and_tags_in_records_take_linear_time() {
    let deep = "d/".repeat(400_000) + "../a";
    verified("p.tar", &with_record("MD5SUMS", &format!("{}  {deep}\n", "0".repeat(32)))).says("is absent");
    let attributes: String = (0..100_000).map(|index| format!(" a{index}=''")).collect();
    verified("p.tar", &with_record("METS.xml", &format!("{METS_START}<file{attributes}/></mets>")))
        .is("unverified", &[]);
}

#[test]
fn manifests_of_one_bag() {
    let manifests = (0..70).map(|index| (format!("manifest-x{index}.txt"), Vec::new()));
    let bag = packing::bag(&payload(), &["md5"], "").into_iter().chain(manifests).collect();
    refused("p.tar", &packing::tar(&bag), "more than 64 manifests");
}

#[test]
fn a_repeated_part_is_not_read_again_each_time() {
    let resource = serde_json::json!({ "name": "r", "path": vec!["a"; 20_000], "hash": packing::hex("md5", &[b'x'; 20_000]) });
    let descriptor = serde_json::json!({ "resources": [resource] }).to_string();
    verified(
        "p.tar.bz2",
        &packing::archive("tar.bz2", &files(&[("datapackage.json", &descriptor), ("a", "x")])),
    )
    .intact();
}
