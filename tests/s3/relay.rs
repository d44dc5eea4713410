//! A [`Relay`] stands between the program and a server, and lets a test decide what becomes of each request.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use rusty_s3::Method;

use crate::{
    common::*,
    server::{ACCESS_KEY, SECRET_KEY, Server, scratch_at},
};

/// A request or a response.
#[derive(Clone)]
pub struct Message {
    /// The request line or the status line.
    pub first_line: String,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Message {
    /// An error as S3 words it.
    pub fn error(status: u16, code: &str) -> Self {
        let body = format!("<Error><Code>{code}</Code></Error>").into_bytes();
        let headers = vec![("content-length".into(), body.len().to_string())];
        Self { first_line: format!("HTTP/1.1 {status} Error"), headers, body }
    }

    /// A page as a proxy sends it.
    pub fn page(status: u16, text: &str) -> Self {
        let body = format!("<html><body>{text}</body></html>").into_bytes();
        let headers = vec![
            ("content-length".into(), body.len().to_string()),
            ("content-type".into(), "text/html".into()),
        ];
        Self { first_line: format!("HTTP/1.1 {status} Page"), headers, body }
    }

    /// Whether the first line holds all these words.
    pub fn has(&self, words: &[&str]) -> bool {
        words.iter().all(|word| self.first_line.contains(word))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    fn read_head(input: &mut impl BufRead) -> io::Result<Self> {
        let mut lines = input.lines();
        let first_line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
        let mut headers = Vec::new();
        while let Some((name, value)) = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??.split_once(':') {
            headers.push((name.to_lowercase(), value.trim().into()));
        }
        Ok(Self { first_line, headers, body: Vec::new() })
    }

    /// Each connection carries one exchange, so the end of a body is always plain.
    pub fn write_to(&self, output: &mut impl Write) -> io::Result<()> {
        let mut head = format!("{}\r\nconnection: close\r\n", self.first_line);
        for (name, value) in self.headers.iter().filter(|(name, _)| name != "connection") {
            head += &format!("{name}: {value}\r\n");
        }
        output.write_all(format!("{head}\r\n").as_bytes())?;
        output.write_all(&self.body)
    }
}

/// The server behind the relay.
#[derive(Clone, Copy)]
pub struct Upstream(pub u16);

impl Upstream {
    pub fn ask(self, request: &Message) -> Option<Message> {
        let mut connection = TcpStream::connect(("127.0.0.1", self.0)).ok()?;
        request.write_to(&mut connection).ok()?;
        let mut input = BufReader::new(connection);
        let mut response = Message::read_head(&mut input).ok()?;
        input.read_to_end(&mut response.body).ok()?;
        Some(response)
    }
}

impl Server {
    /// Answers like a store that ignores this header. The header is signed, so the request is signed anew.
    pub fn answer_without(&self, request: &Message, ignored: &str) -> Message {
        let [method, target, version] = request.first_line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{}", request.first_line)
        };
        let host = format!("127.0.0.1:{}", self.port);
        let mut url: url::Url = format!("http://{host}{target}").parse().unwrap();
        let query: Vec<(String, String)> =
            url.query_pairs().into_owned().filter(|(name, _)| !name.starts_with("X-Amz-")).collect();
        url.set_query(None);
        let mut headers = request.headers.clone();
        headers.retain(|(name, _)| name != ignored && name != "host");
        let methods = [Method::Get, Method::Put, Method::Post];
        let signed = rusty_s3::signing::sign(
            &jiff::Timestamp::now(),
            methods.into_iter().find(|known| known.to_str() == method).unwrap(),
            url,
            ACCESS_KEY,
            SECRET_KEY,
            None,
            "us-east-1",
            600,
            query.iter().map(|(name, value)| (name.as_str(), value.as_str())),
            headers
                .iter()
                .filter(|(name, _)| name.starts_with("x-amz-"))
                .map(|(name, value)| (&**name, &**value)),
        );
        headers.push(("host".into(), host));
        let first_line = format!("{method} {} {version}", &signed[url::Position::BeforePath..]);
        Upstream(self.port).ask(&Message { first_line, headers, body: request.body.clone() }).unwrap()
    }
}

pub struct Relay {
    pub port: u16,
}

impl Relay {
    /// `answer` gives the response to each request, or `None` to hang up.
    pub fn to(
        server: &Server,
        answer: impl Fn(Message, Upstream) -> Option<Message> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let (answer, upstream) = (Arc::new(answer), Upstream(server.port));
        thread::spawn(move || {
            for mut connection in listener.incoming().flatten() {
                let answer = answer.clone();
                thread::spawn(move || {
                    let response = answer(read_request(&connection).ok()?, upstream)?;
                    response.write_to(&mut connection).ok()
                });
            }
        });
        Self { port }
    }

    pub fn scratch(&self) -> Scratch {
        scratch_at(self.port)
    }
}

pub fn read_request(connection: impl Read) -> io::Result<Message> {
    let mut input = BufReader::new(connection);
    let mut request = Message::read_head(&mut input)?;
    request.body = vec![0; request.header("content-length").map_or(0, |length| length.parse().unwrap())];
    input.read_exact(&mut request.body)?;
    Ok(request)
}
