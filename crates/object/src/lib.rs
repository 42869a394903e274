//! Kernels in ELF files and bundles.
