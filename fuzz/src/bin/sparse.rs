#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Seeded with sparse files in all four forms.
    fonds_fuzz::audit(&[("x.tar", &fonds_fuzz::with_checksums(input))]);
});
