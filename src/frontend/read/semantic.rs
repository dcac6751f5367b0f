//! What our GLSL front end says of a variable or member that SPIR-V has no other way to say.

/// The text of a `UserSemantic` decoration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Semantic {
    /// Unsigned integers that stand for booleans, which SPIR-V does not allow in a uniform.
    Bool,
    /// `lowp`, which `RelaxedPrecision` does not tell from `mediump`.
    Lowp,
}

impl Semantic {
    /// The first word tells each from the other, and from the semantics of HLSL, which are identifiers.
    pub fn text(self) -> &'static str {
        match self {
            Semantic::Bool => "@bool",
            Semantic::Lowp => "@lowp",
        }
    }

    /// Whether the text of a decoration starts with this word.
    pub fn starts_with(self, word: u32) -> bool {
        self.text().as_bytes().starts_with(&word.to_le_bytes())
    }
}
