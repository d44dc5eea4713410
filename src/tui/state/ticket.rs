//! Work on another thread may end after the user has moved on. Each request therefore gets a ticket that no
//! other request has, and an answer is used only if its ticket is still the one that is awaited.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ticket(u64);

impl Ticket {
    pub(super) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}
