//! No command harms what its outputs lead to. Every file, link and FIFO here is made in the test's own folder.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

use crate::sandbox::{Sandbox, testdata};

/// A command line for each command that writes one file, with `OUT` for it, and a file that it reads.
const WRITERS: [(&str, &str); 7] = [
    ("compile v.spv f.spv -O0 -o OUT", "f.spv"),
    ("compile v.spv -o other --line-map OUT", "v.spv"),
    ("link v.ar20 f.ar20 -o OUT", "f.ar20"),
    ("asm lnk asm/lnk.asm -o OUT", "asm/lnk.asm"),
    ("run p.ar20 --draw draw.json -o OUT", "tiles.png"),
    ("objcopy p.ar20 --dump-section .ar20.link=OUT", "p.ar20"),
    ("stats p.ar20 --html OUT", "p.ar20"),
];

fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::compiled("sprite");
    for arguments in ["v.spv -o v.ar20", "f.spv -o f.ar20", "v.spv f.spv --emit asm -o asm"] {
        sandbox.ok(&format!("ar20c compile {arguments}"));
    }
    let mut draw: serde_json::Value =
        serde_json::from_slice(&fs::read(testdata("draws/sprite.json")).unwrap()).unwrap();
    draw["size"] = serde_json::json!([4, 4]);
    sandbox.write("draw.json", draw.to_string());
    fs::copy(testdata("draws/tiles.png"), sandbox.path("tiles.png")).unwrap();
    sandbox
}

fn line(writer: &str, output: &str) -> String {
    format!("ar20c {}", writer.replace("OUT", output))
}

fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777
}

#[test]
fn links_and_modes_stay() {
    let sandbox = with_inputs();
    fs::create_dir_all(sandbox.path("deep/store")).unwrap();
    symlink("deep/store", sandbox.path("store")).unwrap();
    // The second link is relative to the folder that it really is in, and dangles.
    symlink("store/hop", sandbox.path("link")).unwrap();
    symlink("../target", sandbox.path("store/hop")).unwrap();
    for (writer, _) in WRITERS {
        sandbox.ok(&line(writer, "link"));
        let expected = sandbox.read("deep/target");
        sandbox.write("deep/target", "old");
        fs::set_permissions(sandbox.path("deep/target"), Permissions::from_mode(0o640)).unwrap();
        sandbox.ok(&line(writer, "link"));
        assert!(sandbox.path("link").is_symlink() && sandbox.path("store/hop").is_symlink(), "{writer}");
        assert_eq!((sandbox.read("deep/target"), mode(&sandbox, "deep/target")), (expected, 0o640));
        fs::remove_file(sandbox.path("deep/target")).unwrap();
    }
}

#[test]
fn no_output_replaces_an_input_by_any_name() {
    let sandbox = with_inputs();
    for (writer, input) in WRITERS {
        let before = sandbox.read(input);
        symlink(input, sandbox.path("alias")).unwrap();
        for output in [&format!("asm/../{input}"), "alias"] {
            assert!(sandbox.stderr(2, &line(writer, output)).contains("would replace an input"), "{writer}");
        }
        assert_eq!(sandbox.read(input), before);
        fs::remove_file(sandbox.path("alias")).unwrap();
    }
    let mut piped = sandbox.command("ar20c compile - -o v.spv");
    let status = piped.stdin(File::open(sandbox.path("v.spv")).unwrap()).output().unwrap().status;
    assert_eq!(status.code(), Some(2));
    fs::copy(sandbox.path("v.spv"), sandbox.path("asm/vs.asm")).unwrap();
    sandbox.exits(2, "ar20c compile asm/vs.asm --emit asm -o asm");
    assert_eq!(sandbox.read("asm/vs.asm"), sandbox.read("v.spv"));
}

#[test]
fn two_outputs_may_not_be_one_file() {
    let sandbox = Sandbox::compiled("sprite");
    symlink("new", sandbox.path("alias")).unwrap();
    for arguments in [
        "compile v.spv -o new --line-map ./new",
        "compile v.spv -o new --line-map alias",
        "compile v.spv -o - --line-map -",
        "compile v.spv --emit asm -o new --line-map new/vs.asm",
        "objcopy p.ar20 -o new --dump-section .ar20.link=new",
        "objcopy p.ar20 --extract-section .ar20.vertex=new --dump-section .ar20.link=alias",
    ] {
        assert!(sandbox.stderr(2, &format!("ar20c {arguments}")).contains("same file"), "{arguments}");
        assert!(!sandbox.path("new").exists(), "{arguments}");
    }
}

#[test]
fn one_output_that_cannot_be_written_keeps_the_others() {
    let sandbox = Sandbox::with("sprite");
    sandbox.write("old", "old");
    fs::create_dir(sandbox.path("folder")).unwrap();
    symlink("circle", sandbox.path("circle")).unwrap();
    for second in ["folder", "absent/map", "absent/", "absent/../v.spv", "circle"] {
        sandbox.exits(1, &format!("ar20c compile v.spv -o old --line-map {second}"));
        assert_eq!(sandbox.text("old"), "old");
    }
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 5);
}

#[test]
fn a_name_for_standard_output_is_written_through() {
    let sandbox = Sandbox::with("sprite");
    sandbox.ok("ar20c compile v.spv -o v.ar20");
    sandbox.write("log", "before\n");
    symlink("log", sandbox.path("stdout")).unwrap();
    let log = File::options().append(true).open(sandbox.path("log")).unwrap();
    assert!(sandbox.command("ar20c compile v.spv -o stdout").stdout(log).status().unwrap().success());
    assert_eq!(sandbox.read("log"), [&b"before\n"[..], &sandbox.read("v.ar20")].concat());
}

#[cfg(target_os = "linux")]
#[test]
fn a_fifo_is_written_through() {
    use rustix::fs::{CWD, Mode, mkfifoat};

    let sandbox = with_inputs();
    mkfifoat(CWD, sandbox.path("fifo"), Mode::RWXU).unwrap();
    symlink("fifo", sandbox.path("link")).unwrap();
    for ((writer, _), output) in WRITERS.into_iter().zip(["fifo", "link"].into_iter().cycle()) {
        sandbox.ok(&line(writer, "plain"));
        let fifo = sandbox.path("fifo");
        let reader = std::thread::spawn(|| fs::read(fifo).unwrap());
        sandbox.ok(&line(writer, output));
        assert!(fs::symlink_metadata(sandbox.path("fifo")).unwrap().file_type().is_fifo());
        assert!(sandbox.path("link").is_symlink());
        assert_eq!(reader.join().unwrap(), sandbox.read("plain"), "{writer}");
    }
}
