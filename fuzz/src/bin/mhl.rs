#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fonds_fuzz::audit_records(&[
        ("ascmhl/0001_a.mhl", input),
        ("ascmhl/0002_a.mhl", input),
        ("ascmhl/ascmhl_chain.xml", input),
        ("a.mhl", input),
    ]);
});
