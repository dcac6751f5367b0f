//! The integration tests: one binary, one module for each topic.
mod bind;
mod command;
mod container;
mod elf_tools;
mod sandbox;
mod stats;
