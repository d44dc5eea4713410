#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fonds_fuzz::audit_records(&[("data/data.opex", input), ("data/a.txt.opex", input)]);
});
