//! A copy of `programs/` outside the checkout, and the ways to link it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use tracy_opencl_testkit::{
    Binary, Client, Compile, Library, Result, Tracy, run_tool, workspace_root,
};

/// A compiler and the flags that choose its language.
#[derive(Clone, Copy, Debug)]
pub struct Language(pub &'static str, pub &'static str);

pub const GCC_C: Language = Language("gcc", "-std=c99");
pub const GCC_CPP: Language = Language("g++", "-std=c++11");
pub const CLANG_C: Language = Language("clang", "-std=c99");
pub const CLANG_CPP: Language = Language("clang++", "-std=c++11");
pub const LANGUAGES: [Language; 4] = [GCC_C, GCC_CPP, CLANG_C, CLANG_CPP];

#[derive(Clone, Copy, Debug)]
pub enum Linked {
    Shared,
    Static,
}

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Result<Self> {
        let project = Self(tempfile::tempdir()?);
        for entry in fs::read_dir(workspace_root().join("tests/c_api/programs"))? {
            let source = entry?.path();
            let copy = project.0.path().join(source.file_name().unwrap());
            fs::copy(&source, &copy)?;
            if source.extension().is_some_and(|extension| extension == "c") {
                fs::copy(&source, copy.with_extension("cc"))?;
            }
        }
        Ok(project)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// With our headers first on the include path. A C++ compiler takes a C file as C++.
    pub fn compile(&self, source: &str, Language(compiler, standard): Language) -> Compile {
        let mut source = self.path(source);
        if compiler.ends_with("++") && source.extension().is_some_and(|extension| extension == "c")
        {
            source.set_extension("cc");
        }
        let include = format!("-I{}", workspace_root().join("include").display());
        Compile::new(source)
            .compiler(compiler)
            .args([standard, &include])
    }

    /// `steps.c` with the bundled client of `tracy`.
    pub fn steps(&self, tracy: Tracy, on_demand: bool) -> Result<Binary> {
        let program = self.compile("steps.c", GCC_C);
        Library::build(tracy, on_demand).link(program).build()
    }

    /// The flags that link `client` from a library.
    pub fn client_library(&self, client: &Client, linked: Linked) -> Result<Vec<String>> {
        let (mut tool, library) = match linked {
            Linked::Shared => (Command::new("c++"), self.path("libTracyClient.so")),
            Linked::Static => (Command::new("ar"), self.path("libTracyClient.a")),
        };
        match linked {
            Linked::Shared => tool.args(["-shared", "-pthread", "-o"]),
            Linked::Static => tool.arg("rcs"),
        };
        run_tool(tool.arg(&library).arg(&client.object))?;
        let link = [
            "-Wl,--as-needed",
            library.to_str().unwrap(),
            "-lstdc++",
            "-lm",
            "-ldl",
        ];
        Ok([client.flags.clone(), link.map(String::from).into()].concat())
    }
}

/// Enables zones, and links the default build of the library.
pub fn with_library(program: Compile, linked: Linked) -> Compile {
    let library = Library::build(Tracy::V0_15, false);
    match linked {
        Linked::Shared => library.link(program),
        Linked::Static => program
            .args([library.folder.join("libtracy_opencl.a")])
            .args(["-DTRACY_ENABLE", "-lOpenCL", "-lstdc++", "-lm", "-ldl"]),
    }
}

/// The command for `steps.c` with these steps as its arguments.
pub fn with_steps(program: &Binary, steps: &str) -> Command {
    let mut command = program.command();
    command.args(steps.split(' '));
    command
}
