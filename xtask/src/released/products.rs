//! Today's libraries and `gfxq`. The old programs are compiled straight against what `cargo build`
//! leaves, so that nothing is built twice.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::cmd;

use super::{Failures, Release, shell};
use crate::files;

pub struct Products {
    pub gfxq: PathBuf,
    /// For `rustc` and `rustdoc`.
    pub compiler_flags: Vec<String>,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Products {
    pub fn build() -> Result<Self> {
        let shell = shell()?;
        let build = cmd!(
            shell,
            "cargo build --quiet --message-format=json-render-diagnostics"
        );
        // One example asks for its own crate's default feature.
        let flags = [
            "--edition=2024",
            "--cfg=feature=\"instructions\"",
            "--cap-lints=allow",
        ];
        let (mut gfxq, mut compiler_flags) = (None, Vec::from(flags.map(str::to_owned)));
        for line in build.read()?.lines() {
            let built: Value = serde_json::from_str(line)?;
            let name = built["target"]["name"].as_str().unwrap_or_default();
            if let ("gfxq", Some(path)) = (name, built["executable"].as_str()) {
                gfxq = Some(PathBuf::from(path));
            }
            let mut paths = items(&built["filenames"]).filter_map(Value::as_str);
            if let Some(path) =
                paths.find(|it| name.starts_with("amdgpu_") && it.ends_with(".rlib"))
            {
                compiler_flags.push(format!("--extern={name}={path}"));
            }
        }
        let gfxq = gfxq.context("no gfxq was built")?;
        let dependencies = gfxq.with_file_name("deps");
        compiler_flags.push(format!("-Ldependency={}", dependencies.display()));
        Ok(Self {
            gfxq,
            compiler_flags,
        })
    }
}

/// Each library, each of its Cargo features, and each of those that is on by default.
fn features(root: &Path) -> Result<Vec<String>> {
    let (shell, manifest) = (shell()?, root.join("Cargo.toml"));
    let metadata = cmd!(
        shell,
        "cargo metadata --no-deps --format-version=1 --manifest-path {manifest}"
    );
    let metadata: Value = serde_json::from_str(&metadata.read()?)?;
    let mut found = Vec::new();
    for package in items(&metadata["packages"]).filter(|it| it["publish"].is_null()) {
        let (name, features) = (&package["name"], &package["features"]);
        let all = features.as_object().into_iter().flatten();
        found.push(format!("package {name}"));
        found.extend(all.map(|(feature, _)| format!("feature {feature:?} of {name}")));
        found.extend(items(&features["default"]).map(|it| format!("default {it} of {name}")));
    }
    Ok(found)
}

pub fn lost_features(release: &Release) -> Result<Failures> {
    let today = features(&files::workspace("."))?;
    let lost = features(&release.tree)?
        .into_iter()
        .filter(|it| !today.contains(it));
    Ok(lost
        .map(|it| (it, "Cargo.toml lacks it".to_owned()))
        .collect())
}
