//! An [`ObjectKey`] is what a path means to the store: a bucket, and a key in it.

use std::{io, path::Path};

use crate::model::object_url;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectKey {
    /// This is empty for the place above all buckets, which holds nothing that fonds looks at.
    pub bucket: String,
    /// This has no slash at either end, and is empty for the bucket itself.
    pub key: String,
}

impl ObjectKey {
    /// Keys are UTF-8, so no object has any other name.
    pub fn of(path: &Path) -> io::Result<Self> {
        let absolute = object_url::absolute(object_url::bucket_and_key(path).unwrap_or(path));
        let Some(text) = object_url::bucket_and_key(&absolute).and_then(Path::to_str) else {
            return Err(io::Error::new(io::ErrorKind::NotFound, "an object's name must be UTF-8"));
        };
        let (bucket, key) = text.split_once('/').unwrap_or((text, ""));
        Ok(Self { bucket: bucket.into(), key: key.into() })
    }

    /// Returns what all keys below this folder start with.
    pub fn prefix(&self) -> String {
        if self.key.is_empty() { String::new() } else { format!("{}/", self.key) }
    }

    pub fn child(&self, name: &str) -> Self {
        Self { bucket: self.bucket.clone(), key: self.prefix() + name }
    }

    /// Returns the folder that holds this, and the name in it. A bucket has neither.
    pub fn folder_and_name(&self) -> Option<(Self, &str)> {
        if self.key.is_empty() {
            return None;
        }
        let (folder, name) = self.key.rsplit_once('/').unwrap_or(("", &self.key));
        Some((Self { bucket: self.bucket.clone(), key: folder.into() }, name))
    }

    /// Returns the key that addresses the bucket itself.
    pub fn of_bucket(&self) -> Self {
        Self { bucket: self.bucket.clone(), key: String::new() }
    }

    /// Whether this is the folder, or lies below it.
    pub fn lies_in(&self, folder: &Self) -> bool {
        self.bucket == folder.bucket && (self.key == folder.key || self.key.starts_with(&folder.prefix()))
    }
}
