//! The exports of DROID and Siegfried.

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, Files, hex},
        payload,
    },
};

/// An export's name, its start, the form of a file's rows, and its end.
#[derive(Clone, Copy)]
struct Export(&'static str, &'static str, &'static str, &'static str);

const DROID: Export = Export(
    "box 7.csv",
    r#""ID","PARENT_ID","URI","FILE_PATH","STATUS","SIZE","TYPE","SHA256_HASH","FORMAT_COUNT","PUID"
"1","","file:/D:/Box%207/","D:\Box 7","Done","","Folder","","",""
"#,
    r#""2","1","file:/D:/Box%207/{uri}","D:\Box 7\{windows}","Done","{size}","Container","{sha256}","2","fmt/1","fmt/2"
"3","2","zip:file:/D:/Box%207/{uri}!/inner","","Done","5","File","{sha256}","0",""
"#,
    "",
);
const SIEGFRIED: Export = Export(
    "siegfried.csv",
    "filename,filesize,modified,errors,md5,namespace,id\n/mnt/in/shut,-1,,denied,,,\n",
    "/mnt/in/{name},{size},2020,,{md5},pronom,x-fmt/263\n/mnt/in/{name},{size},2020,,{md5},pronom,fmt/2\n\
     /mnt/in/{name}#in/ner,5,2020,,{md5},pronom,fmt/1\n/mnt/in/{name}#more,5,2020,,{md5},pronom,fmt/1\n",
    "",
);
const EXPORTS: [Export; 10] = [
    DROID,
    SIEGFRIED,
    Export("checksums.csv", DROID.1, DROID.2, ""),
    Export("box 7 export", DROID.1, DROID.2, ""),
    Export("report.txt", SIEGFRIED.1, SIEGFRIED.2, ""),
    Export("a.CSV", "Box 7,,\n\nURI,HASH,PUID\n", "file:/mnt/my%20disk/{uri},{md5},\n", ""),
    Export(
        "a.csv",
        "ID,PARENT_ID,FILE_PATH,SIZE,TYPE,MD5_HASH\n",
        "2,,/in/{name},{size},Container,{md5}\n3,2,/in/x/y,,Folder,\n4,3,/in/x/y/z,5,File,{md5}\n",
        "",
    ),
    Export("a.csv", "filename,filesize,modified,errors,sha256\n", "box/{name},{size},,,{sha256}\n", ""),
    Export(
        "scan.yaml",
        "---\nsiegfried   : 1.11.0\nscandate    : 2020\nidentifiers : \n  - name    : 'pronom'\n",
        "---\nfilename : '{name}'\nfilesize : {size}\nerrors   : \nmd5      : {md5}\nmatches  :\n  - ns : 'a'\n    \
         id : 'x-fmt/266'\n---\nfilename : '{name}#inner'\nfilesize : 5\n",
        "",
    ),
    Export(
        "sf.json",
        r#"{"siegfried":"1.11.0","scandate":"2020","files":["#,
        r#"{"filename":"{name}","filesize": {size},"errors": "","md5":"{md5}","matches": [{"id":"fmt/289"}]},
           {"filename":"{name}#inner","filesize": 5},"#,
        r#"{"filename":"shut","filesize": -1}]}"#,
    ),
];

impl Export {
    fn of(self, files: &Files) -> String {
        let rows = files.iter().map(|(name, bytes)| {
            self.2
                .replace("{md5}", &hex("md5", bytes))
                .replace("{sha256}", &hex("sha256", bytes))
                .replace("{size}", &bytes.len().to_string())
                .replace("{name}", name)
                .replace("{uri}", &name.replace(' ', "%20").replace('#', "%23"))
                .replace("{windows}", &name.replace('/', "\\"))
        });
        [self.1, &rows.collect::<String>(), self.3].concat()
    }

    fn beside(self, files: &Files) -> Files {
        with(files, self.0, self.of(files))
    }
}

fn content() -> Files {
    with(&payload(), "letters/no #3.txt", "The third.")
}

fn strangers() -> Files {
    packing::files(&[("minutes.doc", "Minutes"), ("old.zip", "Old")])
}

fn archives() -> Files {
    vec![("a.tar".into(), packing::tar(&payload())), ("more/b.zip".into(), packing::zip(&payload()))]
}

fn verdicts(files: &Files) -> Vec<String> {
    Scratch::new().package("c", files).json("verify c --no-ledger").each("verdict")
}

#[test]
fn every_export_checks_its_package() {
    for export in EXPORTS {
        println!("{}", export.1);
        let package = export.beside(&content());
        for name in ["p", "p.zip", "p.tar.gz"] {
            let report = audit(name, &package);
            assert_eq!(report.intact().verified(3, 3).0["standards"][0], "checksums");
            audit(name, &spoiled(&package, "two.txt")).is("damaged", &["checksum-mismatch two.txt"]);
            audit(name, &without(&package, "two.txt")).is("damaged", &["member-missing two.txt"]);
        }
    }
}

#[test]
fn an_export_is_read_in_every_container_and_survives_a_migration() {
    for name in containers() {
        audit(&name, &packing::under("box", &DROID.beside(&content()))).intact();
    }
    let scratch = Scratch::new();
    scratch.package("p.tar.gz", &DROID.beside(&content())).json("repack p.tar.gz --to out").exits(0);
    Audited(scratch.audit("out/p.zip")).intact();
    scratch.package("q.tar.gz", &spoiled(&DROID.beside(&content()), "two.txt"));
    scratch.json("repack q.tar.gz --to out").exits(1);
    scratch.fonds(&["cat", "q.tar.gz", "two.txt"]).exits(1);
}

#[test]
fn every_export_checks_the_archives_beside_it() {
    for export in EXPORTS {
        println!("{}", export.1);
        let folder = export.beside(&archives());
        assert_eq!(verdicts(&folder), ["c/a.tar intact", "c/more/b.zip intact"]);
        assert_eq!(verdicts(&without(&folder, "more")), ["c/a.tar intact", "c/more/b.zip missing"]);
        let changed = with(&folder, "a.tar", packing::tar(&spoiled(&payload(), "two.txt")));
        Audited(Scratch::new().package("c", &changed).audit("c/a.tar")).has("damaged", "checksum-mismatch");
    }
}

#[test]
fn an_export_as_a_spreadsheet_saves_it_gives_the_same_result() {
    for export in [DROID, SIEGFRIED] {
        let clean = export.of(&content());
        let mut saved = as_saved(&clean);
        saved.push(format!("\u{feff}sep=;\n{}", clean.replace(',', ";").replace('"', "")).into());
        saved.push(utf16(&clean.replace(',', "\t").replace('\n', "\r\n"), u16::to_le_bytes));
        let (header, rows) = clean.split_once('\n').unwrap();
        for retyped in [header.to_uppercase(), header.to_lowercase().replace('_', " ")] {
            saved.push(format!("{retyped}\n{rows}Total,70,,,,,,,,\n").into());
        }
        for bytes in saved {
            let package = with(&content(), export.0, bytes);
            audit("p.zip", &package).intact().verified(3, 3);
            audit("p.zip", &spoiled(&package, "two.txt")).is("damaged", &["checksum-mismatch two.txt"]);
        }
    }
}

#[test]
fn without_digests_the_sizes_and_the_absences_count() {
    let exports = [
        Export("a.csv", "filename,filesize,modified,errors,id\n", "/in/{name},{size},,,fmt/1\n", ""),
        Export("a.csv", "FILE_PATH,SIZE,HASH,PUID\n", "/in/{name},{size},,\n", ""),
        Export("a.csv", "FILE_PATH,SIZE,NO_HASH,PUID\n", "/in/{name},{size},,\n", ""),
    ];
    for export in exports {
        let package = export.beside(&payload());
        audit("p.zip", &package).is("unverified", &[]).verified(0, 2);
        audit("p.zip", &with(&package, "two.txt", "Cut")).is("damaged", &["size-mismatch two.txt"]);
        audit("p.zip", &without(&package, "two.txt")).is("damaged", &["member-missing two.txt"]);
        audit("p.zip", &export.beside(&sample())).intact();
    }
}

#[test]
fn a_bad_row_is_reported_at_its_line_and_spoils_no_other() {
    for row in ["/mnt/in/x,5\n", ",5,,,,,\n"] {
        for ending in ["\n", "\r\n", "\r"] {
            let export =
                SIEGFRIED.of(&payload()).replacen("\n", &format!("\n\n{row}"), 1).replace('\n', ending);
            let report = audit("p.zip", &with(&payload(), "a.csv", export));
            report.is("invalid", &["record-malformed"]).verified(2, 2);
            assert_eq!(report.values("record-malformed", "line"), [3]);
        }
    }
    let open_quote = SIEGFRIED.of(&content()).replacen("two.txt#more,5,2020,,", "two.txt,5,2020,\"", 1);
    audit("p.zip", &with(&content(), "a.csv", open_quote)).has("invalid", "record-malformed");
}

#[test]
fn a_name_may_hold_a_line_break() {
    let export =
        Export("a.csv", "filename,filesize,modified,errors,md5\n", "\"{name}\",{size},,,{md5}\n", "");
    audit("p.tar", &export.beside(&with(&payload(), "Icon\r", "x"))).intact().verified(3, 3);
}

#[test]
fn a_message_may_hold_a_line_break() {
    let export = Export("a.csv", SIEGFRIED.1, "{name},{size},,\"one,\ntwo\",{md5},pronom,fmt/1\n", "");
    audit("p.tar", &export.beside(&payload())).intact().verified(2, 2);
}

#[test]
fn exports_may_be_joined() {
    let second = DROID.of(&content()[2..].to_vec()).replace(r#""2","1""#, r#""9","2""#);
    audit("p.zip", &with(&content(), "a.csv", DROID.of(&payload()) + &second)).intact().verified(3, 3);
}

#[test]
fn a_number_sign_after_the_name_of_a_plain_file_is_part_of_a_name() {
    let export = Export("a.csv", SIEGFRIED.1, "{name},{size},,,{md5},pronom,fmt/353\n", "");
    let package = export.beside(&packing::files(&[("a.tif", "1"), ("a.tif#2", "2")]));
    audit("p.zip", &package).intact().verified(2, 2);
    audit("p.zip", &without(&package, "a.tif#2")).is("damaged", &["member-missing a.tif#2"]);
}

#[test]
fn an_export_in_the_payload_fails_no_package() {
    let namesakes = with(&strangers(), "two.txt", "Another text");
    for export in [DROID, SIEGFRIED] {
        for other in [strangers(), namesakes.clone()] {
            let report = export.of(&other) + "a bad row\n";
            let in_payload = with(&payload(), "reports/scan.csv", &report);
            audit("p.zip", &packing::bag(&in_payload, &["md5"], "")).intact().verified(3, 3);
            audit("p", &listed(&with(&payload(), "scan.csv", &report))).intact().verified(3, 3);
            audit("p", &with(&packing::bag(&payload(), &["md5"], ""), "logs/scan.csv", &report)).intact();
        }
        let beside = listed(&with(&archives(), "scan.csv", export.of(&with(&strangers(), "a.tar", "Other"))));
        Scratch::new().package("c", &beside).json("verify c --no-ledger").exits(0);
    }
}

#[test]
fn an_export_in_the_payload_checks_the_files_that_have_no_other_checksum() {
    let with_export = |files: Files| {
        [listed(&packing::files(&[("a.csv", &DROID.of(&files)), ("notes", "Notes")])), files].concat()
    };
    let package = with_export(payload());
    audit("p.zip", &package).intact();
    audit("p.zip", &spoiled(&package, "two.txt")).is("damaged", &["checksum-mismatch two.txt"]);
    let changed = with(&with_export(archives()), "a.tar", packing::tar(&spoiled(&payload(), "two.txt")));
    assert_eq!(verdicts(&changed), ["c/a.tar damaged", "c/more/b.zip intact"]);
}

#[test]
fn a_report_among_the_documents_of_a_transfer_is_payload() {
    const REPORT: &str = "metadata/submissionDocumentation/brunnhilde/siegfried.csv";
    let objects = packing::under("objects", &payload());
    let lines = objects.iter().map(|(name, bytes)| format!("{}  ../{name}\n", hex("md5", bytes)));
    let transfer = with(&objects, "metadata/checksum.md5", lines.collect::<String>());
    for on_disk in [strangers(), packing::under("objects", &content())] {
        let package = with(&transfer, REPORT, SIEGFRIED.of(&on_disk));
        for name in ["p", "p.zip"] {
            let scratch = Scratch::new();
            scratch.package(name, &package).json(&format!("verify {name}")).exits(3);
            scratch.json(&format!("verify {name}")).exits(0);
            audit(name, &without(&package, "objects/two.txt"))
                .has("damaged", "member-missing objects/two.txt");
        }
    }
}

#[test]
fn an_export_binds_beside_other_lists() {
    let package = with(&sample(), "a.csv", DROID.of(&content()));
    audit("p.zip", &package).is("damaged", &["member-missing letters/no #3.txt"]);
    audit("p.zip", &with(&package, "letters/no #3.txt", "The third.")).intact().verified(3, 3);
}

#[test]
fn no_further_loss_lets_an_export_pass() {
    let export = packing::files(&[("a.csv", &DROID.of(&payload()))]);
    let other_files = listed(&packing::files(&[("notes", "Notes")]));
    let beside_an_archive = listed(&archives());
    for record in [export.clone(), listed(&export)] {
        for rest in [Files::new(), packing::under("x", &other_files), packing::under("x", &beside_an_archive)]
        {
            for (left, name) in [(1, "p"), (0, "p"), (1, "p.zip"), (0, "p.zip")] {
                let scratch = Scratch::new();
                scratch.package(name, &[&record, &rest, &payload()[..left]].concat());
                let is_only_the_export = name == "p.zip" && record.len() + rest.len() == 1;
                let status = if left > 0 || is_only_the_export { 1 } else { 3 };
                println!("{left} left in {name}, with {} other files", record.len() + rest.len());
                // The second run has a baseline, which must not stand in for the lost files.
                for _ in 0..2 {
                    scratch.json(&format!("verify {name}")).exits(status);
                }
            }
        }
    }
}

#[test]
fn an_export_that_finds_no_file_is_unchecked() {
    let report = DROID.of(&strangers());
    audit("p.zip", &with(&sample(), "a.csv", &report)).has("unverified", "content-elsewhere");
    let scratch = Scratch::new();
    scratch.package("c", &with(&listed(&archives()), "reports/a.csv", &report));
    scratch.json("verify c").exits(3);
    scratch.json("accept c/reports/a.csv --reason elsewhere").exits(0);
    scratch.json("verify c").exits(0);
}

#[test]
fn other_tables_are_content() {
    let table = format!("filename,md5\nx,{}\n", hex("md5", b""));
    for rows in [1, 5000] {
        let package = with(&sample(), "finds.csv", table.repeat(rows));
        for name in ["p", "p.zip", "p.tar.gz"] {
            audit(name, &package).is("unverified", &[]).verified(2, 3);
        }
    }
    for header in ["ID,PARENT_ID,URI,SIZE,HASH", "PUID,URI,NAME"] {
        audit("p.zip", &with(&sample(), "a.csv", format!("{header}\n1,2,3,4,5\n"))).is("unverified", &[]);
    }
    let lone = packing::files(&[("finds.csv", &table), ("finds.md5", &hex("md5", table.as_bytes()))]);
    audit("p.zip", &lone).intact();
}

#[test]
fn a_long_export_is_read_to_its_end() {
    let many: Files = (0..500).map(|number| (format!("{number}.txt"), vec![1])).collect();
    for name in ["p", "p.zip", "p.tar.gz"] {
        audit(name, &DROID.beside(&many)).intact().verified(500, 500);
    }
}
