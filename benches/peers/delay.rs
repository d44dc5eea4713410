//! A relay on loopback that makes a server seem far away. It delays the bytes, and does not limit their rate.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

const CHUNK_BYTES: usize = 256 << 10;
/// So many chunks may be under way in one direction, as in a wide TCP window.
const CHUNKS_UNDER_WAY: usize = 128;

/// Returns a port that leads to the server's, for as long as this process runs.
pub fn relay(server_port: u16, round_trip: Duration) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let Ok(server) = TcpStream::connect(("127.0.0.1", server_port)) else { continue };
            // Opening a connection takes a round trip too.
            let open_at = Instant::now() + round_trip;
            forward(client.try_clone().unwrap(), server.try_clone().unwrap(), open_at, round_trip / 2);
            forward(server, client, open_at, round_trip / 2);
        }
    });
    port
}

fn forward(mut from: TcpStream, mut to: TcpStream, open_at: Instant, delay: Duration) {
    let (sender, under_way) = mpsc::sync_channel(CHUNKS_UNDER_WAY);
    thread::spawn(move || {
        let mut buffer = vec![0; CHUNK_BYTES];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if sender.send((Instant::now().max(open_at) + delay, buffer[..length].to_vec())).is_err() {
                break;
            }
        }
    });
    thread::spawn(move || -> io::Result<()> {
        to.set_nodelay(true)?;
        for (arrival, bytes) in under_way {
            thread::sleep(arrival.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)?;
        }
        to.shutdown(Shutdown::Write)
    });
}
