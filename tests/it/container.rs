//! Containers keep a program whole, survive `objcopy`, and are refused when damaged.

use ar20c::{Code, Container, Program};

use crate::sandbox::{SHADERS, Sandbox, compile, modules, testdata};
use crate::strip;

#[test]
fn a_program_comes_back_as_it_went_in() {
    for pair in SHADERS.map(modules) {
        for modules in [&pair[..], &pair[..1], &pair[1..]] {
            let program = compile(modules);
            let bytes = program.to_container();
            let loaded = Program::from_container(&bytes).unwrap();
            assert_eq!(loaded.reflect(), program.reflect());
            assert_eq!(loaded.line_map(), program.line_map());
            assert!(loaded.to_container() == bytes);
        }
    }
}

#[test]
fn debug_information_changes_neither_code_nor_build_id() {
    for pair in SHADERS.map(modules) {
        let bytes = compile(&pair).to_container();
        let mut container = Container::parse(&bytes).unwrap();
        assert!(container.section(".debug_line").is_some());
        container.retain(|section| !section.is_debug());
        assert!(container.to_bytes() == compile(&pair.map(|module| strip::debug(&module))).to_container());
    }
}

#[test]
fn no_damage_goes_unnoticed_unless_it_is_harmless() {
    let bytes = compile(&modules("sprite")).to_container();
    let intact = Program::from_container(&bytes).unwrap();
    for at in 0..bytes.len() {
        assert!(Program::from_container(&bytes[..at]).is_err(), "cut at {at}");
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << (at % 8);
        match Program::from_container(&damaged) {
            Err(error) => assert_eq!(error.diagnostics()[0].code, Code::BadContainer),
            // A section whose name is damaged counts as removed.
            Ok(program) if !program.is_linked() => {}
            Ok(program) => assert_eq!(program.reflect(), intact.reflect(), "changed at {at}"),
        }
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let sandbox = Sandbox::compiled("sprite");
    let bytes = sandbox.read("p.ar20");
    let reflection = Container::parse(&bytes).unwrap().section(".ar20.reflect").unwrap().data().to_vec();
    let mut newer = bytes.clone();
    newer[4 + bytes.windows(reflection.len()).position(|window| window == reflection).unwrap()] = 2;
    sandbox.write("newer", newer);
    sandbox.write("short", &bytes[..bytes.len() / 2]);
    sandbox.write("empty", "");
    for (file, cause) in [
        ("newer", "version 2, which is newer"),
        ("short", "damaged"),
        ("empty", "empty"),
        ("f.spv", "SPIR-V"),
    ] {
        let message = sandbox.stderr(1, &format!("ar20c objcopy {file} -o out"));
        assert!(
            message.starts_with(&format!("{file}: error[E0105]")) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn an_extracted_section_is_a_container_with_that_part_alone() {
    let sandbox = Sandbox::compiled("lit");
    let whole = sandbox.json("ar20c reflect --json p.ar20");
    for part in ["vertex", "fragment", "link"] {
        sandbox.ok(&format!("ar20c objcopy p.ar20 --extract-section .ar20.{part}=part.ar20"));
        let alone = sandbox.json("ar20c reflect --json --sections part.ar20");
        let names: Vec<_> =
            alone["sections"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect();
        assert_eq!(names, [&format!(".ar20.{part}"), ".ar20.reflect", ".note.gnu.build-id"]);
        for stage in ["vertex", "fragment"] {
            assert_eq!(alone.get(stage), whole.get(stage).filter(|_| stage == part));
        }
    }
    assert!(
        sandbox.stderr(1, "ar20c objcopy p.ar20 --dump-section .text=out").contains("no section `.text`")
    );
}

#[test]
fn removing_sections_works_in_place_or_on_a_copy() {
    let sandbox = Sandbox::compiled("lit");
    let (before, reflection) = (sandbox.read("p.ar20"), sandbox.ok("ar20c reflect --json p.ar20"));
    sandbox.ok("ar20c objcopy p.ar20 --remove-section .ar20.link -o unlinked.ar20");
    assert!(sandbox.read("p.ar20") == before);
    assert!(sandbox.stderr(1, "ar20c stats unlinked.ar20").contains("lacks its link program"));

    sandbox.ok("ar20c objcopy p.ar20 --strip-debug");
    let listing = sandbox.ok("ar20c reflect p.ar20");
    assert!(listing.contains(".ar20.fragment") && !listing.contains(".debug"));
    assert_eq!(sandbox.ok("ar20c reflect --json p.ar20"), reflection);
}

/// These files may never be written again: they stand for the containers that users have kept.
#[test]
fn format_version_1_still_opens() {
    for (name, a_line) in [
        ("v1", "return texture(albedo, uv);"),
        ("v1-passes", "vec3 error = colors[i] - wanted;"),
        ("v1-formats", "glow = texelFetch(sky, ivec2(uv), 1);"),
    ] {
        let read = |extension| std::fs::read(testdata(&format!("containers/{name}.{extension}"))).unwrap();
        let program = Program::from_container(&read("ar20")).unwrap();
        let now = serde_json::from_str(&program.reflect().to_json()).unwrap();
        assert_holds(&now, &serde_json::from_slice(&read("json")).unwrap());
        let lines = program.stats().unwrap().fragment.unwrap().lines;
        assert!(lines.iter().any(|line| line.text.as_deref() == Some(a_line)), "{name}");
    }
}

/// `now` may have more keys than `then`, at any depth.
fn assert_holds(now: &serde_json::Value, then: &serde_json::Value) {
    match then {
        serde_json::Value::Object(keys) => keys.iter().for_each(|(key, then)| assert_holds(&now[key], then)),
        serde_json::Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()));
            items.iter().enumerate().for_each(|(index, then)| assert_holds(&now[index], then));
        }
        _ => assert_eq!(now, then),
    }
}
