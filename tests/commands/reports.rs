//! Each format, with text that tries to break it.

use serde_json::{Value, json};

use crate::common::*;

pub const HOSTILE: &str = "=1+1,\"<script>&]]>\u{1b}[2J\u{9b}\u{202e}\u{ffff}\r\n{{ x }}";

/// One package of each sort, with that text as title, identifier, file name, member name and reason.
pub fn hostile() -> Scratch {
    let scratch = Scratch::new();
    let mut files =
        packing::data_package(&payload(), json!({ "name": "a", "title": HOSTILE, "id": HOSTILE }));
    let path = format!("in/{HOSTILE}.zip");
    scratch.package(&path, &files).package("in/bad.tar", &damaged_bag()).package("in/good.tar", &bag("one"));
    scratch.write(&format!("in/{HOSTILE}.doc"), "x").json("verify in").exits(1);
    files.push((HOSTILE.into(), b"x".into()));
    scratch.package(&path, &files).fonds(&["accept", &path, "--reason", HOSTILE]).exits(0);
    files.pop();
    scratch.package(&path, &files).json("repack in --to out").exits(1);
    scratch
}

#[test]
fn no_format_lets_control_characters_through() {
    let scratch = hostile();
    let show = format!("show in/{HOSTILE}.zip").replace("{{ x }}", "{{\0x\0}}");
    for command in ["list in", "verify in", "history", "repack in --to out", "compare in out", &show] {
        let has_pages = ["verify", "history", "repack"].iter().any(|name| command.starts_with(name));
        for format in ["table", "json", "jsonl", "csv", "html", "premis"] {
            let words: Vec<String> =
                command.split(' ').chain(["--format", format]).map(|word| word.replace('\0', " ")).collect();
            let ran = scratch.fonds(&words.iter().map(String::as_str).collect::<Vec<_>>());
            let is_page = matches!(format, "html" | "premis");
            assert_eq!(ran.status == Some(2), is_page && !has_pages, "{words:?} {}", ran.stderr);
            let all = ran.stdout + &ran.stderr;
            assert!(!all.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{ffff}']), "{words:?}\n{all}");

            assert!(format != "html" || !all.contains("<script"), "{words:?}");
        }
    }
}

#[test]
fn json_and_its_lines_give_the_text_back_exactly() {
    let scratch = hostile();
    let packages = scratch.json("verify in").exits(1).packages();
    assert_eq!(packages[0]["title"], HOSTILE);
    let lines = scratch.words("verify in --format jsonl").exits(1).stdout;
    assert_eq!(
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>(),
        packages
    );
    let keys = |package: &Value| package.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ");
    assert_eq!(keys(&scratch.json("list in/good.tar").only()), "path container standards id name title size");
    assert_eq!(
        keys(&packages[2]),
        "path container standards id name title size verdict members bytes verified content findings"
    );
}

#[test]
fn csv_is_rectangular_and_holds_no_formula() {
    let scratch = hostile();
    for (command, rows) in
        [("list in", 3), ("verify in", 3), ("history in/bad.tar", 3), ("repack in --to out", 3)]
    {
        let text = scratch.words(&format!("{command} --format csv")).stdout;
        assert!(text.starts_with('\u{feff}') && text.ends_with("\r\n"));
        let records: Vec<_> =
            csv::Reader::from_reader(text.as_bytes()).records().map(Result::unwrap).collect();
        assert_eq!(records.len(), rows, "{text}");
        assert!(records.iter().flatten().all(|cell| !cell.starts_with(['=', '+', '-', '@'])));
    }
    holds(&scratch.words("list in --format csv").stdout, "\"'=1+1,\"\"<script>");
}

#[test]
fn premis_tells_each_check_and_migration_once() {
    let xml = hostile().words("history --format premis").exits(0).stdout;
    assert!(!xml.contains(['\u{ffff}', '\u{fffe}']) && !xml.contains("<script"));
    let mut reader = quick_xml::Reader::from_str(&xml);
    while reader.read_event().unwrap() != quick_xml::events::Event::Eof {}
    let counts = [">migration<", ">fixity check<", ">fail<"].map(|element| xml.matches(element).count());
    assert_eq!(counts, [1, 5, 2]);
}

#[test]
fn the_page_stands_alone_and_gives_each_problem_its_next_step() {
    let page = hostile().words("verify in --format html").exits(1).stdout;
    [
        "2 of 3 packages need attention",
        "Audits by day",
        "Time since the last audit",
        "<code>fonds repair PATH --from COPY</code>",
        "<strong>in</strong>",
        "&lt;script",
    ]
    .iter()
    .for_each(|words| holds(&page, words));
    assert!(["src=", "href=", "url(", "@import"].iter().all(|reference| !page.contains(reference)));
}

#[test]
fn the_page_is_not_green_while_a_list_is_unchecked() {
    let scratch = Scratch::new();
    scratch.package("in/a.zip", &bag("one"));
    holds(&scratch.words("verify in --format html").exits(0).stdout, "headline s0");

    scratch.write("in/MD5SUMS", format!("{0}  /mnt/x/b.tif\n{0}  /mnt/x/c.tif\n", "ab".repeat(16)));
    let page = scratch.words("verify in --format html").exits(3).stdout;
    holds(&page, "headline s3");
    holds(&page, "but other files could not be checked");
}
