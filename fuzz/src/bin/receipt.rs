#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fonds_fuzz::audit(&[
        ("x.zip", &fonds_fuzz::tar(&[(tar::EntryType::Regular, "data/a.txt", fonds_fuzz::PAYLOAD)])),
        ("x.zip.receipt.json", input),
    ]);
});
