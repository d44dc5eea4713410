//! ASC MHL histories, and the lists of MHL 1.

use serde_json::json;

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, Files, files, mhl_entries, mhl_generation, mhl_history, under},
        payload,
    },
};

const FIRST: &str = "ascmhl/0001_A001_2004-11-09_113321Z.mhl";
const NEXT: &str = "ascmhl/0002_A001_2004-11-09_113321Z.mhl";
const CHAIN: &str = "ascmhl/ascmhl_chain.xml";
const SECOND: &str = "two.txt";
const MISMATCH: &str = "checksum-mismatch two.txt";

// These digests of `two.txt` come from the Python packages `ascmhl` and `xxhash`.
const XXH64: &str = "f147de8be61325bf";
const XXH64_REVERSED: &str = "bf2513e68bde47f1";
const XXH32_DECIMAL: &str = "2905331275";
const HASHES: [(&str, &str); 6] = [
    ("md5", "021237a1971f4b2c32d749de7a7487ef"),
    ("sha1", "68e01669a791cf148a0d5e944f8e36a68da2b651"),
    ("c4", "c417nfMkFnyPddWKf4rNDNzyaMoBwzrM4EudXYJU8nHa9kCzKRf9Mu1UZbjE33fCxy44fLwKa1bwa4ak7tzJdRGEQ2"),
    ("xxh64", XXH64),
    ("xxh3", "5b6509c494c8b82d"),
    ("xxh128", "3c51b9accbb56b5ebf7627b108750c45"),
];

fn sound() -> Files {
    packing::mhl(&payload(), 2)
}

fn generation(files: &Files) -> String {
    mhl_generation(&mhl_entries(files, "original"))
}

fn card(generations: &[impl AsRef<[u8]>], content: &Files) -> Files {
    [mhl_history(generations), content.clone()].concat()
}

fn second_alone() -> Files {
    without(&payload(), "letters")
}

fn ignoring(generation: &str, pattern: &str) -> String {
    generation.replace("<ignore>", &format!("<ignore><pattern>{pattern}</pattern>"))
}

fn renaming(from: &str, to: &str, content: &str) -> String {
    let entry = mhl_entries(&files(&[(to, content)]), "verified");
    entry.replace("</hash>", &format!("<previousPath>{from}</previousPath></hash>"))
}

/// A generation that refers to the first generation of a history in the folder `A`.
fn referring_to(inner: &Files) -> String {
    let id = packing::c4(text(inner, FIRST).as_bytes());
    let reference = format!("<hashlistreference><path>A/{FIRST}</path><c4>{id}</c4></hashlistreference>");
    generation(&second_alone())
        .replace("</hashes>", &format!("</hashes><references>{reference}</references>"))
}

/// `two.txt` and a list of MHL 1, which gives these hashes for it.
fn legacy(hashes: &str) -> Files {
    let list = format!(
        "<hashlist version=\"1.1\"><creatorinfo><name>Ada</name></creatorinfo>\n\
         <hash><file>two.txt</file><size>12</size>{hashes}</hash></hashlist>"
    );
    with(&second_alone(), "card.mhl", list)
}

fn element(name: &str, text: &str) -> String {
    format!("<{name}>{text}</{name}>")
}

#[test]
fn the_folder_above_the_history_is_the_root_in_any_container() {
    let plain = containers().map(|name| (name, sound()));
    for (name, files) in plain.chain([("p.zip".into(), under("a/b", &sound()))]) {
        let report = audit(&name, &files);
        report.intact().warns(&[]).verified(2, 2);
        assert_eq!(report.0["standards"], json!(["mhl"]), "{name}");
        audit(&name, &spoiled(&sound(), SECOND)).is("damaged", &[MISMATCH]);
    }
}

#[test]
fn the_first_generation_describes_the_package() {
    let first = generation(&payload());
    let scratch = Scratch::new();
    scratch.package("p", &card(&[first.clone(), first.replace("Ada", "Bea")], &payload()));
    let shown = scratch.fonds(&["show", "p"]).exits(0).stdout;
    for word in ["A001", "Creator", "Ada", "Process", "transfer", "Generations"] {
        assert!(shown.contains(word), "no {word} in {shown}");
    }
    assert!(!shown.contains("Bea"), "{shown}");
    let listed = scratch.json("list p").exits(0).only();
    assert_eq!([&listed["title"], &listed["id"]], ["A001", "A001_2004-11-09_113321Z"]);
}

#[test]
fn every_algorithm_is_checked() {
    for (name, digest) in HASHES {
        let entry = format!("<hash><path>two.txt</path>{}</hash>", element(name, digest));
        let package = card(&[mhl_generation(&entry)], &second_alone());
        audit("p", &package).intact().warns(&[]).verified(1, 1);
        audit("p", &spoiled(&package, SECOND)).is("damaged", &[MISMATCH]);
    }
}

#[test]
fn every_generation_counts() {
    let first = generation(&payload());
    let package = card(&[first.clone(), generation(&second_alone())], &payload());
    audit("p", &package).intact().verified(2, 2);
    audit("p", &without(&package, "letters")).is("damaged", &["member-missing letters/one.txt"]);
    audit("p", &with(&package, "new", "x")).is("unverified", &[]).warns(&["no-checksum new"]);

    let wrong_size = first.replace("size=\"12\"", "size=\"13\"");
    audit("p", &card(&[wrong_size, first.clone()], &payload())).has("damaged", "size-mismatch two.txt");
    let replaced = spoiled(&payload(), SECOND);
    audit("p", &card(&[first, generation(&replaced)], &replaced)).is("damaged", &[MISMATCH]);
}

#[test]
fn a_lost_or_altered_generation_fails() {
    audit("p", &without(&sound(), NEXT)).is("damaged", &[&format!("member-missing {NEXT}")]);
    audit("p", &without(&sound(), "ascmhl/0")).has("damaged", &format!("member-missing {FIRST}"));
    audit("p", &edited(&sound(), FIRST, "Ada", "Bea"))
        .is("damaged", &[&format!("checksum-mismatch {FIRST}")]);
    audit("p", &without(&sound(), CHAIN)).is("invalid", &[&format!("record-missing {CHAIN}")]);
    audit("p", &edited(&sound(), CHAIN, "c4>", "other>")).has("invalid", "rule-broken").says("no C4");

    let chain = text(&sound(), CHAIN);
    let short_chain = with(&sound(), CHAIN, chain.replace(chain.lines().nth(1).unwrap(), ""));
    audit("p", &short_chain).intact().says("the chain does not have this generation");
    audit("p", &without(&short_chain, FIRST))
        .has("invalid", "record-missing")
        .says("generation 1 is neither");
    let of_another_copy = with(&sound(), &NEXT.replace("2004", "2005"), text(&sound(), NEXT));
    audit("p", &of_another_copy).intact().says("the chain does not have this generation");
}

#[test]
fn a_failed_hash_is_the_damage() {
    let damaged = with(&payload(), SECOND, "longer than the second");
    let md5 = format!("<md5 action=\"verified\">{}</md5>", packing::hex("md5", b"longer than the second"));
    let failure = mhl_entries(&without(&damaged, "letters"), "failed").replace("</hash>", &(md5 + "</hash>"));
    let generations = [generation(&payload()), mhl_generation(&failure)];
    audit("p", &card(&generations, &damaged)).is("damaged", &[MISMATCH]).says("failed its check");
    audit("p", &card(&generations, &payload())).intact().warns(&[]).verified(2, 2);
    audit("p", &card(&generations[1..], &without(&damaged, "letters"))).is("unverified", &[]);
}

#[test]
fn a_renamed_file_keeps_its_hashes() {
    let first = generation(&files(&[("a", "1"), ("b", "2")]));
    let swap = mhl_generation(&(renaming("a", "b", "1") + &renaming("b", "a", "2")));
    let moved = |content| [first.clone(), swap.clone(), mhl_generation(&renaming("b", "~d/c", content))];
    audit("p", &card(&moved("1"), &files(&[("a", "2"), ("~d/c", "1")]))).intact().warns(&[]).verified(2, 2);
    audit("p", &card(&moved("3"), &files(&[("a", "2"), ("~d/c", "3")])))
        .is("damaged", &["checksum-mismatch ~d/c"]);
    audit("p", &card(&moved("1"), &files(&[("a", "2")]))).is("damaged", &["member-missing ~d/c"]);
}

#[test]
fn a_renamed_folder_takes_its_files_along() {
    let rename = "<directoryhash><path>e</path><previousPath>d</previousPath></directoryhash>";
    let generations = [generation(&files(&[("d/x/a", "1"), ("dd", "2")])), mhl_generation(rename)];
    audit("p", &card(&generations, &files(&[("e/x/a", "1"), ("dd", "2")]))).intact().verified(2, 2);
}

#[test]
fn a_folder_may_have_a_history_of_its_own() {
    let inner = packing::mhl(&payload(), 2);
    let package = [card(&[referring_to(&inner)], &second_alone()), under("A", &inner)].concat();
    audit("p", &package).intact().warns(&[]).verified(3, 3);
    audit("p", &spoiled(&package, "A/two.txt")).is("damaged", &["checksum-mismatch A/two.txt"]);
    let lost = format!("member-missing A/{FIRST}");
    audit("p", &without(&package, "A/")).is("damaged", &[&lost]);

    let later = generation(&second_alone());
    audit("p", &card(&[referring_to(&inner), later.clone()], &second_alone())).is("damaged", &[&lost]);
    audit("p", &card(&[referring_to(&inner), ignoring(&later, "A/")], &second_alone())).intact();
}

#[test]
fn what_is_ignored_needs_no_checksum_and_is_reported() {
    let package = card(&[ignoring(&ignoring(&generation(&payload()), "*.log"), "tmp/")], &payload());
    let extra = [package.clone(), files(&[("a/b.log", "1"), ("tmp/c", "2"), ("ascmhl/notes", "3")])].concat();
    audit("p", &extra).intact().verified(2, 2).warns(&["record-tolerated a/b.log"]).says("3 such files");
    audit("p", &with(&package, "tmp", "1")).is("unverified", &[]);
    audit("p", &card(&[ignoring(&mhl_generation(""), "*")], &payload())).is("unverified", &[]);
    let braces = card(&[ignoring(&generation(&payload()), "{a,b}")], &payload());
    audit("p", &with(&braces, "{a,b}", "1")).intact();
    audit("p", &with(&braces, "a", "1")).is("unverified", &[]);
    audit("p", &card(&[ignoring(&generation(&payload()), "[z-a]")], &payload()))
        .intact()
        .says("cannot be used");
}

#[test]
fn a_pattern_hides_no_damage() {
    let (first, later) = (generation(&payload()), generation(&without(&payload(), SECOND)));
    let package = card(&[first.clone(), ignoring(&later, SECOND)], &payload());
    audit("p", &spoiled(&package, SECOND)).is("damaged", &[MISMATCH]);
    audit("p", &without(&package, SECOND)).intact().warns(&["record-tolerated two.txt"]);

    let still_listed = card(&[first.clone(), ignoring(&first, SECOND)], &without(&payload(), SECOND));
    audit("p", &still_listed).is("damaged", &["member-missing two.txt"]);
    let list = format!("{}  two.txt\n", "ab".repeat(16));
    let with_list = with(&card(&[ignoring(&first, "*.md5")], &payload()), "x.md5", list);
    audit("p", &with_list).is("damaged", &[MISMATCH]);
}

#[test]
fn a_bad_entry_is_reported_at_its_line_and_spoils_no_other() {
    let entries = [
        "<hash><path>letters/one.txt</path><xxh64>12</xxh64></hash>",
        "<hash><path>letters/one.txt</path><c4>c4</c4></hash>",
        "<hash><path size=\"x\">letters/one.txt</path></hash>",
        "<hash><path>letters/one.txt</path><path>b</path></hash>",
        "<hash><path/></hash>",
        "<hush><path>lost</path></hush>",
    ];
    for entry in entries {
        let generation = mhl_generation(&format!("{entry}\n{}", mhl_entries(&payload(), "original")));
        let report = audit("p", &card(&[generation], &spoiled(&payload(), SECOND)));
        assert_eq!(report.has("damaged", MISMATCH).values("record-malformed", "line"), [3], "{entry}");
    }
    let cut = generation(&payload()).replace("</hashlist>", "");
    audit("p", &card(&[cut], &payload())).has("invalid", "record-malformed").verified(2, 2);
    audit("p", &card(&[generation(&files(&[("../a", "1")]))], &payload())).has("invalid", "unsafe-path");
}

#[test]
fn records_are_read_as_people_save_them() {
    for saved in as_saved(&generation(&payload()).replace(XXH64, &format!("\n  {}\n", XXH64.to_uppercase())))
    {
        audit("p", &card(&[saved], &payload())).intact().verified(2, 2);
    }
    for saved in as_saved(&text(&sound(), CHAIN)) {
        audit("p", &with(&sound(), CHAIN, saved)).intact();
    }
    audit("p", &with(&sound(), "ascmhl/._0001_A001.mhl", "\0\x05\x16\x07\0\x02\0\0")).intact().warns(&[]);
}

#[test]
fn a_bagged_history_counts_and_a_deeper_one_is_payload() {
    let damaged = under("card", &spoiled(&sound(), SECOND));
    audit("p", &packing::bag(&under("card", &sound()), &["md5"], "")).intact().warns(&[]);
    audit("p", &packing::bag(&damaged, &["md5"], "")).is("damaged", &["checksum-mismatch data/card/two.txt"]);
    audit("p", &packing::bag(&under("objects", &damaged), &["md5"], "")).intact().warns(&[]);
    audit("p", &packing::ocfl(&damaged, "id")).intact();
    let in_place = audit("p", &packing::bag(&sound(), &["md5"], "Title: Rushes\n"));
    assert_eq!(in_place.intact().0["title"], "Rushes");
    assert_eq!(in_place.0["standards"], json!(["mhl", "bagit"]));
}

#[test]
fn a_list_of_mhl_1_is_read_in_each_of_its_notations() {
    let hashes = [
        element("md5", HASHES[0].1),
        element("xxhash64be", XXH64),
        element("xxhash64", XXH64_REVERSED),
        element("xxhash64", XXH64),
        element("xxhash64", XXH64) + &element("md5", HASHES[0].1) + "<sha1/>",
        element("xxhash64", XXH64_REVERSED) + &element("xxhash64be", XXH64),
        element("xxhash", XXH32_DECIMAL),
        element("xxhash", XXH64),
    ];
    for name in ["p", "p.tar.gz"] {
        for package in hashes.iter().map(|hashes| legacy(hashes)) {
            assert_eq!(
                audit(name, &package).intact().warns(&[]).verified(1, 1).0["standards"],
                json!(["mhl"])
            );
            audit(name, &spoiled(&package, SECOND)).is("damaged", &[MISMATCH]);
        }
    }
    audit("p", &legacy("<null/>")).is("unverified", &[]);
    audit("p", &with(&legacy("<null/>"), SECOND, "")).is("damaged", &["size-mismatch two.txt"]);
    let lost = "<hash><file>clips\\lost.mov</file></hash></hashlist>";
    let with_lost_file = edited(&legacy(&hashes[0]), "card.mhl", "</hashlist>", lost);
    assert_eq!(audit("p", &with_lost_file).0["verdict"], "damaged");
}

#[test]
fn a_list_whose_files_are_all_lost_never_passes() {
    let alone = without(&legacy(&element("xxhash64be", XXH64)), SECOND);
    audit("p.zip", &alone).is("damaged", &["member-missing two.txt"]);
    let ran = Scratch::new().package("c/card", &alone).package("c/p", &sound()).json("verify c --no-ledger");
    assert_eq!(ran.exits(1).each("verdict"), ["c/card damaged", "c/p intact"]);
}

#[test]
fn a_malformed_list_is_reported_at_its_line() {
    let broken = edited(&legacy(&element("xxhash64be", XXH64)), "card.mhl", "</name>", "</nome>");
    for name in ["p", "p.zip"] {
        let report = audit(name, &broken);
        assert_eq!(report.has("invalid", "record-malformed").values("record-malformed", "line"), [1]);
    }
}

#[test]
fn a_list_may_have_the_paths_of_another_machine() {
    let list = edited(&legacy(&element("xxhash64be", XXH64)), "card.mhl", "<file>", "<file>/Volumes/A001/");
    audit("p", &list).intact().verified(1, 1);
    audit("p", &spoiled(&list, SECOND)).is("damaged", &[MISMATCH]);
}

#[test]
fn a_list_beside_archives_covers_them_and_hides_none() {
    let (good, bad) = (packing::tar(&sample()), packing::tar(&spoiled(&sample(), SECOND)));
    let entry = |name: &str, bytes: &[u8]| {
        let hash = element("xxhash64", &packing::hex("xxh64", bytes));
        element("hash", &(element("file", name) + &hash))
    };
    let entries = [entry("a.tar", &good), entry("b.tar", &bad), entry("c.tar", b""), entry("d.tar", b"")];
    let scratch = Scratch::new();
    scratch.write("c/a.tar", &good).write("c/b.tar", &bad).write("c/c.tar", &good);
    scratch.write("c/tape.mhl", element("hashlist", &entries.concat()));
    assert_eq!(
        scratch.json("verify c --no-ledger").each("verdict"),
        ["c/a.tar intact", "c/b.tar damaged", "c/c.tar damaged", "c/d.tar missing"]
    );
}

#[test]
fn a_packing_list_may_lie_in_its_folder_or_beside_it() {
    let (name, list) = ("packinglist_A001_2004-11-09_113321Z.mhl", generation(&payload()));
    audit("p.zip", &with(&payload(), name, &list)).intact().verified(2, 2);
    let beside = with(&under("A001", &payload()), name, &list);
    for package in ["p", "p.zip"] {
        audit(package, &beside).intact().warns(&[]).verified(2, 2);
        audit(package, &spoiled(&beside, "A001/two.txt")).is("damaged", &["checksum-mismatch A001/two.txt"]);
    }
}

#[test]
fn a_list_that_a_history_covers_only_warns() {
    let old_card = spoiled(&legacy(&element("xxhash64be", XXH64)), SECOND);
    audit("p", &packing::mhl(&old_card, 1)).intact().warns(&["payload-list-disagrees two.txt"]);
}

#[test]
fn a_history_still_holds_after_repack_and_extract() {
    let scratch = Scratch::new();
    scratch.package("p.tar.gz", &sound()).json("repack p.tar.gz --to .").exits(0);
    scratch.sh("fonds extract p.zip --to out");
    for path in ["p.zip", "out"] {
        assert_eq!(Audited(scratch.audit(path)).intact().0["standards"][0], "mhl");
    }
}

#[test]
#[ignore = "needs ascmhl"]
fn histories_that_ascmhl_writes() {
    let scratch = Scratch::new();
    scratch
        .write("p/A/Clips/ä & b.mov", noise(1, 300_000))
        .write("p/A/empty", "")
        .write("p/B/c.wav", noise(2, 999));
    scratch.write("p/notes.txt", "notes");
    // The program `ascmhl` asks GitHub for a newer version at each start, so its commands are called directly.
    let verdict_after = |script: &str| {
        scratch.sh(&format!(
            "create() {{ python3 -c 'from ascmhl.commands import create; create()' \"$@\"; }}; {script}"
        ));
        Audited(scratch.audit("p"))
    };
    verdict_after("create -h xxh64 p/A; create -h xxh64 p").intact().warns(&[]).verified(4, 4);
    for (algorithm, _) in HASHES {
        verdict_after(&format!("create -h xxh64 -h {algorithm} p")).intact().warns(&[]);
    }
    verdict_after("mv p/notes.txt p/B/n.txt; create -h xxh64 -dr p").intact().warns(&[]).verified(4, 4);
    verdict_after("echo 1 > p/x.log; create -h xxh64 -i '*.log' p").intact().says("ignores it");
    verdict_after("rm p/B/c.wav; create -h xxh64 -i c.wav p").intact().says("now ignores it");
    verdict_after("printf NOTES > p/B/n.txt; create -h xxh64 p || test $? = 11")
        .is("damaged", &["checksum-mismatch B/n.txt"]);
    verdict_after("printf notes > p/B/n.txt").intact().says("failed its check");
    verdict_after("rm p/A/ascmhl/0002_*").says("is absent");

    verdict_after("rm -r p; mkdir -p p/A; echo 1 > p/A/a; echo 2 > p/b; create -h md5 p/A; create -h md5 p");
    verdict_after("mv p/A p/Z; create -h md5 -dr p").intact().warns(&[]).verified(2, 2);
}
