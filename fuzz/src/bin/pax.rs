#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    use tar::EntryType::{Regular, XGlobalHeader, XHeader};
    // Each line is also given its right length, so that the fuzzer gets past the framing.
    let framed = |line: &[u8]| [format!("{:04} ", line.len() + 6).as_bytes(), line, b"\n"].concat();
    let records: Vec<u8> = input.split(|&byte| byte == b'\n').flat_map(framed).collect();
    let file = (Regular, "a", fonds_fuzz::PAYLOAD);
    fonds_fuzz::audit(&[(
        "x.tar",
        &fonds_fuzz::tar(&[
            (XHeader, "x", &records),
            file,
            (XGlobalHeader, "g", &records),
            file,
            (XHeader, "x", input),
            file,
        ]),
    )]);
});
