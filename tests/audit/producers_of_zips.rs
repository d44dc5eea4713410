//! Zips as real producers write them.
