#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fonds_fuzz::audit_records(&[("ro-crate-metadata.json", input)]);
});
