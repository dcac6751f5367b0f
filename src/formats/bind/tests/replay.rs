//! Right words draw the container's picture, and wrong ones do not.

use super::*;

fn words(program: &Program) -> (Commands, Commands) {
    let binder = Binder::new(program).unwrap();
    let upload = binder.upload_buffers(&state(), &slices(&buffers(&binder, scalar_value)));
    (binder.bind(&mut channel()), upload.unwrap())
}

fn picture(program: &Program, bind: &Commands, upload: &Commands) -> Result<Image, Error> {
    program.replayed(&recording(bind, upload))?.draw(&draw(program))
}

/// The index of each opcode.
fn opcodes(words: &[u32]) -> Vec<usize> {
    let next = |&at: &usize| {
        let data =
            if matches!(words[at] >> 28, host1x::INCR | host1x::NONINCR) { words[at] & 0xffff } else { 0 };
        Some(at + 1 + data as usize).filter(|&next| next < words.len())
    };
    std::iter::successors(Some(0), next).collect()
}

#[test]
fn the_words_draw_what_the_container_draws() {
    let mut pictures = Vec::new();
    for program in programs() {
        let (bind, upload) = words(program);
        let direct = program.draw(&draw(program)).unwrap();
        assert_eq!(picture(program, &bind, &upload).unwrap(), direct);
        let recording = recording(&bind, &upload);
        assert_eq!(Recording::from_text("words", &recording.to_string()).unwrap(), recording);
        pictures.push(direct);
    }
    assert_ne!(pictures[3], pictures[4], "the host program has an effect");
}

#[test]
fn no_opcode_can_be_left_out() {
    // The wait has no draw before it here, the size in 0x347 serves only other programs, and NVIDIA's driver does
    // not write 0x546 for several rounds.
    let spare = [0x347, 0x546];
    for program in &programs()[1..4] {
        let (mut bind, upload) = words(program);
        bind.words.drain(..6);
        let (right, starts) = (picture(program, &bind, &upload).unwrap(), opcodes(&bind.words));
        for (number, &start) in starts.iter().enumerate() {
            let mut fewer = bind.clone();
            fewer.words.drain(start..starts.get(number + 1).copied().unwrap_or(bind.words.len()));
            let register = bind.words[start] >> 16 & 0xfff;
            let is_missed = picture(program, &fewer, &upload).map_or(true, |picture| picture != right);
            assert!(is_missed || spare.contains(&register), "{register:#x}");
        }
    }
}

#[test]
fn a_wrong_register_is_named() {
    let faults = [
        (2, 0xe04, 0x6000_0000),
        (2, 0xe14, 0x4000),
        (2, 0x501, 8),
        (2, 0x346, 0x400),
        (1, 0xe2a, 4),
        (1, 0xe20, 0x4000_0000 << 1),
        (3, 0x402, 0x40),
        (3, 0x403, 0x100),
        (3, 0xe21, 0x40),
        (3, 0x120, 0x1_0000),
    ];
    for (index, register, change) in faults {
        let (mut bind, upload) = words(&programs()[index]);
        let at = opcodes(&bind.words).into_iter().find(|&at| bind.words[at] == 0x1000_0001 | register << 16);
        bind.words[at.unwrap() + 1] ^= change;
        let error = picture(&programs()[index], &bind, &upload).unwrap_err().to_string();
        assert!(error.contains(&format!("register {register:#x}")), "{error}");
    }
}

#[test]
fn uniforms_come_from_the_words_and_from_memory() {
    let program = &programs()[1];
    let (bind, upload) = words(program);
    let right = picture(program, &bind, &upload).unwrap();
    assert_ne!(picture(program, &bind, &Commands { memory: Vec::new(), ..upload.clone() }).unwrap(), right);
    let elsewhere =
        Binder::new(program).unwrap().bind(&mut Channel { memory: MEMORY + 0x10_0000, ..channel() });
    assert!(picture(program, &elsewhere, &upload).unwrap_err().to_string().contains("where nothing is"));
}

#[test]
fn the_tram_must_not_change_under_a_draw() {
    let draw_primitives = Commands { words: vec![0x1123_0001, 0x20_0000], memory: Vec::new() };
    for syncpoint in [Some(22), None] {
        let (mut channel, mut recording) = (Channel { syncpoint, ..channel() }, Recording::default());
        for program in [&programs()[0], &programs()[3]] {
            recording.add(&Binder::new(program).unwrap().bind(&mut channel), MEMORY);
            recording.add(&draw_primitives, MEMORY);
        }
        let refusal = programs()[3].replayed(&recording).err().map(|error| error.to_string());
        assert_eq!(refusal.is_some_and(|text| text.contains("no wait")), syncpoint.is_none());
    }
}

#[test]
fn sprites_get_nvidias_link_word_and_corners_whatever_release_linked_them() {
    let mut program = compile("bind/spill", "bind/point");
    assert_eq!(program.link[0][0], 0x95_0000);
    let bind = |program: &Program, top_row_first| {
        Binder::new(program).unwrap().bind(&mut Channel { top_row_first, ..channel() })
    };
    let (upright, one) = (bind(&program, false), 1f32.to_bits());
    assert!(upright.words.windows(5).any(|words| words == [0x1348_0004, one, 0, 0, one]));
    assert!(bind(&program, true).words.windows(5).any(|words| words == [0x1348_0004, one, one, 0, 0]));
    assert_eq!(program.replayed(&recording(&upright, &Commands::default())).unwrap().link, program.link);
    program.link[0][0] = 0x84_0000;
    assert_eq!(bind(&program, false), upright);
}

#[test]
fn any_words_are_refused_or_drawn_but_never_a_panic() {
    let mut dice = Dice::of("replay");
    for program in [&programs()[1], &programs()[3]] {
        let (bind, upload) = words(program);
        for _ in 0..100 {
            let mut changed = bind.clone();
            let words = if changed.memory.is_empty() || dice.one_in(2) {
                &mut changed.words
            } else {
                &mut changed.memory
            };
            let from_end = dice.below(words.len().min(if program.fragment.as_ref().unwrap().discards {
                999
            } else {
                40
            }));
            *words.iter_mut().nth_back(from_end).unwrap() ^= 1 << dice.below(32);
            let outcome = program.replayed(&recording(&changed, &upload));
            let outcome = outcome.and_then(|replayed| replayed.draw(&Draw { size: [1, 1], ..draw(program) }));
            assert!(!outcome.is_err_and(|error| error.is_internal()));
        }
    }
}

#[test]
fn a_recording_names_the_line_of_a_bad_word() {
    let clean = Recording::from_text("a", "1 2\nmemory 20\n3").unwrap();
    assert_eq!(Recording::from_text("a", "\u{feff}0x1, 2 # bind\r\nmemory 0x20 3\r\n").unwrap(), clean);
    assert!(Recording::from_text("a", "1\n2 g").unwrap_err().to_string().starts_with("a:2: error"));
}
