//! The few things that Linux and macOS do differently. No other module asks which system it runs on.
//!
//! Each function does nothing, or gives the cautious answer, where the system has no way to do it.

use std::fs::File;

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
