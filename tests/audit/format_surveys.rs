//! The exports of DROID and Siegfried.
