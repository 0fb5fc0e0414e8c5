//! The `hotsieve` program.

/// librdkafka allocates each record on one thread and frees it on another, which the system's
/// allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    hotsieve::main()
}
