//! Typed indices, so that one kind of thing cannot stand for another.

/// Declares an index for an [`index_vec::IndexVec`]. Unlike that crate's own macro it adds no comparison with `usize`,
/// which would make `a < b.into()` ambiguous everywhere.
macro_rules! id {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident;) => {
        $crate::model::ids::id! { $(#[$doc])* $visibility struct $name(u32); }
    };
    ($(#[$doc:meta])* $visibility:vis struct $name:ident($holder:ty);) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name($holder);

        impl index_vec::Idx for $name {
            fn from_usize(index: usize) -> Self {
                $name(index as $holder)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::ops::Add<usize> for $name {
            type Output = Self;

            fn add(self, offset: usize) -> Self {
                $name(self.0 + offset as $holder)
            }
        }

        impl std::ops::Sub<usize> for $name {
            type Output = Self;

            fn sub(self, offset: usize) -> Self {
                $name(self.0 - offset as $holder)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

pub(crate) use id;
