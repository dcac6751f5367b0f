#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ar20c::fuzzing::glsl(bytes));
