//! The ledger's JSON columns hold checks, digests, fingerprints and paths. Their spelling is fixed here,
//! apart from the types themselves, so that a change to a type cannot make an existing ledger unreadable. A
//! field is stored in this way if it has the attribute `#[serde(with = "stored_json")]`.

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

/// A stored digest or fingerprint cannot be parsed.
pub struct MalformedDigest;

/// A value that has a fixed spelling in JSON.
pub trait StoredAsJson: Sized {
    type Json: Serialize + for<'de> Deserialize<'de>;

    fn to_json(&self) -> Self::Json;

    fn from_json(json: Self::Json) -> Result<Self, MalformedDigest>;
}

pub fn serialize<T: StoredAsJson, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    value.to_json().serialize(serializer)
}

pub fn deserialize<'de, T: StoredAsJson, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let json = T::Json::deserialize(deserializer)?;
    T::from_json(json).map_err(|MalformedDigest| D::Error::custom("a digest is none"))
}

impl<T: StoredAsJson> StoredAsJson for Option<T> {
    type Json = Option<T::Json>;

    fn to_json(&self) -> Self::Json {
        self.as_ref().map(T::to_json)
    }

    fn from_json(json: Self::Json) -> Result<Self, MalformedDigest> {
        match json {
            Some(json) => T::from_json(json).map(Some),
            None => Ok(None),
        }
    }
}

impl<T: StoredAsJson> StoredAsJson for Vec<T> {
    type Json = Vec<T::Json>;

    fn to_json(&self) -> Self::Json {
        self.iter().map(T::to_json).collect()
    }

    fn from_json(json: Self::Json) -> Result<Self, MalformedDigest> {
        json.into_iter().map(T::from_json).collect()
    }
}

impl StoredAsJson for Digest {
    type Json = String;

    fn to_json(&self) -> String {
        self.to_string()
    }

    fn from_json(json: String) -> Result<Self, MalformedDigest> {
        Self::parse(&json).ok_or(MalformedDigest)
    }
}

impl StoredAsJson for Fingerprint {
    type Json = String;

    fn to_json(&self) -> String {
        const_hex::encode(self)
    }

    fn from_json(json: String) -> Result<Self, MalformedDigest> {
        const_hex::decode_to_array(json).map_err(|_| MalformedDigest)
    }
}

fn path_to_json(path: &Path) -> Bytes {
    Bytes::new(bytes_of(path))
}

fn path_from_json(json: Bytes) -> PathBuf {
    OsString::from_vec(json.to_vec()).into()
}

impl StoredAsJson for PathBuf {
    type Json = Bytes;

    fn to_json(&self) -> Bytes {
        path_to_json(self)
    }

    fn from_json(json: Bytes) -> Result<Self, MalformedDigest> {
        Ok(path_from_json(json))
    }
}

#[derive(Serialize, Deserialize)]
pub struct CheckJson {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    member: Option<Bytes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    record: Bytes,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outside: Option<OutsideLineJson>,
}

#[derive(Serialize, Deserialize)]
struct OutsideLineJson {
    file: Bytes,
    name: Bytes,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    vacant: Option<Bytes>,
}

impl StoredAsJson for Check {
    type Json = CheckJson;

    fn to_json(&self) -> CheckJson {
        CheckJson {
            member: self.member.as_ref().map(|member| Bytes::new(member.bytes())),
            digest: self.digest.to_json(),
            size: self.size,
            record: Bytes::new(self.record.bytes()),
            outside: self.outside.as_ref().map(|line| OutsideLineJson {
                file: path_to_json(&line.file),
                name: Bytes::new(&line.name),
                vacant: line.vacant.to_json(),
            }),
        }
    }

    fn from_json(json: CheckJson) -> Result<Self, MalformedDigest> {
        Ok(Self {
            member: json.member.map(|member| MemberPath::new(member.to_vec())),
            digest: StoredAsJson::from_json(json.digest)?,
            size: json.size,
            record: MemberPath::new(json.record.to_vec()),
            outside: json.outside.map(|line| OutsideLine {
                file: path_from_json(line.file),
                name: line.name.to_vec(),
                vacant: line.vacant.map(path_from_json),
            }),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Algorithm;

    #[test]
    fn a_check_is_stored_as_this_json() {
        let of_size =
            Check { member: None, digest: None, size: Some(7), record: MemberPath::new("r"), outside: None };
        let line = OutsideLine { file: "/c/r".into(), name: b"\xff".into(), vacant: Some("/c/a".into()) };
        let cases = [
            (of_size.clone(), r#"{"size":7,"record":"r"}"#),
            (
                Check {
                    member: Some(MemberPath::new("data/a")),
                    digest: Some(Digest::new(Algorithm::Md5, &[1; 16])),
                    size: None,
                    ..of_size.clone()
                },
                r#"{"member":"data/a","digest":"md5:01010101010101010101010101010101","record":"r"}"#,
            ),
            (
                Check { outside: Some(line), ..of_size },
                r#"{"size":7,"record":"r","outside":{"file":"/c/r","name":{"hex":"ff"},"vacant":"/c/a"}}"#,
            ),
        ];
        for (check, json) in cases {
            assert_eq!(serde_json::to_string(&check.to_json()).unwrap(), json);
            assert_eq!(Check::from_json(serde_json::from_str(json).unwrap()).ok(), Some(check));
        }
    }
}
