//! Users name an object or a prefix in an object store as `s3://bucket/key`. Inside fonds that is a path like any
//! other, and its absolute form is `/s3:/bucket/key`. So the ledger and the search treat both stores alike, and
//! only a path's text has to be put back into the users' form.

use std::path::{Component, Path, PathBuf};

/// The first component of every path in an object store.
const SCHEME: &str = "s3:";

/// Returns the bucket and the key as one relative path, or `None` for a path on a disk.
pub fn bucket_and_key(path: &Path) -> Option<&Path> {
    path.strip_prefix("/").unwrap_or(path).strip_prefix(SCHEME).ok()
}

/// Whether this is a whole bucket, or the place above all buckets. Nothing can be put beside either.
pub fn is_bucket_or_above(path: &Path) -> bool {
    bucket_and_key(path).is_some_and(|bucket_and_key| bucket_and_key.components().count() <= 1)
}

/// What to ask before believing that all that was known in a folder has gone.
pub fn doubt_about_emptiness(folder: &Path) -> &'static str {
    if bucket_and_key(folder).is_some() { "is the endpoint the right one?" } else { "is it mounted?" }
}

/// Returns the absolute path of a bucket and a key. An object store has no links, so `..` is settled by the text.
pub fn absolute(bucket_and_key: &Path) -> PathBuf {
    let top = Path::new("/").join(SCHEME);
    let mut absolute = top.clone();
    for component in bucket_and_key.components() {
        if component != Component::ParentDir {
            absolute.push(component);
        } else if absolute != top {
            absolute.pop();
        }
    }
    absolute
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_first_component_of_s3_means_an_object_store() {
        let cases = [
            ("s3://b/k/", Some("/s3:/b/k")),
            ("s3:/b/k", Some("/s3:/b/k")),
            ("/s3:/b/k", Some("/s3:/b/k")),
            ("s3://b/k/../l", Some("/s3:/b/l")),
            ("s3://b/../..", Some("/s3:")),
            ("./s3:/b", None),
            ("/srv/s3:/b", None),
            ("s3", None),
        ];
        for (path, expected) in cases {
            assert_eq!(bucket_and_key(Path::new(path)).map(absolute), expected.map(PathBuf::from), "{path}");
        }
    }
}
