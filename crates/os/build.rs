//! Compiles the shim, whose bytes the launcher and the layer carry, since cargo and pip install only programs.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "layer")]
    compile_shim();
}

/// For a system that has no use for it, the files are empty.
#[cfg(feature = "layer")]
fn compile_shim() {
    use std::{env, fs, path::Path, process::Command};

    const SOURCE: &str = "src/linux/shim/shim.c";
    println!("cargo::rerun-if-changed={SOURCE}");
    let variable = |name| env::var(name).expect(name);
    for bits in [64, 32] {
        let file = Path::new(&variable("OUT_DIR")).join(format!("shim{bits}.so"));
        if !variable("TARGET").ends_with("linux-gnu")
            || variable("CARGO_CFG_TARGET_ARCH") != "x86_64"
        {
            fs::write(file, []).expect("OUT_DIR is writable");
            continue;
        }
        // The user's CFLAGS could make it need a library, or a newer processor.
        let mut compiler = Command::new(cc::Build::new().get_compiler().path());
        compiler
            .args([
                "-std=gnu11",
                "-O2",
                "-Wall",
                "-fPIC",
                "-ffreestanding",
                "-fno-stack-protector",
            ])
            .args([
                "-shared",
                "-nostdlib",
                "-s",
                "-Wl,-z,defs,-z,now,-z,relro,-z,nodelete,-z,noexecstack",
            ])
            .args([&format!("-m{bits}"), SOURCE, "-o"])
            .arg(file);
        assert!(
            compiler.status().is_ok_and(|its| its.success()),
            "{compiler:?} failed"
        );
    }
}
