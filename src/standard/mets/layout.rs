//! A METS is parsed before the members of its package are known. Some producers keep their files elsewhere
//! than the hrefs say, so the claims are fitted to the package's layout here, before they are matched.

use bstr::ByteSlice;

use super::location::possible_paths;
use crate::{
    model::{Kind, Map, MemberPath, unambiguous},
    standard::{Claim, KindAt, Manifest, MemberIndex, claim::Whereabouts, resolve::MOST_FOLDERS},
};

/// The hrefs of a Rosetta deposit start in this folder beside its METS.
pub const ROSETTA_STREAMS: &str = "streams";

pub fn fit_claims(manifest: &mut Manifest, members: &MemberIndex, kind_at: KindAt) {
    start_in_streams(manifest, kind_at);
    follow_rosetta_file_ids(manifest, members, kind_at);
    bind_paths_from_top_of_package(manifest, kind_at);
    choose_packed_or_unpacked(manifest, kind_at);
}

/// Says whether the claim's name leads to something, as it is written or once it is decoded.
pub fn is_present(claim: &Claim, base: &MemberPath, kind_at: KindAt) -> bool {
    possible_paths(base, &claim.name.to_str_lossy()).iter().any(|path| kind_at(path).is_some())
}

/// Says whether an absolute path leads to a file once it has lost leading folders.
pub fn is_end_of_path_present(claim: &Claim, base: &MemberPath, kind_at: KindAt) -> bool {
    if claim.whereabouts != Whereabouts::AtAbsolutePath {
        return false;
    }
    let href = claim.name.to_str_lossy();
    let ends = href.rmatch_indices(['/', '\\']).take(MOST_FOLDERS).map(|(at, _)| &href[at + 1..]);
    ends.flat_map(|end| possible_paths(base, end)).any(|path| kind_at(&path).is_some_and(Kind::is_file))
}

fn first_component(name: &[u8]) -> &[u8] {
    name.split(|&byte| byte == b'/').find(|part| !matches!(*part, b"" | b".")).unwrap_or_default()
}

fn start_in_streams(manifest: &mut Manifest, kind_at: KindAt) {
    let streams = manifest.base.join(ROSETTA_STREAMS);
    if kind_at(&streams) != Some(Kind::Folder) {
        return;
    }
    let starts_beside_mets = |claim: &Claim| {
        first_component(&claim.name) == ROSETTA_STREAMS.as_bytes()
            || (is_present(claim, &manifest.base, kind_at) && !is_present(claim, &streams, kind_at))
    };
    if !manifest.claims.iter().any(starts_beside_mets) {
        manifest.base = streams;
    }
}

/// A METS from Rosetta's repository has the paths of its storage. A file that was copied from there is known
/// by its identifier, such as `FL123`, which is in both its names.
fn follow_rosetta_file_ids(manifest: &mut Manifest, members: &MemberIndex, kind_at: KindAt) {
    if !manifest.claims.iter().any(|claim| stored_file_id(&claim.name).is_some()) {
        return;
    }
    let base = &manifest.base;
    let files = members.below(base).filter(|member| member.kind.is_file());
    let paths_by_id: Map<&[u8], Option<&MemberPath>> =
        unambiguous(files.filter_map(|file| Some((file_id(file.path.name())?, &file.path))));
    if paths_by_id.is_empty() {
        return;
    }
    for claim in &mut manifest.claims {
        let Some(id) = stored_file_id(&claim.name) else { continue };
        let path = paths_by_id.get(id).copied().flatten();
        if let Some(name) = path.and_then(|path| path.inside(base))
            && !is_present(claim, base, kind_at)
        {
            claim.name = name.into();
        }
        // The package has files from the storage, so one that it lacks is lost.
        claim.whereabouts = Whereabouts::InPackage;
    }
}

/// Gives `FL123` for `/storage/V1-FL123.tif`.
fn stored_file_id(href: &[u8]) -> Option<&[u8]> {
    let (_, name) = href.strip_prefix(b"/")?.rsplit_once_str("/")?;
    if name.starts_with(b"V") { file_id(name) } else { None }
}

fn file_id(name: &[u8]) -> Option<&[u8]> {
    name.split(|byte| !byte.is_ascii_alphanumeric()).find(|word| match word {
        [b'F', b'L', number @ ..] => !number.is_empty() && number.iter().all(u8::is_ascii_digit),
        _ => false,
    })
}

/// Swedish producers write `file:///content/a` for `content/a`. A path is read like that if its folder is in
/// the package, or if another path of the METS finds its file in that way.
fn bind_paths_from_top_of_package(manifest: &mut Manifest, kind_at: KindAt) {
    let base = &manifest.base;
    let is_absolute = |claim: &Claim| claim.whereabouts == Whereabouts::AtAbsolutePath;
    let is_any_found =
        manifest.claims.iter().any(|claim| is_absolute(claim) && is_present(claim, base, kind_at));
    for claim in manifest.claims.iter_mut().filter(|claim| is_absolute(claim)) {
        let Some(name) = claim.name.strip_prefix(b"/") else { continue };
        let folder = base.join(name).parent();
        if is_any_found || folder == *base || kind_at(&folder) == Some(Kind::Folder) {
            claim.name = name.trim_start_with(|character| character == '/').into();
            claim.whereabouts = Whereabouts::InPackage;
        }
    }
}

/// HathiTrust lists a volume's zip and also the zip's members. Either form is the whole volume, so the members
/// must be there only if they stand in for the zip.
fn choose_packed_or_unpacked(manifest: &mut Manifest, kind_at: KindAt) {
    let is_zip = |claim: &Claim| claim.whereabouts == Whereabouts::PackedOrUnpacked;
    if !manifest.claims.iter().any(is_zip) {
        return;
    }
    let is_there = |claim: &Claim| is_present(claim, &manifest.base, kind_at);
    let is_packed = manifest.claims.iter().any(|claim| is_zip(claim) && is_there(claim));
    let is_unpacked = manifest.claims.iter().any(|claim| !is_zip(claim) && is_there(claim));
    if is_unpacked && !is_packed {
        manifest.claims.retain(|claim| !is_zip(claim));
    } else {
        manifest.claims.retain(|claim| is_zip(claim) || is_there(claim));
    }
}
