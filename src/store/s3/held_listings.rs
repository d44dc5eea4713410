//! One request lists a thousand keys, whatever folders they lie in. So a walk first lists all below its top, and
//! is then answered from that. The listing belongs to the walking thread and ends with the walk, so nobody else is
//! ever given an old answer.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
};

use super::{
    key::ObjectKey,
    listing::{self, Reach},
    tree::Tree,
};
use crate::threads::Control;

/// A listing may take many pages, so it is not made for the sake of only this many questions.
pub const SINGLE_QUESTIONS: usize = 8;

thread_local! {
    static HELD: RefCell<Vec<Rc<HeldFolder>>> = const { RefCell::new(Vec::new()) };
}

struct HeldFolder {
    top: ObjectKey,
    /// This holds `None` if the listing has failed. Each question is then put to the store, and fails by itself.
    tree: OnceCell<Option<Rc<Tree>>>,
    questions: Cell<usize>,
    control: Control,
}

impl HeldFolder {
    fn tree_for_next_question(&self) -> Option<Rc<Tree>> {
        self.questions.update(|count| count + 1);
        if self.questions.get() <= SINGLE_QUESTIONS {
            return self.tree.get()?.clone();
        }
        let list = || listing::list(&self.top, Reach::Everything, &self.control).ok().map(Rc::new);
        self.tree.get_or_init(list).clone()
    }
}

/// The listing answers this thread's questions until this is dropped.
pub struct Hold(Rc<HeldFolder>);

impl Hold {
    pub fn new(tree: Tree) -> Self {
        let hold = Self::on_demand(tree.top.clone(), &Control::default());
        hold.0.tree.get_or_init(|| Some(Rc::new(tree)));
        hold
    }

    /// The listing is made once the questions have become many.
    pub fn on_demand(top: ObjectKey, control: &Control) -> Self {
        let folder = Rc::new(HeldFolder {
            top,
            tree: OnceCell::new(),
            questions: Cell::new(0),
            control: control.clone(),
        });
        HELD.with_borrow_mut(|held| held.push(folder.clone()));
        Self(folder)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        HELD.with_borrow_mut(|held| held.retain(|folder| !Rc::ptr_eq(folder, &self.0)));
    }
}

/// Returns the newest listing that this thread holds of a place.
pub fn covering(place: &ObjectKey) -> Option<Rc<Tree>> {
    let folder = HELD.with_borrow(|held| held.iter().rfind(|folder| place.lies_in(&folder.top)).cloned())?;
    let tree = folder.tree_for_next_question()?;
    // If nothing lies below the top, that may be an object, which a listing of its prefix does not show.
    let may_be_object = *place == tree.top && tree.stat(place).is_err();
    if may_be_object { None } else { Some(tree) }
}
