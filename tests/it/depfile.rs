//! `--depfile`, as text and as Make and Ninja read it.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::sandbox::Sandbox;

/// Makes `files` older than the others, however coarse the clock.
pub fn age(sandbox: &Sandbox, files: &[&str]) {
    for file in files {
        let file = File::options().write(true).open(sandbox.path(file)).unwrap();
        file.set_modified(file.metadata().unwrap().modified().unwrap() - Duration::from_secs(10)).unwrap();
    }
}

pub fn modified(sandbox: &Sandbox, file: &str) -> SystemTime {
    fs::metadata(sandbox.path(file)).unwrap().modified().unwrap()
}

/// A project of one pipeline whose fragment shader is called `name`.
fn with_shader_called(name: &str) -> Sandbox {
    let sandbox = Sandbox::with("sprite");
    fs::rename(sandbox.path("f.spv"), sandbox.path(name)).unwrap();
    let name = serde_json::to_string(name).unwrap();
    sandbox.write("ar20c.toml", format!("[pipeline.a]\nvertex = 'v.spv'\nfragment = {name}"));
    sandbox
}

#[test]
fn a_rule_has_every_file_that_was_read() {
    let sandbox = Sandbox::with("sprite");
    assert_eq!(sandbox.ok("ar20c compile v.spv f.spv -o p --depfile -"), "p: v.spv f.spv\n");
    sandbox.write(
        "p.json",
        r#"{"GraphicsPipelineState": {"ShaderFileNames": [{"stage": 1, "filename": "v.spv"}]}}"#,
    );
    assert_eq!(sandbox.ok("ar20c compile p.json -o p --depfile -"), "p: p.json v.spv\nv.spv:\n");
    sandbox.exits(2, "ar20c compile v.spv -o - --depfile d");
    sandbox.exits(2, "ar20c compile p.json -o p --depfile v.spv");

    sandbox.write("ar20c.toml", "[pipeline.a]\nfragment = 'f.spv'\n[pipeline.b]\npipeline-file = 'p.json'");
    let rules = "all: ar20c.toml f.spv p.json v.spv\nbuild/a.ar20: ar20c.toml f.spv\n\
                 build/b.ar20: ar20c.toml p.json v.spv\nf.spv:\np.json:\nv.spv:\n";
    assert_eq!(sandbox.ok("ar20c build --archive all --depfile -"), rules);
    assert!(
        sandbox
            .ok("ar20c build --depfile - --depfile-target all")
            .starts_with("all: ar20c.toml f.spv p.json v.spv\nf")
    );
    let lines =
        ["ar20c.toml", "f.spv", "p.json", "v.spv"].map(|file| format!("cargo::rerun-if-changed={file}\n"));
    assert_eq!(sandbox.ok("ar20c build --depfile - --depfile-format cargo"), lines.concat());
}

#[test]
fn an_output_that_is_right_but_older_than_its_input_gets_a_new_time() {
    let sandbox = with_shader_called("f.spv");
    sandbox.ok("ar20c build --archive all --depfile d");
    age(&sandbox, &["build/a.ar20", "all"]);
    assert!(sandbox.stderr(0, "ar20c build --archive all --depfile d").starts_with("0 built"));
    let times = || ["build/a.ar20", "all"].map(|output| modified(&sandbox, output));
    let settled = times();
    assert!(settled.iter().all(|&time| time >= modified(&sandbox, "ar20c.toml")));
    sandbox.ok("ar20c build --archive all --depfile d");
    assert_eq!(times(), settled);
}

#[cfg(unix)]
#[test]
fn a_name_that_no_rule_can_spell_is_refused() {
    for name in ["a\nb", "a;b", "a|b", "a(b)", "a\\"] {
        let sandbox = with_shader_called(name);
        assert!(sandbox.stderr(1, "ar20c build --depfile d").contains("a depfile cannot name"), "{name}");
        assert!(!sandbox.path("d").exists());
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs make and ninja"]
fn make_and_ninja_take_a_name_as_text() {
    let build = concat!(env!("CARGO_BIN_EXE_ar20c"), " build --depfile");
    let for_both = ["a b #c $(d) e:f %g é", "a=b[c]", "define", "~", "a\\ b"];
    for name in for_both.into_iter().chain(["a*b?'\"`&"]) {
        let sandbox = with_shader_called(name);
        sandbox.write("Makefile", format!("build/a.ar20:\n\t{build} d\n-include d\n"));
        sandbox.ok("make");
        sandbox.ok("make -q");
        age(&sandbox, &["build/a.ar20", "ar20c.toml", "v.spv"]);
        age(&sandbox, &["ar20c.toml", "v.spv"]);
        sandbox.exits(1, "make -q");
        sandbox.ok("make");
        sandbox.ok("make -q");
        if for_both.contains(&name) {
            let rule =
                format!("rule r\n command = {build} n --depfile-format ninja\n depfile = n\n deps = gcc");
            sandbox.write("build.ninja", format!("{rule}\nbuild build/a.ar20: r\n"));
            sandbox.ok("ninja");
            assert!(sandbox.ok("ninja -t deps").contains(&format!("    {name}\n")), "{name}");
            assert!(sandbox.ok("ninja").contains("no work"), "{name}");
        }
        fs::remove_file(sandbox.path(name)).unwrap();
        sandbox.exits(1, "make -q");
    }
}
