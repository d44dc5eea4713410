//! After an audit, a row keeps what was found of each member, at one byte a member. The listing itself would
//! take too much memory, so only a hash of it is kept. The states are handed out only for a listing with that
//! hash, so they are never shown against other members than those that were audited.

use std::sync::Arc;

use crate::audit::{Listing, MemberState};

#[derive(Clone)]
pub struct MemberStates {
    listing_hash: blake3::Hash,
    /// The states are in the order of the listing's members.
    states: Arc<[MemberState]>,
}

impl MemberStates {
    pub fn of(listing: &Listing) -> Self {
        let states = listing.members.iter().map(|member| member.state).collect();
        Self { listing_hash: hash_of_paths_and_sizes(listing), states }
    }

    /// Returns the states, if this listing has the members that were audited.
    pub fn for_listing(&self, listing: &Listing) -> Option<&[MemberState]> {
        if self.listing_hash == hash_of_paths_and_sizes(listing) { Some(&self.states) } else { None }
    }
}

fn hash_of_paths_and_sizes(listing: &Listing) -> blake3::Hash {
    const END_OF_PATH: &[u8] = &[0];
    let mut hasher = blake3::Hasher::new();
    for member in &listing.members {
        hasher.update(member.path.bytes());
        hasher.update(END_OF_PATH);
        hasher.update(&member.size.to_le_bytes());
    }
    hasher.finalize()
}
