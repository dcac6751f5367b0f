//! Holds the program that `build.rs` compiled, and writes it to standard output.

use std::io::{self, Write};

const SPRITE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sprite.ar20"));

fn main() -> io::Result<()> {
    io::stdout().write_all(SPRITE)
}
