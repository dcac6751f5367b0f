//! The command's handling of files, streams, options and exit statuses.

use std::fs::{self, File};

use crate::sandbox::{Sandbox, line_with};

#[test]
fn the_output_depends_on_neither_order_nor_names_nor_streams() {
    let sandbox = Sandbox::compiled("lit");
    sandbox.write("renamed.frag", sandbox.read("v.spv"));
    let mut command = sandbox.command("ar20c compile - renamed.frag -o -");
    let output = command.stdin(File::open(sandbox.path("f.spv")).unwrap()).output().unwrap();
    assert!(output.stdout == sandbox.read("p.ar20"));
}

#[test]
fn a_failed_run_leaves_every_output_as_it_was() {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("out", "old");
    sandbox.write("short.spv", &sandbox.read("f.spv")[..1001]);
    assert!(sandbox.stderr(1, "ar20c compile v.spv short.spv -o out").starts_with("short.spv: error[E01"));
    assert!(sandbox.stderr(1, "ar20c compile missing.spv -o out").starts_with("missing.spv: error[E0002]"));
    assert!(
        sandbox.stderr(1, "ar20c compile f.spv -o out --line-map no/map").starts_with("no/map: error[E0002]")
    );
    assert_eq!(sandbox.text("out"), "old");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 4, "no temporary file is left");
}

#[test]
fn a_wrong_command_line_exits_with_2() {
    let sandbox = Sandbox::with("sprite");
    for arguments in [
        "f.spv",
        "-o out",
        "- - -o out",
        "f.spv -o f.spv",
        "f.spv -o out -O3",
        "f.spv -o out --blend GL_ONE",
        "f.spv -o out --stage vertex",
        "f.spv -o out --print-after nothing",
        "f.spv -o out --line-map out",
        "f.spv -o out --line-map f.spv",
    ] {
        sandbox.exits(2, &format!("ar20c compile {arguments}"));
    }
}

#[test]
fn no_command_writes_over_its_input() {
    let sandbox = Sandbox::compiled("planet");
    for arguments in [
        "link p.ar20 p.ar20 -o ./p.ar20",
        "run p.ar20 -o p.ar20",
        "asm fs p.ar20 -o p.ar20",
        "stats p.ar20 --html p.ar20",
        "objcopy p.ar20 --dump-section .ar20.link=p.ar20",
    ] {
        assert!(sandbox.stderr(2, &format!("ar20c {arguments}")).contains("would replace an input"));
    }
}

#[test]
fn a_closed_pipe_is_a_clean_error() {
    let sandbox = Sandbox::with("sprite");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    // Another test's child may hold the reader for a moment, so write more than a pipe holds.
    let mut command = sandbox.command(&format!("ar20c compile --emit ir -o -{}", " v.spv".repeat(400)));
    let output = command.stdout(writer).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"<stdout>: error[E0002]"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_write_that_fails_halfway_is_a_clean_error() {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("old", "old");
    for output in ["old", "- >new"] {
        // A limit on the size of files stands in for a full disk.
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" compile f.spv -o {output}");
        let run = sandbox.command("sh -c").args([&script, env!("CARGO_BIN_EXE_ar20c")]).output().unwrap();
        assert_eq!(run.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&run.stderr).contains("File too large"));
    }
    assert_eq!(sandbox.text("old"), "old");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 4);
}

#[test]
#[cfg(unix)]
fn an_output_is_an_ordinary_file_and_follows_its_link() {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("target", "old");
    std::os::unix::fs::symlink("target", sandbox.path("link")).unwrap();
    sandbox.ok("ar20c compile f.spv --emit bin -o link");
    assert!(sandbox.path("link").is_symlink() && sandbox.read("target").starts_with(b"AR20-BIN"));
    let permissions = |name| fs::metadata(sandbox.path(name)).unwrap().permissions();
    assert_eq!(permissions("target"), permissions("f.spv"));
}

#[test]
fn bare_code_is_what_the_container_holds() {
    let sandbox = Sandbox::compiled("palette");
    for (option, section) in [("", "fragment"), ("--stage vertex", "vertex")] {
        sandbox.ok(&format!("ar20c compile v.spv f.spv --emit bin {option} -o bare"));
        sandbox.ok(&format!("ar20c objcopy p.ar20 --dump-section .ar20.{section}=dumped"));
        assert_eq!(sandbox.read("bare"), sandbox.read("dumped"));
    }
    assert!(
        sandbox
            .stderr(1, "ar20c compile f.spv --emit bin --stage vertex -o bare")
            .contains("no input is one")
    );
}

#[test]
fn the_line_map_points_at_the_fetch() {
    let sandbox = Sandbox::with("sprite");
    let map = sandbox.json("ar20c compile v.spv f.spv --emit bin -o bare --line-map -");
    let code = sandbox.read("bare");
    let word = |offset: usize| u32::from_le_bytes(code[offset..offset + 4].try_into().unwrap());
    let tex_table = (0..code.len()).step_by(4).find(|&at| word(at) >> 16 == 0x2701).unwrap();
    let fetch = (tex_table + 4..).step_by(4).find(|&at| word(at) != 0).unwrap();
    let row = map["fragment"].as_array().unwrap().iter().find(|row| row["offset"] == fetch).unwrap();
    assert_eq!(
        (&row["file"], &row["line"]),
        (&"sprite.frag".into(), &line_with("sprite.frag", "texture(").into())
    );
}

#[test]
fn the_ir_names_variables_and_inlined_calls() {
    let ir = Sandbox::with("lit").ok("ar20c compile f.spv --emit ir -o -");
    let [line, call] = ["float diffuse", "= shade("].map(|text| line_with("lit.frag", text));
    assert!(ir.contains(&format!("; lit.frag:{line} (diffuse) < lit.frag:{call}\n")), "{ir}");
}

#[test]
fn passes_are_listed_printed_and_timed() {
    let sandbox = Sandbox::with("sprite");
    let listed = sandbox.ok("ar20c compile --list-passes");
    let printed = sandbox.stderr(0, "ar20c compile v.spv f.spv -o out --print-after all --time-passes");
    for pass in listed.lines().map(|line| line.split(' ').next().unwrap()) {
        assert!(printed.lines().any(|line| line.starts_with(&format!("{pass} "))), "{pass} has no time");
    }
    for pass in ["lift", "select", "schedule"] {
        assert!(printed.contains(&format!("fragment after {pass}")), "{pass} has no dump");
    }
}

#[test]
fn an_option_that_names_nothing_is_reported() {
    let sandbox = Sandbox::with("blur");
    let compile =
        |status, options| sandbox.stderr(status, &format!("ar20c compile v.spv f.spv -o out {options}"));
    assert_eq!(compile(0, "--spec RADIUS=1 --entry main --lowp texel_step -Werror"), "");
    assert!(compile(1, "--spec RADUIS=1").contains("`RADUIS`"));
    assert!(compile(1, "--spec vertex:RADIUS=1").contains("no vertex shader has"));
    assert!(compile(1, "--entry mian").contains("mian"));
    assert!(compile(0, "--lowp texel").contains("warning[W0005]"));
    let json: serde_json::Value =
        serde_json::from_str(&compile(1, "--lowp texel -Werror --message-format json")).unwrap();
    assert_eq!((&json["severity"], &json["code"]), (&"error".into(), &"W0005".into()));
}

#[test]
fn a_module_is_reflected_without_being_compiled() {
    let reflection = Sandbox::with("lit").json("ar20c reflect --json f.spv");
    assert_eq!((&reflection["format"], &reflection["stage"]), (&"ar20-module".into(), &"fragment".into()));
    let albedo =
        reflection["resources"].as_array().unwrap().iter().find(|row| row["name"] == "albedo").unwrap();
    assert_eq!((&albedo["set"], &albedo["binding"]), (&1.into(), &1.into()));
}

#[test]
fn bench_times_each_pair_and_skips_what_does_not_compile() {
    let sandbox = Sandbox::with("sprite");
    fs::create_dir(sandbox.path("deep")).unwrap();
    fs::rename(sandbox.path("v.spv"), sandbox.path("deep/a.vert.spv")).unwrap();
    fs::rename(sandbox.path("f.spv"), sandbox.path("deep/a.frag.spv")).unwrap();
    sandbox.write("bad.spv", "text");
    let report = sandbox.json("ar20c bench . --json --repeat 1");
    assert_eq!(
        (&report["cases"][0]["modules"], &report["skipped"][0]["name"]),
        (&2.into(), &"bad.spv".into())
    );
    assert_eq!(report["summary"]["median"], report["cases"][0]["ratio"]);
    let (case, stripped) = (&report["cases"][0], &report["cases"][0]["stripped"]);
    assert!(stripped["instructions"].as_u64().unwrap() < case["instructions"].as_u64().unwrap());
    assert_eq!(report["stripped_summary"]["median"], stripped["ratio"]);
    assert_eq!(report["summary"]["slowest"][0]["name"], "deep/a");
    assert!(sandbox.ok("ar20c bench deep --repeat 1").contains("geometric mean"));
}

#[test]
fn completions_and_manual_pages_know_the_options() {
    let sandbox = Sandbox::with("sprite");
    for shell in ["bash", "zsh", "fish"] {
        assert!(sandbox.ok(&format!("ar20c completions {shell}")).contains("no-cross-stage"));
    }
    assert!(sandbox.ok("ar20c man").contains(".TH ar20c 1"));
    sandbox.ok("ar20c man --out pages");
    assert!(sandbox.text("pages/ar20c-compile.1").contains(r"no\-cross\-stage"));
}
