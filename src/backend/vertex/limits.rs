//! The sizes of the vertex processor, and the refusals of what exceeds them.

use crate::model::diagnostic::{Code, Diagnostic};
use crate::model::interface::Stage;
use crate::model::source::Origin;

pub(super) use crate::isa::vertex::{
    ATTRIBUTES, CONSTANTS, EXPORTS, MAX_INSTRUCTIONS as INSTRUCTIONS, TEMPORARIES,
};

/// A resource that a program needs too much of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Resource {
    Instructions,
    /// Instructions, counted before the program was scheduled.
    EstimatedInstructions,
    Temporaries,
    Constants,
    Attributes,
    Exports,
}

/// Why a program does not fit. It becomes a message only when no other attempt fits either.
#[derive(Clone, Copy, Debug)]
pub(super) struct Excess {
    pub resource: Resource,
    pub need: usize,
    pub origin: Origin,
}

impl Resource {
    pub fn exceeded(self, need: usize, origin: Origin) -> Excess {
        Excess { resource: self, need, origin }
    }
}

impl Excess {
    /// Whether another strategy might fit.
    pub fn may_pass(&self) -> bool {
        matches!(self.resource, Resource::Instructions | Resource::Temporaries | Resource::Constants)
    }
}

impl From<Excess> for Box<Diagnostic> {
    fn from(excess: Excess) -> Self {
        let (what, limit, help) = match excess.resource {
            Resource::Instructions | Resource::EstimatedInstructions => (
                "instructions",
                INSTRUCTIONS,
                "turn repeated code into a loop, or compute what is the same for every vertex on the host",
            ),
            Resource::Temporaries => (
                "temporary registers",
                TEMPORARIES,
                "keep fewer values alive at once, for example with smaller local arrays",
            ),
            Resource::Constants => (
                "constant vectors for its uniforms and literals",
                CONSTANTS,
                "shorten uniform arrays, or pack small elements into `vec4`",
            ),
            Resource::Attributes => ("attributes", ATTRIBUTES, "pack small inputs into `vec4`"),
            Resource::Exports => (
                "output vectors, the position included",
                EXPORTS,
                "pass fewer varyings, or pack small ones into `vec4`",
            ),
        };
        let about = if excess.resource == Resource::EstimatedInstructions { "about " } else { "" };
        let message = format!("the vertex program needs {about}{} {what}; the limit is {limit}", excess.need);
        Box::new(
            Diagnostic::error(Code::VertexLimit, message)
                .help(help)
                .at(excess.origin)
                .in_stage(Stage::Vertex),
        )
    }
}
