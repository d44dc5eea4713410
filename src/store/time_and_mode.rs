//! A file that is unpacked or copied gets the time and the mode of its original.

use std::{
    fs::{File, Permissions},
    os::unix::fs::PermissionsExt,
    time::SystemTime,
};

use jiff::Timestamp;

use super::status::Status;
use crate::model::Member;

/// Only these bits of a mode are restored, and never setuid, setgid or the sticky bit.
const RESTORED_MODE_BITS: u32 = 0o777;

/// What is restored of a file besides its content.
#[derive(Clone, Copy, Default)]
pub struct TimeAndMode {
    pub(super) modified: Option<Timestamp>,
    pub(super) mode: Option<u16>,
}

impl TimeAndMode {
    pub fn of(member: &Member) -> Self {
        Self { modified: member.modified, mode: member.mode }
    }

    pub fn of_status(status: &Status) -> Self {
        Self { modified: status.modified, mode: Some(status.mode) }
    }

    /// Lets the owner of a folder list it, enter it and write to it.
    pub fn open_to_owner(self) -> Self {
        Self { mode: self.mode.map(|mode| mode | 0o700), ..self }
    }

    pub(super) fn restored_mode(self) -> Option<u32> {
        self.mode.map(|mode| u32::from(mode) & RESTORED_MODE_BITS)
    }

    pub fn without_mode(self) -> Self {
        Self { mode: None, ..self }
    }

    /// Errors are ignored. Some file systems keep neither time nor mode, and the content is what counts.
    pub fn apply(self, file: &File) {
        if let Some(modified) = self.modified
            && let Ok(time) = SystemTime::try_from(modified)
        {
            let _ = file.set_modified(time);
        }
        if let Some(mode) = self.restored_mode() {
            let _ = file.set_permissions(Permissions::from_mode(mode));
        }
    }
}
