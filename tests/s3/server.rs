//! A [`Server`] is an object store of one test's own, with an empty bucket. The test reaches into that bucket
//! without the program.

use std::{
    net::TcpListener,
    process::{Child, Command, Stdio},
    time::Duration,
};

use rusty_s3::{Bucket, Credentials, Method, UrlStyle};
use serde::Deserialize;
use ureq::{Agent, http};

use crate::common::*;

pub const BUCKET: &str = "vault";
pub const ACCESS_KEY: &str = "made-up-key";
pub const SECRET_KEY: &str = "made-up-secret";
const REGION: &str = "us-east-1";

pub struct Server {
    pub port: u16,
    process: Child,
    agent: Agent,
    _data: tempfile::TempDir,
}

/// A scratch folder whose programs use the store at this port.
pub fn scratch_at(port: u16) -> Scratch {
    let mut scratch = Scratch::new();
    scratch.environment = vec![
        ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{port}")),
        ("AWS_ACCESS_KEY_ID", ACCESS_KEY.into()),
        ("AWS_SECRET_ACCESS_KEY", SECRET_KEY.into()),
    ];
    scratch
}

/// Sets a variable for the programs of a scratch folder. An empty one counts as not set.
pub fn set(scratch: &mut Scratch, name: &'static str, value: impl ToString) {
    scratch.environment.push((name, value.to_string()));
}

/// A port on loopback at which nothing listens at the moment.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    #[serde(default, alias = "Upload")]
    contents: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listed {
    key: String,
}

impl Server {
    pub fn minio() -> Self {
        let (port, data) = (free_port(), tempfile::tempdir().unwrap());
        let mut command = Command::new("minio");
        command
            .args(["server", "--quiet", "--address", &format!("127.0.0.1:{port}")])
            .arg("--certs-dir")
            .args([data.path().join("certs"), data.path().join("objects")])
            .envs([("MINIO_ROOT_USER", ACCESS_KEY), ("MINIO_ROOT_PASSWORD", SECRET_KEY)])
            .envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off"), ("MINIO_CALLHOME_ENABLE", "off")]);
        Self::start(command, port, data)
    }

    /// Only moto has cold storage.
    pub fn moto() -> Self {
        let (port, data) = (free_port(), tempfile::tempdir().unwrap());
        let mut command = Command::new("moto_server");
        command.args(["--host", "127.0.0.1", "--port", &port.to_string()]);
        command.env("AWS_EC2_METADATA_DISABLED", "true");
        Self::start(command, port, data)
    }

    /// Starts a server, and makes the bucket as soon as it answers.
    pub fn start(mut command: Command, port: u16, data: tempfile::TempDir) -> Self {
        let process =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let agent = Agent::config_builder().proxy(None).build().new_agent();
        let server = Self { port, process, agent, _data: data };
        wait_until(|| {
            std::thread::sleep(Duration::from_millis(20));
            server.request(Method::Put, "", &[], &[], b"").is_ok()
        });
        server
    }

    pub fn scratch(&self) -> Scratch {
        scratch_at(self.port)
    }

    /// The query and the headers must be sorted.
    pub fn request(
        &self,
        method: Method,
        key: &str,
        query: &[(&str, &str)],
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<Vec<u8>, ureq::Error> {
        let endpoint = format!("http://127.0.0.1:{}", self.port).parse().unwrap();
        let bucket = Bucket::new(endpoint, UrlStyle::Path, BUCKET, REGION).unwrap();
        let keys = Credentials::new(ACCESS_KEY, SECRET_KEY);
        let url = rusty_s3::signing::sign(
            &jiff::Timestamp::now(),
            method,
            bucket.object_url(key),
            keys.key(),
            keys.secret(),
            None,
            REGION,
            600,
            query.iter().copied(),
            headers.iter().copied(),
        );
        let mut request = http::Request::builder().method(method.to_str()).uri(url.as_str());
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let response = match method {
            Method::Put | Method::Post => self.agent.run(request.body(body).unwrap())?,
            _ => self.agent.run(request.body(()).unwrap())?,
        };
        response.into_body().into_with_config().read_to_vec()
    }

    pub fn put(&self, key: &str, bytes: impl AsRef<[u8]>) -> &Self {
        self.request(Method::Put, key, &[], &[], bytes.as_ref()).unwrap();
        self
    }

    #[track_caller]
    pub fn get(&self, key: &str) -> Vec<u8> {
        self.request(Method::Get, key, &[], &[], b"").unwrap()
    }

    pub fn delete(&self, key: &str) -> &Self {
        self.request(Method::Delete, key, &[], &[], b"").unwrap();
        self
    }

    /// Puts every file below a folder of the scratch under the same path in the bucket.
    pub fn put_folder(&self, scratch: &Scratch, folder: &str) -> &Self {
        for name in scratch.tree(folder) {
            let path = format!("{folder}/{name}");
            self.put(&path, scratch.read(&path));
        }
        self
    }

    /// The first thousand keys.
    pub fn keys(&self) -> Vec<String> {
        self.listed(&[("list-type", "2")])
    }

    /// The keys of the multipart uploads that are neither completed nor aborted.
    pub fn open_uploads(&self) -> Vec<String> {
        self.listed(&[("uploads", "")])
    }

    fn listed(&self, query: &[(&str, &str)]) -> Vec<String> {
        let document = self.request(Method::Get, "", query, &[], b"").unwrap();
        let listing: Listing = quick_xml::de::from_reader(&document[..]).unwrap();
        listing.contents.into_iter().map(|listed| listed.key).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
