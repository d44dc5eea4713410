//! Checksum lists of every kind, inside a package and beside it.

use base64::{Engine, engine::general_purpose::STANDARD};

use crate::{
    check::*,
    support::{
        Scratch,
        packing::{self, files, hex},
        payload,
    },
};

/// The published digests of "abc".
const VECTORS: [(&str, &str); 18] = [
    ("MD5", "900150983cd24fb0d6963f7d28e17f72"),
    ("SHA1", "a9993e364706816aba3e25717850c26c9cd0d89d"),
    ("SHA224", "23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7"),
    ("SHA2-256", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"),
    (
        "SHA-384",
        "cb00753f45a35e8bb5a03d699ac65007272c32ab0eded1631a8b605a43ff5bed8086072ba1e7cc2358baeca134c825a7",
    ),
    (
        "SHA512",
        "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f",
    ),
    ("SHA512/224", "4634270f707b6a54daae7530460842e20e37ed265ceee9a43e8924aa"),
    ("SHA512t256", "53048e2681941ef99b2e29b76b4c7dabe4c2d0c634fc6d46e0e2f13107e7af23"),
    ("SHA3-224", "e642824c3f8cf24ad09234ee7d3c766fc9a3a5168d0c94ad73b46fdf"),
    ("SHA3-256", "3a985da74fe225b2045c172d6bd390bd855f086e3e9d525b46bfe24511431532"),
    (
        "SHA3-384",
        "ec01498288516fc926459f58e2c6ad8df9b473cb0fc08c2596da7cf0e49be4b298d88cea927ac7f539f1edf228376d25",
    ),
    (
        "SHA3-512",
        "b751850b1a57168a5693cd924b6b096e08f621827444f70d884f5d0240d2712e10e116e9192af3c91a7ec57647e3934057340b4cf408d5a56592f8274eec53f0",
    ),
    (
        "BLAKE2b",
        "ba80a53f981c4d0d6a2797b69f12f6e94c212f14685ac4b74b12bb6fdbffa2d17d87c5392aab792dc252d5de4533cc9518d38aa8dbf1925ab92386edd4009923",
    ),
    ("BLAKE2b-160", "384264f676f39536840523f284921cdc68b6846b"),
    ("BLAKE2b-256", "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319"),
    (
        "BLAKE2b-384",
        "6f56a82c8e7ef526dfe182eb5212f7db9df1317e57815dbda46083fc30f54ee6c66ba83be64b302d7cba6ce15bb556f4",
    ),
    ("BLAKE3", "6437b3ac38465133ffb63b75273a8db548c558465d79db03fd359c6cd5bd9d85"),
    ("CRC32", "352441c2"),
];

/// A list's name, its heading, and the form of its lines.
const FORMS: [(&str, &str, &str); 40] = [
    ("MD5SUMS", "", "{md5}  {name}"),
    ("SHA256SUMS.txt", "", "{sha256} *./{name}"),
    ("box.md5", "# Made on a PC\n; with comments\n", "{MD5} *{windows}"),
    ("checksums.txt", "Checksums of box 7\n\n", "{sha256}\t{name}"),
    ("MD5SUMS", "", "{md5} {name}"),
    ("MD5SUMS", "", "  {md5}  {name}  "),
    ("MD5SUMS", "", "{md5}\t*{name}"),
    ("MD5SUMS", "", "{md5}  /mnt/old disk/{name}"),
    ("CHECKSUMS", "", "SHA256 ({name}) = {sha256}"),
    ("hashes.txt", "", "SHA2-256({name})= {sha256}"),
    (
        "hashdeep.txt",
        "%%%% HASHDEEP-1.0\n%%%% size,md5,sha256,filename\n## Invoked from: /x\n",
        "{size},{md5},{sha256},{name}",
    ),
    ("disc.sfv", "; Generated\n", "{name} {crc}"),
    ("sums.txt", "", "{name}  {crc}  {md5}  {sha256}"),
    ("hashes.txt", "", "MD5 hash of {windows}:\n{md5}\nCertUtil: -hashfile command completed successfully."),
    (
        "hashes.csv",
        "#TYPE Microsoft.Powershell.Utility.FileHash\n\"Algorithm\",\"Hash\",\"Path\"\n",
        "\"MD5\",\"{MD5}\",\"D:\\Box 7\\{windows}\"",
    ),
    (
        "hashes.txt",
        "Algorithm  Hash  Path\n---------  ----  ----\n",
        "MD5        {MD5}       D:\\Box 7\\{windows}   ",
    ),
    ("manifest.csv", "sep=;\nBox 7;;\nFile name;Size;MD5 checksum\n;;\n", "{name};{size};{md5}"),
    ("manifest.csv", "md5, path\n", "{md5}, {name}"),
    ("checksums.csv", "", "{md5},\"{name}\""),
    ("checksums.csv", "", "\"{md5}\",\"{name}\""),
    ("checksums.csv", "", "\"{name}\",\"{md5}\""),
    // md5deep with -z, -t, -c and -k.
    ("box.md5", "", "{padded size}  {md5}  {name}"),
    ("box.md5", "", "{size}  {md5}  /mnt/in/{name}"),
    ("box.md5", "", "9999999999  {md5}  {name}"),
    ("box.md5", "", "{md5} 2020:01:02:19:47:30  {name}"),
    ("box.md5", "", "{md5},{name}"),
    ("box.md5", "", "{padded size}, {md5},2020:01:02:19:47:30,{name}"),
    ("box.md5", "", "{padded size}  {md5} 2020:01:02:19:47:30 *{name}"),
    // ExactFile, corz, shasum -U and -p, and cksum --base64.
    ("checksums.exf", "; Made by a tool\n", "{sha256} ?SHA256*{windows}"),
    ("box.exf", "", "{crc} ?CRC32*{windows}"),
    ("box.hash", "# made by a tool\n", "#md5#{name}#2020.01.02@19.47:30\n{md5} *{windows}"),
    ("SHA256SUMS", "", "{sha256} U{name}"),
    ("SHA256SUMS", "", "{sha256} ?{name}"),
    ("CHECKSUMS", "", "MD5 ({name}) = {base64}"),
    ("MD5SUMS", "", "{base64}  {name}"),
    // gsutil, HashMyFiles, PowerShell, QuickHash and FTK Imager.
    ("box.md5", "", "Hashes [base64] for {name}:\n\tHash (crc32c):\t\tAAAAAA==\n\tHash (md5):\t\t{base64}"),
    (
        "hashes.txt",
        "",
        "=====\nFilename  : x\nMD5       : {md5}\nFull Path : D:\\Box 7\\{windows}\nExtension :\n=====",
    ),
    ("hashes.txt", "", "Algorithm : MD5\nHash      : {MD5}\nPath      : D:\\Box 7\\{windows}\n"),
    (
        "hashes.csv",
        "id,FileName,FilePath,HashValue,FileSize\n",
        "1,\"{name}\",/media/a long name for a disk/,{MD5},1 KiB",
    ),
    (
        "box hashes.csv",
        "MD5,SHA1,FileNames\n",
        "\"{md5}\",\"{sha1}\",\"disk.001\\NONAME [NTFS]\\[root]\\{windows}\"",
    ),
];

fn list(heading: &str, form: &str, files: &packing::Files) -> String {
    let line = |(name, bytes): &(String, Vec<u8>)| {
        let values = [
            ("{md5}", hex("md5", bytes)),
            ("{MD5}", hex("md5", bytes).to_uppercase()),
            ("{sha256}", hex("sha256", bytes)),
            ("{sha1}", hex("sha1", bytes)),
            ("{base64}", STANDARD.encode(const_hex::decode(hex("md5", bytes)).unwrap())),
            ("{padded size}", format!("{:10}", bytes.len())),
            ("{crc}", format!("{:08X}", crc32fast::hash(bytes))),
            ("{size}", bytes.len().to_string()),
            ("{name}", name.clone()),
            ("{windows}", name.replace('/', "\\")),
        ];
        values.iter().fold(format!("{form}\n"), |line, (key, value)| line.replace(key, value))
    };
    std::iter::once(heading.into()).chain(files.iter().map(line)).collect()
}

#[test]
fn every_form_inside_a_package_as_people_save_it() {
    let content = with(&payload(), "letters/Häme (1), draft.txt", "The third.");
    for (name, heading, form) in FORMS {
        let (scratch, clean) = (Scratch::new(), list(heading, form, &content));
        for (index, bytes) in as_saved(&clean).into_iter().chain([clean.into()]).enumerate() {
            let package = packing::under("box", &with(&content, name, bytes));
            scratch.package(&format!("sound/{index}.tar"), &package);
            scratch.package(&format!("spoiled/{index}.tar"), &spoiled(&package, "box/two.txt"));
        }
        println!("{form}");
        for report in scratch.json("verify sound --no-ledger").packages() {
            Audited(report).intact().verified(3, 3);
        }
        for report in scratch.json("verify spoiled --no-ledger").packages() {
            Audited(report).is("damaged", &["checksum-mismatch two.txt"]).verified(2, 3);
        }
    }
}

#[test]
fn every_form_beside_the_archives() {
    let archives =
        vec![("a.tar".into(), packing::tar(&payload())), ("more/b.zip".into(), packing::zip(&payload()))];
    for (name, heading, form) in FORMS {
        let scratch = Scratch::new();
        scratch.package("c", &with(&archives, name, list(heading, form, &archives)));
        assert_eq!(
            scratch.json("verify c --no-ledger").each("verdict"),
            ["c/a.tar intact", "c/more/b.zip intact"],
            "{form}"
        );
        scratch.package("c/a.tar", &spoiled(&payload(), "two.txt"));
        Audited(scratch.audit("c/a.tar")).has("damaged", "checksum-mismatch");
    }
}

#[test]
fn every_algorithm_gives_its_published_digest() {
    for (algorithm, digest) in VECTORS {
        let tagged = files(&[("a", "abc"), ("CHECKSUMS", &format!("{algorithm} (a) = {digest}\n"))]);
        audit("p.tar.gz", &tagged).intact().warns(&[]);
        audit("p", &spoiled(&tagged, "a")).is("damaged", &["checksum-mismatch a"]);
    }
}

#[test]
fn an_algorithm_that_is_not_named_is_found() {
    for (_, digest) in &VECTORS[..17] {
        audit("p.tar.gz", &files(&[("a", "abc"), ("CHECKSUMS", &format!("{digest}  a\n"))])).intact();
    }
    let (scratch, tar) = (Scratch::new(), packing::tar(&payload()));
    scratch.write("p.tar", &tar).write("CHECKSUMS", format!("{}  p.tar\n", hex("blake3", &tar)));
    Audited(scratch.audit("p.tar")).intact();
    Audited(scratch.write("p.tar", flipped(&tar, 512)).audit("p.tar")).is("damaged", &["checksum-mismatch"]);
}

#[test]
fn an_unknown_algorithm_is_named_and_leaves_its_member_unverified() {
    let list = format!("MD5 (a) = {}\nTIGER (b) = {}\n", VECTORS[0].1, "ab".repeat(24));
    audit("p", &files(&[("a", "abc"), ("b", "abc"), ("CHECKSUMS", &list)]))
        .has("unverified", "unknown-algorithm")
        .says("TIGER")
        .verified(1, 2);
}

#[test]
fn a_lone_digest_covers_the_file_that_the_list_is_named_after() {
    for list in ["scan.tif.md5", "scan.md5"] {
        let package = files(&[("scan.tif", "abc"), (list, VECTORS[0].1)]);
        audit("p.zip", &package).intact();
        audit("p.zip", &spoiled(&package, "scan.tif")).is("damaged", &["checksum-mismatch scan.tif"]);
    }
    audit("p.zip", &files(&[("scan.tif", "abc"), ("scan.jpg", "abc"), ("scan.md5", VECTORS[0].1)]))
        .has("damaged", "member-missing scan");
    let (scratch, tar) = (Scratch::new(), packing::tar(&payload()));
    for line in ["", "  -\n", "  /gone/p.tar\n", "  former-name.tar\n"] {
        Audited(
            scratch.write("p.tar", &tar).write("p.tar.sha256", hex("sha256", &tar) + line).audit("p.tar"),
        )
        .intact()
        .verified(2, 2);
    }
}

#[test]
fn a_list_beside_an_archive_may_name_its_members() {
    let scratch = Scratch::new();
    scratch.write("p.zip.md5", packing::checksum_list("md5", &payload()));
    Audited(scratch.package("p.zip", &packing::under("box", &payload())).audit("p.zip")).intact();
    Audited(scratch.package("p.zip", &spoiled(&payload(), "two.txt")).audit("p.zip"))
        .is("damaged", &["checksum-mismatch two.txt"]);
}

#[test]
fn gnu_escapes_are_undone() {
    audit("p.tar", &files(&[("a\nb\\c", "abc"), ("MD5SUMS", &format!("\\{}  a\\nb\\\\c\n", VECTORS[0].1))]))
        .intact()
        .warns(&[]);
}

#[test]
fn a_list_that_names_itself_is_sound() {
    for folder in ["", "./", ".\\", "box/", "/mnt/box/"] {
        let list = list("", &format!("{{md5}}  {folder}{{name}}"), &with(&payload(), "MD5SUMS", ""));
        audit("p.tar", &packing::under("box", &with(&payload(), "MD5SUMS", list))).intact().verified(2, 2);
    }
}

#[test]
fn what_cannot_be_parsed_never_passes() {
    for list in ["", "no digest here\n", "# only a comment\n"] {
        audit("p.zip", &with(&payload(), "MD5SUMS", list)).has("invalid", "record-malformed").verified(0, 2);
    }
    let report = audit("p.zip", &with(&sample(), "MD5SUMS", text(&sample(), "MD5SUMS") + "d41d8cd98f\n"));
    assert_eq!(
        report.is("invalid", &["record-malformed"]).verified(2, 2).values("record-malformed", "line"),
        [3]
    );
}

#[test]
fn a_file_that_is_only_named_like_a_list_is_content() {
    audit("p.zip", &with(&sample(), "annual-sums.csv", "year,sum\n1850,12\n"))
        .is("unverified", &[])
        .verified(2, 3);
}

#[test]
fn a_list_in_the_payload_only_warns() {
    let stale = packing::bag(&spoiled(&sample(), "two.txt"), &["sha256"], "");
    audit("p.tar.gz", &stale).intact().warns(&["payload-list-disagrees data/two.txt"]);
}

#[test]
fn an_unlisted_list_below_a_root_is_heard_once() {
    let package =
        [packing::mets(&payload(), "id", "title"), packing::under("more", &spoiled(&sample(), "two.txt"))]
            .concat();
    assert!(!audit("p.zip", &package).is("damaged", &["checksum-mismatch more/two.txt"]).mentions("none of"));
}

#[test]
fn rows_for_folders_and_totals_have_no_digest() {
    let table = list("path,size,md5\nletters,,\n", "{name},{size},{md5}", &payload()) + "Total,43,\n";
    audit("p", &with(&payload(), "hashes.csv", table)).intact().warns(&["record-tolerated"; 2]);
}

#[test]
fn a_long_list_is_read_to_its_end() {
    let scratch = Scratch::new();
    let remarks = format!("{}\n", "#".repeat(1000)).repeat(100);
    let list = text(&sample(), "MD5SUMS").replacen('\n', &format!("\n{remarks}"), 1);
    Audited(scratch.package("p", &with(&payload(), "checksums.txt", &list)).audit("p")).intact();
    let beside = format!("{list}{}  q.zip\n", hex("md5", &packing::zip(&payload())));
    Audited(scratch.write("checksums.txt", beside).package("q.zip", &payload()).audit("q.zip")).intact();
}

#[test]
fn archivematica_s_list_may_start_at_any_folder_of_content() {
    for folder in ["", "objects/"] {
        let content: packing::Files =
            payload().into_iter().map(|(name, bytes)| (format!("{folder}{name}"), bytes)).collect();
        for start in ["", "data/", "objects/", "../objects/", "data/objects/"] {
            println!("{start} for {folder}");
            let sums = list("", &format!("{{md5}}  {start}{{name}}"), &payload());
            let bag = with(&packing::bag(&content, &["sha256"], ""), "metadata/checksum.md5", &sums);
            audit("p.zip", &bag).intact();
            audit("p", &edited(&bag, "metadata/checksum.md5", &sums[..32], &"0".repeat(32)))
                .is("damaged", &[&format!("checksum-mismatch data/{folder}letters/one.txt")]);
            let in_payload = with(&content, "metadata/checksum.md5", &sums);
            audit("p.tar", &packing::bag(&in_payload, &["sha256"], "")).intact();
        }
    }
}

fn two_archives() -> packing::Files {
    vec![("a.tar".into(), packing::tar(&payload())), ("more/b.zip".into(), packing::zip(&payload()))]
}

/// The path and the verdict of each row, for a folder `c` of these files.
fn verdicts(files: &packing::Files) -> Vec<String> {
    Scratch::new().package("c", files).json("verify c --no-ledger").each("verdict")
}

#[test]
fn one_odd_line_does_not_spoil_a_list_of_absolute_paths() {
    for odd in
        ["gone.tar", "/gone.tar", "/other/gone.tar", "/mnt/in/gone.tar", "old/gone.tar", "D:\\gone.tar"]
    {
        let line = format!("{}  {odd}\n", VECTORS[0].1);
        for (first, last) in [(&line[..], ""), ("", &line[..])] {
            println!("{first}{last}");
            let sums = |files| list(first, "{md5}  /mnt/in/{name}", files) + last;
            let (content, archives) = (payload(), two_archives());
            let report = audit("p.zip", &with(&content, "MD5SUMS", sums(&content)));
            assert_eq!(report.verified(2, 2).values("member-missing", "member").len(), 1);
            let mut rows = verdicts(&with(&archives, "MD5SUMS", sums(&archives)));
            rows.retain(|row| !row.ends_with("gone.tar missing"));
            assert_eq!(rows, ["c/a.tar intact", "c/more/b.zip intact"]);
            assert_eq!(verdicts(&with(&archives, "MD5SUMS", sums(&archives))).len(), 3);
        }
    }
}

#[test]
fn md5deep_s_size_is_checked() {
    let form = "        77  {md5}  {name}";
    let report = audit("p.zip", &with(&payload(), "box.md5", list("", form, &payload())));
    assert_eq!(report.verified(0, 2).0["verdict"], "damaged");
    let rows = verdicts(&with(&two_archives(), "box.md5", list("", form, &two_archives())));
    assert_eq!(rows, ["c/a.tar damaged", "c/more/b.zip damaged"]);
}

#[test]
fn entries_may_end_in_a_zero_byte() {
    let package = with(&payload(), "MD5SUMS", text(&sample(), "MD5SUMS").replace('\n', "\0"));
    audit("p.zip", &package).intact().verified(2, 2);
}

#[test]
fn a_name_may_start_like_shasum_s_mode() {
    let package =
        files(&[("Untitled", "abc"), ("ntitled", "x"), ("MD5SUMS", &format!("{} Untitled\n", VECTORS[0].1))]);
    audit("p.zip", &package).is("unverified", &[]).verified(1, 2);
}

#[test]
fn a_file_without_a_digest_is_unverified_and_must_be_there() {
    let padded = ["UNSUPPORTED", "ERROR", ""].map(|word| format!("{word:>32}  {{name}}"));
    let others = ["UNSUPPORTED  {name}", "{md5} ^{name}", "{md5}  {name} offset 0-7"];
    for form in padded.iter().map(String::as_str).chain(others) {
        println!("{form}");
        let with_list = |files: packing::Files| {
            let sums =
                list("", form, &files[1..].to_vec()) + &list("", "{md5}  {name}", &files[..1].to_vec());
            with(&files, "MD5SUMS", sums)
        };
        audit("p.zip", &with_list(payload())).is("unverified", &[]).verified(1, 2);
        audit("p.zip", &without(&with_list(payload()), "two")).is("damaged", &["member-missing two.txt"]);
        let archives = with_list(two_archives());
        assert_eq!(verdicts(&archives), ["c/a.tar intact", "c/more/b.zip unverified"]);
        assert_eq!(verdicts(&without(&archives, "more")), ["c/a.tar intact", "c/more/b.zip missing"]);
    }
}

#[test]
fn a_centred_title_is_no_blank_digest() {
    let notes = format!("{:34}Cargo\nTwo boxes of letters.\n", "");
    audit("p.zip", &listed(&with(&payload(), "manifest.txt", notes))).intact().verified(3, 3);
}

#[test]
fn ffmpeg_s_digests_are_content() {
    let frames = "0,     -1,      0,     1,   152064, HEX\n1,      0,      0,  1024,     4096, HEX\n";
    let outputs = [
        &format!("#format: frame checksums\n#version: 2\n#hash: MD5\n{frames}0,  1"),
        &format!("#tb 0: 1/25\n{frames}"),
        "0,v,MD5=HEX\n1,a,MD5=HEX\n",
        "MD5=HEX\n",
    ];
    for output in outputs {
        let reel = files(&[("reel.mkv", "film"), ("reel.md5", &output.replace("HEX", VECTORS[0].1))]);
        let covered = |files| with(files, "SHA256SUMS", packing::checksum_list("sha256", files));
        audit("p.zip", &covered(&reel)).intact().verified(2, 2);
        audit("p", &spoiled(&covered(&reel), "reel.mkv")).is("damaged", &["checksum-mismatch reel.mkv"]);
        audit("p.zip", &reel).is("unverified", &[]).verified(0, 2);
        let beside = with(&reel, "reel.tar", packing::tar(&payload()));
        assert_eq!(verdicts(&covered(&beside)), ["c/reel.tar intact"]);
    }
}
