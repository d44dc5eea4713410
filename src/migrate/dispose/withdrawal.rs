//! Before a source is deleted it is withdrawn, so that no other run can take it for a copy. Only then is what is
//! kept looked at for the last time. A store that can rename moves the source aside, and any other marks it.

use std::path::{Path, PathBuf};

use super::{
    aside::Aside,
    cause::Cause,
    footprint::Footprint,
    mark::{Mark, require_still_kept},
};
use crate::{model::Set, store::Location, threads::Meter};

#[derive(Clone)]
pub enum Withdrawal {
    Aside(Aside),
    Mark(Mark),
}

/// The pairs of a source's folder and a kept folder that have been shown to be two.
#[derive(Default)]
pub struct SeparateFolders(Set<(PathBuf, PathBuf)>);

impl SeparateFolders {
    fn require(
        &mut self,
        source: &Footprint,
        kept: &[Footprint],
        check_apart_from: impl Fn(&Path) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        for kept in kept {
            let folders = (source.folder().to_path_buf(), kept.folder().to_path_buf());
            if !self.0.contains(&folders) {
                check_apart_from(kept.folder())?;
                self.0.insert(folders);
            }
        }
        Ok(())
    }
}

impl Withdrawal {
    /// Withdraws a source, or takes up its `remains`, and then shows that both sides are as they were read. After
    /// a failure, a source that is whole is as it was.
    pub fn begin(
        source: &mut Footprint,
        remains: Option<&Self>,
        kept: &[Footprint],
        separate: &mut SeparateFolders,
        meter: &Meter,
    ) -> Result<Self, Cause> {
        let withdrawal = match remains {
            Some(remains) => remains.clone(),
            None if Location::of(&source.real_path).can_rename() => {
                Self::Aside(Aside::of_source(source, meter)?)
            }
            None => Self::Mark(Mark::for_source(&source.real_path)),
        };
        match &withdrawal {
            Self::Aside(aside) => separate
                .require(source, kept, |folder| aside.check_apart_from(folder))
                .and_then(|()| aside.check_kept(source, kept, meter))
                .map_err(|cause| aside.give_up(cause))?,
            Self::Mark(mark) => {
                separate.require(source, kept, |folder| mark.check_apart_from(folder))?;
                mark.place()?;
                source
                    .check_unchanged_at(&mark.home, meter)
                    .and_then(|()| kept.iter().try_for_each(|kept| require_still_kept(kept, meter)))
                    .map_err(|cause| mark.give_up(cause))?;
            }
        }
        Ok(withdrawal)
    }

    /// Where the source is now.
    pub fn path(&self) -> PathBuf {
        match self {
            Self::Aside(aside) => aside.path(),
            Self::Mark(mark) => mark.home.clone(),
        }
    }

    /// Ends the withdrawal of a source that is whole. Returns the cause, with what else the user must know.
    pub fn give_up(&self, cause: Cause) -> Cause {
        match self {
            Self::Aside(aside) => aside.give_up(cause),
            Self::Mark(mark) => mark.give_up(cause),
        }
    }

    /// Deletes the files that were read, and no other.
    pub fn delete(self, source: &Footprint) -> Result<(), Cause> {
        match self {
            Self::Aside(aside) => aside.delete(source),
            Self::Mark(mark) => mark.delete(source),
        }
    }
}
