//! A Redis master, its replica, and a Sentinel that fails over when it is told to.

use std::collections::HashMap;
use std::fs;

use redis::{Client, Connection, FromRedisValue, RedisResult};

use crate::redis::redis_server;
use crate::server::{Server, on_free_ports};
use crate::{Redis, free_port, wait_until};

const MASTER: &str = "main";

/// Sentinel's own periods, in milliseconds, would make each failover take many seconds.
const HASTE: &str =
    "SENTINEL DEBUG INFO-PERIOD 100 PING-PERIOD 100 PUBLISH-PERIOD 100 TILT-PERIOD 100";

/// Three processes on loopback ports, killed on drop.
pub struct Sentinel {
    _server: Server,
    port: u16,
    master: Redis,
    replica: Redis,
}

impl Sentinel {
    /// Starts all three, empty.
    pub fn start() -> Self {
        let [master, replica] =
            [(); 2].map(|()| Redis::start_with(&["--repl-diskless-sync-delay", "0"]));
        let (_server, port) = on_free_ports(|| {
            let (mut server, port) = (Server::new(), free_port());
            // So long a silence that a restart of the master is never taken for its death.
            let settings = format!(
                "bind 127.0.0.1\nport {port}\nsentinel monitor {MASTER} 127.0.0.1 {} 1\n\
                 sentinel down-after-milliseconds {MASTER} 600000\n",
                master.port()
            );
            fs::write(server.dir().join("sentinel.conf"), settings).expect("write the settings");
            let mut command = redis_server();
            command.args(["sentinel.conf", "--sentinel"]);
            server.launch(command, "+monitor").map(|()| (server, port))
        });
        let sentinel = Self { _server, port, master, replica };
        sentinel.ask::<()>(HASTE).expect("shorten Sentinel's periods");
        sentinel.attach_replica();
        sentinel
    }

    /// The `redis+sentinel://` address of whichever server is master.
    pub fn url(&self) -> String {
        format!("redis+sentinel://127.0.0.1:{}/{MASTER}", self.port)
    }

    /// The server that is master now.
    pub fn master(&mut self) -> &mut Redis {
        &mut self.master
    }

    /// Kills the master and promotes the replica. The old master comes back as the new replica.
    pub fn crash_and_fail_over(&mut self) {
        self.wait_for_replica();
        self.master.kill();
        self.promote();
        self.replica.restart_empty();
        self.attach_replica();
    }

    /// Promotes the replica under a live master, which loses what it takes until it is demoted.
    pub fn fail_over(&mut self) {
        self.wait_for_replica();
        self.promote();
        self.wait_for_replica();
    }

    fn promote(&mut self) {
        wait_until("Sentinel names the new master", || {
            let master: HashMap<String, String> =
                self.ask(&format!("SENTINEL MASTER {MASTER}")).expect("ask Sentinel");
            let is_done = master["port"] == self.replica.port().to_string();
            // Sentinel refuses or abandons a failover if the replica is slow to answer.
            if !is_done && !master["flags"].contains("failover_in_progress") {
                _ = self.ask::<()>(&format!("SENTINEL FAILOVER {MASTER}"));
            }
            is_done
        });
        std::mem::swap(&mut self.master, &mut self.replica);
    }

    fn attach_replica(&self) {
        self.replica.query::<()>(&["REPLICAOF", "127.0.0.1", &self.master.port().to_string()]);
    }

    fn wait_for_replica(&self) {
        wait_until("the replica follows the master", || {
            let replicas = self.ask::<Vec<redis::Value>>(&format!("SENTINEL REPLICAS {MASTER}"));
            replicas.is_ok_and(|known| !known.is_empty())
                && self.replica.info::<String>("master_link_status").is_some_and(|s| s == "up")
        });
    }

    fn ask<T: FromRedisValue>(&self, command: &str) -> RedisResult<T> {
        let mut connection: Connection =
            Client::open(("127.0.0.1", self.port))?.get_connection()?;
        redis::Cmd::new().arg(command.split(' ').collect::<Vec<_>>()).query(&mut connection)
    }
}
