//! The simulation's Redis, which can go back in time, and run its scripts with a line missing.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use hotsieve_harness::Redis;
use redis::{Arg, Cmd, Connection, ConnectionLike, FromRedisValue, Pipeline, Value};

/// Every key, and its dump.
pub type Snapshot = Vec<Vec<u8>>;

/// A line to leave out of the scripts that hold `marker`.
#[derive(Clone, Debug)]
pub struct Omission {
    pub marker: String,
    pub line: String,
}

pub struct Server {
    pub redis: Redis,
    connection: Mutex<Connection>,
    /// Counts the times that the data was replaced, which no connection survives.
    epoch: AtomicU64,
    omission: Option<Omission>,
    /// From the hash that hotsieve calls to that of the script with the omission.
    hashes: Mutex<HashMap<Vec<u8>, String>>,
}

impl Server {
    pub fn start() -> Arc<Self> {
        Self::with(None)
    }

    pub fn with(omission: Option<Omission>) -> Arc<Self> {
        let redis = Redis::start();
        let connection = Mutex::new(redis.connection());
        Arc::new(Self { redis, connection, epoch: 0.into(), omission, hashes: Mutex::default() })
    }

    pub fn query<T: FromRedisValue>(&self, command: &mut Cmd) -> T {
        command.query(&mut *self.connection.lock().unwrap()).unwrap()
    }

    pub fn eval<T: FromRedisValue>(&self, script: &str, arguments: &[Vec<u8>]) -> T {
        self.query(redis::cmd("EVAL").arg(script).arg(0).arg(arguments))
    }

    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Relaxed)
    }

    pub fn snapshot(&self) -> Snapshot {
        let script = "local all = {} for _, key in ipairs(redis.call('KEYS', '*')) do
            all[#all + 1] = key all[#all + 1] = redis.call('DUMP', key) end return all";
        self.eval(script, &[])
    }

    pub fn restore(&self, snapshot: &[Vec<u8>]) {
        self.epoch.fetch_add(1, Ordering::Relaxed);
        self.query::<()>(&mut redis::cmd("FLUSHDB"));
        self.eval::<()>(
            "for i = 1, #ARGV, 2 do redis.call('RESTORE', ARGV[i], 0, ARGV[i + 1]) end",
            snapshot,
        );
    }

    /// The replies to `commands`, errors included.
    pub fn execute(&self, commands: &[Cmd]) -> Vec<Value> {
        let mut pipeline = Pipeline::new();
        for command in commands {
            pipeline.add_command(
                self.omission.as_ref().map_or_else(|| command.clone(), |o| self.omit(o, command)),
            );
        }
        let packed = pipeline.get_packed_pipeline();
        self.connection.lock().unwrap().req_packed_commands(&packed, 0, commands.len()).unwrap()
    }

    fn omit(&self, omission: &Omission, command: &Cmd) -> Cmd {
        let bytes = |argument| {
            if let Arg::Simple(bytes) = argument { <[u8]>::to_vec(bytes) } else { unreachable!() }
        };
        let mut arguments: Vec<Vec<u8>> = command.args_iter().map(bytes).collect();
        let mut hashes = self.hashes.lock().unwrap();
        match &mut arguments[..] {
            [name, _, source] if name == b"SCRIPT" => {
                let whole = String::from_utf8(source.clone()).unwrap();
                if whole.contains(&omission.marker) {
                    let hash = |source: &str| redis::Script::new(source).get_hash().to_owned();
                    let lacking = whole.replace(&omission.line, "");
                    hashes.insert(hash(&whole).into(), hash(&lacking));
                    *source = lacking.into();
                }
            }
            [name, hash, ..] if name == b"EVALSHA" && hashes.contains_key(hash) => {
                *hash = hashes[hash].clone().into();
            }
            _ => {}
        }
        Cmd::new().arg(arguments).clone()
    }
}
