//! The limits that make translation end quickly on any text. `docs/glsl.md` lists them.

/// A limit, with what it counts in the plural.
#[derive(Clone, Copy)]
pub(super) struct Limit(pub usize, pub &'static str);

pub(super) const SOURCE_BYTES: Limit = Limit(16 << 20, "bytes of source, with its includes");
pub(super) const INCLUDES: Limit = Limit(1024, "includes");
/// Counts each token every time that a macro copies it.
pub(super) const TOKENS: Limit = Limit(1 << 20, "tokens, with its macros expanded");
pub(super) const TOKEN_BYTES: Limit = Limit(1024, "characters in a name, number or pragma");
pub(super) const PRAGMAS: Limit = Limit(1024, "profile pragmas");
pub(super) const MACRO_DEPTH: Limit = Limit(64, "macro calls nested in each other's arguments");
/// Bounds every recursion over expressions and statements.
pub(super) const NESTING: Limit = Limit(128, "levels of nested expressions and statements");
pub(super) const STRUCT_DEPTH: Limit = Limit(32, "levels of nested structs");
pub(super) const MEMBERS: Limit = Limit(1024, "members in a struct");
pub(super) const PARAMETERS: Limit = Limit(255, "parameters of a function or macro");
pub(super) const ARGUMENTS: Limit = Limit(16_384, "arguments in a call");
pub(super) const FUNCTIONS: Limit = Limit(4096, "functions");
pub(super) const GLOBALS: Limit = Limit(16_384, "global variables");
pub(super) const CASES: Limit = Limit(4096, "cases in a switch");
pub(super) const TYPE_SCALARS: Limit = Limit(1 << 24, "scalars in a type");
pub(super) const CONSTANT_SCALARS: Limit = Limit(1 << 22, "scalars in its constants");
pub(super) const IDS: Limit = Limit(1 << 20, "SPIR-V values");

/// The most errors, and the most warnings, that one source gets.
pub(super) const MESSAGES: usize = 20;
