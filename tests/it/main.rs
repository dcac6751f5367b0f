//! The integration tests: one binary, one module for each topic.
mod bind;
mod buffers;
mod build;
mod command;
mod container;
mod devices;
mod elf_tools;
mod link;
mod machine_code;
mod outputs;
mod sandbox;
mod stats;
#[path = "../../benches/throughput/strip.rs"]
mod strip;
mod textures;
