//! binutils and LLVM take the containers as they are.

use crate::sandbox::{SHADERS, Sandbox, line_with};

#[test]
#[ignore = "needs binutils and llvm"]
fn readelf_and_dwarfdump_find_nothing_wrong() {
    for name in SHADERS {
        let sandbox = Sandbox::compiled(name);
        let output = sandbox.exits(0, "readelf --all --wide --debug-dump=info,decodedline,Ranges p.ar20");
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{name}");
        let id =
            sandbox.json("ar20c reflect --json --sections p.ar20")["build_id"].as_str().unwrap().to_owned();
        assert!(String::from_utf8_lossy(&output.stdout).contains(&format!("Build ID: {id}")));
        assert!(sandbox.ok("llvm-dwarfdump --verify p.ar20").contains("No errors."), "{name}");
    }
}

#[test]
#[ignore = "needs binutils and llvm"]
fn addr2line_names_a_fetch_and_the_calls_that_led_to_it() {
    let sandbox = Sandbox::with("lit");
    let map = sandbox.json("ar20c compile v.spv f.spv -o p.ar20 --line-map -");
    let lines = ["texture(", "= surface()", "= shade("].map(|text| line_with("lit.frag", text));
    let rows = map["fragment"].as_array().unwrap();
    let fetch = rows.iter().find(|row| row["line"] == lines[0] && row["size"] == 4).unwrap();
    let offset = fetch["offset"].as_u64().unwrap();

    let [fetch, inner, outer] = lines;
    let expected = format!("surface lit.frag:{fetch} shade lit.frag:{inner} main lit.frag:{outer}");
    for command in [
        format!("addr2line -sfi -e p.ar20 -j .ar20.fragment {offset:#x}"),
        format!("llvm-addr2line -sfi -e p.ar20 {:#x}", 0x10_0000 + offset),
    ] {
        assert_eq!(
            sandbox.ok(&command).split_whitespace().collect::<Vec<_>>().join(" "),
            expected,
            "{command}"
        );
    }
}

#[test]
#[ignore = "needs binutils and llvm"]
fn both_addr2lines_agree_with_the_line_map_on_every_instruction() {
    for name in SHADERS {
        let sandbox = Sandbox::with(name);
        let map = sandbox.json("ar20c compile v.spv f.spv -o p.ar20 --line-map -");
        let (mut addresses, mut expected) = (String::new(), String::new());
        for (stage, base) in [("vertex", 0x1_0000), ("fragment", 0x10_0000)] {
            for rows in map[stage].as_array().unwrap().chunk_by(|a, b| a["offset"] == b["offset"]) {
                addresses += &format!(" {:#x}", base + rows[0]["offset"].as_u64().unwrap());
                expected += &format!("{}:{}\n", rows[0]["file"].as_str().unwrap(), rows[0]["line"]);
            }
        }
        for tool in ["addr2line", "llvm-addr2line"] {
            assert_eq!(sandbox.ok(&format!("{tool} -s -e p.ar20{addresses}")), expected, "{tool}, {name}");
        }
    }
}

#[test]
#[ignore = "needs llvm"]
fn what_llvm_objcopy_writes_still_reflects_and_runs() {
    let sandbox = Sandbox::compiled("planet");
    sandbox.ok("llvm-objcopy --dump-section .ar20.fragment=dumped p.ar20 copy.ar20");
    sandbox.ok("ar20c compile v.spv f.spv --emit bin -o bare");
    assert_eq!(sandbox.read("dumped"), sandbox.read("bare"));

    sandbox.write("draw.json", "{}");
    sandbox.ok("ar20c run p.ar20 --draw draw.json -o whole.png");
    for option in ["--strip-debug", "--compress-debug-sections"] {
        sandbox.ok(&format!("llvm-objcopy {option} p.ar20 small.ar20"));
        assert!(sandbox.read("small.ar20").len() < sandbox.read("p.ar20").len());
        assert_eq!(sandbox.ok("ar20c reflect --json small.ar20"), sandbox.ok("ar20c reflect --json p.ar20"));
        sandbox.ok("ar20c run small.ar20 --draw draw.json -o small.png");
        assert!(sandbox.read("small.png") == sandbox.read("whole.png"));
    }
}
