#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let name = ["MD5SUMS", "checksums.txt", "disc.sfv", "data/a.txt.sha256", "droid.csv"][input.len() % 5];
    fonds_fuzz::audit_records(&[(name, input)]);
    fonds_fuzz::audit(&[
        ("x.tar", &fonds_fuzz::tar(&[(tar::EntryType::Regular, "a.txt", fonds_fuzz::PAYLOAD)])),
        ("x.tar.md5", input),
        ("droid.csv", input),
    ]);
});
