//! Some commands keep folders of their own in a collection. The search knows them by these names, and passes
//! over them.

/// What `repair` and `copy --update` replace goes into a folder of this name, which is never searched.
pub const QUARANTINE_FOLDER: &str = ".fonds-quarantine";

/// `dispose` moves a source into a folder whose name ends with this, before it deletes anything of it.
pub const ASIDE_SUFFIX: &str = ".fonds-aside";
/// That folder's name ends with this once the deletion of an unpacked package has begun.
pub const REMAINS_SUFFIX: &str = ".fonds-remains";
/// A store that cannot rename gets a folder whose name ends with this beside the source instead.
pub const MARK_SUFFIX: &str = ".fonds-mark";
/// Why the search passes over such a folder.
pub const SET_ASIDE: &str = "set aside by an unfinished `fonds dispose`, which the next one takes up";

pub fn is_set_aside(name: &[u8]) -> bool {
    [ASIDE_SUFFIX, REMAINS_SUFFIX, MARK_SUFFIX].iter().any(|suffix| name.ends_with(suffix.as_bytes()))
}
