//! [`S3`] is the store for paths like `s3://bucket/key`, on any server that speaks the S3 API.
//!
//! A folder is a prefix that some key has, so it needs no making and ends with its last object. There are no links
//! and no renames. What the store has accepted is durable, and is seen by the next request.

mod background;
mod client;
mod contact;
mod credentials;
mod facts;
mod failure;
mod held_listings;
mod key;
mod listing;
mod marker;
mod memory;
mod multipart;
mod neighbours;
mod original;
mod patience;
mod pinned;
mod profile;
mod reader;
mod removal;
mod request;
mod settings;
mod spooled;
mod tree;
mod upcoming;
mod upload;

use std::{
    ffi::OsString,
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use self::{
    held_listings::Hold,
    key::ObjectKey,
    listing::Reach,
    marker::UploadMarker,
    multipart::{MultipartUpload, USUAL_PART_BYTES},
    spooled::SpooledObject,
    upcoming::Forecast,
    upload::Upload,
};
use super::{
    Approval, Extent, FolderEntry, HeldListing, Links, NewFile, OpenFile, PARTIAL_SUFFIX, StagedFile, Status,
    Store, TimeAndMode, partial_path,
};
use crate::{model::object_url, threads::Control};

const LONGEST_KEY_BYTES: usize = 1024;

pub struct S3;

fn unsupported(what: &str) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, format!("an object store has no {what}"))
}

/// Says that this thread may ask for the status of many paths, in any store. While it holds the result, it must
/// not write to a store, since it may be answered from listings.
pub fn expect_many_stats(control: &Control) -> HeldListing {
    HeldListing::of(neighbours::Neighbourhood::new(control))
}

impl Store for S3 {
    fn is_remote(&self) -> bool {
        true
    }

    fn can_rename(&self) -> bool {
        false
    }

    fn check_name(&self, path: &Path) -> io::Result<()> {
        if ObjectKey::of(path)?.key.len() > LONGEST_KEY_BYTES {
            let cause = format!("an object's name may have at most {LONGEST_KEY_BYTES} bytes");
            return Err(io::Error::new(ErrorKind::InvalidFilename, cause));
        }
        Ok(())
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        object_url::bucket_and_key(path).map_or_else(|| path.into(), object_url::absolute)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let folder = ObjectKey::of(folder)?;
        match held_listings::covering(&folder) {
            Some(tree) => tree.list(&folder),
            None => listing::list(&folder, Reach::OwnNames, &Control::default())?.list(&folder),
        }
    }

    fn names(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(self.list(folder)?.into_iter().map(|entry| entry.name).collect())
    }

    fn list_ahead(&self, folder: &Path, control: &Control) -> io::Result<HeldListing> {
        let tree = listing::list(&ObjectKey::of(folder)?, Reach::Everything, control)?;
        // The path may name an object, of which a listing of the keys below it says nothing.
        if tree.stat(&tree.top).is_err() {
            return Ok(HeldListing::default());
        }
        Ok(HeldListing::of(Hold::new(tree)))
    }

    fn expect_questions(&self, folder: &Path, control: &Control) -> HeldListing {
        HeldListing::of(ObjectKey::of(folder).ok().map(|folder| Hold::on_demand(folder, control)))
    }

    fn is_listed_ahead(&self, folder: &Path) -> bool {
        ObjectKey::of(folder).is_ok_and(|folder| held_listings::covering(&folder).is_some())
    }

    fn open_ahead(&self, files: &dyn Fn() -> Vec<PathBuf>, extent: Extent, control: &Control) -> HeldListing {
        let keys = files().iter().filter_map(|file| ObjectKey::of(file).ok()).collect();
        HeldListing::of(Forecast::new(keys, extent, control))
    }

    fn stat(&self, path: &Path, _links: Links) -> io::Result<Status> {
        let place = ObjectKey::of(path)?;
        match held_listings::covering(&place) {
            Some(tree) => tree.stat(&place),
            None => neighbours::stat(&place),
        }
    }

    fn open(
        &self,
        path: &Path,
        _links: Links,
        extent: Extent,
        control: &Control,
    ) -> io::Result<Box<dyn OpenFile>> {
        let object = ObjectKey::of(path)?;
        if object.key.is_empty() {
            return Err(ErrorKind::IsADirectory.into());
        }
        Ok(Box::new(upcoming::open(object, extent, control)?))
    }

    fn read_link(&self, _path: &Path) -> io::Result<PathBuf> {
        Err(unsupported("links"))
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.absolute(path))
    }

    fn attributes(&self, _path: &Path) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
        Ok(Vec::new())
    }

    fn time_and_mode(&self, file: &Path, listed: TimeAndMode, control: &Control) -> io::Result<TimeAndMode> {
        original::time_and_mode(&ObjectKey::of(file)?, listed, control)
    }

    fn free_space(&self, _folder: &Path) -> io::Result<u64> {
        Err(unsupported("fixed size"))
    }

    fn stage(&self, path: &Path, control: &Control) -> io::Result<Box<dyn StagedFile>> {
        Ok(Box::new(SpooledObject::create(path, control)?))
    }

    fn upload(
        &self,
        path: &Path,
        file: NewFile,
        content: &mut dyn Read,
        approve: Approval,
        control: &Control,
    ) -> io::Result<()> {
        let upload = Upload {
            object: &ObjectKey::of(path)?,
            size: file.size,
            time_and_mode: file.time_and_mode,
            replaces: file.replaces,
            is_spare: file.is_spare,
            control,
        };
        let _marker = upload.has_parts().then(|| UploadMarker::place(path, control)).transpose()?;
        upload.run(content, approve)
    }

    fn clear_up_after_upload(&self, file: &Path, size: u64) {
        if size > USUAL_PART_BYTES
            && let Ok(marker) = ObjectKey::of(&partial_path(file))
            && let Ok(Some(facts)) = listing::head(&marker)
            && facts.size == 0
        {
            let _ = marker::delete(&marker);
        }
    }

    /// An empty object whose key ends with a slash stands for the folder.
    fn make_empty_folder(&self, folder: &Path) -> io::Result<()> {
        marker::put_empty(&ObjectKey::of(folder)?.child(""), &Control::default())
    }

    fn make_folder(&self, _folder: &Path) -> io::Result<()> {
        Ok(())
    }

    /// An upload that is aborted leaves nothing, even in a bucket that keeps every version.
    fn check_writable(&self, folder: &Path) -> io::Result<()> {
        let probe = ObjectKey::of(folder)?.child(&format!(".probe{PARTIAL_SUFFIX}"));
        drop(MultipartUpload::begin(&probe, &[], &Control::default())?);
        // A killed run may have left its own probe.
        multipart::abort_all(&probe, &Control::default())
    }

    fn rename(&self, _from: &Path, _to: &Path) -> io::Result<()> {
        Err(unsupported("renaming"))
    }

    fn link(&self, _file: &Path, _new_name: &Path) -> io::Result<()> {
        Err(unsupported("links"))
    }

    fn flush(&self, _path: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Only a deletion shows whether the keys may delete.
    fn check_removable(&self, _folder: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Removes the folder's marker, if it has one.
    fn remove_empty_folder(&self, folder: &Path) -> io::Result<()> {
        let folder = ObjectKey::of(folder)?;
        match listing::list(&folder, Reach::OwnNames, &Control::default())?.list(&folder) {
            Ok(entries) if !entries.is_empty() || folder.key.is_empty() => {
                Err(ErrorKind::DirectoryNotEmpty.into())
            }
            Ok(_) => marker::delete(&folder.child("")),
            // The folder has ended with its last object.
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        let object = ObjectKey::of(path)?;
        // A request without a key would ask to delete the bucket.
        if object.key.is_empty() {
            return Err(ErrorKind::IsADirectory.into());
        }
        marker::delete(&object)
    }

    fn remove_as_read(&self, path: &Path, read: &Status) -> io::Result<()> {
        let object = ObjectKey::of(path)?;
        if object.key.is_empty() {
            return Err(ErrorKind::IsADirectory.into());
        }
        // A spent marker is hidden only while its object is there, and would then keep the folder from ending.
        self.clear_up_after_upload(path, read.size);
        removal::remove_version(&object, read.version)
    }
}
