//! What fragment programs compute, where undefined values go, and what the rasteriser covers.

use super::*;
use crate::isa::fragment::{AluOp, SfuOp, Tex};
use crate::model::program::{LoadSource, UniformLoad};
use crate::sim::{Filter, Image, Texture, Wrap};

const UNWRITTEN: Operand = Operand::new(Register::row(3), Part::Fp20);

fn grey_of(mfu: &[Mfu], slots: &[Slot]) -> Program {
    program(&[block(1, &[(mfu, &[packet(slots), grey(fp20(Register::result(0)))])])])
}

#[test]
fn an_undefined_value_is_an_error_only_at_an_output() {
    let slot = |op, a, b| Slot { op, a, b, c: Operand::ONE, ..Slot::IDLE };
    let minus_one = Operand { negate: true, ..Operand::ONE };
    assert_eq!(shade(&grey_of(&[], &[slot(AluOp::Mad, Operand::ZERO, UNWRITTEN)])), Ok([255; 4]));
    assert_eq!(shade(&grey_of(&[], &[slot(AluOp::Select, Operand::ONE, UNWRITTEN)])), Ok([255; 4]));
    let message = "pass 0, packet 0, slot 0: nothing wrote r3, which leaves the pixel undefined";
    assert_fault(&grey_of(&[], &[slot(AluOp::Mad, Operand::ONE, UNWRITTEN)]), message);
    assert_fault(&grey_of(&[], &[slot(AluOp::Select, minus_one, UNWRITTEN)]), message);
}

#[test]
fn products_travel_between_slots() {
    let square = |k| Slot { a: fp20(Register::row(k)), b: fp20(Register::row(k)), ..Slot::IDLE };
    let slots = [square(0), Slot { send: true, ..square(1) }];
    // 0.25^2 + 0.75^2 = 160/256.
    assert_eq!(shade(&grey_of(&[INTERPOLATE], &slots)), Ok([159; 4]));
}

#[test]
fn a_prepared_value_suits_only_its_own_function() {
    let run = |pre, op: &[Mfu]| {
        let read = [grey(fp20(Register::row(2)))];
        program(&[block(1, &[(&[INTERPOLATE, Mfu::special(pre, 2)], &[]), (op, &read)])])
    };
    let cos = [Mfu::special(SfuOp::Cos, 2)];
    assert_eq!(shade(&run(SfuOp::PreCos, &cos)), Ok([255; 4]));
    assert_fault(&run(SfuOp::PreSin, &cos), "the matching `pre` operation");
    assert_fault(&run(SfuOp::PreCos, &[]), "is read as a number");
}

#[test]
fn a_cube_fetch_needs_its_set_up() {
    let fetch = |mfu: &[Mfu], sampler| {
        let mut block = block(1, &[(mfu, &[])]);
        block.execs[0].tex = Some(Tex { sampler, ..Tex::default() });
        program(&[block])
    };
    assert_eq!(shade(&fetch(&[INTERPOLATE], 0)), Ok([64, 191, 255, 255]));
    assert_eq!(shade(&fetch(&[INTERPOLATE, Mfu::CUBE], 1)), Ok([64, 191, 0, 255]));
    assert_fault(&fetch(&[INTERPOLATE], 1), "one cube set-up");
}

#[test]
fn a_kill_stops_the_stores_of_its_round_and_later() {
    let kill = packet(&[mov(Register::KILL, Part::Fp20, Operand::ONE)]);
    let mut both = block(1, &[(&[], &[grey(Operand::ONE)]), (&[], &[kill, grey(Operand::ZERO)])]);
    let mut discarding = program(&[both.clone()]);
    assert_fault(&discarding, "does not declare that it discards");
    fragment(&mut discarding).discards = true;
    assert_eq!(shade(&discarding), Ok(CLEAR));
    both.execs[0].dw = STORE;
    assert_eq!(shade(&program(&[both])), Ok([255; 4]));
}

#[test]
fn a_reloaded_register_is_undefined_before_its_first_reload() {
    let read = block(1, &[(&[], &[grey(fp20(Register::uniform(5)))])]);
    let mut idle = Block::new(1);
    idle.push(Pseq::None, &[], None, &[], Dw::None);
    let reload_in_second = |passes: &[Block]| {
        let load = |bits| vec![UniformLoad { register: 5, part: Part::Fp20, source: LoadSource::Bits(bits) }];
        let mut program = program(passes);
        fragment(&mut program).uniforms = load(0);
        fragment(&mut program).passes[1].reloads = load(0x3e000);
        program
    };
    assert_eq!(shade(&reload_in_second(&[idle.clone(), read.clone()])), Ok([255; 4]));
    assert_fault(&reload_in_second(&[read, idle]), "nothing wrote u5");
}

#[test]
fn each_colour_output_has_its_own_surface() {
    let mut block = block(1, &[(&[], &[grey(Operand::ZERO)]), (&[], &[grey(Operand::ONE)])]);
    block.execs[0].dw = Dw::Color { target: 3, pair: Pair::M01 };
    for (output, expected) in [(0, [255; 4]), (3, [0; 4]), (1, CLEAR)] {
        let mut target = Target::new(SIZE, SIZE, CLEAR);
        target.output = output;
        let target = draw(&program(&[block.clone()]), &[COVERING_TRIANGLE], target).unwrap();
        assert_eq!(target.pixel(0, 0), Ok(expected));
    }
}

#[test]
fn triangles_that_share_edges_cover_each_pixel_once() {
    // Takes 1 - x of the old colour, so a second visit would undo the first.
    let invert = Operand { minus_one: true, negate: true, ..Operand::new(Register::row(2), Part::Fx10Low) };
    let mut block = block(1, &[(&[], &[grey(invert)])]);
    block.execs[0].pseq = Pseq::Color { target: 0, pair: Pair::M23, feeds_fetch: false };
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, y]| [x, y, 0.0, 1.0]);
    let fan = [0, 1, 2, 3].map(|i| [[0.0, 0.0, 0.0, 2.0], corners[i], corners[(i + 1) % 4]]);
    for flipped in [false, true] {
        let mut target = Target::new(5, 5, [0; 4]);
        target.flipped = flipped;
        let target = draw(&program(&[block.clone()]), &fan, target).unwrap();
        assert!((0..25).all(|i| target.pixel(i % 5, i / 5) == Ok([255; 4])));
    }
}

#[test]
fn the_depth_test_keeps_the_nearer_triangle_and_clip_z_is_obeyed() {
    let program = program(&[block(1, &[(&[INTERPOLATE], &[grey(fp20(Register::row(2)))])])]);
    let at = |z| COVERING_TRIANGLE.map(|[x, y, _, w]| [x, y, z, w]);
    let mut target = Target::new(SIZE, SIZE, CLEAR);
    target.test_depth(crate::model::format::CompareOp::Less, true, None);
    let target = draw(&program, &[at(0.5), at(0.25), at(0.75), at(-1.5)], target).unwrap();
    assert_eq!(target.pixel(1, 1), Ok([64; 4]));
}

#[test]
fn textures_filter_and_wrap_as_in_gl() {
    let image = Image::new(3, 1, vec![[0; 4], [51; 4], [255; 4]]).unwrap();
    let red = |filter, wrap, s: f32| {
        Texture::new(image.clone(), filter, wrap).sample(Default::default(), &Lookup::at(&[s, 0.0])).unwrap()
            [0]
    };
    assert_eq!(red(Filter::Linear, Wrap::Repeat, 0.0), 0.5);
    assert_eq!(red(Filter::Linear, Wrap::Clamp, 0.0), 0.0);
    assert_eq!(red(Filter::Nearest, Wrap::Repeat, 1.1), 0.0);
    assert_eq!(red(Filter::Nearest, Wrap::Mirror, 1.1), 1.0);
    assert_eq!(red(Filter::Linear, Wrap::Clamp, 0.5), 0.2);
}
