//! The words of fetches, loads and stores, against those that are known from the vendor's compiler and from hardware.
//!
//! The test reads the code's tables itself, so it shares no decoder with the compiler.

use ar20c::reflect::{Fragment, Source};
use ar20c::{Compiler, Input, Options, SamplerFormat};

use crate::sandbox::{Sandbox, testdata};

/// The high words of the MFU instructions that prepare a fetch.
const PROJ: u32 = 0x0868_9402;
const CUBE: u32 = 0x2868_9402;

/// The modes of `words.frag`.
#[derive(Clone, Copy)]
enum Use {
    Varying,
    Plain,
    Bias,
    Level,
    Projective,
    Cube,
    CubeBias,
    Array,
    ArrayBias,
    Dependent,
    Derivative,
    Gradients,
    TexelFetch,
    Size,
    Shadow,
    Volume,
    RedGreen,
    BlueAlpha,
    Target,
    TargetForFetch,
}

/// The words that are not 0 in each table of a program.
struct Words {
    loads: Vec<u32>,
    mfu: Vec<u32>,
    fetches: Vec<u32>,
    stores: Vec<u32>,
    execs: usize,
    reflection: Fragment,
}

fn words(mode: Use, settings: &[(&str, &str)]) -> Words {
    let mut options = Options::default();
    for &(name, value) in
        [("spec", &*format!("0={}", mode as u32)), ("verify", "true")].iter().chain(settings)
    {
        options.set(name, value).unwrap();
    }
    let module = std::fs::read(testdata("textures/words.frag.spv")).unwrap();
    let program = Compiler::new().compile(&[Input::new("words.frag.spv", &module)], &options).unwrap().output;
    let reflection = program.reflect().fragment.unwrap();
    let table = |register| table(&reflection.passes[0].code, register);
    let used = |register| table(register).into_iter().filter(|&word| word != 0).collect();
    let execs = table(0x541).len();
    Words {
        loads: used(0x541),
        mfu: used(0x604),
        fetches: used(0x701),
        stores: used(0x901),
        execs,
        reflection,
    }
}

/// What a pass writes to a register. After its header of four words, it is a stream of host1x commands.
fn table(code: &[u32], register: u32) -> Vec<u32> {
    let (mut rest, mut written) = (&code[4..], Vec::new());
    while let [command, after @ ..] = rest {
        let is_immediate = command >> 28 == 4;
        let (data, next) = after.split_at(if is_immediate { 0 } else { (command & 0xffff) as usize });
        written.extend(data.iter().filter(|_| command >> 16 & 0xfff == register));
        rest = next;
    }
    written
}

/// The one word of a table.
#[track_caller]
fn only(table: &[u32]) -> u32 {
    assert_eq!(table.len(), 1, "{table:x?}");
    table[0]
}

#[test]
fn each_kind_of_fetch() {
    for (mode, allowed, preparation) in [
        (Use::Plain, &[0x400, 0x430][..], None),
        (Use::Bias, &[0x1400], None),
        (Use::Level, &[0x2400], None),
        (Use::Projective, &[0x400], Some(PROJ)),
        (Use::Cube, &[0x400], Some(CUBE)),
        (Use::CubeBias, &[0x1400], Some(CUBE)),
        (Use::Array, &[0x400], None),
        (Use::ArrayBias, &[0x1400], None),
    ] {
        let words = words(mode, &[]);
        assert!(allowed.contains(&only(&words.fetches)), "mode {}: {:x?}", mode as u32, words.fetches);
        assert_eq!(words.mfu.iter().copied().find(|word| [PROJ, CUBE].contains(word)), preparation);
    }
}

#[test]
fn a_texel_that_neighbours_need_is_fetched_for_every_pixel() {
    let fetches = words(Use::Dependent, &[]).fetches;
    // The second has the next sampler's number.
    assert!(matches!(fetches[..], [0xc00 | 0xc30, 0x401]), "{fetches:x?}");
    assert!(matches!(only(&words(Use::Derivative, &[]).fetches), 0xc00 | 0xc30));
}

#[test]
fn what_the_unit_lacks_is_built_from_what_it_has() {
    let reads_size = |words: &Words| {
        let mut sources = words.reflection.uniforms.iter().map(|load| &load.source);
        sources.any(|source| matches!(source, Source::Uniform(scalar) if scalar.name == "image.size"))
    };
    let [gradients, texel, size, shadow, volume] =
        [Use::Gradients, Use::TexelFetch, Use::Size, Use::Shadow, Use::Volume].map(|mode| words(mode, &[]));
    assert_eq!([&gradients, &texel, &size].map(reads_size), [true; 3]);
    assert_eq!([gradients.fetches, texel.fetches, size.fetches], [vec![0x2400], vec![0x2400], vec![]]);
    let units = [texel.reflection, shadow.reflection, volume.reflection].map(|mut it| it.samplers.remove(0));
    assert!(units[0].unfiltered && units[0].all_levels);
    assert!(matches!(only(&shadow.fetches), 0x400 | 0x430));
    assert!(units[1].unfiltered && units[1].format == SamplerFormat::Depth16);
    assert_eq!(
        (volume.fetches, units[2].kind, units[2].layers),
        (vec![0x2400; 2], "2d_array", Some("slices"))
    );
}

#[test]
fn a_border_is_a_test_of_the_coordinates_round_the_plain_fetch() {
    let border = ("sampler-border", "image=1,0,0,1");
    let (plain, bordered) = (words(Use::Plain, &[]), words(Use::Plain, &[border, ("no-mipmaps", "image")]));
    assert!(matches!(only(&bordered.fetches), 0x400 | 0x430) && bordered.execs >= plain.execs);
    assert!(plain.reflection.uniforms.is_empty() && !bordered.reflection.uniforms.is_empty());
    assert_eq!(words(Use::Plain, &[border]).fetches, [0x2400; 2]);
}

#[test]
fn each_format_of_texel() {
    let fetches = |mode, format: &str| {
        let mut fetches = words(mode, &[("sampler-format", &format!("image={format}"))]).fetches;
        fetches.sort_by_key(|word| word & 0x80);
        fetches
    };
    for format in ["fixed_unsigned", "fixed_signed", "half_float_luminance_alpha"] {
        assert!(matches!(only(&fetches(Use::Plain, format)), 0x400 | 0x430), "{format}");
    }
    assert_eq!(fetches(Use::Plain, "half_float_packed"), [0x400]);
    assert_eq!(fetches(Use::Bias, "half_float_packed"), [0x1400]);
    assert_eq!(fetches(Use::Dependent, "half_float_packed")[0], 0xc00);
    assert!(matches!(fetches(Use::Plain, "half_float")[..], [0x400 | 0x430, 0x480 | 0x4b0]));
    assert!(matches!(fetches(Use::RedGreen, "half_float")[..], [0x400 | 0x430]));
    assert!(matches!(fetches(Use::BlueAlpha, "half_float")[..], [0x480 | 0x4b0]));
    // As in the vendor's code.
    assert_eq!(words(Use::Plain, &[("sampler-format", "image=half_float")]).execs, 2);
}

#[test]
fn each_format_of_target() {
    let either = |word: u32, other: u32| vec![word, word | other];
    for (format, stores, loads) in [
        ("fixed_unsigned", either(0x0002_0005, 0x8000), either(0x0081_0008, 2)),
        ("half_float", vec![0x0002_0005], vec![0x0081_0008]),
        ("half_float_packed", vec![0x0002_0005], vec![0x0081_0008]),
        ("half_float_luminance_alpha", either(0x0002_0005, 0x8000), vec![0x0081_0008]),
    ] {
        let setting = ("target-format", &*format!("0={format}"));
        let (plain, blended) =
            (words(Use::Varying, &[setting]), words(Use::Varying, &[setting, ("blend", "func_add,one,one")]));
        assert!(
            stores.contains(&only(&plain.stores)) && plain.loads.is_empty() && plain.execs == 1,
            "{format}"
        );
        assert!(stores.contains(&only(&blended.stores)) && loads.contains(&only(&blended.loads)), "{format}");
    }
}

#[test]
fn each_colour_output_has_its_surface() {
    for (output, surface) in [1, 5, 6, 7, 8, 9, 10, 11].into_iter().enumerate() {
        let output = ("spec", &*format!("1={output}"));
        let blended = words(Use::Varying, &[output, ("blend", "func_add,one,one")]);
        assert_eq!(only(&blended.loads) & !2, 0x0080_0008 | surface << 16);
        assert_eq!(only(&blended.stores) & !0x8000, 0x0002_0001 | surface << 2);
        let combined = words(Use::Varying, &[output, ("logic-op", "xor")]);
        assert_eq!(only(&combined.loads), 0x0080_0010 | surface << 16);
        assert_eq!(only(&combined.stores), 0x0002_4001 | surface << 2);
    }
}

#[test]
fn a_shader_reads_its_target_with_the_load_of_blending() {
    let same = [("target-input", "0=0")];
    let (read, fed) = (words(Use::Target, &same), words(Use::TargetForFetch, &same));
    assert_eq!((only(&read.loads) & !2, read.fetches), (0x0081_0008, vec![]));
    assert_eq!(only(&fed.loads), 0x00a1_0008);
}

#[test]
fn a_logic_operation_takes_one_exec_even_with_a_mask() {
    let words_of = |mask| words(Use::Plain, &[("logic-op", "xor"), ("color-mask", mask)]);
    for words in ["RGBA", "RG"].map(words_of) {
        assert_eq!((words.loads, words.stores, words.execs), (vec![0x0081_0010], vec![0x0002_4005], 1));
        assert_eq!(words.reflection.targets[0].logic_op.and_then(|op| op.code()), Some(6));
    }
}

#[test]
#[ignore = "needs a C compiler"]
fn the_runtime_writes_each_field_of_a_descriptor() {
    let (sandbox, root) = (Sandbox::with("sprite"), testdata(".."));
    let mut cc = sandbox.command("cc -std=c99 -Wall -Wextra -Wconversion -Werror -o textures -I");
    assert!(
        cc.args(["runtime", "tests/c/textures.c"].map(|path| root.join(path))).status().unwrap().success()
    );
    assert_eq!(sandbox.ok("./textures"), "4 3 1 0 1 2; 1 5 11\n");
}
