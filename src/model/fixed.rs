//! What a pipeline file fixes that no option of the command line does.

use crate::model::format::{Border, Comparison, SamplerFormat};
use crate::model::interface::Descriptor;

/// The default is a pipeline that asks nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FixedState {
    /// Whether each colour output has an attachment, if that is known. Those past the end have none.
    pub attached: Option<Vec<bool>>,
    /// No fragment passes: the sample mask is empty, or primitives are discarded.
    pub covers_nothing: bool,
    /// The immutable samplers that do more than the texture unit can.
    pub samplers: Vec<(Descriptor, SamplerNeed)>,
    /// The comparison of each immutable sampler that makes one.
    pub comparisons: Vec<(Descriptor, Comparison)>,
    /// The border of each that clamps to one.
    pub borders: Vec<(Descriptor, Border)>,
    /// What the input attachments hold, by their index. Those past the end are not known.
    pub inputs: Vec<InputFormat>,
}

/// What an input attachment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InputFormat {
    Unknown,
    /// With the number of channels that the attachment has.
    Readable(SamplerFormat, usize),
    Unreadable,
}

/// What an immutable sampler asks of a fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SamplerNeed {
    YcbcrConversion,
    /// Coordinates count texels.
    Unnormalized,
    /// The least or greatest texel in place of the weighted mean.
    Reduction,
}

impl FixedState {
    /// Whether what is written to this colour output goes anywhere.
    pub fn has_attachment(&self, location: u32) -> bool {
        self.attached.as_ref().is_none_or(|attached| attached.get(location as usize) == Some(&true))
    }

    /// What the sampler at `descriptor` needs.
    pub fn sampler(&self, descriptor: Descriptor) -> Option<SamplerNeed> {
        self.samplers.iter().find(|sampler| sampler.0 == descriptor).map(|sampler| sampler.1)
    }
}
