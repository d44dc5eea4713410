//! Members that are bound for a store that cannot rename are unpacked and verified in the temporary folder, and
//! are uploaded from there. Nothing in the store is overwritten.

use std::path::Path;

use super::{
    failure::{failed_to, refusal},
    upload::{FileUpload, UploadOrder, many_at_once},
};
use crate::{
    model::{Fault, FaultKind, Finding, Kind, MemberPath, Set},
    store::{Location, StagedFolder, leads_nowhere},
    threads::Meter,
};

pub const NAME_IS_TAKEN: &str = "something of this name exists already";

/// Returns a refusal for each name that keeps what it holds.
pub fn upload_all(
    unpacked: &StagedFolder,
    order: &UploadOrder,
    to: &Path,
    meter: &Meter,
) -> Result<Vec<Finding>, Fault> {
    let members = unpacked.members().map_err(failed_to("unpacking"))?;
    let full_folders: Set<MemberPath> = members.keys().map(MemberPath::parent).collect();
    let mut refusals = Vec::new();
    let mut blocked_folders = Set::default();
    let mut to_upload = Vec::new();
    // A folder comes before what it holds, and only the highest name that is taken is reported.
    for (path, &kind) in members {
        if blocked_folders.contains(&path.parent()) {
            blocked_folders.insert(path.clone());
        } else if kind == Kind::Folder && kind_at(&to.join(path.as_path()))? == Some(Kind::File) {
            blocked_folders.insert(path.clone());
            refusals.push(refusal(NAME_IS_TAKEN).about(path));
        } else if !full_folders.contains(path) {
            to_upload.push((path, kind));
        }
    }
    for turn in order.turns(to_upload.into_iter(), |(path, _)| path) {
        let upload = |&(path, kind): &(&MemberPath, Kind)| {
            let cause = upload_one(&unpacked.hidden_path(path), &to.join(path.as_path()), kind, meter);
            Ok(cause.map_err(|fault| fault.in_member(path))?.map(|cause| refusal(cause).about(path)))
        };
        refusals.extend(many_at_once(&turn, meter, upload)?.into_iter().flatten());
    }
    Ok(refusals)
}

/// Returns the cause if the member is refused.
fn upload_one(from: &Path, to: &Path, kind: Kind, meter: &Meter) -> Result<Option<String>, Fault> {
    if let Err(error) = Location::of(to).check_name() {
        return Ok(Some(format!("it cannot be unpacked: {error}")));
    }
    match kind {
        Kind::Folder => Location::of(to).make_empty_folder().map_err(failed_to("making a folder"))?,
        Kind::File if meter.cores.lend(|| kind_at(to))?.is_some() => return Ok(Some(NAME_IS_TAKEN.into())),
        Kind::File => match FileUpload::new(from, to).run(meter) {
            Ok(()) => {}
            Err(fault) if matches!(fault.kind, FaultKind::Output | FaultKind::Cancelled) => {
                return Err(fault);
            }
            // A fault of the temporary file says nothing about the package.
            Err(fault) => return Ok(Some(format!("it cannot be read from the temporary folder: {fault}"))),
        },
        _ => return Ok(Some(format!("it is a {kind}, which a bucket cannot hold"))),
    }
    Ok(None)
}

fn kind_at(path: &Path) -> Result<Option<Kind>, Fault> {
    match Location::of(path).stat_name() {
        Ok(status) => Ok(Some(status.kind)),
        Err(error) if leads_nowhere(&error) => Ok(None),
        Err(error) => Err(failed_to("looking at the folder")(error)),
    }
}
