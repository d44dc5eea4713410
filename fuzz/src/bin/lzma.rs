#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fonds_fuzz::audit(&[("x.tar.lzma", input)]);
    // Under another container's name, the content has to show what it is.
    fonds_fuzz::audit(&[("x.tar.xz", input)]);
});
