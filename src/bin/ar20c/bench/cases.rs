//! Finds the programs below a folder, and parses them as the yardstick does. The criterion benchmarks share this file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ar20c::{Compiler, Error, Input, Options};
use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr;

/// The modules of one program.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub modules: Vec<Vec<u8>>,
}

impl Case {
    fn inputs(&self) -> Vec<Input<'_>> {
        self.modules.iter().map(|module| Input::new(&self.name, module)).collect()
    }

    /// The case without its debug information. Its modules are ones that [`Case::parse`] takes.
    pub fn stripped(&self) -> Case {
        Case {
            name: self.name.clone(),
            modules: self.modules.iter().map(|it| super::strip::debug(it)).collect(),
        }
    }

    /// From SPIR-V bytes to container bytes. This and `parse` are never inlined, so that a profiler can count them.
    #[inline(never)]
    pub fn compile(&self, compiler: &mut Compiler, options: &Options) -> Result<Vec<u8>, Error> {
        compiler.compile(&self.inputs(), options).map(|compiled| compiler.write_container(&compiled.output))
    }

    /// Whether naga's SPIR-V reader takes every module. It refuses combined image samplers and some debug information.
    #[cfg(feature = "bench-naga")]
    pub fn read_with_naga(&self) -> bool {
        let options = naga::front::spv::Options::default();
        self.modules.iter().all(|module| naga::front::spv::parse_u8_slice(module, &options).is_ok())
    }

    /// Runs rspirv's streaming parser over the modules and returns their instruction count, unless it rejects one.
    #[inline(never)]
    pub fn parse(&self) -> Option<u64> {
        let mut counter = Counter(0);
        self.modules.iter().try_for_each(|module| rspirv::binary::parse_bytes(module, &mut counter)).ok()?;
        Some(counter.0)
    }
}

/// Does nothing with an instruction but count it.
struct Counter(u64);

impl Consumer for Counter {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, _: dr::Instruction) -> ParseAction {
        self.0 += 1;
        ParseAction::Continue
    }
}

/// Every `.spv` file below `root`, by name. Files whose names differ only in `vert.spv` and `frag.spv` are one case.
pub fn find(root: &Path) -> io::Result<Vec<Case>> {
    let mut cases: BTreeMap<String, Vec<Vec<u8>>> = BTreeMap::new();
    let mut folders = vec![PathBuf::from(root)];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let (entry, path) = entry.map(|entry| (entry.file_type(), entry.path()))?;
            if entry?.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "spv") && path.is_file() {
                let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
                let stem = name.strip_suffix("vert.spv").or(name.strip_suffix("frag.spv")).unwrap_or(&name);
                let stem = Some(stem.trim_end_matches(['.', '/', '\\'])).filter(|stem| !stem.is_empty());
                cases.entry(stem.unwrap_or(".").to_owned()).or_default().push(fs::read(&path)?);
            }
        }
    }
    Ok(cases.into_iter().map(|(name, modules)| Case { name, modules }).collect())
}
