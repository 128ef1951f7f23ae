//! A pool of threads that fits the memory which the process may take.

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// glibc reserves 64 MB of addresses for each thread's heap, and twice that while it aligns them. The rest is for work.
const BYTES_A_THREAD: u64 = 200 << 20;

#[cfg(unix)]
fn address_limit_bytes() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(unix))]
fn address_limit_bytes() -> Option<u64> {
    None
}

/// So many threads, or else one for each core; but fewer under a cap such as `ulimit -v`, which clusters often set.
pub fn pool(threads: Option<usize>) -> Result<ThreadPool, ThreadPoolBuildError> {
    let capped = address_limit_bytes().map(|bytes| {
        let usual = || std::env::var("RAYON_NUM_THREADS").ok()?.parse().ok().filter(|threads| *threads > 0);
        let wanted = threads.or_else(usual).or_else(|| std::thread::available_parallelism().ok().map(usize::from));
        wanted.unwrap_or(1).min((bytes / BYTES_A_THREAD).max(1) as usize)
    });
    ThreadPoolBuilder::new().num_threads(capped.or(threads).unwrap_or(0)).build()
}
