//! `ar20c check` and `ar20c link`, and the resource list.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{SHADERS, Sandbox, testdata};

/// A sandbox with the modules of `testdata/link`, and each compiled alone as `NAME.ar20`.
fn stages() -> Sandbox {
    let sandbox = Sandbox::with("sprite");
    for name in ["sets.vert", "sets.frag", "faults.frag"] {
        sandbox.write(&format!("{name}.spv"), fs::read(testdata(&format!("link/{name}.spv"))).unwrap());
        sandbox.ok(&format!("ar20c compile {name}.spv --verify -o {name}.ar20"));
    }
    sandbox
}

fn first_lines(stderr: &str) -> Vec<&str> {
    stderr.lines().filter(|line| !line.starts_with(' ')).collect()
}

#[test]
fn compile_check_and_link_report_the_same_faults() {
    let sandbox = stages();
    let checked = sandbox.stderr(1, "ar20c check sets.vert.spv faults.frag.spv");
    let lines = first_lines(&checked);
    assert_eq!(lines.len(), 3, "{checked}");
    for (line, expected) in
        lines.iter().zip(["[E0303]: the fragment input `shade`", "[E0302]", "`scene.tint`"])
    {
        assert!(line.starts_with("faults.frag:") && line.contains(expected), "{checked}");
    }
    assert_eq!(sandbox.stderr(1, "ar20c compile faults.frag.spv sets.vert.spv -o p.ar20"), checked);
    assert_eq!(sandbox.stderr(1, "ar20c link sets.vert.ar20 faults.frag.ar20 -o p.ar20"), checked);
    assert!(!sandbox.path("p.ar20").exists());
    assert_eq!(sandbox.stderr(0, "ar20c check sets.frag.spv sets.vert.spv"), "");
}

#[test]
fn blocks_of_one_name_in_different_sets_stay_distinct() {
    let sandbox = stages();
    sandbox.ok("ar20c compile sets.vert.spv sets.frag.spv --verify -o together.ar20");
    sandbox.ok("ar20c link sets.frag.ar20 sets.vert.ar20 -o apart.ar20");
    for program in ["together", "apart"] {
        let reflection = sandbox.json(&format!("ar20c reflect --json {program}.ar20"));
        let rows =
            reflection["resources"].as_array().unwrap().iter().filter(|row| row["name"] == "scene.tint");
        let rows: Vec<Value> =
            rows.map(|row| json!([row["set"], row["offset"], row["type"], row["stages"]])).collect();
        assert_eq!(rows, [json!([0, 0, "vec4", ["vertex"]]), json!([1, 8, "vec2", ["fragment"]])]);

        let loads = [&reflection["vertex"]["constants"], &reflection["fragment"]["uniforms"]];
        let loads = loads
            .iter()
            .flat_map(|loads| loads.as_array().unwrap())
            .filter(|load| load["uniform"] == "scene.tint");
        let mut places: Vec<_> =
            loads.map(|load| (load["set"].as_u64().unwrap(), load["offset"].as_u64().unwrap())).collect();
        places.sort_unstable();
        places.dedup();
        assert_eq!(places, [(0, 0), (0, 4), (0, 8), (0, 12), (1, 8), (1, 12)]);
    }
}

#[test]
fn only_the_elements_that_are_read_are_referenced() {
    let reflection = stages().json("ar20c reflect --json sets.frag.ar20");
    let table =
        reflection["resources"].as_array().unwrap().iter().find(|row| row["name"] == "scene.table").unwrap();
    assert_eq!((&table["type"], &table["referenced"]), (&json!("vec4[20][30]"), &json!([79])));
}

#[test]
fn linking_keeps_the_code_and_the_lines_of_both_stages() {
    for name in SHADERS {
        let sandbox = Sandbox::with(name);
        sandbox.ok("ar20c compile v.spv -o v.ar20");
        sandbox.ok("ar20c compile f.spv -o f.ar20");
        sandbox.ok("ar20c link v.ar20 f.ar20 -o p.ar20");
        let open = |file| ar20c::Program::from_container(&sandbox.read(file)).unwrap();
        let (vertex, fragment, linked) = (open("v.ar20"), open("f.ar20"), open("p.ar20"));
        assert_eq!(
            (linked.vertex_code(), linked.fragment_code()),
            (vertex.vertex_code(), fragment.fragment_code())
        );
        let lines = |program: &ar20c::Program, stage| {
            serde_json::from_str::<Value>(&program.line_map()).unwrap()[stage].take()
        };
        for (alone, stage) in [(&vertex, "vertex"), (&fragment, "fragment")] {
            assert!(lines(alone, stage).to_string().contains(name));
            assert_eq!(lines(&linked, stage), lines(alone, stage));
        }
    }
}

#[test]
fn only_two_different_stages_compiled_alone_link() {
    let sandbox = stages();
    sandbox.ok("ar20c compile v.spv f.spv -o p.ar20");
    sandbox.ok("ar20c objcopy p.ar20 --extract-section .ar20.vertex=part.ar20");
    let refusal = |pair| sandbox.stderr(1, &format!("ar20c link {pair} -o out.ar20"));
    assert!(refusal("sets.frag.ar20 faults.frag.ar20").contains("both programs are fragment stages"));
    assert!(
        refusal("p.ar20 sets.frag.ar20").starts_with("p.ar20: error[E0304]: this program is already linked")
    );
    assert!(refusal("part.ar20 sets.frag.ar20").contains("taken out of a linked program"));
}

#[test]
fn the_manual_lists_every_code() {
    let manual = include_str!("../../docs/diagnostics.md");
    let listed: Vec<&str> =
        manual.lines().filter(|line| line.starts_with("| `E0") || line.starts_with("| `W0")).collect();
    assert_eq!(listed.len(), ar20c::Code::ALL.len());
    for (row, code) in listed.iter().zip(ar20c::Code::ALL) {
        let start = format!("| `{}` | {} |", code.as_str(), code.summary());
        assert!(row.starts_with(&start), "docs/diagnostics.md needs the row: {start}");
    }
}
