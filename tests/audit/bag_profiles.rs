//! `--profile FILE`: each rule of both formats, faulty profiles, and options that cannot apply.

use serde_json::{Value, json};

use crate::{
    check::*,
    support::{
        Ran, Scratch, corpus,
        packing::{self, Files, files},
        payload, project,
    },
};

const ID: &str = "urn:example:profile";

fn merged(mut base: Value, rules: Value) -> Value {
    base.as_object_mut().unwrap().extend(rules.as_object().unwrap().clone());
    base
}

fn profile(rules: Value) -> Value {
    let base = json!({
        "BagIt-Profile-Info": {
            "BagIt-Profile-Identifier": ID, "BagIt-Profile-Version": "1.4.0",
            "Source-Organization": "Archives", "External-Description": "Deposits", "Version": "1"
        },
        "Accept-BagIt-Version": ["1.0"],
        "Accept-Serialization": ["application/zip", "application/x-tar", "application/gzip"]
    });
    merged(base, rules)
}

fn dart(rules: Value) -> Value {
    merged(json!({ "name": "Deposits", "bagItProfileInfo": { "bagItProfileIdentifier": ID } }), rules)
}

fn bag_of(payload: &Files, info: &str) -> Files {
    packing::bag(payload, &["sha256"], &format!("BagIt-Profile-Identifier: {ID}\n{info}"))
}

fn bag(info: &str) -> Files {
    bag_of(&payload(), info)
}

fn held(profile: &Value, name: &str, files: &Files) -> Audited {
    let scratch = Scratch::new();
    scratch.package(name, files).write("p.json", profile.to_string());
    Audited(scratch.json(&format!("verify {name} --profile p.json --no-ledger")).only())
}

impl Audited {
    /// The only errors are breaches of these rules.
    #[track_caller]
    fn breaks(&self, rules: &[&str]) -> &Self {
        let messages = self.values("profile-violation", "message");
        let keys: Vec<&str> =
            messages.iter().map(|text| text.as_str().unwrap().split(':').next().unwrap()).collect();
        assert_eq!(keys, rules, "{}", self.0);
        assert_eq!(crate::support::findings(&self.0, "error").len(), rules.len(), "{}", self.0);
        assert_eq!(self.0["verdict"] == "invalid", !rules.is_empty(), "{}", self.0);
        self
    }
}

#[track_caller]
fn refused(ran: Ran, words: &str) {
    let ran = ran.exits(2);
    assert!(ran.stderr.contains(words), "no {words:?} in {}", ran.stderr);
}

#[test]
fn each_rule_passes_one_bag_and_fails_another_in_every_kind_of_container() {
    let plain = bag("");
    let both = packing::bag(&payload(), &["sha256", "md5"], &format!("BagIt-Profile-Identifier: {ID}\n"));
    let fetching = with(&plain, "fetch.txt", "https://example.org/two - data/two.txt\n");
    let noted = with(&plain, "meta/deep/note.txt", "A note.");
    let old =
        with(&without(&plain, "tagmanifest"), "bagit.txt", text(&plain, "bagit.txt").replace("1.0", "0.97"));
    let only_two = bag_of(&files(&[("two.txt", "2")]), "");
    let cases = [
        ("Accept-BagIt-Version", json!(["1.0"]), &plain, &old),
        ("Manifests-Required", json!(["MD5"]), &both, &plain),
        ("Manifests-Allowed", json!(["sha-256"]), &plain, &both),
        ("Tag-Manifests-Required", json!(["md5"]), &both, &plain),
        ("Tag-Manifests-Allowed", json!(["sha256"]), &plain, &both),
        ("Allow-Fetch.txt", json!(false), &plain, &fetching),
        ("Fetch.txt-Required", json!(true), &fetching, &plain),
        ("Data-Empty", json!(true), &bag_of(&files(&[(".keep", "")]), ""), &only_two),
        (
            "Data-Empty",
            json!(true),
            &bag_of(&files(&[("a", "")]), ""),
            &bag_of(&files(&[("a", ""), ("b", "")]), ""),
        ),
        ("Tag-Files-Required", json!(["meta/deep/note.txt"]), &noted, &plain),
        ("Tag-Files-Allowed", json!(["meta/*"]), &noted, &with(&noted, "database/note.txt", "")),
        ("Payload-Files-Required", json!(["data/letters/one.txt"]), &plain, &only_two),
        ("Payload-Files-Required", json!(["data/letters/"]), &plain, &bag_of(&files(&[("letters", "")]), "")),
        ("Payload-Files-Allowed", json!(["data/t*.txt"]), &only_two, &plain),
        ("Bag-Info", json!({ "Box": { "required": true } }), &bag("BOX: 1\n"), &plain),
        (
            "Bag-Info",
            json!({ "Box": { "values": ["a b"] } }),
            &bag("Box: a\n  b\n"),
            &bag("Box: a b\nBox: A B\n"),
        ),
        ("Bag-Info", json!({ "Box": { "values": ["\u{e4}"] } }), &bag("Box:\n a\u{308}\n"), &bag("Box: a\n")),
        ("Bag-Info", json!({ "Box": { "repeatable": false } }), &bag("Box: 1\n"), &bag("Box: 1\nBox: 1\n")),
    ];
    for (key, value, sound, broken) in cases {
        let profile = profile(json!({ key: value }));
        for (name, folder) in [("b", ""), ("b.zip", "b/"), ("b.tar.gz", "b/")] {
            let placed = |bag: &Files| {
                bag.iter().map(|(path, bytes)| (format!("{folder}{path}"), bytes.clone())).collect()
            };
            held(&profile, name, &placed(sound)).intact();
            held(&profile, name, &placed(broken)).breaks(&[key]);
        }
    }
}

#[test]
fn a_bag_must_name_its_profile_and_may_name_others() {
    let naming = |info: &str| held(&profile(json!({})), "b", &packing::bag(&payload(), &["md5"], info));
    naming("").breaks(&["BagIt-Profile-Identifier"]);
    naming("BagIt-Profile-Identifier: urn:other\n").breaks(&["BagIt-Profile-Identifier"]).says("urn:other");
    let long = format!("https://example.org/{}v2.json", "profiles/".repeat(10));
    naming(&format!("BagIt-Profile-Identifier: {long}\n")).says(&long);
    naming(&format!("BagIt-Profile-Identifier: urn:other\nBagIt-Profile-Identifier: {ID}\n")).intact();
}

#[test]
fn the_container_is_held_to_the_rules_on_serialization() {
    for (serialization, name, broken) in [
        ("required", "b", &["Serialization"][..]),
        ("required", "b.tar", &[]),
        ("forbidden", "b", &[]),
        ("forbidden", "b.zip", &["Serialization"]),
        ("optional", "b.7z", &["Accept-Serialization"]),
        ("optional", "b.tar.xz", &["Accept-Serialization"]),
    ] {
        held(&profile(json!({ "Serialization": serialization })), name, &bag("")).breaks(broken);
    }
    let one_type = profile(json!({ "Accept-Serialization": "application/zip" }));
    held(&one_type, "b.zip", &bag("")).intact();
    held(&one_type, "b.tar", &bag("")).breaks(&["Accept-Serialization"]);
}

#[test]
fn every_breach_is_reported_with_its_place() {
    let tags = json!({ "Box": { "values": ["1"] }, "Shelf": { "recommended": true } });
    let profile = profile(json!({ "Bag-Info": tags, "Manifests-Required": ["md5"] }));
    let report = held(&profile, "b.zip", &packing::under("b", &bag("Box: 2\n")));
    report.breaks(&["Bag-Info", "Manifests-Required"]).warns(&["advice-ignored"]);
    assert_eq!(report.values("profile-violation", "record"), [json!("bag-info.txt"), Value::Null]);
    assert_eq!(report.values("profile-violation", "line"), [json!(2), Value::Null]);
    assert_eq!(report.values("profile-violation", "member"), [Value::Null, json!("manifest-md5.txt")]);
}

#[test]
fn a_file_that_is_to_be_fetched_counts_as_payload() {
    let holey = with(&without(&bag(""), "data/two"), "fetch.txt", "https://example.org/two - data/two.txt\n");
    held(&profile(json!({ "Payload-Files-Required": ["data/two.txt"] })), "b", &holey).is("unverified", &[]);
    held(&profile(json!({ "Payload-Files-Allowed": ["data/letters/*"] })), "b", &holey)
        .breaks(&["Payload-Files-Allowed"]);
}

#[test]
fn a_link_is_no_required_file_and_a_repeated_name_is_one_file() {
    let scratch = Scratch::new();
    let rules = json!({ "Tag-Files-Required": ["own.txt"], "Data-Empty": true });
    scratch.package("b", &bag_of(&files(&[("a", "")]), "")).write("p.json", profile(rules).to_string());
    scratch.sh("ln -s nowhere b/own.txt; tar -cf b.tar b; tar -rf b.tar b/data/a");
    Audited(scratch.json("verify b.tar --profile p.json").only())
        .breaks(&["Tag-Files-Required"])
        .says("not a file");
}

#[test]
fn what_an_archiver_added_counts_only_if_the_bag_lists_it() {
    let profile = profile(json!({ "Payload-Files-Allowed": ["data/a"], "Tag-Files-Allowed": [] }));
    let apple_double = "\0\x05\x16\x07\0\x02\0\0Mac OS X        ";
    let sound = bag_of(&files(&[("a", "1")]), "");
    held(&profile, "b.tar", &with(&with(&sound, "data/._a", apple_double), "._bagit.txt", apple_double))
        .breaks(&[]);
    held(&profile, "b.tar", &bag_of(&files(&[("a", "1"), ("._a", apple_double)]), ""))
        .breaks(&["Payload-Files-Allowed"]);
}

#[test]
fn a_dart_profile_has_rules_for_any_tag_file() {
    let profile = dart(json!({ "tagFilesAllowed": ["*", ""], "tagFilesRequired": null, "tags": [
        { "tagFile": "meta/own.txt", "tagName": "Title", "required": true, "emptyOk": false, "values": null },
        { "tagFile": "meta/own.txt", "tagName": "Access", "required": true, "emptyOk": true, "values": ["Open"] },
        { "tagFile": "meta/own.txt", "tagName": "Note", "required": true, "emptyOK": true, "systemMustSet": false },
        { "tagFile": "absent.txt", "tagName": "Note", "required": false },
        { "tagFile": "bagit.txt", "tagName": "Tag-File-Character-Encoding", "values": ["UTF-8"] }
    ] }));
    let unnamed = packing::bag(&payload(), &["md5"], "");
    for name in ["b", "b.tar", "b.tar.gz", "b.7z"] {
        let with_tags =
            |tags: &str| held(&profile, name, &with(&unnamed, "meta/own.txt", format!("{tags}Note:\n")));
        with_tags("\u{feff}Title: Maps\r\nAccess: Open\r\n").intact();
        with_tags("Title: Maps\nAccess:\n").breaks(&["tags"]).says("Open");
        with_tags("Title:\nAccess: Open\n").breaks(&["tags"]).says("emptyOk");
        with_tags("Title: Maps\nAccess: Shut\n").breaks(&["tags"]).says("Shut");
        held(&profile, name, &unnamed).breaks(&["tags", "tags", "tags"]);
    }
    let huge = with(&unnamed, "meta/own.txt", vec![b'\n'; 17 << 20]);
    held(&profile, "b", &huge).is("unreadable", &["limit-exceeded"]);
}

#[test]
fn a_dart_profile_names_its_rules_in_its_own_words() {
    let wrapped = packing::under("b", &with(&bag(""), "fetch.txt", ""));
    let wrapped = with(&wrapped, "b/note.txt", "");
    for (key, value) in [
        ("acceptBagItVersion", json!(["0.97"])),
        ("acceptSerialization", json!(["application/zip"])),
        ("serialization", json!("forbidden")),
        ("allowFetchTxt", json!(false)),
        ("manifestsRequired", json!(["md5"])),
        ("manifestsAllowed", json!(["md5"])),
        ("tagManifestsRequired", json!(["md5"])),
        ("tagManifestsAllowed", json!(["md5"])),
        ("tagFilesRequired", json!(["own.txt"])),
        ("tagFilesAllowed", json!(["own.txt"])),
    ] {
        held(&merged(dart(json!({ "allowFetchTxt": true })), json!({ key: value })), "b.tar", &wrapped)
            .breaks(&[key]);
    }
    let profile = dart(json!({ "allowFetchTxt": true, "tarDirMustMatchName": true }));
    held(&profile, "b.tar", &wrapped).intact();
    held(&profile, "b.tar.gz", &wrapped).intact();
    held(&profile, "c.zip", &wrapped).intact();
    held(&profile, "c.tar", &wrapped).breaks(&["tarDirMustMatchName"]);
    held(&profile, "b.tar", &bag("")).breaks(&["tarDirMustMatchName"]);
}

#[test]
fn what_is_not_one_bag_is_invalid() {
    let profile = profile(json!({}));
    held(&profile, "p.zip", &packing::data_package(&payload(), json!({}))).is("invalid", &["not-a-bag"]);
    held(&profile, "p.tar", &payload()).is("invalid", &["not-a-bag"]);
    let two = [packing::under("a", &bag("")), packing::under("b", &bag(""))].concat();
    held(&profile, "p.tar", &two).is("invalid", &["not-a-bag"]);
}

#[test]
fn a_breach_is_not_held_against_a_later_audit() {
    let scratch = Scratch::new();
    let strict = profile(json!({ "Manifests-Required": ["md5"] }));
    scratch.package("b.zip", &bag("")).write("p.json", strict.to_string());
    scratch.json("verify b.zip --profile p.json").exits(1);
    Audited(scratch.json("verify b.zip --due 90d").exits(0).only()).intact();
    scratch.json("verify b.zip --profile p.json").exits(1);
}

#[test]
fn a_malformed_profile_stops_the_run_with_its_file_and_line() {
    let scratch = Scratch::new();
    scratch.package("b", &bag(""));
    let info = r#"{"BagIt-Profile-Info": {"BagIt-Profile-Identifier": "x"},"#;
    for (third_line, cause) in [
        (r#""Serialization": "optional",}"#, "not JSON"),
        (r#""Serialization": "always"}"#, "always"),
        (r#""Allow-Fetch.txt": "false"}"#, "expected a boolean"),
        (r#""Accept-BagIt-Version": [1.0]}"#, "expected a string"),
        (r#""Manifests-Required": "md5"}"#, "expected a sequence"),
        (r#""Accept-Serialization": [1]}"#, "list of media types"),
        (r#""Bag-Info": {"Box": true}}"#, r#"such as {"required": true}"#),
        (r#""Data-Empty": true, "Data-Empty": false}"#, "duplicate"),
        (r#""Manifests-Required": ["md5"], "Manifests-Allowed": ["sha1"]}"#, "but not in"),
        (r#""Tag-Files-Required": ["a"], "Tag-Files-Allowed": ["b*"]}"#, "but not in"),
        (r#""Payload-Files-Allowed": ["[z-a]"]}"#, "range"),
        (r#""Fetch.txt-Required": true, "Allow-Fetch.txt": false}"#, "is false"),
    ] {
        let ran =
            scratch.write("p.json", format!("{info}\n\n{third_line}")).json("verify b --profile p.json");
        assert!(
            ran.stdout.is_empty() && ran.stderr.contains("p.json") && ran.stderr.contains("line 3"),
            "{}",
            ran.stderr
        );
        refused(ran, cause);
    }
    let climbing = dart(json!({ "tags": [{ "tagFile": "../x.txt", "tagName": "A" }] })).to_string();
    for (content, cause) in [
        (&b"{}"[..], "no BagIt profile"),
        (b"{\"BagIt-Profile-Info\": {}}", "has no BagIt-Profile-Identifier"),
        (b"{\n\"\xe4\": 1}", "not UTF-8 at line 2"),
        (climbing.as_bytes(), "no tags in"),
        (&vec![b' '; 2 << 20], "larger than"),
    ] {
        refused(scratch.write("p.json", content).json("verify b --profile p.json"), cause);
    }
    refused(scratch.json("verify b --profile https://example.org/p.json"), "never fetches");
    assert!(!scratch.ledger().exists());
}

#[test]
fn a_profile_is_read_as_people_save_it_and_unknown_keys_are_reported() {
    let rules =
        json!({ "Manifests-Required": ["md5"], "Bag-Info": { "Box": { "requierd": true } }, "Colour": 1 });
    let clean = serde_json::to_string_pretty(&profile(rules)).unwrap();
    let line = 1 + clean.lines().position(|line| line.contains("Colour")).unwrap();
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let scratch = Scratch::new();
    scratch.package("b", &bag(""));
    for bytes in [clean.as_bytes(), marked.as_bytes(), &little, &big] {
        let ran = scratch.write("p.json", bytes).json("verify b --profile p.json --no-ledger");
        Audited(ran.only()).breaks(&["Manifests-Required"]);
        assert!(ran.stderr.contains(&format!("\"Colour\" at line {line}\n")), "{}", ran.stderr);
        assert!(ran.stderr.contains("\"requierd\""), "{}", ran.stderr);
    }
}

#[test]
fn a_profile_that_cannot_apply_says_so() {
    let scratch = Scratch::new();
    scratch.package("bags/b", &bag("")).package("loose", &payload()).write("bags/note.txt", "");
    scratch.write("p.json", profile(json!({})).to_string()).write("s.json", r#"{"type": "object"}"#);
    refused(scratch.json("verify bags --profile s.json"), "give it to --schema");
    let said = |words: &str| scratch.json(words).exits(0).stderr;
    assert!(said("verify bags --profile p.json").contains("--profile was not applied to 1 file outside"));
    assert!(said("verify bags --profile p.json --due 90d").contains("to 1 package that --due skipped"));
    assert_eq!(said("verify bags/b --profile p.json"), "");
    for paths in ["loose", "loose", "bags loose", "loose/two.txt"] {
        refused(scratch.json(&format!("verify {paths} --profile p.json")), "--profile checked nothing");
    }
    for paths in [".", "./bags/", "bags/b/", "bags bags/b", "bags/b bags/note.txt", "loose/../bags"] {
        scratch.json(&format!("verify {paths} --profile p.json")).exits(0);
    }
    scratch.sh("ln -s bags link; fonds verify link bags --profile p.json; cd bags/b; fonds verify . --profile ../../p.json");
    scratch.sh("rm -r bags/b");
    scratch.json("verify bags --profile p.json").exits(1);
}

#[test]
#[cfg(feature = "json-schema")]
fn a_schema_that_cannot_apply_says_so() {
    let scratch = Scratch::new();
    scratch.package("b", &bag("")).package("loose", &payload()).write("s.json", r#"{"required": ["title"]}"#);
    for other in [profile(json!({})), dart(json!({ "required": ["name"] }))] {
        refused(
            scratch.write("p.json", other.to_string()).json("verify b --schema p.json"),
            "give it to --profile",
        );
    }
    refused(
        scratch.write("t.json", r#"{"fields": []}"#).json("verify b --schema t.json"),
        "would check nothing",
    );
    Audited(scratch.json("verify b --schema s.json").exits(1).only()).is("invalid", &["schema-violation"]);
    scratch.json("verify b").exits(0);
    assert!(scratch.json("verify b --schema s.json --due 1d").stderr.contains("--schema was not applied"));
    refused(scratch.json("verify loose --schema s.json"), "--schema checked nothing");
    for command in ["list b", "show b", "history b", "b", "pack loose --to out --bag"] {
        refused(scratch.json(&format!("{command} --schema s.json")), "no effect");
    }
    assert_eq!(scratch.json("pack loose --to out --schema s.json").exits(1).only()["outcome"], "refused");
    scratch.json("pack loose --to out --schema s.json --title Maps").exits(0);
}

#[test]
#[ignore = "needs the corpus"]
fn published_profiles_are_read_without_a_warning() {
    let scratch = Scratch::new();
    scratch.package("b", &bag(""));
    for name in ["btr-bagit-profile", "dart-format-aptrust-v2.3", "spec-bagProfileBar", "spec-bagProfileFoo"]
    {
        let path = corpus(&format!("bagit-profiles/{name}.json"));
        let ran =
            scratch.fonds(&["verify", "b", "--no-ledger", "--profile", path.to_str().unwrap()]).exits(1);
        assert!(!ran.stderr.contains("the profile"), "{}", ran.stderr);
    }
}

/// A sound bag, which breaks each rule of the peer test's profile now and then.
fn random_bag(random: &mut fastrand::Rng) -> Files {
    let mut pick = |usual: &'static str, others: &[&'static str]| {
        if random.u8(..8) == 0 { others[random.usize(..others.len())] } else { usual }
    };
    let info = [
        pick(
            "BagIt-Profile-Identifier: urn:example:profile\n",
            &["", "BagIt-Profile-Identifier: urn:other\n"],
        ),
        pick("Box: 1\n", &["", "Box: 1\nBox: 2\n"]),
        pick("Access: open\n", &["", "Access: secret\n"]),
    ];
    let algorithms: Vec<&str> = pick("sha256", &["md5", "sha256 md5", "sha256 sha512"]).split(' ').collect();
    let bag = packing::bag(&payload(), &algorithms, &info.concat());
    let declaration = text(&bag, "bagit.txt").replace("1.0", pick("1.0", &["0.97", "0.96"]));
    let mut bag = with(&without(&bag, "tagmanifest"), "bagit.txt", declaration);
    let records = without(&bag, "data/");
    for algorithm in pick("sha256", &["", "md5", "sha256 md5", "sha256 sha512"]).split_whitespace() {
        bag.push((format!("tagmanifest-{algorithm}.txt"), packing::checksum_list(algorithm, &records)));
    }
    let extras = pick("meta/own.txt", &["", "meta/own.txt meta/deep/more.txt", "meta/own.txt note.txt"]);
    for name in extras.split_whitespace().chain(pick("", &["fetch.txt"]).split_whitespace()) {
        bag.push((name.into(), Vec::new()));
    }
    bag
}

#[test]
#[ignore = "needs the Python package bagit-profile"]
fn verdicts_agree_with_bagit_profile() {
    let mut broken_rules = std::collections::BTreeSet::new();
    let mut passes = 0;
    for (seed, serialization) in [(1, "optional"), (2, "required"), (3, "forbidden")] {
        let (scratch, random) = (Scratch::new(), &mut fastrand::Rng::with_seed(seed));
        let rules = json!({
            "Serialization": serialization, "Accept-Serialization": ["application/zip"],
            "Accept-BagIt-Version": ["0.97", "1.0"], "Allow-Fetch.txt": false,
            "Bag-Info": { "Box": { "required": true, "repeatable": false }, "Access": { "values": ["open"] } },
            "Manifests-Required": ["sha256"], "Manifests-Allowed": ["sha256", "md5"],
            "Tag-Manifests-Required": ["sha256"], "Tag-Manifests-Allowed": ["sha256", "md5"],
            "Tag-Files-Required": ["meta/own.txt"], "Tag-Files-Allowed": ["meta/*"]
        });
        scratch.write("p.json", profile(rules).to_string());
        for index in 100..250 {
            let bag = random_bag(random);
            let name = format!("{index}{}", ["", "", ".zip", ".zip", ".tar"][random.usize(..5)]);
            scratch.package(&format!("bags/{name}"), &bag).package(&format!("unpacked/{index}"), &bag);
        }
        let helper = project("tests/audit/bagit_profile_peer.py");
        let theirs = scratch.sh(&format!("python3 '{}' p.json bags unpacked", helper.display()));
        let ran = scratch.json("verify bags --profile p.json --no-ledger");
        assert_eq!(ran.each("verdict"), Vec::from_iter(theirs.lines()), "seed {seed}");
        passes += theirs.matches("intact").count();
        for package in ran.packages() {
            for message in Audited(package).values("profile-violation", "message") {
                broken_rules.insert(message.as_str().unwrap().split(':').next().unwrap().to_owned());
            }
        }
    }
    assert!(passes > 50 && broken_rules.len() == 12, "{passes} {broken_rules:?}");
}
