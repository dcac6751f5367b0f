//! `ar20c build`, and the examples for build systems.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::sandbox::{Sandbox, modules, testdata};

fn add_pair(sandbox: &Sandbox, stem: &str, shader: &str) {
    fs::create_dir_all(sandbox.path(&format!("{stem}x")).parent().unwrap()).unwrap();
    for (stage, module) in ["vert", "frag"].iter().zip(modules(shader)) {
        sandbox.write(&format!("{stem}{stage}.spv"), module);
    }
}

pub fn summary(sandbox: &Sandbox, status: i32, arguments: &str) -> String {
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

fn masking(vertex: &str, fragment: &str) -> String {
    let file = json!({"GraphicsPipelineState": {
        "ShaderFileNames": [{"stage": 1, "filename": vertex}, {"stage": 16, "filename": fragment}],
        "GraphicsPipeline": {"pColorBlendState": {"pAttachments": [{"colorWriteMask": 7}]}},
    }});
    file.to_string()
}

#[test]
fn a_pipeline_file_in_a_folder_is_not_passed_over() {
    let sandbox = Sandbox::with("sprite");
    for stem in ["in/a.", "in/b/", "in/c."] {
        add_pair(&sandbox, stem, "sprite");
    }
    sandbox.write("in/shared.frag.spv", sandbox.read("f.spv"));
    sandbox.write("in/a.json", masking("a.vert.spv", "a.frag.spv"));
    sandbox.write("in/b.json", masking("b/vert.spv", "b/frag.spv"));
    sandbox.write("in/d.json", masking("c.vert.spv", "shared.frag.spv"));
    sandbox.write("in/c.json", r#"{"clear": [0, 0, 0, 1]}"#);
    assert_eq!(summary(&sandbox, 0, "in in/a.json --out out -Werror"), "4 built, 0 up to date, 0 failed");
    sandbox.ok("ar20c compile v.spv f.spv --clip-z zero-to-one --color-mask RGB -o masked.ar20");
    sandbox.ok("ar20c compile in/d.json -o compiled.ar20");
    for output in ["out/a.ar20", "out/b.ar20", "out/d.ar20", "compiled.ar20"] {
        assert_eq!(sandbox.read(output), sandbox.read("masked.ar20"), "{output}");
    }
    assert_ne!(sandbox.read("out/c.ar20"), sandbox.read("masked.ar20"));

    sandbox.write("in/d.json", masking("c.vert.spv", "c.frag.spv"));
    assert!(
        sandbox
            .stderr(0, "ar20c build in --out out")
            .contains("c.ar20 is built without the state in in/d.json")
    );
    sandbox.write("in/a.json", masking("a.vert.spv", "a.frag.spv") + ",");
    assert_eq!(summary(&sandbox, 1, "in --out out"), "0 built, 3 up to date, 1 failed");
}

#[test]
fn a_pipeline_file_may_come_through_a_pipe() {
    let sandbox = Sandbox::with("sprite");
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::io::Write::write_all(&mut writer, masking("v.spv", "f.spv").as_bytes()).unwrap();
    drop(writer);
    assert!(sandbox.command("ar20c build - --out out").stdin(reader).output().unwrap().status.success());
    assert!(sandbox.path("out/-.ar20").exists());
}

#[test]
fn no_output_replaces_what_another_pipeline_includes() {
    let sandbox = Sandbox::with("sprite");
    let (color, include) = ("#define COLOR vec4(1.0)\n", "#extension GL_GOOGLE_include_directive : require");
    sandbox.write("a.h", color);
    sandbox.write("b.frag", format!("{include}\n#include \"a.h\"\nvoid main() {{ gl_FragColor = COLOR; }}"));
    sandbox.write("ar20c.toml", "[pipeline.a]\nvertex = 'v.spv'\n[pipeline.b]\nfragment = 'b.frag'");
    assert!(sandbox.stderr(2, "ar20c build --out . --emit c -j1").contains("a.h` would replace an input"));
    assert_eq!(sandbox.text("a.h"), color);
}

#[test]
fn a_constant_is_set_where_there_is_one() {
    let sandbox = Sandbox::with("blur");
    add_pair(&sandbox, "in/blur.", "blur");
    add_pair(&sandbox, "in/sprite.", "sprite");
    for slip in ["RADIOS=1", "vertex:RADIUS=1"] {
        assert!(
            sandbox.stderr(1, &format!("ar20c build in --out out --spec {slip}")).contains("constant `RAD")
        );
    }
    assert!(!sandbox.path("out").exists());
    sandbox.ok("ar20c build in --out out --spec RADIUS=0");
    assert_eq!(summary(&sandbox, 0, "in --out out --spec RADIUS=1"), "1 built, 1 up to date, 0 failed");
    sandbox.ok("ar20c compile v.spv f.spv --spec RADIUS=1 -o p.ar20");
    assert_eq!(sandbox.read("out/blur.ar20"), sandbox.read("p.ar20"));
}

#[cfg(unix)]
#[test]
fn builds_into_one_folder_lose_no_entry() {
    let sandbox = Sandbox::with("sprite");
    (0..6).for_each(|index| add_pair(&sandbox, &format!("in{index}/{index}."), "sprite"));
    // Held here, the folder's lock keeps each build from its entry until all have read the empty manifest.
    fs::create_dir(sandbox.path("out")).unwrap();
    let folder = fs::File::open(sandbox.path("out")).unwrap();
    rustix::fs::flock(&folder, rustix::fs::FlockOperation::LockExclusive).unwrap();
    let start = |index| {
        let mut command = sandbox.command(&format!("ar20c build in{index} --out out"));
        command.stderr(std::process::Stdio::null()).spawn().unwrap()
    };
    let mut builds: Vec<_> = (0..6).map(start).collect();
    for (index, build) in builds.iter_mut().enumerate() {
        while !sandbox.path(&format!("out/{index}.ar20")).exists() {
            assert!(build.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    }
    assert!(!sandbox.path("out/.ar20c-manifest").exists());
    drop(folder);
    assert!(builds.iter_mut().all(|build| build.wait().unwrap().success()));
    assert_eq!(summary(&sandbox, 0, "in0 in1 in2 in3 in4 in5 --out out"), "0 built, 6 up to date, 0 failed");
}

#[cfg(target_os = "linux")]
#[test]
fn another_compiler_of_the_same_version_builds_again() {
    let sandbox = Sandbox::with("sprite");
    add_pair(&sandbox, "in/a.", "sprite");
    sandbox.ok("ar20c build in --out out");
    // Other processes write the copy: one that this process had open could not be run while another test forks.
    let shell = |script| {
        assert!(
            sandbox.command("sh -c").args([script, env!("CARGO_BIN_EXE_ar20c")]).status().unwrap().success()
        )
    };
    shell("cp \"$0\" copy");
    assert!(sandbox.stderr(0, "./copy build in --out out --verify").starts_with("0 built"));
    shell("echo >>copy");
    assert!(sandbox.stderr(0, "./copy build in --out out --verify").starts_with("1 built"));
}

#[test]
fn a_released_manifest_opens_and_keeps_its_other_entries() {
    // Release 0.1.0 wrote it for `sprite` and `lit`.
    let released = fs::read_to_string(testdata("builds/manifest-v1")).unwrap();
    let sandbox = Sandbox::with("sprite");
    add_pair(&sandbox, "in/sprite.", "sprite");
    fs::create_dir(sandbox.path("out")).unwrap();
    sandbox.write("out/.ar20c-manifest", &released);
    assert_eq!(summary(&sandbox, 0, "in --out out"), "1 built, 0 up to date, 0 failed");
    let now = sandbox.text("out/.ar20c-manifest");
    assert_eq!((now.lines().count(), released.lines().filter(|line| now.contains(line)).count()), (3, 2));
}

#[cfg(unix)]
#[test]
fn an_output_that_leads_to_an_input_or_another_output_stops_the_whole_build() {
    let sandbox = Sandbox::with("sprite");
    add_pair(&sandbox, "in/a.", "sprite");
    add_pair(&sandbox, "in/b.", "sprite");
    fs::create_dir(sandbox.path("out")).unwrap();
    for (target, cause) in [("../in/a.frag.spv", "would replace an input"), ("a.ar20", "same file")] {
        std::os::unix::fs::symlink(target, sandbox.path("out/b.ar20")).unwrap();
        assert!(sandbox.stderr(2, "ar20c build in --out out").contains(cause));
        fs::remove_file(sandbox.path("out/b.ar20")).unwrap();
    }
    sandbox.exits(2, "ar20c build in --out out --archive out/a.ar20");
    sandbox.exits(2, "ar20c build in --out out --depfile in/b.vert.spv");
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 0);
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
