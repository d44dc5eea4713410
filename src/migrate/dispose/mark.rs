//! A source in a store that cannot rename stays where it is until it is deleted, and a [`Mark`] beside it says
//! that it is about to go. What is marked counts as no copy. Of two runs that prove against each other, each marks
//! or moves its own source first, so at most one finds the other's without a mark.
//!
//! A mark is the empty folder `.HASH.fonds-mark/NAME/TOKEN`. The hash is that of the source's name, so one
//! question finds every mark of a source. Each run has its own token. No run can tell whether another is still
//! alive, so it removes the marks of others only once their source is gone.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use super::{
    cause::{Cause, cannot_be, cause_at},
    footprint::Footprint,
    second_mount,
};
use crate::{
    collection::MARK_SUFFIX,
    model::{file_name, object_url, text},
    store::{Location, SpareCheck, is_changed_since_read, leads_nowhere},
    threads::Meter,
};

/// The mark with this token says that the deletion of an unpacked package has begun.
const BEGUN: &str = "begun";
const HASH_DIGITS: usize = 32;

/// The mark of this run on a source, whether or not it has been placed.
#[derive(Clone)]
pub struct Mark {
    /// Where the source is.
    pub home: PathBuf,
    token: String,
    pub is_partly_deleted: bool,
}

impl Mark {
    pub fn for_source(home: &Path) -> Self {
        Self { home: home.into(), token: random_token(), is_partly_deleted: false }
    }

    /// Returns a new mark for each source of which an earlier run has left marks in this hidden folder.
    pub fn left_in(folder: &Path) -> io::Result<Vec<Self>> {
        let mut marks = Vec::new();
        for name in Location::of(folder).names()? {
            let home = folder.with_file_name(name);
            let is_partly_deleted = tokens_of(&home)?.iter().any(|token| token == BEGUN);
            marks.push(Self { is_partly_deleted, ..Self::for_source(&home) });
        }
        Ok(marks)
    }

    pub fn place(&self) -> Result<(), Cause> {
        let placed = self.place_token(&self.token).and_then(|()| self.require_placed());
        placed.map_err(|error| self.give_up(cannot_be("marked", &self.home)(error)))
    }

    fn place_token(&self, token: &str) -> io::Result<()> {
        Location::of(&folder_of_tokens(&self.home).join(token)).make_empty_folder()
    }

    /// Looks for the mark as another run would.
    fn require_placed(&self) -> io::Result<()> {
        if tokens_of(&self.home)?.iter().any(|token| *token == *self.token) {
            return Ok(());
        }
        Err(io::Error::other("the store does not list the mark"))
    }

    /// Fails unless `kept_folder` is shown to be another folder than the one around the source. The proof needs a
    /// name that no mount can remember, so it takes the mark of a source that does not exist.
    pub fn check_apart_from(&self, kept_folder: &Path) -> Result<(), Cause> {
        let probe = Self::for_source(&self.home.with_file_name(random_token()));
        probe.place().map_err(|cause| format!("no mark can be put beside it: {cause}"))?;
        let result = second_mount::check_unseen_in(kept_folder, &hidden_folder(&probe.home));
        // Another run may have cleared the probe away too early.
        let removed = probe.require_placed().and_then(|()| probe.remove_token(&probe.token));
        result?;
        removed.map_err(|error| format!("a mark beside it cannot be removed: {error}"))
    }

    /// Takes the mark back. Returns the cause, which also says if the source is no longer whole.
    pub fn give_up(&self, cause: Cause) -> Cause {
        let _ = self.remove_token(&self.token);
        if self.is_partly_deleted { format!("{cause}; a part of it has been deleted") } else { cause }
    }

    /// Deletes the files that were read, and no other.
    pub fn delete(self, source: &Footprint) -> Result<(), Cause> {
        let failed = cannot_be("deleted", &source.path);
        if source.is_folder() {
            self.place_token(BEGUN).map_err(|error| self.give_up(failed(error)))?;
        }
        match source.delete_at(&self.home) {
            Ok(()) => {
                let _ = self.clear_if_gone();
                Ok(())
            }
            Err(error)
                if error.kind() == io::ErrorKind::DirectoryNotEmpty || is_changed_since_read(&error) =>
            {
                let _ = self.remove_token(BEGUN).and_then(|()| self.remove_token(&self.token));
                Err(cause_at(
                    &source.path,
                    "was written to during its deletion, and now holds only what is new",
                ))
            }
            // A request that got no answer may yet be carried out, so the mark stays.
            Err(error) => Err(failed(error)),
        }
    }

    /// Removes all marks of the source, if the source is gone.
    pub fn clear_if_gone(&self) -> io::Result<()> {
        let tokens = tokens_of(&self.home)?;
        if Location::of(&self.home).is_gone() {
            tokens.iter().try_for_each(|token| self.remove_token(token))?;
        }
        Ok(())
    }

    fn remove_token(&self, token: impl AsRef<Path>) -> io::Result<()> {
        Location::of(&folder_of_tokens(&self.home).join(token)).remove_empty_folder()
    }
}

/// Takes the last look at what is kept. The marks come first, since a mark is removed after its source.
pub fn require_still_kept(kept: &Footprint, meter: &Meter) -> Result<(), Cause> {
    require_unmarked(&kept.real_path, tokens_past_any_cache)?;
    kept.open_afresh(meter)?;
    if Location::of(&kept.real_path).may_remember_content() {
        let cause = "lies on an rclone mount, whose cache can show a file that the remote does not hold; \
                     name a bucket by its s3:// path";
        return Err(cause_at(&kept.path, cause));
    }
    kept.check_unchanged_at(&kept.real_path, meter)
}

/// A copy is spare for as long as its origin is there, and no run is about to delete that.
pub fn spare_while_it_stays(origin: &Path) -> SpareCheck {
    let origin = Location::of(origin).absolute();
    Box::new(move || require_unmarked(&origin, tokens_of).is_ok() && Location::of(&origin).is_taken())
}

/// Fails if a kept file is marked, or a folder around it. `own_tokens` gives the marks of the file itself.
fn require_unmarked(kept: &Path, own_tokens: fn(&Path) -> io::Result<Vec<OsString>>) -> Result<(), Cause> {
    let can_be_marked = |path: &&Path| path.file_name().is_some() && !object_url::is_bucket_or_above(path);
    for path in kept.ancestors().take_while(can_be_marked) {
        let is_around = path != kept;
        let tokens = if is_around { tokens_of(path) } else { own_tokens(path) };
        match tokens {
            Ok(tokens) if tokens.is_empty() => {}
            Ok(_) => {
                let hidden = hidden_folder(path);
                let advice = format!("if none is running, finish it or remove {}", text::from_path(&hidden));
                return Err(cause_at(
                    path,
                    format!("is marked for deletion by another `fonds dispose`; {advice}"),
                ));
            }
            // The keys to a bucket may open only one of its folders.
            Err(error) if is_around && error.kind() == io::ErrorKind::PermissionDenied => {}
            Err(error) => return Err(cannot_be("looked at", &hidden_folder(path))(error)),
        }
    }
    Ok(())
}

/// A mount of a bucket may remember that there was no mark. But it has to ask what a folder holds that it has just
/// made.
fn tokens_past_any_cache(source: &Path) -> io::Result<Vec<OsString>> {
    if !Location::of(source.parent().unwrap_or(source)).may_remember_names() {
        return tokens_of(source);
    }
    let hidden = hidden_folder(source);
    let hidden = Location::of(&hidden);
    // A killed run may have left the folder. One that holds a mark cannot be removed.
    let _ = hidden.remove_empty_folder();
    hidden.make_folder()?;
    let tokens = tokens_of(source);
    let _ = hidden.remove_empty_folder();
    tokens
}

fn tokens_of(source: &Path) -> io::Result<Vec<OsString>> {
    match Location::of(&folder_of_tokens(source)).names() {
        Err(error) if leads_nowhere(&error) => Ok(Vec::new()),
        result => result,
    }
}

fn hidden_folder(source: &Path) -> PathBuf {
    source
        .with_file_name(format!(".{}{MARK_SUFFIX}", &blake3::hash(file_name(source)).to_hex()[..HASH_DIGITS]))
}

fn folder_of_tokens(source: &Path) -> PathBuf {
    hidden_folder(source).join(source.file_name().unwrap_or_default())
}

fn random_token() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
