//! `.ar20.declared`: what a shader's qualifiers and initializers ask of the driver.

use super::v1;
use crate::model::interface::Interface;
use crate::model::program::Program;

/// The section's payload, unless it would be empty.
pub(super) fn store(program: &Program) -> Option<v1::Declared> {
    let listed = |interface: &Interface| interface.initial_values.clone().into_iter().collect();
    let declared = v1::Declared {
        early_tests: program.fragment.as_ref().is_some_and(|stage| stage.early_tests),
        keeps_components: program.vertex.as_ref().is_some_and(|stage| stage.keeps_components),
        initial_values: [&program.interfaces.vertex, &program.interfaces.fragment].map(listed),
    };
    (declared != v1::Declared::default()).then_some(declared)
}

pub(super) fn load(stored: v1::Declared, program: &mut Program) {
    [program.interfaces.vertex.initial_values, program.interfaces.fragment.initial_values] =
        stored.initial_values.map(|values| values.into_iter().collect());
    program.interfaces.fragment.early_tests = stored.early_tests;
    program.fragment.iter_mut().for_each(|stage| stage.early_tests = stored.early_tests);
    program.vertex.iter_mut().for_each(|stage| stage.keeps_components = stored.keeps_components);
}
