//! `ar20c build`, and the examples for build systems.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::sandbox::{Sandbox, modules};

fn add_pair(sandbox: &Sandbox, stem: &str, shader: &str) {
    fs::create_dir_all(sandbox.path(&format!("{stem}x")).parent().unwrap()).unwrap();
    for (stage, module) in ["vert", "frag"].iter().zip(modules(shader)) {
        sandbox.write(&format!("{stem}{stage}.spv"), module);
    }
}

fn summary(sandbox: &Sandbox, status: i32, arguments: &str) -> String {
    let stderr = sandbox.stderr(status, &format!("ar20c build {arguments}"));
    stderr
        .lines()
        .find(|line| line.contains(" up to date, "))
        .unwrap_or_else(|| panic!("{stderr}"))
        .to_owned()
}

#[test]
fn both_layouts_give_what_compile_gives() {
    let sandbox = Sandbox::compiled("sprite");
    add_pair(&sandbox, "in/ui/a.b.", "sprite");
    add_pair(&sandbox, "in/deep/c/", "sprite");
    assert_eq!(
        summary(&sandbox, 0, "in in/deep/c --out out --verify -j2"),
        "3 built, 0 up to date, 0 failed"
    );
    for output in ["out/ui/a.b.ar20", "out/deep/c.ar20", "out/c.ar20"] {
        assert_eq!(sandbox.read(output), sandbox.read("p.ar20"));
    }
}

#[test]
fn only_what_changed_is_built_again() {
    let sandbox = Sandbox::with("sprite");
    for name in ["a", "b", "c"] {
        add_pair(&sandbox, &format!("in/{name}."), "sprite");
    }
    let build = |options| summary(&sandbox, 0, &format!("in --out out {options}"));
    assert_eq!(build(""), "3 built, 0 up to date, 0 failed");
    assert_eq!(build("-j1"), "0 built, 3 up to date, 0 failed");
    add_pair(&sandbox, "in/a.", "blur");
    sandbox.write("out/b.ar20", "damaged");
    assert_eq!(build(""), "2 built, 1 up to date, 0 failed");
    assert_eq!(build("--color-mask RGB"), "3 built, 0 up to date, 0 failed");
    assert_eq!(build("--color-mask RGB --force"), "3 built, 0 up to date, 0 failed");
    sandbox.write(
        "out/.ar20c-manifest",
        sandbox.text("out/.ar20c-manifest").replace("manifest 1", "manifest 2"),
    );
    assert_eq!(build("--color-mask RGB"), "3 built, 0 up to date, 0 failed");
}

#[test]
fn a_failure_stops_nothing_and_keeps_the_old_output() {
    let sandbox = Sandbox::compiled("sprite");
    add_pair(&sandbox, "in/a.", "sprite");
    sandbox.ok("ar20c build in --out out");
    sandbox.write("in/a.frag.spv", "not a module");
    add_pair(&sandbox, "in/b.", "sprite");
    sandbox.write("in/lone.vert.spv", sandbox.read("v.spv"));
    let stderr = sandbox.stderr(1, "ar20c build in --out out");
    assert!(
        stderr.contains("a.frag.spv: error[E0101]") && stderr.contains("lone.vert.spv: warning"),
        "{stderr}"
    );
    assert!(stderr.contains("1 built, 0 up to date, 1 failed"), "{stderr}");
    assert_eq!(
        [sandbox.read("out/a.ar20"), sandbox.read("out/b.ar20")],
        [(); 2].map(|()| sandbox.read("p.ar20"))
    );
    assert_eq!(summary(&sandbox, 1, "in --out out"), "0 built, 1 up to date, 1 failed");
}

#[test]
fn two_pipelines_may_not_share_an_output() {
    let sandbox = Sandbox::with("sprite");
    add_pair(&sandbox, "in/a.", "sprite");
    add_pair(&sandbox, "in/a/", "blur");
    assert!(sandbox.stderr(1, "ar20c build in --out out").contains("would both become a.ar20"));
    assert!(!sandbox.path("out/a.ar20").exists());
    assert!(sandbox.stderr(1, "ar20c build . --out out").contains("in/a.ar20"));
}

#[test]
fn a_pipeline_file_gives_what_its_options_give() {
    let sandbox = Sandbox::with("sprite");
    let file = json!({"GraphicsPipelineState": {
        "ShaderFileNames": [{"stage": 1, "filename": "../v.spv"}, {"stage": 16, "filename": "../f.spv"}],
        "GraphicsPipeline": {
            "pStages": [{"stage": 1, "pName": "main"}, {"stage": 16, "pName": "main", "pSpecializationInfo": {
                "pMapEntries": [{"constantID": 99, "offset": 0, "size": 4}], "pData": [0, 0, 0, 0]}}],
            "pColorBlendState": {"pAttachments": [{"colorWriteMask": 7}]},
        },
    }});
    fs::create_dir(sandbox.path("pipelines")).unwrap();
    sandbox.write("pipelines/ui.json", file.to_string());
    sandbox.write(
        "pipelines/swapped.json",
        file.to_string().replace("../v.", "../t.").replace("../f.", "../v.").replace("../t.", "../f."),
    );
    assert_eq!(
        summary(&sandbox, 1, "pipelines/ui.json pipelines/swapped.json --out out"),
        "1 built, 0 up to date, 1 failed"
    );
    sandbox.ok("ar20c compile v.spv f.spv --clip-z zero-to-one --color-mask RGB -o p.ar20");
    assert_eq!(sandbox.read("out/ui.ar20"), sandbox.read("p.ar20"));
}

#[cfg(unix)]
#[test]
fn a_link_back_to_a_parent_is_not_followed() {
    let sandbox = Sandbox::with("sprite");
    add_pair(&sandbox, "elsewhere/a.", "sprite");
    fs::create_dir(sandbox.path("in")).unwrap();
    std::os::unix::fs::symlink("../elsewhere", sandbox.path("in/out")).unwrap();
    std::os::unix::fs::symlink("../in", sandbox.path("elsewhere/back")).unwrap();
    assert_eq!(summary(&sandbox, 0, "in --out out"), "1 built, 0 up to date, 0 failed");
}

#[cfg(unix)]
#[test]
#[ignore = "needs kill"]
fn an_interrupt_leaves_whole_files_and_loses_no_work() {
    use std::os::unix::process::ExitStatusExt;

    let sandbox = Sandbox::compiled("sprite");
    (0..1000).for_each(|index| add_pair(&sandbox, &format!("in/{index:03}."), "sprite"));
    let mut build = sandbox.command("ar20c build in --out out -j1").spawn().unwrap();
    while !sandbox.path("out/000.ar20").exists() {
        assert!(build.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    sandbox.ok(&format!("kill -TERM {}", build.id()));
    assert_eq!(build.wait().unwrap().signal(), Some(15));
    let files = fs::read_dir(sandbox.path("out")).unwrap().map(|entry| entry.unwrap().path());
    let outputs: Vec<_> = files.filter(|path| !path.ends_with(".ar20c-manifest")).collect();
    assert!(outputs.iter().all(|path| fs::read(path).unwrap() == sandbox.read("p.ar20")));

    // One pipeline that is still to do shows that the next run goes on.
    let unbuilt = (0..1000).filter(|index| !sandbox.path(&format!("out/{index:03}.ar20")).exists());
    for index in unbuilt.skip(1) {
        for stage in ["vert", "frag"] {
            fs::remove_file(sandbox.path(&format!("in/{index:03}.{stage}.spv"))).unwrap();
        }
    }
    let expected = format!("1 built, {} up to date, 0 failed", outputs.len());
    assert_eq!(summary(&sandbox, 0, "in --out out"), expected);
}

fn example(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)
}

#[test]
#[ignore = "needs cmake, a C compiler and glslangValidator"]
fn the_cmake_example_builds() {
    let sandbox = Sandbox::with("sprite");
    let mut configure = sandbox.command("cmake -B build");
    configure.arg(concat!("-DAR20C=", env!("CARGO_BIN_EXE_ar20c"))).arg(example("cmake"));
    assert!(configure.output().unwrap().status.success());
    sandbox.ok("cmake --build build");
    assert!(sandbox.ok("./build/show").contains("transform"));
    assert_eq!(sandbox.json("ar20c reflect --json build/glow.ar20")["fragment"]["reads_destination"], true);
}

#[test]
#[ignore = "needs cargo, and builds the library again"]
fn the_build_script_example_builds() {
    // A copy, so that the lock file is ours and nothing is written to the checkout.
    let sandbox = Sandbox::with("sprite");
    let root = env!("CARGO_MANIFEST_DIR");
    fs::create_dir(sandbox.path("src")).unwrap();
    for file in ["Cargo.toml", "build.rs", "src/main.rs", "../../Cargo.lock"] {
        let text = fs::read_to_string(example("build-script").join(file)).unwrap();
        sandbox.write(file.trim_start_matches("../"), text.replace("../..", root));
    }
    let mut cargo = sandbox.command("cargo run --quiet --offline");
    let output = cargo.env("CARGO_TARGET_DIR", env!("CARGO_TARGET_TMPDIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    sandbox.ok("ar20c compile v.spv f.spv --blend GL_FUNC_ADD,GL_SRC_ALPHA,GL_ONE_MINUS_SRC_ALPHA -o p.ar20");
    assert_eq!(output.stdout, sandbox.read("p.ar20"));
}
