//! What the formats that bind by name leave undone: their loaders know only the application's attributes and uniforms.

use std::collections::BTreeMap;

use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::interface::DriverValue;
use crate::model::program::{LoadSource, Program};

/// Refuses a program with an attribute that starts past x, since a loader feeds each name from x on.
pub(crate) fn check_attributes(program: &Program) -> Outcome<()> {
    let Some(vertex) = &program.vertex else { return Ok(()) };
    let mut inputs =
        vertex.attributes.iter().map(|fed| &program.interfaces.vertex.inputs[fed.variable as usize]);
    let Some(input) = inputs.find(|input| vertex.first_component(input) != 0) else { return Ok(()) };
    let message =
        format!("this format binds attributes by name, so `{}` cannot have a `component`", input.name);
    let error = Diagnostic::error(Code::Inexpressible, message).help("give it a location of its own");
    Err(error.at(input.origin).resolve(&program.sources, None).into())
}

/// A warning, at its first use, for each value that a loader leaves unset. `symbol` gives the name that the
/// format has for a driver value unless the loader supplies it, and `warning` says what to do about a name.
pub(crate) fn warnings(
    program: &Program,
    symbol: impl Fn(DriverValue) -> Option<&'static str>,
    warning: impl Fn(&str) -> Diagnostic,
) -> Vec<Diagnostic> {
    let mut found = BTreeMap::new();
    for source in program.loaded_values() {
        let (name, is_initialized) = match (source, program.texture_size_name(source)) {
            (LoadSource::Driver(value), _) => {
                let Some(name) = symbol(value) else { continue };
                (name, false)
            }
            (_, Some(name)) => (name, false),
            (LoadSource::Uniform(scalar), _) if program.interfaces.initial_value(scalar).is_some() => {
                (program.interfaces.uniform(scalar).name.as_str(), true)
            }
            _ => continue,
        };
        found.entry((is_initialized, name)).or_insert(source);
    }
    let located = |((is_initialized, name), source)| {
        let warning = if is_initialized {
            Diagnostic::warning(
                Code::DriverValue,
                format!("this format cannot hold the initializer of `{name}`"),
            )
            .help("set the uniform to its initial value yourself")
        } else {
            warning(name)
        };
        warning.at(program.first_use(source)).resolve(&program.sources, None)
    };
    found.into_iter().map(located).collect()
}
