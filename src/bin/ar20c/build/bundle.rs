//! Writes what follows from all pipelines together: the archive, the structs and the depfile.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ar20c::{Archive, Code, Container, Error, Program};

use super::outputs::Outputs;
use crate::depfile::{DepfileOptions, Rule};
use crate::files;
use crate::report::{Failure, Outcome};

pub fn write(
    outputs: &Outputs,
    containers: &[(String, Vec<u8>)],
    depfile: &DepfileOptions,
    mut rules: Vec<Rule>,
    arguments: &[PathBuf],
) -> Outcome {
    let mut bundles = Vec::new();
    if let Some(path) = &outputs.archive {
        bundles.push((path.clone(), archive(containers).map_err(|error| files::about(path, error))?));
    }
    if let Some(path) = &outputs.structs {
        bundles.push((
            path.clone(),
            structs(outputs, containers).map_err(|error| files::about(path, error))?.into(),
        ));
    }
    if !bundles.is_empty() {
        let prerequisites = rules.iter().flat_map(|rule| rule.prerequisites.clone()).collect();
        rules.insert(0, Rule { targets: outputs.bundles().cloned().collect(), prerequisites });
    }
    // What is unchanged keeps its time, so that nothing is made from it again.
    bundles.retain(|(path, bytes)| {
        files::is_stream(path) || files::read_old_output(path).as_ref() != Some(bytes)
    });
    bundles.extend(depfile.render(&rules, arguments)?);
    files::write_with_folders(&bundles)?;
    if depfile.depfile.is_some() { freshen(&rules) } else { Ok(()) }
}

fn archive(containers: &[(String, Vec<u8>)]) -> Result<Vec<u8>, Error> {
    let mut stripped = Vec::with_capacity(containers.len());
    for (name, bytes) in containers {
        let mut container = Container::parse(bytes)?;
        container.retain(|section| !section.is_debug());
        stripped.push((name, container.to_bytes()));
    }
    Archive::pack(stripped.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])))
}

fn structs(outputs: &Outputs, containers: &[(String, Vec<u8>)]) -> Result<String, Error> {
    let programs = containers
        .iter()
        .map(|(name, bytes)| Ok((outputs.symbol(name.as_ref()), Program::from_container(bytes)?)));
    let programs = programs.collect::<Result<Vec<_>, Error>>()?;
    ar20c::c_structs(programs.iter().map(|(name, program)| (name.as_str(), program)))
}

/// Gives the present time to each output that is right but older than one of its inputs, or than ar20c. Make and
/// Ninja would otherwise run the build again and again.
fn freshen(rules: &[Rule]) -> Outcome {
    let time = |path: &Path| fs::metadata(path).ok().filter(|found| found.is_file())?.modified().ok();
    let compiler = std::env::current_exe().ok().and_then(|path| time(&path));
    for rule in rules {
        let newest = rule.prerequisites.iter().map(|path| time(path)).fold(compiler, Option::max);
        for target in rule
            .targets
            .iter()
            .filter(|it| !files::is_stream(it) && time(it).is_some_and(|it| Some(it) < newest))
        {
            // Windows needs the right to write, and elsewhere the owner of a read-only file does not.
            let file = File::options().write(true).open(target).or_else(|_| File::open(target));
            file.and_then(|file| file.set_modified(SystemTime::now())).map_err(|error| {
                Failure::file(files::name(target), Code::Io, format!("cannot set the file's time: {error}"))
            })?;
        }
    }
    Ok(())
}
