#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // A form feed ends each tag file.
    let names = ["manifest-md5.txt", "bagit.txt", "bag-info.txt", "fetch.txt", "tagmanifest-sha1.txt"];
    fonds_fuzz::audit_records(&names.into_iter().zip(input.split(|&byte| byte == 12)).collect::<Vec<_>>());
});
