//! Generators and helpers that tests and fuzz targets share. None is part of the product.

pub mod fuzzing;
#[cfg(test)]
mod layers;
#[cfg(test)]
pub(crate) mod random;
#[cfg(test)]
pub(crate) mod testdata;
#[cfg(test)]
pub(crate) mod tools;
