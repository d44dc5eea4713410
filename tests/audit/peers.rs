//! Packages that real tools write verify, and fail once a byte is flipped. The tools are called by name.

use crate::{
    check::*,
    support::{Scratch, packing},
};

/// A folder `p` of files with awkward names, one of them 300 kB of noise.
fn folder() -> Scratch {
    let scratch = Scratch::new();
    let text = "Plot 12, meadow, three acres.\n".repeat(5000);
    scratch.package(
        "p",
        &packing::files(&[("register.txt", &text), ("empty.txt", ""), ("maps/Häme 1, (a).txt", "text")]),
    );
    scratch.write("p/scan.bin", noise(1, 300_000));
    scratch
}

/// Each script writes the archive that is named before it.
fn archives_verify(scratch: &Scratch, scripts: &[(&str, &str)]) {
    scratch.sh("cd p; find . -type f -exec sha256sum {} + > ../list; mv ../list SHA256SUMS");
    for (name, script) in scripts {
        println!("{script}");
        scratch.sh(&format!("rm -f {name}; {script}"));
        Audited(scratch.audit(name)).intact().warns(&[]);
        let sound = scratch.read(name);
        // In a compressed archive, the noise takes up nearly all of the file.
        let in_noise = memchr::memmem::find(&sound, &noise(1, 32)).unwrap_or(sound.len() / 2);
        assert_eq!(audit_bytes(name, &flipped(&sound, in_noise)).0["verdict"], "damaged");
    }
}

#[test]
#[ignore = "needs GNU tar and bsdtar"]
fn tars_in_every_format() {
    let scratch = folder();
    scratch.sh("ln p/register.txt p/second-name.txt");
    archives_verify(
        &scratch,
        &[
            ("p.tar", "tar --format=v7 -cf p.tar p"),
            ("p.tar", "tar --format=ustar -cf p.tar -C p ."),
            ("p.tar", "bsdtar --format=ustar -cf p.tar p"),
        ],
    );
    scratch.write(&format!("p/{0}/{0}/{0}.txt", "long-ä-".repeat(20)), "text");
    scratch.sh("rm p/SHA256SUMS; for at in 1 2 3 4 5 6 7 8; do echo data | dd of=p/holes bs=100000 seek=$at; done; truncate -s 1M p/holes");
    archives_verify(
        &scratch,
        &[
            ("p.tar", "tar --format=oldgnu -Scf p.tar p"),
            ("p.tar", "tar --format=gnu --label=box -Scf p.tar p"),
            ("p.tar", "tar --listed-incremental=state -cf p.tar p"),
            ("p.tar", "tar --format=pax --sparse-version=0.0 -Scf p.tar p"),
            ("p.tar", "tar --format=pax --sparse-version=0.1 -Scf p.tar p"),
            ("p.tar.gz", "tar --format=pax --sparse-version=1.0 --pax-option=comment=box -Sczf p.tar.gz p"),
            ("p.tar", "bsdtar --format=pax -cf p.tar p"),
            ("p.tar", "bsdtar --format=gnutar -cf p.tar p"),
            ("p.tar.gz", "bsdtar -czf - p | cat > p.tar.gz"),
        ],
    );
}

#[test]
#[ignore = "needs tar, bsdtar, pigz, pbzip2, xz, zstd and compress"]
fn every_compressor() {
    archives_verify(
        &folder(),
        &[
            ("p.tar.gz", "tar -c p | pigz -i -b 32 > p.tar.gz"),
            ("p.tar.bz2", "tar -c p | pbzip2 -1 -b1 > p.tar.bz2"),
            ("p.tar.xz", "tar -c p | xz -T2 --block-size=100k --check=sha256 > p.tar.xz"),
            ("p.tar.zst", "tar -c p | zstd --long=28 > p.tar.zst"),
            ("p.tar.Z", "tar -c p | compress -f > p.tar.Z"),
            ("p.tar.Z", "tar -c p | compress -f -b 12 > p.tar.Z"),
            ("p.tar.Z", "bsdtar -cZf p.tar.Z p"),
        ],
    );
}

#[test]
#[ignore = "needs tar and lz4"]
fn lz4_in_every_form() {
    archives_verify(
        &folder(),
        &[
            ("p.tar.lz4", "tar -c p | lz4 > p.tar.lz4"),
            ("p.tar.lz4", "tar -c p | lz4 -12 -B4 -BD > p.tar.lz4"),
            ("p.tar.lz4", "tar -c p | lz4 -B1000 -BD -BX --no-frame-crc > p.tar.lz4"),
            ("p.tar.lz4", "tar -cf t p; lz4 -B5 --content-size t p.tar.lz4"),
            ("p.tar.lz4", "tar -c p | lz4 -l > p.tar.lz4"),
            ("p.tar.lz4", "(head -c 900 t | lz4 -l; lz4 < /dev/null; tail -c +901 t | lz4) > p.tar.lz4"),
        ],
    );
}

#[test]
#[ignore = "needs tar, xz, lzip and plzip"]
fn lzma_and_lzip_in_every_form() {
    archives_verify(
        &folder(),
        &[
            ("p.tar.lzma", "tar -c p | xz --format=lzma > p.tar.lzma"),
            ("p.tlz", "tar -c p | xz --format=lzma -9e > p.tlz"),
            ("q", "tar -c p | xz --format=lzma --lzma1=lc=0,lp=0,pb=0,dict=4KiB > q"),
            ("q", "tar -c p | xz --format=lzma --lzma1=lc=1,lp=3,pb=4,dict=96KiB > q"),
            ("p.tar.lz", "tar -c p | lzip > p.tar.lz"),
            ("p.tlz", "tar -c p | lzip -0 -s4KiB > p.tlz"),
            ("p.tar.lz", "tar -cf t p; lzip -9 -b100kB -c t > p.tar.lz"),
            ("p.tar.lz", "tar -c p | plzip -n2 -B64KiB > p.tar.lz"),
            ("q", "(head -c 900 t | lzip; lzip < /dev/null; tail -c +901 t | plzip) > q"),
        ],
    );
}

#[test]
#[ignore = "needs zip, bsdtar and 7z"]
fn zips_and_7z_in_every_method() {
    let scratch = folder();
    archives_verify(
        &scratch,
        &[
            ("p.zip", "zip -qr9 p.zip p"),
            ("p.zip", "zip -qr -fz p.zip p"),
            ("p.zip", "zip -qr -Z bzip2 p.zip p"),
            ("p.zip", "zip -qr - p | cat > p.zip"),
            ("p.zip", "bsdtar -acf p.zip p"),
            ("p.zip", "bsdtar --options zip:zip64 -acf p.zip p"),
            ("p.zip", "7z a -mm=Deflate64 p.zip p"),
            ("p.7z", "7z a -m0=Deflate p.7z p"),
            ("p.zip", "7z a -mm=BZip2 p.zip p"),
            ("p.zip", "7z a -mm=LZMA p.zip p"),
            ("p.zip", "7z a -mm=LZMA:eos=off p.zip p"),
            ("p.zip", "7z a -mm=XZ p.zip p"),
            ("p.7z", "7z a p.7z p"),
            ("p.7z", "7z a -ms=off -m0=LZMA p.7z p"),
            ("p.7z", "7z a -m0=LZMA:lc8 p.7z p"),
            ("p.7z", "7z a -m0=BZip2 p.7z p"),
            ("p.7z", "7z a -m0=PPMd p.7z p"),
            ("p.7z", "7z a -m0=Copy p.7z p"),
            ("p.7z", "7z a -mf=BCJ2 p.7z p"),
            ("p.7z", "7z a -m0=Deflate64 p.7z p"),
            ("p.7z", "7z a -m0=Deflate64 -mf=BCJ p.7z p"),
            ("p.7z", "7z a -m0=LZMA -mf=ARM p.7z p"),
            ("p.7z", "7z a -mf=Delta:4 p.7z p"),
            ("p.7z", "bsdtar -acf p.7z p"),
        ],
    );
    scratch.sh("mkdir e; zip -qr -P secret e/a.zip p; 7z a -psecret -mem=AES256 e/b.zip p; 7z a -psecret e/c.7z p; 7z a -psecret -mhe=on e/d.7z p");
    for name in ["e/a.zip", "e/b.zip", "e/c.7z", "e/d.7z"] {
        assert_eq!(Audited(scratch.audit(name)).says("encrypted").0["verdict"], "unreadable");
    }
    scratch.sh("zip -qr -s 100k split.zip p");
    Audited(scratch.audit("split.zip")).is("unreadable", &["unsupported"]);
}

#[test]
#[ignore = "needs bagit.py, bdbag, frictionless, coreutils, openssl, hashdeep and rhash"]
fn records_from_every_tool() {
    let scripts = [
        "bagit.py --quiet --md5 --sha1 --sha3_256 --blake2b .",
        "bdbag --quiet --checksum all \"$PWD\"",
        "frictionless describe register.txt scan.bin empty.txt --type package --stats --json > ../d; rm -r maps; mv ../d datapackage.json",
        "find . -type f -exec sha256sum -b {} + > ../l; mv ../l SHA256SUMS",
        "find . -type f -exec b2sum --tag -l 256 {} + > ../l; mv ../l CHECKSUMS",
        "find . -type f -exec openssl dgst -sha3-384 {} + > ../l; mv ../l digests.txt",
        "hashdeep -r . > hashes.txt",
        "hashdeep -c md5,sha1,tiger -lr . > hashdeep.txt",
        "rhash -r --sfv . > ../l; mv ../l disc.sfv",
        "rhash -r --bsd --all . > ../l; mv ../l checksums.txt",
        "rhash -r --crc32 --md5 --sha1 . > ../l; mv ../l checksums.txt",
    ];
    for script in scripts {
        println!("{script}");
        let scratch = folder();
        scratch.sh(&format!("cd p; {script}"));
        Audited(scratch.audit("p")).intact();
        let scan = if scratch.path("p/data").exists() { "data/scan.bin" } else { "scan.bin" };
        scratch.write(&format!("p/{scan}"), flipped(&noise(1, 300_000), 7));
        Audited(scratch.audit("p")).is("damaged", &[&format!("checksum-mismatch {scan}")]);
    }
}

#[test]
#[ignore = "needs 7z and bsdtar"]
fn the_end_of_a_packed_7z_header_is_checked() {
    for packer in ["7z a p.7z p", "bsdtar -acf p.7z p"] {
        let scratch = Scratch::new();
        scratch.package("p", &sample()).sh(packer);
        let archive = scratch.read("p.7z");
        let header = 32 + u64::from_le_bytes(archive[12..20].try_into().unwrap()) as usize;
        let mut refused = 0;
        for at in header - 12..header {
            scratch.write("flipped.7z", flipped(&archive, at));
            // The header holds today's times and differs from run to run, so 7-Zip says whether a flip broke it.
            if !scratch.command("7z").args(["t", "flipped.7z"]).output().unwrap().status.success() {
                assert_eq!(scratch.audit("flipped.7z")["verdict"], "damaged", "{packer}: {at}");
                refused += 1;
            }
        }
        assert!(refused >= 10, "{packer}: 7z refused only {refused} of 12");
    }
}
