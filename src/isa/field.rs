//! Bit fields: one declaration serves the encoder and the decoder, and says how the field is known.

use std::fmt;

/// How a field or an opcode is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// Seen in the output of the vendor's compiler.
    Vendor,
    /// Reported from hardware by an open driver.
    Hardware,
    /// Described somewhere, with no sign of a test.
    Conjecture,
}

/// Why an instruction has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EncodeError {
    /// A value does not fit its field.
    TooWide { field: &'static str, value: u32, width: u32 },
    /// The parts contradict each other.
    Conflict(&'static str),
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TooWide { field, value, width } => {
                let field = field.to_lowercase().replace('_', " ");
                write!(f, "{value} does not fit the {width} bits of the {field} field")
            }
            Self::Conflict(reason) => f.write_str(reason),
        }
    }
}

/// A run of at most 32 bits in an instruction of at most 128.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub name: &'static str,
    pub low: u32,
    pub width: u32,
    pub evidence: Evidence,
}

impl Field {
    #[inline]
    pub fn get(self, bits: impl Into<u128>) -> u32 {
        ((bits.into() >> self.low) & ((1 << self.width) - 1)) as u32
    }

    /// The value of a field of at most 8 bits.
    #[inline]
    pub fn byte(self, bits: impl Into<u128>) -> u8 {
        debug_assert!(self.width <= 8);
        self.get(bits) as u8
    }

    #[inline]
    pub fn flag(self, bits: impl Into<u128>) -> bool {
        self.get(bits) != 0
    }

    /// The field's bits, all set.
    pub const fn mask(self) -> u128 {
        ((1 << self.width) - 1) << self.low
    }

    /// The same field in element `index` of a run of elements that are `stride` bits apart.
    #[inline]
    pub fn nth(self, index: usize, stride: u32) -> Field {
        Field { low: self.low + index as u32 * stride, ..self }
    }
}

/// An instruction being put together. It remembers the first value that did not fit.
#[derive(Clone, Copy, Default)]
pub(super) struct Bits {
    value: u128,
    error: Option<EncodeError>,
    /// Whether a field whose meaning is only conjectured is not 0.
    pub relies_on_conjecture: bool,
}

impl Bits {
    /// Starts from bits that the form always has.
    #[inline]
    pub fn fixed(value: u32) -> Bits {
        Bits { value: value.into(), ..Bits::default() }
    }

    #[inline]
    pub fn put(mut self, field: Field, value: impl Into<u32>) -> Bits {
        let value = value.into();
        if u64::from(value) >> field.width != 0 {
            let error = EncodeError::TooWide { field: field.name, value, width: field.width };
            self.error.get_or_insert(error);
        }
        self.relies_on_conjecture |= value != 0 && field.evidence == Evidence::Conjecture;
        self.value |= u128::from(value) << field.low;
        self
    }

    /// Puts a group of fields that was laid out from bit 0.
    #[inline]
    pub fn nest(mut self, field: Field, inner: Bits) -> Bits {
        self.error = self.error.or(inner.error);
        self.relies_on_conjecture |= inner.relies_on_conjecture;
        self.put(field, inner.value as u32)
    }

    /// The bits in which `actual` differs from these: what the typed fields do not explain.
    #[inline]
    pub fn unexplained(self, actual: impl Into<u128>) -> u128 {
        self.value ^ actual.into()
    }

    #[inline]
    pub fn finish(self) -> Result<u128, EncodeError> {
        self.error.map_or(Ok(self.value), Err)
    }
}

/// Declares fields as `NAME: lowest..=highest bit, evidence;`.
macro_rules! fields {
    ($($name:ident: $low:literal..=$high:literal, $evidence:ident;)*) => {
        $(const $name: $crate::isa::field::Field = $crate::isa::field::Field {
            name: stringify!($name),
            low: $low,
            width: $high - $low + 1,
            evidence: $crate::isa::Evidence::$evidence,
        };)*
    };
}
pub(super) use fields;

/// Declares the values of a field as `Variant = code, "mnemonic";`. The first is the default.
macro_rules! codes {
    ($(#[$meta:meta])* $name:ident {
        $(#[$first_meta:meta])* $first:ident = $first_code:literal, $first_text:literal;
        $($(#[$variant_meta:meta])* $variant:ident = $code:literal, $text:literal;)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum $name {
            $(#[$first_meta])* #[default] $first = $first_code,
            $($(#[$variant_meta])* $variant = $code,)*
        }

        #[allow(dead_code, reason = "not every field is both listed and parsed by name")]
        impl $name {
            pub const ALL: &[$name] = &[Self::$first, $(Self::$variant),*];

            /// A code with no meaning gives the default, and so ends up among the unknown bits.
            #[inline]
            pub fn from_code(code: u32) -> Self {
                match code {
                    $($code => Self::$variant,)*
                    _ => Self::$first,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    Self::$first => $first_text,
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl From<$name> for u32 {
            #[inline]
            fn from(value: $name) -> u32 {
                value as u32
            }
        }
    };
}
pub(super) use codes;
