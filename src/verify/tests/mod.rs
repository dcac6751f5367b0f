//! Tests of the checks on whole programs.

pub(super) mod faults;
mod forms;
mod plant;

use crate::sim::tests::corpus::cases;
use crate::{Compiler, Input, Options};

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_corpus_raises_no_alarm() {
    let options = Options { verify: true, ..Options::default() };
    let alarm = |folder: &std::path::PathBuf| {
        let [vertex, fragment] =
            ["vert.spv", "frag.spv"].map(|name| std::fs::read(folder.join(name)).unwrap());
        let inputs = [Input::new("vert.spv", &vertex), Input::new("frag.spv", &fragment)];
        let error = Compiler::new().compile(&inputs, &options).err().filter(|error| error.is_internal())?;
        Some(format!("{}: {error}", folder.display()))
    };
    let alarms: Vec<String> = cases().iter().filter_map(alarm).collect();
    assert!(alarms.is_empty(), "{}", alarms.join("\n"));
}
