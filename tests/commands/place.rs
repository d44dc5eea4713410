//! A [`Place`] holds a scenario's files, on a disk or in a bucket. The scenario names them by relative paths in
//! both cases: in a bucket, its commands get `s3://vault/` before each path, and their output loses it again.
//!
//! A path that starts with `disk` is always on the disk, so that a scenario can work between the two stores.

use std::rc::Rc;

use crate::{
    common::*,
    server::{BUCKET, SECRET_KEY, Server},
};

/// The options whose value is a path in a store.
const PATH_OPTIONS: [&str; 5] = ["--to", "--from", "--kept-in", "--moved-to", "--quarantine"];
/// The options that take no value.
const FLAGS: [&str; 11] = [
    "--bag",
    "--changed",
    "--duplicates",
    "--copy-rest",
    "--dry-run",
    "--keep-damaged",
    "--no-ledger",
    "--recompress",
    "--strip-root",
    "--update",
    "--yes",
];

pub enum Store {
    Disk,
    Bucket(Rc<Server>),
}

impl Store {
    pub fn bucket() -> Self {
        Self::Bucket(Rc::new(Server::minio()))
    }

    /// An empty place, with a new ledger. It ends any earlier place of this store.
    pub fn place(&self) -> Place {
        match self {
            Self::Disk => Place { scratch: Scratch::new(), server: None },
            Self::Bucket(server) => {
                for key in server.keys() {
                    server.delete(&key);
                }
                Place { scratch: server.scratch(), server: Some(server.clone()) }
            }
        }
    }
}

pub struct Place {
    /// The commands run here.
    pub scratch: Scratch,
    server: Option<Rc<Server>>,
}

/// One of several ways in which a scenario harms its files.
pub type Harm = fn(&Place) -> &Place;

impl Place {
    pub fn is_bucket(&self) -> bool {
        self.server.is_some()
    }

    fn server_of(&self, path: &str) -> Option<&Server> {
        self.server.as_deref().filter(|_| !path.starts_with("disk"))
    }

    /// The path as a command line has it.
    pub fn argument(&self, path: &str) -> String {
        match self.server_of(path) {
            Some(_) => format!("s3://{BUCKET}/{path}"),
            None => path.into(),
        }
    }

    /// Runs the program on these very arguments. Nothing that it prints or makes may show the inner form of an
    /// object's path, or take that for a path on the disk.
    pub fn fonds(&self, arguments: &[&str]) -> Ran {
        let ran = self.scratch.fonds(arguments);
        let printed = format!("{}{}", ran.stdout, ran.stderr).replace("&#x2f;", "/");
        for leak in ["/s3:", &format!("s3:/{BUCKET}"), SECRET_KEY] {
            assert!(!printed.contains(leak), "{leak:?} from {arguments:?} in {printed}");
        }
        assert!(!self.scratch.path("s3:").exists(), "{arguments:?}");
        ran
    }

    fn arguments(&self, words: &str) -> Vec<String> {
        let mut words = words.split(' ');
        let command = words.next().unwrap();
        let mut arguments = vec![command.to_owned()];
        let mut paths_left = match command {
            "ledger" => 0,
            // The names of members follow the package.
            "cat" | "extract" => 1,
            _ => usize::MAX,
        };
        while let Some(word) = words.next() {
            if !word.starts_with("--") && paths_left > 0 {
                paths_left -= 1;
                arguments.push(self.argument(word));
                continue;
            }
            arguments.push(word.into());
            if word.starts_with("--") && !FLAGS.contains(&word) {
                let value = words.next().unwrap();
                arguments.push(if PATH_OPTIONS.contains(&word) {
                    self.argument(value)
                } else {
                    value.into()
                });
            }
        }
        arguments
    }

    /// The files below a folder, by their paths from there.
    pub fn tree(&self, folder: &str) -> Vec<String> {
        let Some(server) = self.server_of(folder) else { return self.scratch.tree(folder) };
        let prefix = format!("{folder}/");
        let keys = server.keys();
        let files = keys.iter().filter(|key| !key.ends_with('/'));
        files.filter_map(|key| key.strip_prefix(&prefix)).map(String::from).collect()
    }

    /// What must follow a path to name each file there. For a file itself, that is nothing.
    fn endings(&self, path: &str) -> Vec<String> {
        let below: Vec<String> = self.tree(path).iter().map(|name| format!("/{name}")).collect();
        if below.is_empty() { vec![String::new()] } else { below }
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, [&self.read(path), text.as_bytes()].concat())
    }

    /// Flips a bit in the middle of a file.
    pub fn corrupt(&self, path: &str) -> &Self {
        let mut bytes = self.read(path);
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        self.write(path, bytes)
    }

    /// Removes a file or a folder.
    pub fn remove(&self, path: &str) -> &Self {
        let Some(server) = self.server_of(path) else {
            self.scratch.sh(&format!("rm -r '{path}'"));
            return self;
        };
        for ending in self.endings(path) {
            server.delete(&format!("{path}{ending}"));
        }
        self
    }

    /// Removes all that a folder holds. Only on a disk does the folder stay.
    pub fn empty(&self, folder: &str) -> &Self {
        if self.server_of(folder).is_some() {
            return self.remove(folder);
        }
        self.scratch.sh(&format!("find '{folder}' -mindepth 1 -delete"));
        self
    }

    /// Copies a file, or all that a folder holds. Only a disk keeps the times.
    pub fn copy(&self, from: &str, to: &str) -> &Self {
        for ending in self.endings(from) {
            let (from, to) = (format!("{from}{ending}"), format!("{to}{ending}"));
            self.write(&to, self.read(&from));
            if !self.is_bucket() {
                self.scratch.sh(&format!("touch -r '{from}' '{to}'"));
            }
        }
        self
    }

    /// Renames a file or a folder. In a bucket that is a copy and a removal, as with any client.
    pub fn rename(&self, from: &str, to: &str) -> &Self {
        if self.is_bucket() {
            return self.copy(from, to).remove(from);
        }
        std::fs::create_dir_all(self.scratch.path(to).parent().unwrap()).unwrap();
        std::fs::rename(self.scratch.path(from), self.scratch.path(to)).unwrap();
        self
    }
}

impl Steps for Place {
    fn words(&self, words: &str) -> Ran {
        let arguments = self.arguments(words);
        let ran = self.fonds(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
        let relative = |text: &str| text.replace(&format!("s3://{BUCKET}/"), "");
        Ran { stdout: relative(&ran.stdout), stderr: relative(&ran.stderr), ..ran }
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> &Self {
        match self.server_of(path) {
            Some(server) => _ = server.put(path, bytes),
            None => _ = self.scratch.write(path, bytes),
        }
        self
    }

    fn read(&self, path: &str) -> Vec<u8> {
        match self.server_of(path) {
            Some(server) => server.get(path),
            None => self.scratch.read(path),
        }
    }
}
