//! Part of the AMDGPU model.

#![no_std]
#![forbid(unsafe_code)]
