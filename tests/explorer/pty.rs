//! Runs a program in a pseudo-terminal, and keeps the screen that a terminal would show.

#![allow(dead_code, reason = "the tests, the benchmark and the screenshot each take a part")]

use std::{
    io::{Read, Write},
    process::{Child, Command},
    sync::Arc,
    time::{Duration, Instant},
};

use crossbeam_channel::Receiver;
use pty_process::blocking as pty;

const END_OF_FRAME: &[u8] = b"\x1b[?2026l";
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Pty {
    pub process: Process,
    pub master: Arc<pty::Pty>,
    /// All that the program has written.
    pub output: Vec<u8>,
    chunks: Receiver<(Instant, Vec<u8>)>,
    arrived: Instant,
    parser: vt100::Parser,
}

impl Pty {
    /// `environment` adds to that of a UTF-8 terminal with all colours.
    pub fn start(command: Command, size: (u16, u16), environment: &[(&str, &str)]) -> Self {
        Self::start_with_pixels(command, size, (0, 0), environment)
    }

    /// Only a terminal whose cells have a size is asked about graphics.
    pub fn start_with_pixels(
        mut command: Command,
        (columns, rows): (u16, u16),
        cell: (u16, u16),
        environment: &[(&str, &str)],
    ) -> Self {
        let (master, terminal) = pty::open().unwrap();
        master
            .resize(pty_process::Size::new_with_pixel(rows, columns, columns * cell.0, rows * cell.1))
            .unwrap();
        let usual =
            [("TERM", "xterm-256color"), ("COLORTERM", "truecolor"), ("LC_ALL", "C.UTF-8"), ("TZ", "UTC")];
        command.env_remove("NO_COLOR").envs(usual).envs(environment.iter().copied());
        let process = Process(pty::Command::from(command).spawn(terminal).unwrap());
        let (master, (sender, chunks)) = (Arc::new(master), crossbeam_channel::unbounded());
        let (reader, mut chunk) = (master.clone(), vec![0; 1 << 16]);
        std::thread::spawn(move || {
            while let Ok(length @ 1..) = (&*reader).read(&mut chunk)
                && sender.send((Instant::now(), chunk[..length].to_vec())).is_ok()
            {}
        });
        let parser = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
        Self { process, master, output: Vec::new(), chunks, arrived: Instant::now(), parser }
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        (&*self.master).write_all(keys.as_bytes()).unwrap();
        self
    }

    fn take(&mut self, (arrived, chunk): (Instant, Vec<u8>)) {
        self.parser.process(&chunk);
        self.output.extend(chunk);
        self.arrived = arrived;
    }

    /// Takes in what has been written so far.
    pub fn catch_up(&mut self) -> &mut Self {
        self.chunks.clone().try_iter().for_each(|chunk| self.take(chunk));
        self
    }

    /// Waits for a condition, and returns when the output that met it arrived.
    #[track_caller]
    pub fn until(&mut self, what: &str, is_met: impl Fn(&Self) -> bool) -> Instant {
        let deadline = Instant::now() + PATIENCE;
        while !is_met(self) {
            let chunk = self.chunks.recv_deadline(deadline);
            self.take(chunk.unwrap_or_else(|_| panic!("no {what:?} in\n{}", self.screen().contents())));
        }
        self.arrived
    }

    /// Waits for a whole frame whose text meets a condition.
    #[track_caller]
    pub fn frame(&mut self, what: &str, is_met: impl Fn(&str) -> bool) -> Instant {
        self.until(what, |pty| pty.output.ends_with(END_OF_FRAME) && is_met(&pty.screen().contents()))
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.frame(text, |screen| screen.contains(text));
        self
    }

    /// Reads to the end of the output, and returns the exit status.
    pub fn ends(&mut self) -> Option<i32> {
        loop {
            match self.chunks.recv_timeout(PATIENCE) {
                Ok(chunk) => self.take(chunk),
                Err(error) if error.is_timeout() => panic!("it does not end:\n{}", self.screen().contents()),
                Err(_) => return self.process.0.wait().unwrap().code(),
            }
        }
    }

    /// Closes the terminal under the program, as a dropped connection does.
    pub fn hang_up(self) -> Process {
        drop(self.chunks);
        // The frame that answers this key ends the reading thread, which holds the terminal open.
        (&*self.master).write_all(b"j").unwrap();
        self.process
    }
}
