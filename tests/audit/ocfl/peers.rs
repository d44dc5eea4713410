//! Objects that others wrote.

use super::*;
use crate::support::{Scratch, corpus};

#[test]
#[ignore = "needs the public corpus"]
fn each_official_bad_object_fails_under_a_code_in_its_name() {
    let folders = Vec::from_iter(std::fs::read_dir(corpus("ocfl-fixtures/1.1/bad-objects")).unwrap());
    assert!(folders.len() > 50);
    for folder in folders {
        let folder = folder.unwrap();
        let name = folder.file_name().into_string().unwrap();
        let report = Audited(Scratch::new().audit(folder.path().to_str().unwrap()));
        let codes = cited(&report, "error");
        assert!(codes.split(' ').any(|code| name.split('_').any(|word| word == code)), "{name}: {codes}");
    }
}

#[test]
#[ignore = "needs ocfl-py"]
fn objects_of_ocfl_py_are_intact() {
    let scratch = Scratch::new();
    scratch.package("first", &payload()).package("second", &with(&payload(), "maps/Häme 1.txt", "text"));
    for options in ["", "--spec-version 1.0 --digest sha256", "--fixity md5 --fixity blake2b-512 --no-dedupe"]
    {
        scratch.sh(&format!(
            "rm -rf p; ocfl-object.py create --objdir p --srcdir first --id ark:/1/2 {options}
             ocfl-object.py update --objdir p --srcdir second; ocfl-object.py update --objdir p --srcdir first"
        ));
        Audited(scratch.audit("p")).intact().verified(3, 3);
    }
    scratch.sh("ocfl-root.py create --root root --layout 0003-hash-and-id-n-tuple-storage-layout
         ocfl-root.py add --root root --src p; zip -qr root.zip root");
    Audited(scratch.audit("root.zip")).intact().warns(&[]).verified(3, 3);
}

#[test]
#[ignore = "needs ocfl-py"]
fn ocfl_py_accepts_the_objects_of_these_tests() {
    let printed = Scratch::new().package("p", &three_versions()).sh("ocfl-validate.py p 2>&1");
    assert!(printed.contains("is VALID"), "{printed}");
}
