//! ASC MHL histories.
