//! The stable diagnostic codes. A code keeps its number and meaning in every release.

macro_rules! codes {
    ($($name:ident = $number:literal, $summary:literal;)*) => {
        /// What kind of problem a diagnostic reports.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $summary] $name,)*
        }

        impl Code {
            /// Every code, in the order of their numbers.
            pub const ALL: &'static [Code] = &[$(Code::$name),*];

            /// The code as diagnostics print it, such as `E0101`.
            pub fn as_str(self) -> &'static str {
                match self { $(Code::$name => $number,)* }
            }

            /// What the code stands for, in one line.
            pub fn summary(self) -> &'static str {
                match self { $(Code::$name => $summary,)* }
            }
        }
    };
}

codes! {
    Internal = "E0001", "A fault of the compiler itself";
    Io = "E0002", "A file cannot be read or written";
    BadOption = "E0003", "An option does not fit the input";

    NotSpirv = "E0101", "The file is not a SPIR-V module";
    InvalidSpirv = "E0102", "The module is damaged or breaks the rules of SPIR-V";
    EntryPoint = "E0103", "No entry point fits, or several do";
    InputLimit = "E0104", "The module exceeds a limit on size, nesting, inlining or unrolling";
    BadContainer = "E0105", "The file is not a container that this release can read";
    Glsl = "E0110", "The GLSL source is invalid, or glslangValidator could not be run";
    BadPipeline = "E0111", "A pipeline file or folder does not describe a pipeline";
    BadProject = "E0112", "A project file is invalid";
    BadAssembly = "E0120", "A file is not valid in grate's assembly languages";
    BadDraw = "E0121", "A draw is invalid, or lacks something that the program reads";

    UnsupportedStage = "E0201", "AR20 has no unit for this stage";
    Unsupported = "E0202", "The hardware cannot do this operation";
    UnboundedLoop = "E0203", "A fragment loop has no provable bound, or a loop never ends";

    Overlap = "E0301", "Two variables share a location or component";
    Unmatched = "E0302", "An input has no output in the stage before it";
    Mismatch = "E0303", "Two stages declare a variable differently";
    WrongStage = "E0304", "A qualifier, built-in or execution mode does not suit the stage";
    Budget = "E0305", "Too many attributes, varyings, uniforms or samplers";

    VertexLimit = "E0401", "The vertex program exceeds a limit of the hardware";
    FragmentLimit = "E0402", "The fragment program exceeds a limit of the hardware";
    Inexpressible = "E0403", "The output format cannot express this program";

    Regression = "E0501", "A program costs more than its baseline";
    Simulation = "E0510", "A program broke a rule of the hardware, or an undefined value reached its output";

    Untested = "W0001", "The program relies on a feature that no open driver has run";
    IgnoredPragma = "W0002", "A pragma in the source has no effect";
    DriverValue = "W0003", "The program needs a value that its loader does not supply";
    DoubtfulInterface = "W0004", "Two stages link, but perhaps not as was meant";
    UnusedOption = "W0005", "An option has no effect on this input";
    LoneModule = "W0006", "A module in a folder has no partner, so nothing is built from it";
    AssumedBound = "W0007", "A fragment loop is bounded only by the array that it indexes";
    BaseLevelOffset = "W0008", "No longer given: texel offsets are right at every level";
    IgnoredKey = "W0009", "A key or entry of a pipeline file has no effect";
    EmbeddedPragma = "W0010", "A pragma takes effect only because the module embeds its source";
    LostPrecision = "W0015", "A number needs more bits or more range than fp20 has";
    MaybeUnset = "W0016", "A variable is read where it may not have been set";
    PassedOver = "W0020", "A pipeline or project file in a folder does not apply to what is built beside it";
    NonStandardGlsl = "W0030", "The source breaks a rule of GLSL ES that real shaders often break";
}
