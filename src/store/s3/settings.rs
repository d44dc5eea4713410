//! The [`Settings`] say where the store is and how it is reached. An environment variable wins over the profile,
//! as it does for the AWS command line. A message about a wrong setting says what to set.

use std::{fs, sync::Arc, time::Duration};

use rusty_s3::{Bucket, UrlStyle};
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use url::Url;

use super::profile::{Profile, variable};

const DEFAULT_REGION: &str = "us-east-1";
const DEFAULT_ATTEMPTS: u32 = 7;
const DEFAULT_TIMEOUT_SECONDS: u32 = 30;

pub struct Settings {
    endpoint: Url,
    region: String,
    /// Whether a bucket's name goes into the host's name where it can, and not into the path.
    prefers_virtual_hosts: bool,
    ca_bundle: Option<String>,
    /// A request is sent at most this often.
    pub attempts: u32,
    /// An attempt fails once the store has been silent for this long.
    pub timeout: Duration,
}

impl Settings {
    pub fn load() -> Result<Self, String> {
        let profile = Profile::load()?;
        let setting = |variables: &[&str], key| variable(variables).or_else(|| profile.get(key));
        let region =
            setting(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region").unwrap_or(DEFAULT_REGION.into());
        let own_endpoint = variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"])
            .or_else(|| profile.get_for_s3("endpoint_url"))
            .or_else(|| profile.get("endpoint_url"));
        let prefers_virtual_hosts = match profile.get_for_s3("addressing_style").as_deref() {
            Some("virtual") => true,
            Some("path") => false,
            _ => own_endpoint.is_none(),
        };
        let attempts = whole_number(setting(&["AWS_MAX_ATTEMPTS"], "max_attempts"), "AWS_MAX_ATTEMPTS")?;
        let timeout = whole_number(variable(&["FONDS_S3_TIMEOUT"]), "FONDS_S3_TIMEOUT")?;
        Ok(Self {
            endpoint: match own_endpoint {
                Some(text) => parse_endpoint(&text)?,
                None => endpoint_of_aws(&region)?,
            },
            region,
            prefers_virtual_hosts,
            ca_bundle: setting(&["AWS_CA_BUNDLE"], "ca_bundle"),
            attempts: attempts.unwrap_or(DEFAULT_ATTEMPTS),
            timeout: Duration::from_secs(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into()),
        })
    }

    /// The endpoint for a message, without any user or password that it may have.
    pub fn origin(&self) -> String {
        self.endpoint.origin().ascii_serialization()
    }

    pub fn bucket(&self, name: &str) -> Result<Bucket, String> {
        // A certificate covers only one label before the store's own name.
        let is_one_label = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let style =
            if self.prefers_virtual_hosts && is_one_label { UrlStyle::VirtualHost } else { UrlStyle::Path };
        Bucket::new(self.endpoint.clone(), style, name.to_string(), self.region.clone())
            .map_err(|error| format!("\"{name}\" cannot be a bucket at {}: {error}", self.origin()))
    }

    /// Certificates are always verified: against `AWS_CA_BUNDLE` if that is set, and else against the system's.
    pub fn tls(&self) -> Result<TlsConfig, String> {
        let roots = match &self.ca_bundle {
            _ if self.endpoint.scheme() == "http" => Vec::new(),
            Some(path) => {
                read_bundle(path).map_err(|cause| format!("AWS_CA_BUNDLE is {path}, which {cause}"))?
            }
            None => {
                let of_system = rustls_native_certs::load_native_certs().certs;
                of_system.iter().map(|root| Certificate::from_der(root).to_owned()).collect()
            }
        };
        #[expect(deprecated, reason = "The other provider is a far larger library in C, and slow to build.")]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let builder = TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography);
        Ok(builder.root_certs(RootCerts::Specific(Arc::new(roots))).build())
    }
}

fn whole_number(value: Option<String>, name: &str) -> Result<Option<u32>, String> {
    let Some(value) = value else { return Ok(None) };
    match value.parse() {
        Ok(number) if number > 0 => Ok(Some(number)),
        _ => Err(format!("{name} must be a whole number above 0")),
    }
}

fn parse_endpoint(text: &str) -> Result<Url, String> {
    match Url::parse(text) {
        Ok(mut url) if matches!(url.scheme(), "http" | "https") => {
            // Without a slash at its end, the last part of a path would give way to the bucket's name.
            url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
            Ok(url)
        }
        _ => Err("AWS_ENDPOINT_URL, or the profile's endpoint_url, must be like https://host:9000".into()),
    }
}

fn endpoint_of_aws(region: &str) -> Result<Url, String> {
    if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err("AWS_REGION, or the profile's region, must be like eu-west-2".into());
    }
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    parse_endpoint(&format!("https://s3.{region}.{domain}"))
}

fn read_bundle(path: &str) -> Result<Vec<Certificate<'static>>, String> {
    let pem = fs::read(path).map_err(|error| format!("cannot be read: {error}"))?;
    let mut certificates = Vec::new();
    for item in parse_pem(&pem) {
        if let Ok(PemItem::Certificate(certificate)) = item {
            certificates.push(certificate);
        }
    }
    if certificates.is_empty() { Err("holds no certificate in PEM form".into()) } else { Ok(certificates) }
}
