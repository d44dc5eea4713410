//! Each standard describes a package in its own way. A [`Description`] holds what they say in one shape, so that
//! reports and the explorer need not know the standards. It plays no part in checking the members' bytes.

use serde::{Deserialize, Serialize};

use super::path::MemberPath;

/// A package's descriptive metadata. Its texts come from the package: escape them to show them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// The standards whose records it holds.
    pub standards: Vec<String>,
    /// Its identifier.
    pub id: Option<String>,
    /// Its short name.
    pub name: Option<String>,
    /// Its title.
    pub title: Option<String>,
    /// Its description, in CommonMark.
    pub text: Option<String>,
    /// Its keywords or subjects.
    pub keywords: Vec<String>,
    /// Every other property, as a label and a value, in the descriptor's order.
    pub fields: Vec<(String, String)>,
    /// The resources of a Data Package.
    pub resources: Vec<Resource>,
    /// The members that all this was read from, by their whole path in the container.
    pub descriptors: Vec<MemberPath>,
}

/// One resource of a Data Package.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    /// Its name.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// Its paths or URLs. A resource with inline data has none.
    pub paths: Vec<String>,
    /// Its media type, or else its format.
    pub format: Option<String>,
    /// Its recorded size.
    pub bytes: Option<u64>,
    /// The name and type of each column.
    pub fields: Vec<(String, String)>,
}

impl Description {
    /// Adds what another record says. If both give an identifier, a name, a title or a text, the first stays.
    pub(crate) fn absorb(&mut self, other: Self) {
        for standard in other.standards {
            if !self.standards.contains(&standard) {
                self.standards.push(standard);
            }
        }
        self.id = self.id.take().or(other.id);
        self.name = self.name.take().or(other.name);
        self.title = self.title.take().or(other.title);
        self.text = self.text.take().or(other.text);
        self.keywords.extend(other.keywords);
        self.fields.extend(other.fields);
        self.resources.extend(other.resources);
        self.descriptors.extend(other.descriptors);
    }
}
