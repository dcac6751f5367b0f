//! `stats`: its figures, its baseline and its page.

use std::fs;
use std::path::Path;

use ar20c::stats::LineCost;
use ar20c::{Compiler, Input, Options};

use crate::sandbox::{SHADERS, Sandbox, compile, line_with, modules, overwrite};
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
fn bare_code_and_the_vendors_container_are_measured_too() {
    let sandbox = Sandbox::with("planet");
    let costs = |kind| {
        sandbox.ok(&format!("ar20c compile f.spv --emit {kind} -o code"));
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
        sandbox.stderr(1, "ar20c stats ./p.ar20 small.ar20 --baseline old.json").contains("none of these")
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
    assert!(!page.contains("http") && !page.contains("src="), "the page needs nothing else");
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
    sandbox.write("page.html", sandbox.text("page.html") + PROBE);
    let dom = sandbox.ok("chromium --headless --no-sandbox --user-data-dir=profile --dump-dom page.html");
    let [fetch, inner, outer] =
        ["texture(", "= surface()", "= shade("].map(|text| line_with("lit.frag", text));
    let title = dom.lines().find(|line| line.contains("<title>")).unwrap();
    assert!(title.contains(&format!("probe {fetch} {inner},{outer} 1<")), "{title}");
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
