#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = fonds::BagProfile::parse(input);
});
