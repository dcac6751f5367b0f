//! Walks the grammar: every decoration, execution mode and flag has a fate, and the lifter acts on it.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Instruction, Operand};
use rspirv::grammar::INSTRUCTION_TABLE;
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op as Spv, StorageClass};

use super::{lifted, live_refusals, run};
use crate::frontend::lift::known::{self, Fate};
use crate::ir::{self, Shader};
use crate::model::source::SourceMap;

/// Above every enumerant of the grammar.
const NUMBERS: std::ops::Range<u32> = 0..1 << 14;
/// A number that the grammar does not use.
const FUTURE: u32 = 16_000;

/// A shader `output = body(input)` on floats, under construction.
struct Sample {
    builder: Builder,
    main: u32,
    float: u32,
    input: u32,
    output: u32,
    loaded: u32,
}

impl Sample {
    fn new(model: ExecutionModel) -> Self {
        let mut builder = Builder::new();
        builder.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
        let (void, float) = (builder.type_void(), builder.type_float(32, None));
        let [input, output] = [StorageClass::Input, StorageClass::Output].map(|class| {
            let pointer = builder.type_pointer(None, class, float);
            builder.variable(pointer, None, class, None)
        });
        let signature = builder.type_function(void, []);
        let main = builder.begin_function(void, None, spirv::FunctionControl::NONE, signature).unwrap();
        builder.entry_point(model, main, "main", [input, output]);
        builder.begin_block(None).unwrap();
        let loaded = builder.load(float, None, input, None, []).unwrap();
        Sample { builder, main, float, input, output, loaded }
    }

    fn fragment() -> Self {
        Sample::new(ExecutionModel::Fragment)
    }

    fn decorate(&mut self, id: u32, decoration: u32, operand: u32) {
        let operands = [id, decoration, operand].map(Operand::LiteralBit32).to_vec();
        self.builder.module_mut().annotations.push(Instruction::new(Spv::Decorate, None, None, operands));
    }

    fn mode(&mut self, mode: u32, operand: u32) {
        let operands = [self.main, mode, operand].map(Operand::LiteralBit32).to_vec();
        self.builder.module_mut().execution_modes.push(Instruction::new(
            Spv::ExecutionMode,
            None,
            None,
            operands,
        ));
    }

    fn emit(&mut self, op: Spv, ty: u32, words: &[u32]) -> u32 {
        let (id, operands) = (self.builder.id(), words.iter().copied().map(Operand::LiteralBit32).collect());
        let instruction = Instruction::new(op, Some(ty), Some(id), operands);
        self.builder.insert_into_block(rspirv::dr::InsertPoint::End, instruction).unwrap();
        id
    }

    fn module(mut self, result: u32) -> Vec<u8> {
        self.builder.store(self.output, result, None, []).unwrap();
        self.builder.ret().unwrap();
        self.builder.end_function().unwrap();
        self.builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect()
    }

    fn finish(self, result: u32) -> Shader {
        lifted(&self.module(result)).0
    }

    fn copying(self) -> Shader {
        let loaded = self.loaded;
        self.finish(loaded)
    }
}

/// The IR of a shader, or what it is refused for.
fn outcome(shader: &Shader) -> Result<String, String> {
    match live_refusals(shader).first() {
        Some(refusal) => Err(refusal.message.clone()),
        None => Ok(ir::print(&shader.graph, &SourceMap::default())),
    }
}

#[test]
fn every_decoration_is_honoured_harmless_or_refused_where_it_reaches_an_output() {
    // On the input, a constant, the result, the output, and a value that nothing uses.
    let with = |place: usize, number: u32| {
        let mut sample = Sample::fragment();
        let (float, loaded) = (sample.float, sample.loaded);
        let constant = sample.builder.constant_bit32(float, 3f32.to_bits());
        let [result, unused] = [Spv::FMul, Spv::FAdd].map(|op| sample.emit(op, float, &[loaded, constant]));
        sample.decorate([sample.input, constant, result, sample.output, unused][place], number, 0);
        outcome(&sample.finish(result))
    };
    let plain = with(4, Decoration::RelaxedPrecision as u32);
    assert!(plain.is_ok());
    for decoration in NUMBERS.filter_map(Decoration::from_u32) {
        let fate = known::decoration(decoration).unwrap_or_else(|| panic!("{decoration:?} is not listed"));
        for place in (0..5).filter(|_| fate != Fate::Honoured) {
            let got = with(place, decoration as u32);
            if fate == Fate::Refused && place < 4 {
                assert!(
                    got.is_err_and(|it| it.contains(&format!("{decoration:?}"))),
                    "{decoration:?} at {place}"
                );
            } else {
                assert_eq!(got, plain, "{decoration:?} at {place}");
            }
        }
    }
    assert!(with(2, FUTURE).unwrap_err().contains("decoration 16000"));
}

#[test]
fn every_execution_mode_is_honoured_harmless_or_refused() {
    let with = |number: u32, width| {
        let mut sample = Sample::fragment();
        sample.mode(number, width);
        outcome(&sample.copying())
    };
    let plain = outcome(&Sample::fragment().copying());
    for mode in NUMBERS.filter_map(ExecutionMode::from_u32) {
        match known::execution_mode(mode).unwrap_or_else(|| panic!("{mode:?} is not listed")) {
            Fate::Refused => assert!(with(mode as u32, 32).unwrap_err().contains(&format!("{mode:?}"))),
            Fate::Harmless(_) => assert_eq!(with(mode as u32, 32), plain, "{mode:?}"),
            Fate::Honoured => {}
        }
    }
    assert!(with(FUTURE, 0).unwrap_err().contains("mode 16000"));
    for control in [
        ExecutionMode::DenormPreserve,
        ExecutionMode::SignedZeroInfNanPreserve,
        ExecutionMode::RoundingModeRTZ,
    ] {
        assert!(with(control as u32, 32).unwrap_err().contains("float controls"));
        assert_eq!([with(control as u32, 16), with(control as u32, 64)], [plain.clone(), plain.clone()]);
    }
}

#[test]
fn only_the_flags_of_the_grammar_pass() {
    let plain = outcome(&Sample::fragment().copying());
    for flag in (0..32).map(|bit| 1 << bit) {
        let mut sample = Sample::fragment();
        let result = sample.emit(Spv::Load, sample.float, &[sample.input, flag, 4]);
        let got = outcome(&sample.finish(result));
        assert_eq!(got == plain, spirv::MemoryAccess::from_bits(flag).is_some(), "{flag:#x}: {got:?}");
    }
}

#[test]
fn an_unused_result_is_refused_only_for_its_side_effect() {
    let unused = |op| {
        let mut sample = Sample::fragment();
        let first = if format!("{op:?}").starts_with("Atomic") { sample.output } else { sample.loaded };
        sample.emit(
            op,
            sample.float,
            &[first, sample.loaded, sample.loaded, sample.loaded, sample.loaded, sample.loaded],
        );
        outcome(&sample.copying()).is_ok()
    };
    let has_result = |op: &Spv| crate::frontend::read::signature(*op as u32).result_word == 2;
    for op in INSTRUCTION_TABLE.iter().map(|instruction| instruction.opcode).filter(has_result) {
        match format!("{op:?}") {
            name if name.starts_with("GroupNonUniform") => assert!(unused(op), "{name}"),
            name if name.starts_with("Atomic") => assert_eq!(unused(op), op == Spv::AtomicLoad, "{name}"),
            _ => {}
        }
    }
}

#[test]
fn a_number_is_rounded_to_one_that_a_half_float_holds() {
    let quantized = |constant: Option<f32>| {
        let mut sample = Sample::new(ExecutionModel::Vertex);
        let x =
            constant.map_or(sample.loaded, |it| sample.builder.constant_bit32(sample.float, it.to_bits()));
        let result = sample.emit(Spv::QuantizeToF16, sample.float, &[x]);
        sample.finish(result)
    };
    let at_run_time = quantized(None);
    let huge = 2f32.powi(32);
    let cases = [
        (1024.25, 1024.0),
        (-2049.5, -2050.0),
        (0.1, 0.099_975_586),
        (65519.0, 65504.0),
        (3e-5, 0.0),
        (-1e9, -huge),
    ];
    for (given, expected) in cases {
        assert_eq!(run(&at_run_time, &[given]), Some(vec![expected]));
        assert_eq!(run(&quantized(Some(given)), &[]), Some(vec![expected]));
    }
}

#[test]
fn a_replicated_composite_has_its_value_in_every_part() {
    let mut sample = Sample::fragment();
    let vector = sample.builder.type_vector(sample.float, 3);
    let two = sample.builder.constant_bit32(sample.float, 2f32.to_bits());
    let twos = sample.builder.id();
    let constant = Instruction::new(
        Spv::ConstantCompositeReplicateEXT,
        Some(vector),
        Some(twos),
        vec![Operand::IdRef(two)],
    );
    sample.builder.module_mut().types_global_values.push(constant);
    let spread = sample.emit(Spv::CompositeConstructReplicateEXT, vector, &[sample.loaded]);
    let result = sample.emit(Spv::Dot, sample.float, &[spread, twos]);
    assert_eq!(run(&sample.finish(result), &[5.0]), Some(vec![30.0]));
}

#[test]
fn a_captured_output_is_refused() {
    let with = |has_offset: bool| {
        let mut sample = Sample::new(ExecutionModel::Vertex);
        sample.mode(ExecutionMode::Xfb as u32, 0);
        sample.decorate(sample.output, Decoration::XfbBuffer as u32, 0);
        if has_offset {
            sample.decorate(sample.output, Decoration::Offset as u32, 0);
        }
        outcome(&sample.copying())
    };
    assert!(with(false).is_ok() && with(true).unwrap_err().contains("transform feedback"));
}

#[test]
fn the_upper_origin_is_refused_in_a_module_for_opengl() {
    let with = |client: &str, origin: ExecutionMode, lane| {
        let mut sample = Sample::fragment();
        let vector = sample.builder.type_vector(sample.float, 4);
        let (pointer, place) =
            (sample.builder.type_pointer(None, StorageClass::Input, vector), sample.builder.id());
        let module = sample.builder.module_mut();
        let class = vec![Operand::StorageClass(StorageClass::Input)];
        module.types_global_values.push(Instruction::new(Spv::Variable, Some(pointer), Some(place), class));
        module.entry_points[0].operands.push(Operand::IdRef(place));
        sample.builder.module_processed(format!("client {client}"));
        sample.decorate(place, Decoration::BuiltIn as u32, BuiltIn::FragCoord as u32);
        sample.mode(origin as u32, 0);
        let whole = sample.emit(Spv::Load, vector, &[place]);
        let result = sample.emit(Spv::CompositeExtract, sample.float, &[whole, lane]);
        outcome(&sample.finish(result))
    };
    assert!(with("opengl100", ExecutionMode::OriginUpperLeft, 1).unwrap_err().contains("origin_upper_left"));
    assert!(with("opengl100", ExecutionMode::OriginUpperLeft, 0).is_ok());
    assert!(with("opengl100", ExecutionMode::OriginLowerLeft, 1).is_ok());
    assert!(with("vulkan100", ExecutionMode::OriginUpperLeft, 1).is_ok());
}

#[test]
fn a_built_in_that_the_hardware_lacks_is_refused_by_name() {
    use BuiltIn as B;
    let known = [B::FragCoord, B::PointCoord, B::FrontFacing, B::SampleId, B::SamplePosition, B::SampleMask];
    let constant = [B::ShadingRateKHR, B::FragSizeEXT, B::FragInvocationCountEXT, B::DeviceIndex];
    for built_in in NUMBERS.filter_map(BuiltIn::from_u32) {
        let mut sample = Sample::fragment();
        sample.decorate(sample.input, Decoration::BuiltIn as u32, built_in as u32);
        match outcome(&sample.copying()) {
            Ok(_) => assert!(known.contains(&built_in) || constant.contains(&built_in), "{built_in:?}"),
            Err(message) => assert!(message.contains(&format!("{built_in:?}")), "{message}"),
        }
    }
}

#[test]
fn a_sample_mask_without_the_first_bit_discards() {
    let mut sample = Sample::fragment();
    sample.decorate(sample.output, Decoration::BuiltIn as u32, BuiltIn::SampleMask as u32);
    let shader = sample.copying();
    let is_kept = [0.0, 1.0, 6.0, 7.0, -1.0, -2.0].map(|mask| run(&shader, &[mask]).is_some());
    assert_eq!(is_kept, [false, true, false, true, true, false]);
}

#[test]
fn every_image_operand_changes_a_fetch_or_is_harmless_or_refused() {
    use spirv::ImageOperands as Flags;
    let fetching = |flag: u32| {
        let mut sample = Sample::fragment();
        let (float, loaded, builder) = (sample.float, sample.loaded, &mut sample.builder);
        let [pair, texel] = [2, 4].map(|count| builder.type_vector(float, count));
        let image =
            builder.type_image(float, spirv::Dim::Dim2D, 0, 0, 0, 1, spirv::ImageFormat::Unknown, None);
        let combined = builder.type_sampled_image(image);
        let (pointer, texture) =
            (builder.type_pointer(None, StorageClass::UniformConstant, combined), builder.id());
        let class = vec![Operand::StorageClass(StorageClass::UniformConstant)];
        builder.module_mut().types_global_values.push(Instruction::new(
            Spv::Variable,
            Some(pointer),
            Some(texture),
            class,
        ));
        let handle = sample.emit(Spv::Load, combined, &[texture]);
        let place = sample.emit(Spv::CompositeConstruct, pair, &[loaded, loaded]);
        let takes_pair = Flags::GRAD | Flags::CONST_OFFSET | Flags::OFFSET;
        let gathers = (Flags::CONST_OFFSETS | Flags::OFFSETS).bits() & flag != 0;
        let operand = if gathers {
            let number = sample.builder.type_int(32, 0);
            let four = sample.builder.constant_bit32(number, 4);
            let pairs = sample.builder.type_array(pair, four);
            sample.emit(Spv::CompositeConstruct, pairs, &[place; 4])
        } else if takes_pair.bits() & flag != 0 {
            place
        } else {
            loaded
        };
        let is_explicit = (Flags::LOD | Flags::GRAD).bits() & flag != 0;
        let op = if is_explicit { Spv::ImageSampleExplicitLod } else { Spv::ImageSampleImplicitLod };
        let color = if gathers {
            let number = sample.builder.type_int(32, 0);
            let red = sample.builder.constant_bit32(number, 0);
            sample.emit(Spv::ImageGather, texel, &[handle, place, red, flag, operand])
        } else {
            sample.emit(op, texel, &[handle, place, flag, operand, operand])
        };
        let red = sample.emit(Spv::CompositeExtract, float, &[color, 0]);
        let lifted = super::lifted_with(&sample.module(red), &Default::default(), super::Unroll::Eager);
        outcome(&lifted.map_err(|error| error.message)?.0)
    };
    // These concern shared memory, caches and integer texels.
    let memory = Flags::MAKE_TEXEL_AVAILABLE
        | Flags::MAKE_TEXEL_VISIBLE
        | Flags::NON_PRIVATE_TEXEL
        | Flags::VOLATILE_TEXEL;
    let harmless = memory | Flags::NONTEMPORAL | Flags::SIGN_EXTEND | Flags::ZERO_EXTEND;
    // An image with several samples is refused by its type, and any other has only the one.
    let harmless = harmless | Flags::SAMPLE;
    let plain = fetching(0);
    assert!(plain.is_ok());
    for flag in (0..32).map(|bit| 1 << bit) {
        assert!(fetching(flag) != plain || harmless.bits() & flag != 0, "{flag:#x} is dropped");
    }
}

#[test]
fn a_refusal_in_a_function_without_lines_names_its_call() {
    let mut sample = Sample::fragment();
    let (float, builder) = (sample.float, &mut sample.builder);
    let (file, callee) = (builder.string("a.frag"), builder.id());
    let line = Instruction::new(Spv::Line, None, None, [file, 12, 0].map(Operand::LiteralBit32).to_vec());
    builder.insert_into_block(rspirv::dr::InsertPoint::End, line).unwrap();
    let result = builder.function_call(float, None, callee, []).unwrap();
    builder.store(sample.output, result, None, []).unwrap();
    builder.ret().and_then(|()| builder.end_function()).unwrap();
    let signature = builder.type_function(float, []);
    builder.begin_function(float, Some(callee), spirv::FunctionControl::NONE, signature).unwrap();
    builder.begin_block(None).unwrap();
    let time = sample.emit(Spv::ReadClockKHR, float, &[callee]);
    sample.builder.ret_value(time).and_then(|()| sample.builder.end_function()).unwrap();
    let bytes: Vec<u8> = sample.builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect();
    let (shader, sources) = lifted(&bytes);
    assert_eq!(sources.site(live_refusals(&shader)[0].origin).unwrap().line, 12);
}
