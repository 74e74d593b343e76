//! Tracy's own client, for programs that bring theirs.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
    process::Command,
};

use anyhow::{Context, Result};

use crate::{Compile, System, Tracy, paths::CacheDir, run_tool};

/// Keeps a test's client off the network, and out of the rest of the system.
const QUIET_CLIENT: [&str; 6] = [
    "-DTRACY_ENABLE",
    "-DTRACY_NO_BROADCAST",
    "-DTRACY_ONLY_LOCALHOST",
    "-DTRACY_ONLY_IPV4",
    "-DTRACY_NO_SYSTEM_TRACING",
    "-DTRACY_NO_CRASH_HANDLER",
];

/// The directory with `TracyClient.cpp` and `tracy/Tracy.hpp`, from `tracy-client-sys`.
///
/// Cargo fetches that release if it has to.
pub fn client_source(tracy: Tracy) -> Result<PathBuf> {
    let version = tracy.sys_version();
    let project = CacheDir::lock(&format!("sys-{version}"))?;
    let manifest = project.path.join("Cargo.toml");
    fs::write(project.path.join("lib.rs"), "")?;
    let text = format!(
        r#"[workspace]
[package]
name = "fetch-tracy"
edition = "2021"
[lib]
path = "lib.rs"
[dependencies]
tracy-client-sys = {{ version = "={version}", default-features = false }}
"#
    );
    fs::write(&manifest, text)?;
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args([
        "metadata",
        "--format-version=1",
        "--filter-platform=x86_64-unknown-linux-gnu",
        "--manifest-path",
    ]);
    let metadata: serde_json::Value = serde_json::from_str(&run_tool(cargo.arg(&manifest))?)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let sys = packages.find(|package| package["name"] == "tracy-client-sys");
    let path = sys
        .and_then(|sys| sys["manifest_path"].as_str())
        .context("cargo does not list tracy-client-sys")?;
    Ok(PathBuf::from(path).with_file_name("tracy"))
}

/// A compiled client, to link with [`Compile::client`].
#[derive(Clone, Debug)]
pub struct Client {
    /// Position-independent, so it also suits a shared library.
    pub object: PathBuf,
    /// The defines and the include path with which its users must be compiled.
    pub flags: Vec<String>,
}

impl Compile {
    /// Gives the program a Tracy client of its own.
    pub fn client(self, client: &Client) -> Self {
        self.args(&client.flags)
            .args([&client.object])
            .args(["-lstdc++", "-lm"])
            .args(match System::current() {
                System::Windows => &["-lws2_32", "-ldbghelp", "-lsecur32"][..],
                _ => &["-ldl"],
            })
    }
}

impl Client {
    /// Compiles the client once for each set of `flags`, such as `-DTRACY_ON_DEMAND` or `-O2`.
    ///
    /// It listens on loopback only, and has no broadcast, system tracing or crash handler.
    pub fn build(tracy: Tracy, flags: &[&str]) -> Result<Self> {
        let source = client_source(tracy)?;
        let mut flags: Vec<_> = QUIET_CLIENT
            .iter()
            .chain(flags)
            .map(|&flag| flag.to_owned())
            .collect();
        flags.push(format!("-isystem{}", source.display()));
        let mut key = DefaultHasher::new();
        (&flags, System::current().compiler(false)).hash(&mut key);
        let cache = CacheDir::lock(&format!("client-{tracy}-{:016x}", key.finish()))?;
        let object = cache.path.join("TracyClient.o");
        if !object.exists() {
            let partial = cache.path.join("partial.o");
            let mut compiler = Command::new(System::current().compiler(false));
            compiler
                .args(["-std=c++17", "-fPIC", "-w", "-c"])
                .args(&flags);
            run_tool(
                compiler
                    .arg(source.join("TracyClient.cpp"))
                    .arg("-o")
                    .arg(&partial),
            )?;
            fs::rename(partial, &object)?;
        }
        Ok(Self { object, flags })
    }
}
