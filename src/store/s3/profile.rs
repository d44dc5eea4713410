//! A [`Profile`] is one named section of `~/.aws/credentials` and `~/.aws/config`, as the AWS command line reads
//! them. No message quotes those files, because they hold secrets.

use std::{env, fs, io, path::PathBuf};

use configparser::ini::Ini;
use encoding_rs::UTF_8;

use crate::model::text;

const DEFAULT_NAME: &str = "default";

pub struct Profile {
    pub name: String,
    credentials: Ini,
    config: Ini,
}

/// Returns the first of these environment variables that is set and not empty. A file of variables from
/// Windows leaves a carriage return in each, so values are trimmed.
pub fn variable(names: &[&str]) -> Option<String> {
    let values = names.iter().filter_map(env::var_os);
    values.map(|value| value.to_string_lossy().trim().to_string()).find(|value| !value.is_empty())
}

impl Profile {
    /// Reads the profile that `AWS_PROFILE` names, which must exist. Only the default profile may be absent.
    pub fn load() -> Result<Self, String> {
        let name = variable(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]).unwrap_or_else(|| DEFAULT_NAME.into());
        let profile = Self {
            name,
            credentials: read_file("AWS_SHARED_CREDENTIALS_FILE", "credentials")?,
            config: read_file("AWS_CONFIG_FILE", "config")?,
        };
        let exists = profile.sections().any(|(file, section)| file.get_map_ref().contains_key(&section));
        if !exists && profile.name != DEFAULT_NAME {
            let name = &profile.name;
            return Err(format!("AWS_PROFILE is \"{name}\", but ~/.aws has no such profile"));
        }
        Ok(profile)
    }

    /// Returns the places that may hold this profile. An earlier place overrides a later one.
    fn sections(&self) -> impl Iterator<Item = (&Ini, String)> {
        let places =
            [(&self.credentials, self.name.clone()), (&self.config, format!("profile {}", self.name))];
        let default = (self.name == DEFAULT_NAME).then(|| (&self.config, self.name.clone()));
        places.into_iter().chain(default)
    }

    pub fn get(&self, key: &str) -> Option<String> {
        self.sections().filter_map(|(file, section)| file.get(&section, key)).find(|value| !value.is_empty())
    }

    /// Returns a setting that is indented below `s3 =`, in the profile's section of services or in the profile.
    pub fn get_for_s3(&self, key: &str) -> Option<String> {
        let of_services =
            self.get("services").and_then(|name| self.config.get(&format!("services {name}"), "s3"));
        let blocks: Vec<String> = of_services.into_iter().chain(self.get("s3")).collect();
        let mut settings =
            blocks.iter().flat_map(|block| block.lines()).filter_map(|line| line.split_once('='));
        settings.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().into())
    }
}

/// Rewrites what the AWS command line accepts and the parser does not: settings that are indented or in capitals,
/// and a section's name with quotes or more spaces. Only a line that is indented further continues a setting.
fn in_plain_form(content: &str) -> String {
    let mut plain = String::new();
    let mut indent_of_setting = usize::MAX;
    for line in content.split(['\n', '\r']) {
        let text = line.trim();
        let indent = line.len() - line.trim_start().len();
        if text.starts_with(['#', ';']) || text.is_empty() {
            continue;
        }
        if let Some((name, _)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let words = shlex::split(name).unwrap_or_else(|| vec![name.into()]);
            plain += &format!("[{}]\n", words.join(" "));
            indent_of_setting = usize::MAX;
        } else if indent > indent_of_setting {
            plain += &format!("  {}\n", plain_setting(text));
        } else {
            plain += &format!("{}\n", plain_setting(text));
            indent_of_setting = indent;
        }
    }
    plain
}

/// Takes off a comment after the value, and quotes around it. In a command, both may have a meaning.
fn plain_setting(line: &str) -> String {
    let Some((name, mut value)) = line.split_once(['=', ':']) else { return line.into() };
    let name = name.trim().to_ascii_lowercase();
    if name != "credential_process" {
        let comment = [" #", " ;", "\t#", "\t;"].iter().filter_map(|start| value.find(start)).min();
        value = value[..comment.unwrap_or(value.len())].trim().trim_matches(['"', '\'']);
    }
    format!("{name} = {value}")
}

/// A file that does not exist counts as empty.
fn read_file(variable_for_path: &str, usual_name: &str) -> Result<Ini, String> {
    let mut ini = Ini::new_cs();
    ini.set_multiline(true);
    // A secret or a command may hold `#` or `;`.
    ini.set_inline_comment_symbols(Some(&[]));
    let usual_path = || Some(env::home_dir()?.join(".aws").join(usual_name));
    let Some(path) = variable(&[variable_for_path]).map(PathBuf::from).or_else(usual_path) else {
        return Ok(ini);
    };
    let cannot_read = |cause: String| format!("{} cannot be read: {cause}", text::from_path(&path));
    match fs::read(&path) {
        Ok(bytes) => {
            let (content, _encoding, _had_errors) = UTF_8.decode(&bytes);
            ini.read(in_plain_form(&content)).map_err(cannot_read)?;
            Ok(ini)
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(ini),
        Err(error) => Err(cannot_read(error.to_string())),
    }
}
