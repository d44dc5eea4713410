//! Keys and the endpoint come from variables, profiles or a program, and nothing but the endpoint is contacted.

use std::{io::Write, net::TcpListener, sync::Arc, thread};

use rustls::{
    ServerConfig, ServerConnection, StreamOwned,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use crate::{
    common::*,
    relay::{Message, Relay, Upstream, read_request},
    server::{ACCESS_KEY, SECRET_KEY, Server, set},
};

fn without_keys(mut scratch: Scratch, server: &Server) -> Scratch {
    server.put_folder(scratch.package("in/a.tar", &bag("one")), "in");
    set(&mut scratch, "AWS_ACCESS_KEY_ID", "");
    set(&mut scratch, "AWS_SECRET_ACCESS_KEY", "");
    scratch
}

#[test]
#[ignore = "needs minio"]
fn profiles_are_read_as_people_save_them() {
    let server = Server::minio();
    let mut scratch = without_keys(server.scratch(), &server);
    // No address at AWS can be made of this region, so the endpoint is the profile's or none.
    set(&mut scratch, "AWS_REGION", "no.where");
    set(&mut scratch, "AWS_ENDPOINT_URL", "");
    set(&mut scratch, "AWS_PROFILE", "dark store\r");
    let endpoint = format!("endpoint_url = http://127.0.0.1:{}", server.port);
    let keys = format!("aws_access_key_id = {ACCESS_KEY} # ours\naws_secret_access_key=\"{SECRET_KEY}\"\n");
    let cases = [
        (format!("[dark store]\n{keys}"), format!("[profile 'dark store']\n{endpoint}")),
        (
            String::new(),
            format!("\u{feff}# Ours\n[profile  dark store] ; new\n{endpoint}\n\n{keys}")
                .replace('\n', "\r\n"),
        ),
        (
            format!("[dark store]\n  AWS_ACCESS_KEY_ID={ACCESS_KEY}\n  AWS_SECRET_ACCESS_KEY={SECRET_KEY}"),
            format!("[profile \"dark store\"]\n\ts3 =\n\t\t{endpoint}\n\toutput = json"),
        ),
        (
            String::new(),
            format!("[profile dark store]\nservices = own\n{keys}[services own]\ns3 =\n  {endpoint}\n"),
        ),
    ];
    for (credentials, config) in cases {
        scratch.write("aws/credentials", credentials).write("aws/config", config);
        scratch.exits("verify s3://vault/in", 0);
    }
    // A job on a disk does not look at the settings.
    scratch.then("rm aws/config; mkdir aws/config").exits("verify in", 0).exits("verify s3://vault/in", 1);
}

#[test]
#[ignore = "needs minio"]
fn a_program_is_asked_for_keys_again_only_when_they_have_expired() {
    let server = Server::minio();
    let relay = Relay::to(&server, |request, upstream| {
        if request.has(&["stale"]) {
            Some(Message::error(400, "ExpiredToken"))
        } else {
            upstream.ask(&request)
        }
    });
    let scratch = without_keys(relay.scratch(), &server);
    let keys = |key: &str, year: u32| {
        serde_json::json!({
            "Version": 1, "AccessKeyId": key, "SecretAccessKey": SECRET_KEY, "SessionToken": "",
            "Expiration": format!("{year}-01-01T00:00:00Z"),
        })
        .to_string()
    };
    scratch.write("aws/config", "[default]\ncredential_process = sh 'print keys'\n");
    scratch
        .write("print keys", "echo run >> runs; cat next; cp last next")
        .write("last", keys(ACCESS_KEY, 2999));
    for (first, runs) in [(keys(ACCESS_KEY, 2999), 1), (keys(ACCESS_KEY, 2001), 2), (keys("stale", 2999), 2)]
    {
        scratch.write("next", first).write("runs", "").exits("verify s3://vault/in", 0);
        assert_eq!(scratch.read("runs"), "run\n".repeat(runs).as_bytes());
    }
    scratch.write("print keys", "cat last; cat last >&2; exit 1");
    let ran = scratch.words("verify s3://vault/in").exits(1);
    holds(&ran.stdout, "credential_process");
    assert!(!ran.stdout.contains(SECRET_KEY) && !ran.stderr.contains(SECRET_KEY));
}

#[test]
#[ignore = "needs minio"]
fn neither_a_proxy_nor_a_redirect_is_followed() {
    let server = Server::minio();
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let other_url = format!("http://{}", other.local_addr().unwrap());
    let mut redirect = Message::error(307, "TemporaryRedirect");
    redirect.headers.push(("location".into(), other_url.clone()));
    let relay = Relay::to(&server, move |request, upstream| {
        if request.has(&["b.tar"]) { Some(redirect.clone()) } else { upstream.ask(&request) }
    });
    let mut scratch = relay.scratch();
    for name in ["http_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        set(&mut scratch, name, &other_url);
    }
    set(&mut scratch, "NO_PROXY", "");
    set(&mut scratch, "no_proxy", "");
    server.put_folder(scratch.package("in/a.tar", &bag("one")).package("in/b.tar", &bag("two")), "in");
    scratch.fails("verify s3://vault/in", &["s3://vault/in/b.tar unreadable"]);
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
}

/// Serves TLS before the server, with a certificate for `subject` from the authority in `ca.pem`.
fn endpoint_with_tls(server: &Server, scratch: &Scratch, subject: &str) -> String {
    let new_certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 1";
    scratch.sh(&format!(
        "{new_certificate} -subj /CN=authority -keyout ca.key -out ca.pem
         {new_certificate} -subj /CN=store -keyout own.key -out own.pem -CA ca.pem -CAkey ca.key \
            -addext subjectAltName={subject} -addext basicConstraints=CA:FALSE"
    ));
    let chain = vec![CertificateDer::from_pem_slice(&scratch.read("own.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(&scratch.read("own.key")).unwrap();
    #[expect(deprecated, reason = "The program has only this provider.")]
    let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(builder.with_single_cert(chain, key).unwrap());

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("https://{}", listener.local_addr().unwrap());
    let upstream = Upstream(server.port);
    thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            let mut stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), connection);
            if let Some(response) = read_request(&mut stream).ok().and_then(|request| upstream.ask(&request))
            {
                let _ = response.write_to(&mut stream);
                stream.conn.send_close_notify();
                let _ = stream.flush();
            }
        }
    });
    endpoint
}

#[test]
#[ignore = "needs minio and openssl"]
fn a_certificate_needs_a_known_authority_and_the_right_host() {
    let server = Server::minio();
    for (subject, bundle, status) in
        [("IP:127.0.0.1", "ca.pem", 0), ("IP:127.0.0.1", "", 2), ("DNS:other.invalid", "ca.pem", 2)]
    {
        let mut scratch = server.scratch();
        server.put_folder(scratch.package("in/a.tar", &bag("one")), "in");
        let endpoint = endpoint_with_tls(&server, &scratch, subject);
        set(&mut scratch, "AWS_ENDPOINT_URL", endpoint);
        set(&mut scratch, "AWS_CA_BUNDLE", bundle);
        let ran = scratch.words("verify s3://vault/in").exits(status);
        assert_eq!(ran.stderr.contains("is not trusted"), status != 0, "{}", ran.stderr);
    }
}
