//! A package for jobs that have to be caught running.

use std::{fs::File, io::Write, path::Path};

/// A tar that takes minutes to audit, and next to no space: its one member is a hole.
pub fn write_vast_tar(path: &Path) {
    const SIZE: u64 = 512 << 30;
    let mut header = tar::Header::new_gnu();
    header.set_path("zeros.bin").unwrap();
    header.set_size(SIZE);
    header.set_mode(0o644);
    header.set_cksum();
    let mut file = File::create(path).unwrap();
    file.write_all(header.as_bytes()).unwrap();
    file.set_len(512 + SIZE + 1024).unwrap();
}
