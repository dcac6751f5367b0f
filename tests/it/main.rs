//! The integration tests: one binary, one module for each topic.
mod bind;
mod build;
mod command;
mod container;
mod devices;
mod elf_tools;
mod link;
mod machine_code;
mod sandbox;
mod stats;
mod textures;
