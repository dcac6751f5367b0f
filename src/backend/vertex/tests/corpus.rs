//! The vertex stage of every corpus case, apart from the fragment back end and the linker.

use super::Shader;
use crate::frontend::lift;
use crate::frontend::read::Module;
use crate::link::place;
use crate::model::diagnostic::Code;
use crate::model::interface::Interfaces;
use crate::model::options::Options;
use crate::model::source::SourceMap;
use crate::sim::tests::corpus::cases;

#[test]
#[ignore = "needs ../shared/corpus"]
fn corpus_shaders_compute_what_the_interpreter_does() {
    let mut refused = Vec::new();
    for case in cases() {
        let bytes = std::fs::read(case.join("vert.spv")).unwrap();
        let (module, options) = (Module::parse(&bytes).unwrap(), Options::default());
        let entry = lift::pick_entries(&module, None, &options).unwrap()[0];
        let mut lifted = lift::lift(&module, entry, &options, &mut SourceMap::default(), false).unwrap().0;
        crate::opt::unroll::unroll(&mut lifted, Default::default());
        let mut graph = lifted.graph;
        let crossings = place::written(&graph, &lifted.interface);
        crate::ir::crossing::export(&mut graph, &crossings);
        let interfaces = Interfaces { vertex: lifted.interface, ..Interfaces::default() };
        let shader = Shader { graph, interfaces, varyings: 0, inexact: true };
        for whole_uniforms in [false, true] {
            match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                shader.check(&Options { whole_uniforms, ..Options::default() })
            })) {
                Ok(Ok(_)) => {}
                Ok(Err(refusal)) => refused.push((refusal.code, case.clone())),
                Err(_) => panic!("{} fails", case.display()),
            }
        }
    }
    assert!(
        refused.len() <= 2 && refused.iter().all(|refusal| refusal.0 == Code::VertexLimit),
        "{refused:?}"
    );
}
