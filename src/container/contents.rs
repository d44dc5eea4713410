//! Every container lists what it holds in a [`ContainerContents`]. Members enter the list only through
//! [`ContainerContents::add`], which applies the limits on their number and names, so that no package can
//! use up the memory.

use crate::model::{Code, Fault, Finding, Kind, Map, Member, MemberPath, limits, memory, text};

/// The least that a member takes in memory until its package is judged.
const BYTES_PER_MEMBER: u64 = 400;

/// A key and its value.
pub type Attribute = (Vec<u8>, Vec<u8>);

/// What a container holds, apart from its members' bytes.
#[derive(Default)]
pub struct ContainerContents {
    pub members: Vec<Member>,
    pub findings: Vec<Finding>,
    /// The reading stopped early, so there may be members that were never seen.
    pub broken_off: bool,
    /// The container is a tar that ends between two members, without its end marker.
    pub lacks_end_marker: bool,
    /// A tar has a header that cannot be read, which may have been a member's.
    pub has_destroyed_header: bool,
    /// A compressed tar or a 7z has checksums of its own for all its content. They are optional in most codecs.
    pub has_checksums: bool,
    /// What belongs to no member: a zip's comment, a tar's label and global headers.
    pub attributes: Vec<Attribute>,
    /// The anti-items of a 7z, which are names that unpacking deletes. They are not members.
    pub anti_items: Vec<Member>,
    /// The ordinals of a zip's members that are neither deflated nor stored.
    pub in_other_methods: Vec<usize>,
    /// The CRC-32 that a zip's directory records for each member, by ordinal.
    pub crc32s: Vec<u32>,
    /// The container is a zip with other bytes in front of its first member.
    pub has_prefix: bool,
    /// What the container itself says of each member that is unpacked under another name, by ordinal. Such
    /// members are those of a zip with `\` for `/`, and the only member of a 7z if that has no name.
    pub stored_names: Map<usize, StoredName>,
    /// The size of all members' names and attributes so far.
    name_bytes: u64,
}

/// A member's path and kind as the container has them. Baselines go by these, so neither a rename of the
/// archive nor a new rule for reading names changes a baseline.
#[derive(Clone, Debug)]
pub struct StoredName {
    pub path: MemberPath,
    pub kind: Kind,
}

impl ContainerContents {
    /// Adds a member, unless the package would then exceed a limit.
    pub(super) fn add(&mut self, member: Member) -> Result<(), Fault> {
        self.name_bytes += name_bytes_of(&member);
        check_member_count(self.members.len() as u64 + 1)?;
        memory::check_room(self.name_bytes, "its members' names and attributes")?;
        check_path(&member.path)?;
        if self.name_bytes > limits::ALL_NAMES_BYTES {
            let most = text::size(limits::ALL_NAMES_BYTES);
            return Err(Fault::limit(format!("its members' names and attributes exceed {most}")));
        }
        self.members.push(member);
        Ok(())
    }

    /// Gives a member another path, which is no longer than its own.
    pub(super) fn respell(&mut self, ordinal: usize, path: MemberPath, kind: Kind) -> Result<(), Fault> {
        check_path(&path)?;
        let member = &mut self.members[ordinal];
        let path = std::mem::replace(&mut member.path, path);
        let kind = std::mem::replace(&mut member.kind, kind);
        self.stored_names.insert(ordinal, StoredName { path, kind });
        Ok(())
    }

    /// Takes the size that a member of a zip has turned out to have.
    pub fn correct_size(&mut self, ordinal: usize, size: u64) {
        let member = &mut self.members[ordinal];
        member.size = size;
        let message = format!("it has {size} bytes but no zip64, so its recorded size wraps round");
        self.findings.push(Finding::new(Code::Zip64Missing, message).about(&member.path));
    }

    /// Notes damage that ends the reading. A fault that is not damage is returned instead.
    pub(super) fn break_off(&mut self, fault: Fault, member: Option<&Member>) -> Result<(), Fault> {
        if !fault.is_damage() {
            return Err(match member {
                Some(member) => fault.in_member(&member.path),
                None => fault,
            });
        }
        self.broken_off = true;
        let member = member.map(|member| member.path.clone());
        self.findings.push(Finding { member, ..fault.into() });
        Ok(())
    }
}

/// Fails if a package may not have so many members.
pub(super) fn check_member_count(count: u64) -> Result<(), Fault> {
    if count > limits::MEMBERS as u64 {
        return Err(Fault::limit(format!("it has more than {} members", limits::MEMBERS)));
    }
    memory::check_room(count * BYTES_PER_MEMBER, "its members")
}

fn check_path(path: &MemberPath) -> Result<(), Fault> {
    let length = path.bytes().len();
    if length > limits::NAME_BYTES {
        return Err(Fault::limit(format!("a member's name is longer than {} bytes", limits::NAME_BYTES)));
    }
    // A short path cannot be too deep, so the folders of most paths need no counting.
    if length > limits::PATH_DEPTH && path.ancestors().count() > limits::PATH_DEPTH {
        return Err(Fault::limit(format!("a member lies more than {} folders deep", limits::PATH_DEPTH)));
    }
    Ok(())
}

/// The size of a member's path, link target, owner's names and attributes.
fn name_bytes_of(member: &Member) -> u64 {
    let mut bytes = member.path.bytes().len();
    if let Some(link) = member.link() {
        bytes += link.bytes().len();
    }
    if let Some(owner) = &member.owner {
        bytes += owner.user.len() + owner.group.len();
    }
    for (key, value) in member.attributes() {
        bytes += key.len() + value.len();
    }
    bytes as u64
}

/// The permissions in a Unix mode, with the setuid, setgid and sticky bits, and without the file type.
pub(super) fn permissions_of(mode: u64) -> u16 {
    (mode & 0o7777) as u16
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::FaultKind;

    #[test]
    fn attributes_count_towards_the_limit_on_names() {
        let mut contents =
            ContainerContents { name_bytes: limits::ALL_NAMES_BYTES - 6, ..ContainerContents::default() };
        let mut member = Member { path: MemberPath::new("abc"), ..Member::default() };
        contents.add(member.clone()).unwrap();
        member.add_attribute("k", "v");
        assert_eq!(contents.add(member).unwrap_err().kind, FaultKind::Limit);
    }
}
