//! Installations, and copies of the projects that use them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use tempfile::TempDir;
use tracy_opencl_testkit::{Options, Port, Run, Tracy, run_tool, target_dir, workspace_root};

/// What `examples/pipeline.*` show.
pub const TREE: &str = "frame(upload gray blur edges download)*8";

#[track_caller]
pub fn run(command: &mut Command) -> String {
    run_tool(command).unwrap()
}

/// The checkout's `make`, under the lock that the test kit's builds take.
pub fn make() -> Command {
    let mut make = Command::new("flock");
    make.arg(target_dir().join("make.lock")).arg("make");
    make.current_dir(workspace_root()).env_remove("MAKEFLAGS");
    make
}

pub fn assign(variable: &str, path: &Path) -> String {
    format!("{variable}={}", path.display())
}

/// Runs `make install` with these variables, and returns the prefix.
pub fn install(variables: &[&str]) -> TempDir {
    let prefix = tempfile::tempdir().unwrap();
    run(make()
        .args(["install", &assign("PREFIX", prefix.path())])
        .args(variables));
    prefix
}

/// A copy of one of `projects/`, with the examples as its sources.
pub fn project(name: &str) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    let mut cp = Command::new("cp");
    cp.current_dir(workspace_root()).arg("-r");
    cp.arg(format!("tests/install/projects/{name}/."));
    let sources = ["pipeline.c", "pipeline.rs", "image.h", "image"];
    run(cp
        .args(sources.map(|file| format!("examples/{file}")))
        .arg(copy.path()));
    copy
}

/// A build tool, as a user with no Rust runs it in `project`, told about `prefix` and nothing else.
pub fn tool(name: &str, project: &Path, prefix: &Path) -> Command {
    let path = std::env::var_os("PATH").unwrap();
    let without_rust = std::env::split_paths(&path).filter(|folder| {
        // A distribution's cargo shares its folder with the compilers.
        !folder.join("cargo").exists() || folder.join("cc").exists()
    });
    let mut tool = Command::new(name);
    tool.current_dir(project)
        .env("PATH", std::env::join_paths(without_rust).unwrap())
        .env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"))
        .env("CMAKE_PREFIX_PATH", prefix)
        .env_remove("MAKEFLAGS");
    tool
}

/// A git repository of the working tree, with changes that are not committed yet.
pub fn repository() -> TempDir {
    let repository = tempfile::tempdir().unwrap();
    let git = || {
        let mut git = Command::new("git");
        git.arg("--git-dir").arg(repository.path().join(".git"));
        git.args(["-c", "user.name=test", "-c", "user.email=test@localhost"]);
        git.args(["-c", "commit.gpgsign=false"])
            .current_dir(workspace_root());
        git
    };
    run(Command::new("git")
        .args(["init", "--initial-branch=main"])
        .arg(repository.path()));
    run(git().args(["--work-tree=.", "add", "."]));
    run(git().args(["--work-tree=.", "commit", "--message=Copy the working tree"]));
    repository
}

/// Kept from run to run, and apart from the checkout's own, whose outputs these builds would replace.
pub fn cargo_cache(name: &str) -> PathBuf {
    target_dir().join("install-tests").join(name)
}

/// Where [`build_quickly`] builds.
pub fn quick_builds() -> PathBuf {
    cargo_cache("quick")
}

/// Runs cargo, or what calls it, with no debug information. All such builds share their dependencies.
#[track_caller]
pub fn build_quickly(command: &mut Command) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    // Cargo would take an earlier package of the same version for today's.
    let built = fs::read_dir(quick_builds().join("debug/.fingerprint"));
    for unit in built.into_iter().flatten().map(Result::unwrap) {
        if unit
            .file_name()
            .to_str()
            .unwrap()
            .starts_with("tracy-opencl")
        {
            fs::remove_dir_all(unit.path()).unwrap();
        }
    }
    run(command
        .env("CARGO_TARGET_DIR", quick_builds())
        .env("CARGO_PROFILE_DEV_DEBUG", "0")
        .env("CARGO_INCREMENTAL", "0"));
}

/// Runs a build of the example against the server of `tracy`, and checks its zones.
#[track_caller]
pub fn check_zones(program: &Path, tracy: Tracy) -> Run {
    let run = Options::new().tracy(tracy).capture(Command::new(program));
    assert_eq!(run.trace.only_row().tree(), TREE);
    run
}

/// Checks a project's two programs: `shared` needs the shared library, and `static` does not.
#[track_caller]
pub fn check_shared_and_static(folder: &Path) {
    for (name, is_shared) in [("shared", true), ("static", false)] {
        let program = folder.join(name);
        let needs_library = dynamic_section(&program).contains("[libtracy_opencl.so.0]");
        assert_eq!(needs_library, is_shared, "{name}");
        check_zones(&program, Tracy::V0_15);
    }
}

pub fn dynamic_section(binary: &Path) -> String {
    run(Command::new("readelf")
        .env("LC_ALL", "C")
        .arg("--dynamic")
        .arg(binary))
}

/// Everything but folders, relative to `root` and sorted.
pub fn files_under(root: &Path) -> Vec<String> {
    let found = run(Command::new("find")
        .arg(root)
        .args(["!", "-type", "d", "-printf", "%P\n"]));
    let mut files: Vec<_> = found.lines().map(String::from).collect();
    files.sort();
    files
}

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// Traces the example with an installed `tracy-opencl`, with no Rust at hand, and checks the summary.
#[track_caller]
pub fn check_command(command: &Path, flags: &[&str]) -> TempDir {
    let (project, prefix) = (project("make"), command.parent().unwrap());
    let compile = ["pipeline.c", "-lOpenCL", "-o", "app", "-I"];
    run(tool("cc", project.path(), prefix)
        .args(compile)
        .arg(workspace_root().join("include")));
    let port = Port::reserve().unwrap();
    run(tool(command.to_str().unwrap(), project.path(), prefix)
        .args([
            "run",
            "--summary",
            "summary.json",
            "--port",
            &port.number().to_string(),
        ])
        .args(flags)
        .args(["--", "./app"]));
    check_summary(&project.path().join("summary.json"));
    project
}

#[track_caller]
pub fn check_summary(path: &Path) {
    let summary: serde_json::Value = serde_json::from_str(&read(path)).unwrap();
    let commands = summary["device"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(commands.map(|command| &command["timed"])),
        [8; 5]
    );
    assert_eq!(summary["complete"], true);
}

/// Unpacks what `cargo package` makes of the workspace, each in a folder of its name.
/// Returns them with the table that patches all in.
pub fn packages() -> (TempDir, String) {
    static PACKED: LazyLock<PathBuf> = LazyLock::new(|| {
        let packed = quick_builds().join("package");
        let _ = fs::remove_dir_all(&packed);
        build_quickly(
            Command::new(env!("CARGO"))
                .args(["package", "--workspace", "--locked", "--allow-dirty"])
                // The callers build them all.
                .arg("--no-verify")
                .current_dir(workspace_root()),
        );
        packed
    });
    let (scratch, mut patches) = (
        tempfile::tempdir().unwrap(),
        String::from("[patch.crates-io]\n"),
    );
    let ending = concat!("-", env!("CARGO_PKG_VERSION"), ".crate");
    for file in fs::read_dir(&*PACKED).unwrap().map(Result::unwrap) {
        if let Some(name) = file.file_name().to_str().unwrap().strip_suffix(ending) {
            let folder = scratch.path().join(name);
            fs::create_dir(&folder).unwrap();
            run(Command::new("tar")
                .args(["--touch", "--strip-components=1", "-xf"])
                .arg(file.path())
                .current_dir(&folder));
            patches += &format!("{name}.path = '{}'\n", folder.display());
        }
    }
    (scratch, patches)
}
