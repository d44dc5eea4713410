//! The ledger leads a job to paths outside its PATHs, such as those of other copies, and these mostly lie in a few
//! folders. While a thread holds a [`Neighbourhood`], a folder about whose names it keeps asking is listed once.

use std::{cell::RefCell, io};

use super::{
    held_listings::SINGLE_QUESTIONS,
    key::ObjectKey,
    listing::{self, Reach},
    tree::Tree,
};
use crate::{model::Map, store::status::Status, threads::Control};

thread_local! {
    static ASKED: RefCell<Option<AskedFolders>> = const { RefCell::new(None) };
}

struct AskedFolders {
    by_key: Map<ObjectKey, AskedFolder>,
    control: Control,
}

#[derive(Default)]
struct AskedFolder {
    questions: usize,
    /// This stays `None` if the listing fails. Each question is then put to the store, and fails by itself.
    names: Option<Tree>,
}

/// The listings answer this thread until this is dropped.
pub struct Neighbourhood {
    outer: Option<AskedFolders>,
}

impl Neighbourhood {
    pub fn new(control: &Control) -> Self {
        Self { outer: ASKED.replace(Some(AskedFolders { by_key: Map::default(), control: control.clone() })) }
    }
}

impl Drop for Neighbourhood {
    fn drop(&mut self) {
        ASKED.set(self.outer.take());
    }
}

pub fn stat(place: &ObjectKey) -> io::Result<Status> {
    let listed = ASKED.with_borrow_mut(|asked| {
        let AskedFolders { by_key, control } = asked.as_mut()?;
        let (key, _name) = place.folder_and_name()?;
        let folder = by_key.entry(key.clone()).or_default();
        if folder.questions == SINGLE_QUESTIONS {
            folder.names = listing::list(&key, Reach::OwnNames, control).ok();
        }
        folder.questions += 1;
        Some(folder.names.as_ref()?.stat(place))
    });
    listed.unwrap_or_else(|| listing::stat(place))
}
