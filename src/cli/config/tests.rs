use std::time::Duration;

use super::*;
use crate::cli::values::OrOff;

const FILE: &str = "/nowhere/fonds/config.toml";
const SAMPLE: &str = r#"ledger = "all.sqlite"
jobs = 2

[collections.dark]
copies = ["/mnt/ä", "./b/", "s3://vault/dark"]
min-copies = 2
due = "90d"
bandwidth = "50M"
exclude = ["incoming"]
"#;

fn parse(bytes: impl AsRef<[u8]>) -> Result<Config, Error> {
    Config::parse(Path::new(FILE), bytes.as_ref())
}

fn utf_16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, line: usize, words: &str) {
    let message = parse(bytes).err().map(|error| error.to_string()).unwrap_or_default();
    assert!(message.starts_with(&format!("{FILE}, line {line}: ")) && message.contains(words), "{message}");
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let forms: [Vec<u8>; 7] = [
        SAMPLE.into(),
        format!("\u{feff}{SAMPLE}").into(),
        SAMPLE.replace('\n', "\r\n").into(),
        utf_16(&format!("\u{feff}{SAMPLE}")),
        SAMPLE.replace("= 2", "= \"2\"").into(),
        SAMPLE.replace("\"50M\"", "50_000_000").into(),
        SAMPLE.replace("[\"incoming\"]", "'incoming'").into(),
    ];
    for form in forms {
        let dark = parse(form).unwrap().defaults(Some("dark")).unwrap();
        assert_eq!(dark.copies, ["/mnt/ä", "/nowhere/fonds/b", "s3://vault/dark"].map(PathBuf::from));
        assert_eq!(dark.ledger, Some("/nowhere/fonds/all.sqlite".into()));
        assert_eq!((dark.jobs.map(usize::from), dark.min_copies), (Some(2), Some(2)));
        assert_eq!(OrOff::value(dark.due), Some(Duration::from_secs(90 * 86_400)));
        assert_eq!(OrOff::value(dark.bandwidth), Some(50_000_000));
        assert_eq!(dark.exclude, ["incoming"]);
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    // Each case has the text to replace, what replaces it, the line, and words of the message.
    let cases = [
        ("min-copies", "min_copies", 6, "unknown key \"min_copies\"; did you mean \"min-copies\"?"),
        ("ledger", "Ledger", 1, "did you mean \"ledger\"?"),
        ("collections.", "collection.", 4, "did you mean \"collections\"?"),
        ("due", "xyz", 7, "expected one of copies, min-copies"),
        ("jobs = 2", "due = \"1y\"", 2, "due belongs below a line [collections.NAME]"),
        ("[collections.dark]", "[[collections]]", 4, "must begin with [collections.NAME]"),
        ("copies = [\"/", "# [\"/", 4, "needs its folders"),
        ("\"90d\"", "90", 7, "due cannot be 90: expected a time with its unit"),
        ("\"90d\"", "90d", 7, "due = 90d"),
        ("\"90d\"", "[\"90d\"]", 7, "expected one text or number"),
        ("\"90d\"", "“90d”", 7, "straight quotes"),
        ("due = ", "due\u{a0}= ", 7, "no-break"),
        ("min-copies = 2", "min-copies = -1", 6, "a whole number"),
        ("incoming", "in[coming", 9, "write 'in[[]coming'"),
        ("incoming", "/mnt/ä/incoming", 9, "did you mean \"/incoming\"?"),
        ("./b/", "/mnt/ä/", 5, "named twice"),
        ("./b/", "", 5, "expected a path"),
        ("./b/", "D:\\archive", 5, "single quotes"),
        ("./b/", "~clerk/b", 5, "only ~/ is expanded"),
        ("./b/", "$HOME/b", 5, "only ~/ is expanded"),
        ("./b/", "sftp://host/b", 5, "s3://BUCKET/PREFIX"),
        ("all.sqlite", "s3://vault/ledger", 1, "a local file"),
    ];
    for (old, new, line, words) in cases {
        assert_refused(SAMPLE.replacen(old, new, 1), line, words);
    }
    assert_refused(encoding_rs::WINDOWS_1252.encode(SAMPLE).0, 5, "save the file as UTF-8");
    assert_refused(utf_16(SAMPLE), 1, "save the file as UTF-8");
}

#[test]
fn a_file_that_is_cut_anywhere_gives_no_other_copies() {
    for length in 0..SAMPLE.len() {
        if let Ok(dark) = parse(&SAMPLE.as_bytes()[..length]).and_then(|config| config.defaults(Some("dark")))
        {
            assert_eq!(dark.copies.len(), 3, "{length}");
        }
    }
}

#[test]
fn without_a_collection_nothing_narrows_an_audit() {
    let general = parse(SAMPLE).unwrap().defaults(None).unwrap();
    assert!(general.ledger.is_some() && general.jobs.is_some());
    assert!(general.copies.is_empty() && general.exclude.is_empty() && general.due.is_none());
}
