//! Loopback ports for private servers.

use std::net::{Ipv4Addr, TcpListener};

/// A loopback port that was free a moment ago. Another process may still take it first.
pub fn free_port() -> u16 {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .and_then(|listener| listener.local_addr())
        .expect("bind a loopback port")
        .port()
}
