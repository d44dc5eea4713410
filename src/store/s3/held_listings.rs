//! One request lists a thousand keys, whatever folders they lie in. So a walk first lists all below its top, and
//! is then answered from that. The listing belongs to the walking thread and ends with the walk, so nobody else is
//! ever given an old answer.

use std::{cell::RefCell, rc::Rc};

use super::{key::ObjectKey, tree::Tree};

thread_local! {
    static HELD: RefCell<Vec<Rc<Tree>>> = const { RefCell::new(Vec::new()) };
}

/// The listing answers this thread's questions until this is dropped.
pub struct Hold(Rc<Tree>);

impl Hold {
    pub fn new(tree: Tree) -> Self {
        let tree = Rc::new(tree);
        HELD.with_borrow_mut(|held| held.push(tree.clone()));
        Self(tree)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        HELD.with_borrow_mut(|held| held.retain(|tree| !Rc::ptr_eq(tree, &self.0)));
    }
}

/// Returns the newest listing that this thread holds of a place.
pub fn covering(place: &ObjectKey) -> Option<Rc<Tree>> {
    HELD.with_borrow(|held| held.iter().rfind(|tree| place.lies_in(&tree.top)).cloned())
}
