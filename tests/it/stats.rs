//! `stats`: its figures, its baseline and its page.

use std::fs;
use std::path::Path;

use ar20c::stats::LineCost;
use ar20c::{Compiler, Input, Options};

use crate::sandbox::{SHADERS, Sandbox, compile, line_with, modules, overwrite, testdata};
use crate::strip;

#[test]
fn the_lines_share_out_the_whole_cost() {
    for name in SHADERS {
        let stats = compile(&modules(name)).stats().unwrap();
        let (vertex, fragment) = (stats.vertex.unwrap(), stats.fragment.unwrap());
        for (lines, total) in [(&vertex.lines, vertex.instructions), (&fragment.lines, fragment.clocks)] {
            assert!(
                (lines.iter().map(|line| line.cost).sum::<f64>() - f64::from(total)).abs() < 1e-6,
                "{name}"
            );
            assert!((lines.iter().map(|line| line.share).sum::<f64>() - 1.0).abs() < 1e-9, "{name}");
        }
        assert!((1..=fragment.clocks).contains(&fragment.lower_bound), "{name}");
        assert_eq!(fragment.execs, fragment.rows * fragment.rounds, "{name}");
    }
}

#[test]
fn a_blur_is_counted_by_its_fetches() {
    let fragment = compile(&modules("blur")).stats().unwrap().fragment.unwrap();
    assert_eq!((fragment.fetches, fragment.passes, fragment.spill_slots), (7, 1, 0));
    let fetch =
        fragment.lines.iter().find(|line| line.line as usize == line_with("blur.frag", "texture(")).unwrap();
    assert!(fetch.operations >= 7 && fetch.text.as_ref().unwrap().starts_with("vec3 texel"));
}

#[test]
fn a_call_is_charged_with_all_that_it_calls() {
    let fragment = compile(&modules("lit")).stats().unwrap().fragment.unwrap();
    let function = |name: &str| fragment.functions.iter().find(|function| function.name == name).unwrap();
    let line =
        |text| fragment.lines.iter().find(|line| line.line as usize == line_with("lit.frag", text)).unwrap();
    let placed: f64 = fragment.lines.iter().filter(|line| line.file.is_some()).map(|line| line.cost).sum();
    let near = |a: f64, b: f64| (a - b).abs() < 1e-6;
    assert!(near(function("main").with_callees, placed));
    assert!(near(fragment.functions.iter().map(|function| function.cost).sum(), placed));
    assert!(function("shade").with_callees >= function("shade").cost + function("surface").cost - 1e-6);
    let call = line("= shade(");
    assert!(near(call.with_callees - call.cost, function("shade").with_callees));
}

#[test]
fn live_registers_fit_the_rows_and_spills_have_a_place() {
    for name in SHADERS {
        let stats = compile(&modules(name)).stats().unwrap();
        let fragment = stats.fragment.unwrap();
        assert!((2..=4 * fragment.rows).contains(&fragment.registers), "{name}");
        assert_eq!(fragment.lines.iter().map(|line| line.registers).max(), Some(fragment.registers));
        assert!(fragment.spills.is_empty() && stats.vertex.unwrap().registers <= 32);
    }
    let fragment =
        compile(&[fs::read(testdata("stats/crowded.frag.spv")).unwrap()]).stats().unwrap().fragment.unwrap();
    assert!((12..=16).contains(&fragment.registers) && !fragment.spills.is_empty());
    for spill in &fragment.spills {
        assert_eq!(spill.needed_at.as_ref().unwrap().line, 20, "{spill:?}");
    }
    assert!(fragment.spills.iter().flat_map(|spill| &spill.values).any(|value| value.line == 9));
}

#[test]
fn a_diff_names_programs_and_lines() {
    let sandbox = Sandbox::with("blur");
    ["old", "new"].iter().for_each(|folder| fs::create_dir(sandbox.path(folder)).unwrap());
    let builds =
        [("old/up", 1), ("new/up", 2), ("old/down", 2), ("new/down", 1), ("old/same", 1), ("new/same", 1)];
    for (name, radius) in builds.into_iter().chain([("old/gone", 1), ("new/fresh", 1)]) {
        sandbox.ok(&format!("ar20c compile v.spv f.spv -O0 --spec RADIUS={radius} -o {name}.ar20"));
    }
    let diff = sandbox.json("ar20c stats --diff old new --json");
    assert_eq!([&diff["hurt"][0]["name"], &diff["helped"][0]["name"]], ["up.ar20", "down.ar20"]);
    assert_eq!(
        [&diff["gained"][0], &diff["lost"][0], &diff["unchanged"][0]],
        ["fresh.ar20", "gone.ar20", "same.ar20"]
    );
    let lines =
        diff["hurt"][0]["lines"].as_array().unwrap().iter().filter(|line| line["stage"] == "fragment");
    let moved: f64 = lines.map(|line| line["new"].as_f64().unwrap() - line["old"].as_f64().unwrap()).sum();
    let clocks = &diff["hurt"][0]["figures"][0];
    assert!((moved - (clocks["new"].as_f64().unwrap() - clocks["old"].as_f64().unwrap())).abs() < 0.05);

    sandbox.write("old.json", sandbox.ok("ar20c stats old --json --by-line"));
    let text = sandbox.ok("ar20c stats --diff old.json new");
    assert_eq!(text, sandbox.ok("ar20c stats --diff old new").replace("lost: gone", "lost: old/gone"));
    assert!(text.contains("1 helped, 1 hurt, 1 gained, 1 lost, 1 unchanged"));
    let fetch = format!("blur.frag:{}", line_with("blur.frag", "texture("));
    assert!(sandbox.ok("ar20c stats --diff old/up.ar20 old/down.ar20").contains(&fetch));
}

#[test]
fn bare_code_and_the_vendors_container_are_measured_too() {
    let sandbox = Sandbox::with("planet");
    let costs = |kind| {
        sandbox.ok(&format!("ar20c compile f.spv --fixed-varying --emit {kind} -o code"));
        let fragment = &sandbox.json("ar20c stats --json code")["programs"][0]["fragment"];
        ["clocks", "execs", "alu_slots", "mfu_instructions"].map(|key| fragment[key].as_u64().unwrap())
    };
    assert_eq!([costs("bin"), costs("cgbin")], [costs("elf"); 2]);
    assert!(sandbox.stderr(1, "ar20c stats f.spv").contains("a SPIR-V module"));
}

#[test]
fn the_baseline_fails_only_a_program_that_got_worse() {
    let sandbox = Sandbox::compiled("blur");
    sandbox.write(
        "old.json",
        format!("\u{feff}{}", sandbox.ok("ar20c stats --json p.ar20").replace('\n', "\r\n")),
    );
    assert_eq!(sandbox.stderr(0, "ar20c stats p.ar20 --baseline old.json"), "");

    sandbox.ok("ar20c compile v.spv f.spv --spec RADIUS=1 -o small.ar20");
    assert!(sandbox.stderr(0, "ar20c stats small.ar20 --baseline old.json").contains("fragment clocks fell"));
    sandbox.ok("ar20c compile v.spv f.spv --spec RADIUS=5 -o p.ar20");
    let report = sandbox.stderr(1, "ar20c stats p.ar20 small.ar20 --baseline old.json");
    assert!(
        report.contains("p.ar20: error[E0501]: fragment clocks rose")
            && report.contains("small.ar20: not in")
    );
    assert!(
        sandbox.stderr(1, "ar20c stats small.ar20 small.ar20 --baseline old.json").contains("none of these")
    );
    sandbox
        .ok("ar20c stats p.ar20 --baseline old.json --budget 99 --budget execs=99 --budget instructions=99");
    assert!(
        sandbox.stderr(1, "ar20c stats p.ar20 small.ar20 --budget small=1").starts_with("small.ar20: error")
    );
    assert!(sandbox.stderr(1, "ar20c stats p.ar20 --baseline v.spv").starts_with("v.spv: error"));
}

/// A folder with the page of a shader whose source and file name are markup.
fn page_with_markup() -> Sandbox {
    let sandbox = Sandbox::with("lit");
    let mut module = sandbox.read("f.spv");
    overwrite(&mut module, "Blinn-Phong shading of a textured", "</td></script><blink>&amp;\"'");
    overwrite(&mut module, "lit.frag", "\"><blink");
    sandbox.write("f.spv", module);
    sandbox.ok("ar20c compile v.spv f.spv -o p.ar20");
    sandbox.ok("ar20c stats p.ar20 --html page.html");
    sandbox
}

#[test]
fn source_on_the_page_stays_text() {
    let page = page_with_markup().text("page.html");
    assert!(page.contains("&#60;blink&#62;&#38;amp;") && !page.contains("<blink"));
    assert!(!page.contains("://") && !page.contains("src="), "the page needs nothing else");
}

/// Opens `page.html` in a browser with `script` added, and gives what that puts in the title after `probe`.
fn probe(sandbox: &Sandbox, script: &str) -> String {
    sandbox.write("probed.html", sandbox.text("page.html") + script);
    let offline = "--disable-background-networking --disable-component-update --no-first-run";
    let dom = sandbox.ok(&format!(
        "chromium --headless --no-sandbox {offline} --user-data-dir=profile --dump-dom probed.html"
    ));
    let title = dom.split_once("<title>probe ").expect("the probe ran to its end").1;
    title.split('<').next().unwrap().to_owned()
}

#[test]
#[ignore = "needs chromium"]
fn source_and_schedule_light_each_other_up() {
    const PROBE: &str = r#"<script>
        const point = (item) => item.dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
        const numbers = (selector) => [...document.querySelectorAll(selector + " .number")].map((n) => n.textContent);
        point(document.querySelector(".tex"));
        const [lit, callers] = [numbers("tr.lit"), numbers("tr.caller")];
        point(document.querySelector("tr.lit"));
        document.title = ["probe", lit, callers, document.querySelectorAll(".tex.lit, blink").length].join(" ");
    </script>"#;
    let sandbox = page_with_markup();
    let [fetch, inner, outer] =
        ["texture(", "= surface()", "= shade("].map(|text| line_with("lit.frag", text));
    assert_eq!(probe(&sandbox, PROBE), format!("{fetch} {inner},{outer} 1"));
}

#[test]
#[ignore = "needs chromium"]
fn the_index_sorts_filters_and_opens_a_program_with_its_spills() {
    const PROBE: &str = r#"<script>
        const shown = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
        const names = () => shown("nav tbody a").map((link) => link.textContent).join();
        const found = [shown("article").length, names()];
        document.querySelectorAll("nav th button")[1].click();
        found.push(names());
        const filter = document.querySelector("nav input");
        filter.value = "CROW";
        filter.dispatchEvent(new Event("input"));
        found.push(names());
        shown("nav tbody a")[0].click();
        shown(".spills .op")[0].click();
        const lines = (selector) => shown(selector + " .number").map((it) => it.textContent).join();
        found.push(shown("article, nav").map((it) => it.id), lines(".source tr.caller"), shown("mark").length > 0);
        document.title = ["probe", ...found].join(" ");
    </script>"#;
    let sandbox = Sandbox::compiled("sprite");
    sandbox.write("c.spv", fs::read(testdata("stats/crowded.frag.spv")).unwrap());
    sandbox.ok("ar20c compile c.spv -o crowded.ar20");
    sandbox.ok("ar20c stats p.ar20 crowded.ar20 --html page.html");
    assert_eq!(
        probe(&sandbox, PROBE),
        "0 p.ar20,crowded.ar20 crowded.ar20,p.ar20 crowded.ar20 program-1 20 true"
    );
}

#[test]
#[ignore = "needs chromium"]
fn a_click_on_a_pixel_shows_the_trace_that_debug_gives() {
    const PROBE: &str = r#"<script>{
        const image = document.querySelector(".pixels img");
        const { left, top, width } = image.getBoundingClientRect();
        const at = { clientX: left + (width * 5.5) / 8, clientY: top + (width * 2.5) / 8 };
        image.dispatchEvent(new MouseEvent("click", at));
        const rows = [...document.querySelectorAll(".trace tbody tr")];
        const row = rows.find((it) => it.querySelector(".name").textContent === "radius2");
        row.click();
        const texts = [row.querySelector(".machine"), document.querySelector("tr.lit .number")].map((it) => it.textContent);
        document.title = ["probe", rows.length, ...texts].join(" ");
    }</script>"#;
    let sandbox = Sandbox::compiled("planet");
    sandbox.write("d.json", r#"{"size": [8, 8]}"#);
    sandbox.ok("ar20c stats p.ar20 --html page.html --draw d.json");
    let trace = sandbox.json("ar20c debug p.ar20 --draw d.json --pixel 5,2 --json");
    let steps = trace["steps"].as_array().unwrap();
    let step = steps.iter().find(|step| step["name"] == "radius2").unwrap();
    let expected = [steps.len() as f64, step["machine"][0].as_f64().unwrap(), step["line"].as_f64().unwrap()];
    let found: Vec<f64> = probe(&sandbox, PROBE).split(' ').map(|it| it.parse().unwrap()).collect();
    assert!(
        found.len() == 3 && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4),
        "{found:?} {expected:?}"
    );
}

/// Also checks that each case has the same code without its debug information.
#[test]
#[ignore = "needs the corpus in ../shared"]
fn nearly_every_operation_in_the_corpus_has_a_line() {
    let folders =
        |path: &Path| fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()).filter(|it| it.is_dir());
    let compile = |pair: &[Vec<u8>; 2]| {
        let inputs = pair.each_ref().map(|module| Input::new("case", module));
        Compiler::new().compile(&inputs, &Options::default()).ok().map(|compiled| compiled.output)
    };
    let unplaced =
        |lines: &[LineCost]| lines.iter().filter(|it| it.file.is_none()).map(|it| it.operations).sum::<u32>();
    let (mut cases, mut operations, mut without_line) = (0, 0, 0);
    for case in folders(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus"))
        .flat_map(|suite| folders(&suite))
    {
        let [Ok(vertex), Ok(fragment)] = ["vert.spv", "frag.spv"].map(|name| fs::read(case.join(name)))
        else {
            continue;
        };
        let pair = [vertex, fragment];
        let stripped = pair.each_ref().map(|module| strip::debug(module));
        let Some(program) = compile(&pair).filter(|program| program.line_map().contains("\"line\"")) else {
            continue;
        };
        assert!(compile(&stripped).unwrap().reflect() == program.reflect(), "{}", case.display());

        let stats = program.stats().unwrap();
        let (vertex, fragment) = (stats.vertex.unwrap(), stats.fragment.unwrap());
        cases += 1;
        operations += vertex.vector_operations + vertex.scalar_operations;
        operations += fragment.alu_slots
            + fragment.mfu_instructions
            + fragment.fetches
            + fragment.loads
            + fragment.stores;
        without_line += unplaced(&vertex.lines) + unplaced(&fragment.lines);
    }
    let covered = 100.0 * (1.0 - f64::from(without_line) / f64::from(operations));
    println!("{covered:.2}% of {operations} operations in {cases} cases have a line");
    assert!(cases > 700 && covered >= 98.0);
}
