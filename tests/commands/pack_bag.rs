//! `fonds pack --bag`.
