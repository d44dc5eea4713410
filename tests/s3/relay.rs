//! A [`Relay`] stands between the program and a server, and lets a test decide what becomes of each request.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use crate::{
    common::*,
    server::{Server, scratch_at},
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
    fn write_to(&self, output: &mut TcpStream) -> io::Result<()> {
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
pub struct Upstream(u16);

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

fn read_request(connection: &TcpStream) -> io::Result<Message> {
    let mut input = BufReader::new(connection);
    let mut request = Message::read_head(&mut input)?;
    request.body = vec![0; request.header("content-length").map_or(0, |length| length.parse().unwrap())];
    input.read_exact(&mut request.body)?;
    Ok(request)
}
