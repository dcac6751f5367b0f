//! The project file, and what `build` writes besides containers.

use std::fs;

use ar20c::{Archive, Program};

use crate::build::summary;
use crate::sandbox::{Sandbox, testdata};

const SHADERS: &str = "[defaults]\nvertex = 'v.spv'\nfragment = 'f.spv'\n";

fn project(shader: &str, text: &str) -> Sandbox {
    let sandbox = Sandbox::with(shader);
    sandbox.write("ar20c.toml", format!("{SHADERS}{text}"));
    sandbox
}

/// Checks that `output` is what `compile` writes with `arguments`.
fn assert_as_compiled(sandbox: &Sandbox, output: &str, arguments: &str) {
    sandbox.ok(&format!("ar20c compile {arguments} -o expected"));
    assert!(sandbox.read(output) == sandbox.read("expected"), "{output} is not from {arguments}");
}

#[test]
fn variants_combine_and_later_settings_win() {
    let sandbox = project(
        "blur",
        r#"
        opt-level = 2
        color-mask = "R"
        [pipeline.blur]
        spec = { RADIUS = 1 }
        [[pipeline.blur.variants]]
        "" = {}
        off = { spec = ["RADIUS=0"] }
        [[pipeline.blur.variants]]
        red = {}
        rgb = { color-mask = "RGB" }
        "#,
    );
    assert_eq!(summary(&sandbox, 0, "-O0 --spec RADIUS=2"), "4 built, 0 up to date, 0 failed");
    for (name, radius, mask) in
        [("red", 1, "R"), ("rgb", 1, "RGB"), ("off-red", 0, "R"), ("off-rgb", 0, "RGB")]
    {
        let arguments = format!("v.spv f.spv -O0 --spec RADIUS={radius} --color-mask {mask}");
        assert_as_compiled(&sandbox, &format!("build/blur-{name}.ar20"), &arguments);
    }
    // As an editor on Windows saves it.
    let text = sandbox.text("ar20c.toml").replace("\"RGB\"", "\"RG\"").replace('\n', "\r\n");
    sandbox.write("ar20c.toml", format!("\u{feff}{text}"));
    assert_eq!(summary(&sandbox, 0, ". -O0 --spec RADIUS=2"), "2 built, 2 up to date, 0 failed");
}

#[test]
fn equal_variants_are_compiled_once_and_archived_once() {
    let sandbox = project(
        "sprite",
        "[output]\narchive = 'all'\n[pipeline.a.variants]\nx = {}\ny = { define.UNUSED = 1 }\nz = { color-mask = 'R' }",
    );
    assert!(sandbox.stderr(0, "ar20c build -j2").contains("shared their work: 2 compiled"));
    let bytes = sandbox.read("build/all");
    let archive = Archive::parse(&bytes).unwrap();
    assert_eq!(archive.members().map(|(name, _)| name).collect::<Vec<_>>(), ["a-x", "a-y", "a-z"]);
    assert_eq!(archive.get("a-x").unwrap().as_ptr(), archive.get("a-y").unwrap().as_ptr());
    sandbox.ok("ar20c objcopy build/a-z.ar20 --strip-debug -o stripped");
    assert_eq!(archive.get("a-z").unwrap(), sandbox.read("stripped"));

    assert_eq!(
        sandbox.json("ar20c reflect --json build/all")["a-z"],
        sandbox.json("ar20c reflect --json stripped")
    );

    // It is whole again from containers that are up to date, and a failure leaves it alone.
    fs::remove_file(sandbox.path("build/all")).unwrap();
    assert_eq!(summary(&sandbox, 0, "-j1"), "0 built, 3 up to date, 0 failed");
    sandbox.write("f.spv", "damaged");
    let stderr = sandbox.stderr(1, "ar20c build -j2");
    assert!(stderr.matches("error[E0101]").count() == 1 && stderr.contains("3 failed"), "{stderr}");
    assert_eq!(sandbox.read("build/all"), bytes);
}

#[test]
fn a_stored_archive_opens() {
    let bytes = fs::read(testdata("builds/archive-v1")).unwrap();
    let archive = Archive::parse(&bytes).unwrap();
    assert_eq!(archive.members().map(|(name, _)| name).collect::<Vec<_>>(), ["sprite", "sprite-added"]);
    for (name, container) in archive.members() {
        let fragment = Program::from_container(container).unwrap().reflect().fragment.unwrap();
        assert_eq!(fragment.reads_destination, name == "sprite-added");
    }
}

#[test]
fn every_form_is_what_compile_gives() {
    let output = "[output]\nfolder = 'o'\nsymbol-prefix = 'p_'\nemit = ['c', 'bin', 'asm', 'cgbin', 'stream', 'structs', 'ir']";
    let sandbox = project("sprite", &format!("{output}\n[pipeline.a-b]"));
    sandbox.ok("ar20c build ar20c.toml");
    for (file, form) in [
        ("h", "c --symbol p_a_b"),
        ("structs.h", "structs --symbol p_a_b"),
        ("vert.bin", "bin --stage vertex"),
        ("frag.bin", "bin"),
        ("vert.cgbin", "cgbin --stage vertex"),
        ("frag.cgbin", "cgbin"),
        ("frag.stream", "stream"),
        ("ir", "ir"),
    ] {
        assert_as_compiled(&sandbox, &format!("o/a-b.{file}"), &format!("v.spv f.spv --emit {form}"));
    }
    sandbox.ok("ar20c compile v.spv f.spv --emit asm -o asm");
    for file in ["vs.asm", "fs.asm", "lnk.asm"] {
        assert_eq!(sandbox.read(&format!("o/a-b.asm/{file}")), sandbox.read(&format!("asm/{file}")));
    }
    assert!(!sandbox.path("o/a-b.ar20").exists());
    assert_eq!(summary(&sandbox, 0, "."), "0 built, 1 up to date, 0 failed");
    fs::remove_file(sandbox.path("o/a-b.asm/lnk.asm")).unwrap();
    assert_eq!(summary(&sandbox, 0, ". --symbol-prefix q_"), "1 built, 0 up to date, 0 failed");
    assert!(sandbox.path("o/a-b.asm/lnk.asm").exists() && sandbox.text("o/a-b.h").contains("q_a_b"));
}

#[test]
fn a_slip_is_refused_with_its_line_before_anything_is_written() {
    let many = (0..20).map(|_| "[[pipeline.a.variants]]\nx = {}\ny = {}\n").collect::<String>();
    for (text, line, cause) in [
        ("[pipeline.a]\nblnd = 1", 5, "no key `blnd`"),
        ("[pipelines.a]", 4, "no key `pipelines`"),
        ("[output]\nemit = [\n'exe']\n[pipeline.a]", 6, "`emit` must be"),
        ("[pipeline.a]\nopt-level = 7", 5, "0, 1, 2"),
        ("[pipeline.a]\nvertex = 3", 5, "must be a string"),
        ("[pipeline.a]\ndefine = { 'A B' = 1 }", 5, "name of a macro"),
        ("[pipeline.a]\n[pipeline.b]\nspec.taps = 1", 6, "constant `taps`"),
        ("[pipeline.'../a']", 4, "may have only"),
        ("[pipeline.a.variants]", 4, "at least one variant"),
        ("[pipeline.a.variants.b]\n[pipeline.A-b]", 5, "one file"),
        ("[pipeline.a]\nvertex = ", 5, "not valid TOML"),
        (&"[[pipeline.a.variants]]\nx = {}\n".repeat(40), 68, "at most 32 tables"),
        (&many, 52, "limit of 100000 variants"),
    ] {
        let sandbox = project("sprite", text);
        let stderr = sandbox.stderr(1, "ar20c build ar20c.toml");
        assert!(stderr.starts_with(&format!("ar20c.toml:{line}:")) && stderr.contains(cause), "{stderr}");
        assert!(!sandbox.path("build").exists());
    }
}

#[test]
#[ignore = "needs a C and a C++ compiler"]
fn structs_put_each_scalar_where_the_program_reads_it() {
    let sandbox = Sandbox::with("sprite");
    for (file, stage) in [("v.spv", "vert"), ("f.spv", "frag")] {
        fs::copy(testdata(&format!("link/layouts.{stage}.spv")), sandbox.path(file)).unwrap();
    }
    sandbox
        .write("ar20c.toml", format!("{SHADERS}[output]\nstructs = 'blocks.h'\n[pipeline.a]\n[pipeline.b]"));
    sandbox.ok("ar20c build ar20c.toml");
    // The offsets are those of std140, and of std430 for the push constants.
    let checks = [
        ("a_scene_vertex_t", "rows[2][1]", 52),
        ("a_scene_fragment_t", "columns[2][1]", 36),
        ("a_scene_fragment_t", "lights[1].color[2]", 104),
        ("b_scene_fragment_t", "lights[1].weights[1][0]", 128),
        ("a_choice_t", "light", 8),
        ("a_choice_t", "gains[2]", 20),
    ];
    let checks = checks.map(|(block, member, offset)| format!("offsetof({block}, {member}) == {offset}"));
    let shared = "a_choice_t a; b_choice_t *b = &a;";
    let main = format!("int main(void) {{ {shared} return !(sizeof *b == 24 && {}); }}", checks.join(" && "));
    sandbox.write("main.c", format!("#include <stddef.h>\n#include \"build/blocks.h\"\n{main}\n"));
    for compiler in ["cc -std=c99", "c++ -x c++"] {
        sandbox.ok(&format!("{compiler} -Wall -Wextra -pedantic -Werror main.c -o main"));
        sandbox.ok("./main");
    }
}

#[test]
#[ignore = "needs a C compiler with AddressSanitizer"]
fn the_c_runtime_searches_an_archive_and_stays_within_a_damaged_one() {
    let names = ["", "a", "a-fog", "a0", "ab", "ui/b", "z", "é"];
    let sandbox = Sandbox::with("sprite");
    sandbox.write("archive", Archive::pack(names.map(|name| (name, name.as_bytes()))).unwrap());
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut cc = sandbox.command("cc -std=c99 -Wall -Wextra -Werror -fsanitize=address,undefined -o find -I");
    cc.args(["runtime", "runtime/ar20_runtime.c", "tests/c/find.c"].map(|path| root.join(path)));
    assert!(cc.arg("-fno-sanitize-recover").status().unwrap().success());

    let absent = ["a-", "a-fog2", "b", "ü"];
    let output = sandbox.command("./find archive").args(names).args(absent).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let expected = names.into_iter().chain(absent.map(|_| "there is no program of that name"));
    assert_eq!(
        String::from_utf8(output.stdout).unwrap().lines().collect::<Vec<_>>(),
        Vec::from_iter(expected)
    );
}
