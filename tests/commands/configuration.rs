//! The configuration file gives what the command line leaves out, and `--collection` stands for its copies.

use std::os::unix::{fs::PermissionsExt, process::CommandExt};

use crate::common::*;

const FILE: &str = "config/fonds/config.toml";

/// The collection `dark`, with two copies of one bag and these further keys.
fn dark(keys: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.package("a/1.tar", &bag("one")).package("b/1.tar", &bag("one"));
    scratch.write(FILE, format!("[collections.dark]\ncopies = ['../../a', '../../b']\n{keys}\n"));
    scratch
}

#[track_caller]
fn rows(scratch: &Scratch, words: &str, status: i32) -> usize {
    scratch.json(&format!("{words} --collection dark")).exits(status).packages().len()
}

#[test]
fn a_collection_stands_for_its_copies_unless_a_path_is_given() {
    let scratch = dark("");
    for command in ["verify", "status", "list", "history", "repair"] {
        assert_eq!(rows(&scratch, command, 0), 2, "{command}");
        assert_eq!(rows(&scratch, &format!("{command} a"), 0), 1, "{command}");
    }
    assert_eq!(scratch.json("--collection dark").exits(0).packages().len(), 2);
    assert_eq!(scratch.json("--collection dark verify").exits(0).packages().len(), 2);
    holds(&scratch.words("verify").exits(2).stderr, "--collection NAME");
}

#[test]
fn an_option_wins_and_off_sets_a_value_aside() {
    let scratch = dark("due = '90d'\nmin-copies = 3\nexclude = ['incoming']");
    scratch.package("a/incoming/2.tar", &damaged_bag());
    assert_eq!(rows(&scratch, "verify", 0), 2);
    assert_eq!(rows(&scratch, "verify", 0), 0);
    assert_eq!(rows(&scratch, "repair", 0), 0);
    for everything in ["verify --due off", "verify --due 0", "verify --no-ledger", "repair --due off"] {
        assert_eq!(rows(&scratch, everything, 0), 2, "{everything}");
    }
    scratch.exits("status --collection dark", 1).exits("status --collection dark --min-copies 2", 0);
    assert_eq!(rows(&scratch, "verify --exclude other", 1), 1);
    // Without `--collection`, none of its options hold.
    scratch.expect("verify a", 1, &["a/1.tar intact", "a/incoming/2.tar damaged"]);

    let scratch = dark("for = 0");
    assert_eq!((rows(&scratch, "verify", 3), rows(&scratch, "verify --for off", 0)), (0, 2));
}

#[test]
fn a_profile_is_read_only_where_it_applies() {
    let scratch = dark("profile = 'aip'");
    scratch.exits("verify --collection dark", 1).exits("verify --collection dark --profile off", 0);
    scratch.write("scans/1.txt", "one").exits("pack scans --to out --bag --collection dark", 0);

    let scratch = dark("profile = 'absent.json'");
    scratch.write("scans/1.txt", "one").exits("list --collection dark", 0);
    for command in ["verify", "pack scans --to out --bag"] {
        let message = scratch.words(&format!("{command} --collection dark")).exits(2).stderr;
        holds(&message, "config.toml, line 3: the profile ");
    }
    scratch.exits("pack scans --to out --collection dark", 0);
}

#[test]
fn a_repair_neither_clears_a_broken_profile_nor_undoes_the_change_that_broke_it() {
    let scratch = dark("profile = 'rules.json'\ndue = '90d'");
    let rules = r#"{"BagIt-Profile-Info": {"BagIt-Profile-Identifier": "x"},
        "Bag-Info": {"Contact-Name": {"values": ["Ann"]}}}"#;
    scratch.write("config/fonds/rules.json", rules).sh("rm a/1.tar b/1.tar");
    let mut files = bag("one");
    files.retain(|(name, _)| !name.starts_with("tagmanifest") && name != "bag-info.txt");
    files.push(("bag-info.txt".into(), b"BagIt-Profile-Identifier: x\nContact-Name: Ann\n".into()));
    scratch.package("a/bag", &files).package("b/bag", &files).exits("verify --collection dark", 0);

    scratch.write("a/bag/data/page.txt", "rot").exits("repair --collection dark", 0);
    scratch.write("a/bag/bag-info.txt", "Contact-Name: Bob\n").exits("repair --collection dark", 1);
    assert_eq!(scratch.read("a/bag/bag-info.txt"), b"Contact-Name: Bob\n");

    let scratch = dark("profile = 'aip'\ndue = '90d'");
    for command in ["verify", "repair", "status", "verify"] {
        assert_eq!(rows(&scratch, command, 1), 2, "{command}");
    }
}

#[test]
fn what_deletes_or_replaces_takes_no_path_from_a_collection() {
    let scratch = dark("");
    scratch
        .exits("verify --collection dark", 0)
        .exits("copy a --to kept", 0)
        .package("b/1.tar", &bag("other"));
    for command in
        ["dispose --kept-in kept --yes", "accept --reason x", "copy --to b --update", "repair --yes"]
    {
        holds(&scratch.words(&format!("{command} --collection dark")).exits(2).stderr, "never takes one");
    }
    scratch.exits("accept --dry-run --collection dark", 0).fails("verify a b", &["b/1.tar changed"]);
    scratch.exits("accept b --reason x --collection dark", 0).exits("verify a b", 0);
}

#[test]
fn copy_and_repack_take_the_first_copy_and_compare_takes_two() {
    let scratch = dark("");
    scratch.exits("compare --collection dark", 0).package("b/2.tar", &bag("two"));
    scratch.exits("compare --collection dark", 1).exits("compare a --collection dark", 2);
    scratch.exits("copy --collection dark --to c", 0).exits("repack --collection dark --to zips", 0);
    assert_eq!(scratch.tree("c"), ["1.tar"]);
    assert_eq!(scratch.tree("zips"), ["1.zip", "1.zip.receipt.json"]);
    scratch.write(FILE, "[collections.dark]\ncopies = ['/a', '/b', '/c']");
    holds(&scratch.words("compare --collection dark").exits(2).stderr, "dark has /a, /b, /c");
}

#[test]
fn the_ledger_comes_from_the_option_the_environment_the_collection_or_the_top_of_the_file() {
    let scratch = dark("");
    scratch.write(FILE, "ledger = 'top'\n[collections.dark]\ncopies = '~/a'\nledger = '~/own'");
    let run = |script: &str| scratch.script(&format!("export HOME=$PWD FONDS_LEDGER=; {script}"));
    holds(&run("fonds status --collection dark").exits(2).stderr, "own does not exist");
    let cases = [
        ("FONDS_LEDGER=variable fonds verify --collection dark --ledger option", "option"),
        ("FONDS_LEDGER=variable fonds verify --collection dark", "variable"),
        ("fonds verify --collection dark", "own"),
        ("fonds verify b", "config/fonds/top"),
    ];
    for (script, ledger) in cases {
        assert!(!scratch.path(ledger).exists(), "{script}");
        run(script).exits(0);
        assert!(scratch.path(ledger).exists(), "{script}");
    }
    // The ledger at the top of the file has no baselines for the collection.
    for script in ["fonds verify a/1.tar", "fonds copy b --to a", "cd a; fonds"] {
        holds(&run(script).exits(2).stderr, "add --collection dark");
    }
    run("fonds verify a --ledger option && fonds cat a/1.tar data/page.txt --collection dark").exits(0);
}

#[test]
fn the_file_is_found_by_the_option_the_environment_or_the_home_folder() {
    let scratch = dark("");
    scratch.write("home/.config/fonds/config.toml", "[collections.home]\ncopies = '../../../a'");
    scratch.write("other.toml", "[collections.other]\ncopies = 'a'");
    scratch.sh("XDG_CONFIG_HOME= HOME=$PWD/home fonds list --collection home
         FONDS_CONFIG=other.toml fonds list --collection other
         FONDS_CONFIG=absent.toml fonds list --collection other --config other.toml
         FONDS_CONFIG= fonds list --collection dark
         mkdir elsewhere; cd elsewhere; ln -s ../other.toml link; fonds list --collection other --config link");
    holds(&scratch.words("list a --config absent.toml").exits(2).stderr, "the configuration absent.toml");
    holds(&scratch.words("list --collection drak").exits(2).stderr, "config.toml; did you mean \"dark\"?");
    holds(&Scratch::new().words("list --collection dark").exits(2).stderr, "config.toml does not exist");
    holds(&dark("dew = '1y'").words("list a").exits(2).stderr, "config.toml, line 3: unknown key \"dew\"");
}

#[test]
fn a_ledger_and_its_catalogue_honour_the_umask() {
    let scratch = dark("");
    for (umask, file, folder) in [("002", 0o664, 0o775), ("022", 0o644, 0o755), ("077", 0o600, 0o700)] {
        scratch.sh(&format!("umask {umask}; export FONDS_LEDGER={umask}/l; fonds verify a; fonds list a"));
        let mode = |name| scratch.path(umask).join(name).metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(["l", "l.catalogue", "."].map(mode), [file, file, folder], "{umask}");
    }
    // SQLite gives a journal the mode of its database.
    let ledger = rusqlite::Connection::open(scratch.path("002/l")).unwrap();
    ledger.execute_batch("BEGIN; CREATE TABLE unfinished (x)").unwrap();
    assert_eq!(scratch.path("002/l-journal").metadata().unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
#[ignore = "needs root, to act as two users"]
fn colleagues_in_one_group_share_a_ledger() {
    let scratch = dark("");
    scratch.sh(&format!("cp '{FONDS}' fonds; chmod -R a+rX ..; install -d -m 2770 -g 60000 shared"));
    for user in [60001, 60002] {
        let script = "umask 002; export FONDS_LEDGER=shared/new/l; ./fonds verify a && ./fonds list a";
        let output = scratch.command("sh").uid(user).gid(60000).args(["-c", script]).output().unwrap();
        Ran::from(output).exits(0);
    }
    let history = scratch.json("history a --ledger shared/new/l").exits(0).only();
    assert_eq!(history["events"].as_array().unwrap().len(), 2);
}
