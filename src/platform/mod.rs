//! The few things that Linux and macOS do differently. No other module asks which system it runs on.
//!
//! Each function does nothing, or gives the cautious answer, where the system has no way to do it.

use std::{fs::File, io, path::Path};

/// Asks that what is written to a new file does not stay in the page cache. Together with
/// [`drop_from_cache`], this makes a proof read its bytes from the disk and not from memory.
///
/// macOS must be told before the writing, and Linux after the sync. Either may ignore the request.
#[cfg_attr(not(target_os = "macos"), expect(unused_variables))]
pub fn keep_out_of_cache(file: &File) {
    #[cfg(target_os = "macos")]
    let _ = rustix::fs::fcntl_nocache(file, true);
}

/// Asks that the pages of a synced file leave the page cache. See [`keep_out_of_cache`].
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn drop_from_cache(file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
}

/// Asks that the bytes from `offset` on are written to the disk now, and does not wait for that.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn start_writing(file: &File, offset: u64) {
    // Linux starts to write the pages that it is asked to drop.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, offset, None, rustix::fs::Advice::DontNeed);
}

/// The most that [`start_reading`] asks for.
pub const BYTES_READ_AHEAD: u64 = 1 << 20;

/// Asks that the start of a file is fetched from the disk, and does not wait for that.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn start_reading(file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(
        file,
        0,
        std::num::NonZeroU64::new(BYTES_READ_AHEAD),
        rustix::fs::Advice::WillNeed,
    );
}

/// Syncs the whole file system that holds `file`, and says whether it did. That is done only where it is as
/// safe as a sync of each file. FUSE and some network shares do not pass the call on.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn sync_file_system(file: &File) -> io::Result<bool> {
    #[cfg(target_os = "linux")]
    {
        // These are ext4, XFS, Btrfs, F2FS and tmpfs, by their numbers in statfs(2).
        const LOCAL: [u32; 5] = [0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010, 0x0102_1994];
        if rustix::fs::fstatfs(file).is_ok_and(|system| LOCAL.contains(&(system.f_type as u32))) {
            rustix::fs::syncfs(file)?;
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a folder may lie in a file system that a program provides, as `rclone mount` does. Only Linux rules it out.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn may_be_fuse(folder: &Path) -> bool {
    #[cfg(target_os = "linux")]
    if let Ok(system) = rustix::fs::statfs(folder) {
        // This is its number in statfs(2).
        const FUSE: u32 = 0x6573_5546;
        return system.f_type as u32 == FUSE;
    }
    true
}

/// Whether `rclone mount` provides the file system with this device number. Only Linux tells that, in proc(5).
pub fn is_rclone_mount(device: u64) -> bool {
    let device = device as rustix::fs::Dev;
    let numbers = format!("{}:{}", rustix::fs::major(device), rustix::fs::minor(device));
    let mounts = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
    String::from_utf8_lossy(&mounts)
        .lines()
        .any(|line| line.split(' ').nth(2) == Some(&numbers) && line.contains(" - fuse.rclone "))
}

/// Lowers the priority of this thread and of the threads that it starts.
///
/// Only Linux keeps a priority for each thread. Elsewhere the call would slow the whole process.
pub fn lower_thread_priority(niceness: i32) {
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(niceness);
    }
}

/// Whether this process was started with the signal ignored, as `nohup` does with a hang-up.
///
/// Only Linux tells that without unsafe code, as a mask in proc(5). Elsewhere the answer is `None`.
pub fn is_signal_ignored(signal: i32) -> Option<bool> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let hex_mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    let mask = u64::from_str_radix(hex_mask.trim(), 16).ok()?;
    let bit_of_signal = 1 << (signal - 1);
    Some(mask & bit_of_signal != 0)
}
