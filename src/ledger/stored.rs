//! How checks, digests, fingerprints and paths are spelled in the ledger's JSON columns.

use std::{
    ffi::OsString,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::columns::bytes_of;
use crate::{
    model::{Digest, Fingerprint, MemberPath},
    standard::{Check, OutsideLine, receipt::Bytes},
};

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A value that has a form for JSON. Use it on a field by `#[serde(with = "stored")]`.
pub trait Stored: Sized {
    type Form: Serialize + for<'de> Deserialize<'de>;

    fn to_form(&self) -> Self::Form;

    fn from_form(form: Self::Form) -> Option<Self>;
}

pub fn serialize<T: Stored, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    value.to_form().serialize(serializer)
}

pub fn deserialize<'de, T: Stored, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::from_form(T::Form::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("a digest is none"))
}

impl<T: Stored> Stored for Option<T> {
    type Form = Option<T::Form>;

    fn to_form(&self) -> Self::Form {
        self.as_ref().map(T::to_form)
    }

    fn from_form(form: Self::Form) -> Option<Self> {
        match form {
            Some(form) => T::from_form(form).map(Some),
            None => Some(None),
        }
    }
}

impl<T: Stored> Stored for Vec<T> {
    type Form = Vec<T::Form>;

    fn to_form(&self) -> Self::Form {
        self.iter().map(T::to_form).collect()
    }

    fn from_form(form: Self::Form) -> Option<Self> {
        form.into_iter().map(T::from_form).collect()
    }
}

impl Stored for Digest {
    type Form = String;

    fn to_form(&self) -> String {
        self.to_string()
    }

    fn from_form(form: String) -> Option<Self> {
        Self::parse(&form)
    }
}

impl Stored for Fingerprint {
    type Form = String;

    fn to_form(&self) -> String {
        const_hex::encode(self)
    }

    fn from_form(form: String) -> Option<Self> {
        const_hex::decode_to_array(form).ok()
    }
}

fn path_form(path: &Path) -> Bytes {
    Bytes::new(bytes_of(path))
}

fn path_from(form: Bytes) -> PathBuf {
    OsString::from_vec(form.to_vec()).into()
}

impl Stored for PathBuf {
    type Form = Bytes;

    fn to_form(&self) -> Bytes {
        path_form(self)
    }

    fn from_form(form: Bytes) -> Option<Self> {
        Some(path_from(form))
    }
}

#[derive(Serialize, Deserialize)]
pub struct CheckForm {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    member: Option<Bytes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    record: Bytes,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outside: Option<LineForm>,
}

#[derive(Serialize, Deserialize)]
struct LineForm {
    file: Bytes,
    name: Bytes,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    vacant: Option<Bytes>,
}

impl Stored for Check {
    type Form = CheckForm;

    fn to_form(&self) -> CheckForm {
        CheckForm {
            member: self.member.as_ref().map(|member| Bytes::new(member.bytes())),
            digest: self.digest.to_form(),
            size: self.size,
            record: Bytes::new(self.record.bytes()),
            outside: self.outside.as_ref().map(|line| LineForm {
                file: path_form(&line.file),
                name: Bytes::new(&line.name),
                vacant: line.vacant.to_form(),
            }),
        }
    }

    fn from_form(form: CheckForm) -> Option<Self> {
        Some(Self {
            member: form.member.map(|member| MemberPath::new(member.to_vec())),
            digest: Stored::from_form(form.digest)?,
            size: form.size,
            record: MemberPath::new(form.record.to_vec()),
            outside: form.outside.map(|line| OutsideLine {
                file: path_from(line.file),
                name: line.name.to_vec(),
                vacant: line.vacant.map(path_from),
            }),
        })
    }
}
