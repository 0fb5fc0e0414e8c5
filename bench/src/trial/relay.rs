//! A stand-in for the distance to a server.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

const CHUNK_BYTES: usize = 256 << 10;

/// Bytes on their way, and when they are to arrive.
type Chunk = (Instant, Vec<u8>);

/// Passes loopback connections on to a port, late but with no limit on bandwidth.
pub struct Relay {
    port: u16,
    closed: Arc<AtomicBool>,
}

impl Relay {
    /// Listens on a free port until it is dropped.
    pub fn start(server_port: u16, round_trip: Duration) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port();
        let closed = Arc::new(AtomicBool::new(false));
        let relay = Self { port, closed: Arc::clone(&closed) };
        thread::spawn(move || serve(&listener, &closed, server_port, round_trip / 2));
        Ok(relay)
    }

    /// The loopback port that it listens on.
    pub fn port(&self) -> u16 {
        self.port
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        // Only a connection wakes the listener.
        _ = connect(self.port);
    }
}

fn connect(port: u16) -> io::Result<TcpStream> {
    TcpStream::connect((Ipv4Addr::LOCALHOST, port))
}

fn serve(
    listener: &TcpListener,
    closed: &AtomicBool,
    port: u16,
    delay: Duration,
) -> io::Result<()> {
    for client in listener.incoming().take_while(|_| !closed.load(Ordering::SeqCst)) {
        let (client, server) = (client?, connect(port)?);
        forward(client.try_clone()?, server.try_clone()?, delay);
        forward(server, client, delay);
    }
    Ok(())
}

/// Two threads, so that one chunk's delay does not hold up the reading of the next.
fn forward(from: TcpStream, to: TcpStream, delay: Duration) {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || collect(from, &sender, delay));
    thread::spawn(move || deliver(receiver, to));
}

fn collect(mut from: TcpStream, chunks: &Sender<Chunk>, delay: Duration) {
    let mut buffer = vec![0; CHUNK_BYTES];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if chunks.send((Instant::now() + delay, buffer[..length].to_vec())).is_err() {
            break;
        }
    }
}

fn deliver(chunks: Receiver<Chunk>, mut to: TcpStream) -> io::Result<()> {
    to.set_nodelay(true)?;
    for (due, bytes) in chunks {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        to.write_all(&bytes)?;
    }
    to.shutdown(Shutdown::Write)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_comes_back_whole_after_the_round_trip() -> io::Result<()> {
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let round_trip = Duration::from_millis(20);
        let relay = Relay::start(server.local_addr()?.port(), round_trip)?;
        thread::spawn(move || {
            server.accept().and_then(|(echo, _)| io::copy(&mut &echo, &mut &echo))
        });

        let (mut client, started) = (connect(relay.port())?, Instant::now());
        client.write_all(b"ping")?;
        client.shutdown(Shutdown::Write)?;
        assert_eq!(io::read_to_string(client)?, "ping");
        assert!(started.elapsed() >= round_trip);
        Ok(())
    }
}
