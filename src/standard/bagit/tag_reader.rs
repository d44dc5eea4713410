//! A BagIt profile can have rules for the tags in any tag file. The reader here gives those tags as the bag's
//! own `bag-info.txt` is read: in the encoding that the bag declares, and with continued lines joined.

use super::{
    declaration::{DECLARATION, Declaration},
    tags::{self, Tag},
};
use crate::{
    model::MemberPath,
    standard::{MemberIndex, ParsedRecords, Records, Root, budget::MemoryBudget, lines},
};

pub struct TagReader {
    declaration: Declaration,
    declaration_path: MemberPath,
}

impl TagReader {
    pub fn for_bag(folder: &MemberPath, records: &mut Records) -> Self {
        let root = Root {
            folder: folder.clone(),
            records,
            kind_at: &|_| None,
            members: &MemberIndex::new(&[]),
            schema: None,
            budget: &MemoryBudget::default(),
        };
        let declaration = Declaration::read(&root, &mut ParsedRecords::default());
        Self { declaration, declaration_path: folder.join(DECLARATION) }
    }

    /// Lines of another form are passed over. The audit reports them in the files that BagIt defines, and
    /// other tag files may hold anything (section 2.2.4).
    pub fn read(&self, path: &MemberPath, bytes: &[u8]) -> Vec<Tag> {
        let unreported = &mut ParsedRecords::default();
        let content = if *path == self.declaration_path {
            lines::decode(bytes, encoding_rs::UTF_8)
        } else {
            self.declaration.decode(path, bytes, unreported)
        };
        tags::read(path, &content, unreported)
    }
}
