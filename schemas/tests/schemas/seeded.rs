//! How properties are run.

use proptest::test_runner::{Config, RngSeed};

/// The same inputs every time, unless `PROPTEST_RNG_SEED` asks for others.
pub fn seeded() -> Config {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}
