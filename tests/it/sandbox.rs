//! Runs the command and other tools in a temporary folder, on the shaders of `testdata/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ar20c::{Compiler, Input, Options, Program};
use tempfile::TempDir;

pub const SHADERS: [&str; 6] = ["blur", "foliage", "lit", "palette", "planet", "sprite"];

pub fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(path)
}

/// The vertex and fragment modules of a pair in `testdata/shaders`.
pub fn modules(name: &str) -> [Vec<u8>; 2] {
    ["vert", "frag"].map(|stage| fs::read(testdata(&format!("shaders/{name}.{stage}.spv"))).unwrap())
}

pub fn compile(modules: &[Vec<u8>]) -> Program {
    let inputs: Vec<Input> = modules.iter().map(|module| Input::new("test.spv", module)).collect();
    let mut options = Options::default();
    options.verify = true;
    Compiler::new().compile(&inputs, &options).unwrap_or_else(|error| panic!("{error}")).output
}

/// The number of the line of a shader in `testdata/shaders` that holds `text`.
pub fn line_with(shader: &str, text: &str) -> usize {
    let source = fs::read_to_string(testdata(&format!("shaders/{shader}"))).unwrap();
    1 + source.lines().position(|line| line.contains(text)).unwrap()
}

/// Overwrites the start of each `old` in `bytes` with `new`.
pub fn overwrite(bytes: &mut [u8], old: &str, new: &str) {
    let starts: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(old.as_bytes())).collect();
    assert!(!starts.is_empty() && new.len() <= old.len());
    starts.into_iter().for_each(|at| bytes[at..at + new.len()].copy_from_slice(new.as_bytes()));
}

pub struct Sandbox(TempDir);

impl Sandbox {
    /// A folder with the pair `name` as `v.spv` and `f.spv`.
    pub fn with(name: &str) -> Self {
        let sandbox = Sandbox(TempDir::new().unwrap());
        ["v.spv", "f.spv"].iter().zip(modules(name)).for_each(|(file, module)| sandbox.write(file, module));
        sandbox
    }

    /// As [`Sandbox::with`], and their container as `p.ar20`.
    pub fn compiled(name: &str) -> Self {
        let sandbox = Sandbox::with(name);
        sandbox.ok("ar20c compile v.spv f.spv --verify -o p.ar20");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// A command line whose words are separated by spaces. Whatever compiles gets `--verify`.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = match words.next().unwrap() {
            "ar20c" => Command::new(env!("CARGO_BIN_EXE_ar20c")),
            local if local.starts_with("./") => Command::new(self.path(local)),
            tool => Command::new(tool),
        };
        if ["ar20c compile ", "ar20c build "].iter().any(|start| line.starts_with(start)) {
            command.args(words.next()).args((!line.contains("--verify")).then_some("--verify"));
        }
        command.args(words).current_dir(self.0.path()).env("NO_COLOR", "1");
        command
    }

    /// The output of a command that must exit with `status`.
    pub fn exits(&self, status: i32, line: &str) -> Output {
        let output = self.command(line).output().unwrap_or_else(|error| panic!("{line}: {error}"));
        let printed = [&output.stderr, &output.stdout].map(|bytes| String::from_utf8_lossy(bytes)).concat();
        assert_eq!(output.status.code(), Some(status), "{line}\n{printed}");
        output
    }

    /// The standard output of a command that must succeed.
    pub fn ok(&self, line: &str) -> String {
        String::from_utf8(self.exits(0, line).stdout).unwrap()
    }

    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(line)).unwrap()
    }

    /// The standard error of a command that must exit with `status`.
    pub fn stderr(&self, status: i32, line: &str) -> String {
        String::from_utf8(self.exits(status, line).stderr).unwrap()
    }
}
