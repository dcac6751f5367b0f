//! The integration tests: one binary, one module for each topic.
mod bind;
mod buffers;
mod build;
mod command;
mod container;
mod debug;
mod depfile;
mod devices;
mod elf_tools;
mod game;
mod glsl;
mod link;
mod machine_code;
mod outputs;
mod pictures;
mod project;
mod sandbox;
mod stats;
#[path = "../../src/bin/ar20c/bench/strip.rs"]
mod strip;
mod textures;
mod words;
