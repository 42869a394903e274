//! Keeping freed memory for the next batch.

/// glibc gives each batch's output back to the system, and takes a page fault for each page of the
/// next. That is a fifth of the time to list a large library. Its own tuning may go four times as high.
#[allow(unsafe_code, reason = "only the C library has this setting")]
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these calls only set thresholds, and no other thread has started yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
}
