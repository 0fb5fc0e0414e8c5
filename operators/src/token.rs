//! Random names for namespaces, workers and states of the log, after which jobs and slices are named.
//!
//! Counters would not do: a failover rewinds them, and the same number would then name two things.

/// 128 bits from the operating system.
pub fn random() -> u128 {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    u128::from_le_bytes(bytes)
}

/// A token is in the name of each of a slice's many keys, so it is only as long as it must be.
pub(crate) fn token() -> String {
    format!("{:016x}", random() as u64)
}
