//! Mapping a file into memory, and what happens if it then shrinks.

#![allow(
    unsafe_code,
    reason = "mapping is what lets a gigabyte library be read in part"
)]

use std::fs::File;
use std::io;
use std::path::Path;

use amdgpu_survey::Contents;
use memmap2::Mmap;

pub fn map(path: &Path) -> io::Result<Contents> {
    #[cfg(unix)]
    report_lost_pages();
    // SAFETY: the map is private to this process and only read. Like a linker, we rely on no
    // other process changing the file meanwhile.
    unsafe { Mmap::map(&File::open(path)?) }.map(Contents::new)
}

/// Reading a page that the file no longer has raises SIGBUS. The read cannot go on, but the process
/// can say why it ends. Windows does not let a mapped file shrink.
#[cfg(unix)]
fn report_lost_pages() {
    extern "C" fn on_bus_error(_: libc::c_int) {
        const MESSAGE: &str =
            "error: an input file shrank, or its disk failed, while it was being read\n";
        // SAFETY: both calls are allowed in a signal handler, and the message is static.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(crate::output::Status::BadInput as libc::c_int);
        }
    }
    static INSTALLED: std::sync::Once = std::sync::Once::new();
    let handler: extern "C" fn(libc::c_int) = on_bus_error;
    INSTALLED.call_once(|| {
        // SAFETY: the handler has the signature that `signal` expects, and never returns.
        unsafe { libc::signal(libc::SIGBUS, handler as libc::sighandler_t) };
    });
}
