//! The vendor compiler's binaries in the corpus: the outside evidence for our encodings and our simulator.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;

use super::corpus::{Case, cases, shared};
use super::description;
use crate::isa::block::Block;
use crate::isa::{to_words, vertex};

/// The cases that the vendor's compiler accepts, and those of them that it compiles correctly.
const COMPILED: usize = 833;
const CORRECT: usize = 797;

fn vendor_cases() -> Vec<PathBuf> {
    let folders: Vec<_> = cases().into_iter().filter(|case| case.join("vendor").exists()).collect();
    assert_eq!(folders.len(), COMPILED);
    folders
}

/// Header words 6 and 7 of a `.cgbin` are the size and offset of its code.
fn code(case: &Path, stage: &str) -> Vec<u32> {
    let file = std::fs::read(case.join(format!("vendor/{stage}.cgbin"))).unwrap();
    let header = to_words(&file[..32]).unwrap();
    to_words(&file[header[7] as usize..][..header[6] as usize]).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn every_vendor_binary_round_trips() {
    for case in vendor_cases() {
        let words = code(&case, "frag");
        let blocks = Block::decode_all(&words).unwrap();
        let encoded: Vec<u32> = blocks.iter().flat_map(|block| block.encode().unwrap()).collect();
        assert_eq!(encoded, words, "{}", case.display());
        for &words in code(&case, "vert").as_chunks().0 {
            let instruction = vertex::Instruction::decode(words);
            assert_eq!((instruction.encode(), instruction.unknown), (Ok(words), 0), "{}", case.display());
        }
    }
}

#[test]
#[ignore = "needs ../shared, and Python with numpy"]
fn vendor_binaries_draw_the_expected_pixels_exactly_where_the_judge_says_so() {
    let folders = vendor_cases();
    let judge = |options: &[&std::ffi::OsStr]| {
        Command::new(shared("judge/judge"))
            .arg("vendor")
            .args(options)
            .args(&folders)
            .output()
            .unwrap()
            .stdout
    };
    let report = tempfile::NamedTempFile::new().unwrap();
    judge(&["--json".as_ref(), report.path().as_ref()]);
    let verdicts: Vec<Json> = serde_json::from_slice(&std::fs::read(report.path()).unwrap()).unwrap();
    let printed = judge(&["--print".as_ref()]);
    let programs = serde_json::Deserializer::from_slice(&printed).into_iter::<Json>();

    let (mut passed, mut disagreements) = (0, Vec::new());
    for ((folder, verdict), json) in folders.iter().zip(&verdicts).zip(programs) {
        assert!(folder.ends_with(verdict["case"].as_str().unwrap()));
        let outcome = Case::load(folder).check(&description::program(&json.unwrap()));
        passed += usize::from(outcome.is_ok());
        if outcome.is_ok() != (verdict["status"] == "pass") {
            disagreements.push(format!("{}: judged {}; {outcome:?}", verdict["case"], verdict["status"]));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert_eq!(passed, CORRECT);
}
