//! Real file systems for a test to write to. Mounting them takes root and `/dev/fuse`.

use std::io::Write;

use crate::common::*;

/// What strace makes the calls answer, to stand in for a disk without `RENAME_NOREPLACE` or hard links.
pub const NO_SAFE_RENAME: &str = "-e inject=renameat2:error=EINVAL -e inject=?link,linkat:error=EPERM";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileSystem {
    /// It ignores case, and lists every name in lower case.
    Ntfs,
    /// It ignores case, and has no links.
    Exfat,
    /// It has no links, and takes a file's bytes only in order.
    Rclone,
    CachedRclone,
}

impl FileSystem {
    fn mount_script(self) -> String {
        let rclone = "mkdir remote; rclone --config '' --cache-dir cache mount --daemon \"$PWD/remote\" disk";
        match self {
            Self::Ntfs => {
                "truncate -s 64M image; mkntfs -FQq image; lowntfs-3g -o ignore_case image disk".into()
            }
            // A loop device that is detached while it is in use goes away on unmounting.
            Self::Exfat => "truncate -s 64M image; mkfs.exfat image; device=$(losetup --find --show image)
                trap 'losetup --detach $device' EXIT; mount.exfat-fuse $device disk"
                .into(),
            Self::Rclone => rclone.into(),
            Self::CachedRclone => format!("{rclone} --vfs-cache-mode writes"),
        }
    }
}

/// The scratch folder's `disk`, which is unmounted even if the test fails.
pub struct Mount<'a>(&'a Scratch);

impl<'a> Mount<'a> {
    /// Where mounting is impossible, this says so and `disk` is a plain folder.
    pub fn new(scratch: &'a Scratch, file_system: FileSystem) -> Option<Self> {
        let mount = Self(scratch);
        let script = file_system.mount_script();
        // A daemon would keep a pipe open for as long as it runs.
        let ran = scratch.script(&format!(
            "set -e; exec > mount.log 2>&1; PATH=$PATH:/usr/sbin:/sbin; mkdir disk; {script}; mountpoint disk"
        ));
        if ran.status == Some(0) {
            return Some(mount);
        }
        let log = String::from_utf8_lossy(&scratch.read("mount.log")).into_owned();
        // The harness would hide `eprintln!` in a test that passes.
        let note = format!("{file_system:?} cannot be mounted, so its errors are injected: {}\n", log.trim());
        std::io::stderr().write_all(note.as_bytes()).unwrap();
        None
    }
}

impl Drop for Mount<'_> {
    fn drop(&mut self) {
        let _ = self.0.command("sh").args(["-c", "umount disk || fusermount3 -uz disk"]).output();
    }
}
