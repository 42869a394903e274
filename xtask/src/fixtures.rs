//! `cargo xtask fixtures`: compiles our own small kernels into `tests/fixtures`.

pub fn run() -> anyhow::Result<()> {
    anyhow::bail!("no fixture is written")
}
