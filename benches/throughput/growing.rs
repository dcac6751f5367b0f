//! Builds fragment shaders of one kind and any length.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Error, Operand};
use spirv::{
    AddressingModel, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, FunctionControl,
    ImageFormat, MemoryModel, StorageClass, Word,
};

/// A filter that fetches at `taps` multiples of its coordinates, and mixes each texel into the colour so far.
pub fn filter(taps: u32) -> Vec<u8> {
    let words = build(taps).expect("the blocks are opened and closed in order");
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn build(taps: u32) -> Result<Vec<u32>, Error> {
    let mut b = Builder::new();
    b.set_version(1, 0);
    b.capability(Capability::Shader);
    b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, float) = (b.type_void(), b.type_float(32, None));
    let (vec2, vec4) = (b.type_vector(float, 2), b.type_vector(float, 4));
    let image = b.type_image(float, Dim::Dim2D, 0, 0, 0, 1, ImageFormat::Unknown, None);
    let sampled = b.type_sampled_image(image);
    let uv_in = variable(&mut b, vec2, StorageClass::Input, Decoration::Location);
    let color_out = variable(&mut b, vec4, StorageClass::Output, Decoration::Location);
    let scene_in = variable(&mut b, sampled, StorageClass::UniformConstant, Decoration::Binding);
    b.decorate(scene_in, Decoration::DescriptorSet, [Operand::LiteralBit32(0)]);

    let signature = b.type_function(void, []);
    let main = b.begin_function(void, None, FunctionControl::NONE, signature)?;
    b.begin_block(None)?;
    let uv = b.load(vec2, None, uv_in, None, [])?;
    let scene = b.load(sampled, None, scene_in, None, [])?;
    let mut color = b.image_sample_implicit_lod(vec4, None, scene, uv, None, [])?;
    for tap in 1..taps {
        let zoom = b.constant_bit32(float, (1.0 + tap as f32 / 512.0).to_bits());
        let place = b.vector_times_scalar(vec2, None, uv, zoom)?;
        let texel = b.image_sample_implicit_lod(vec4, None, scene, place, None, [])?;
        let change = b.f_sub(vec4, None, texel, color)?;
        let weighted = b.f_mul(vec4, None, change, texel)?;
        color = b.f_add(vec4, None, color, weighted)?;
    }
    b.store(color_out, color, None, [])?;
    b.ret()?;
    b.end_function()?;
    b.entry_point(ExecutionModel::Fragment, main, "main", [uv_in, color_out]);
    b.execution_mode(main, ExecutionMode::OriginUpperLeft, []);
    Ok(b.module().assemble())
}

/// A global whose `place`, a location or a binding, is 0.
fn variable(b: &mut Builder, pointee: Word, class: StorageClass, place: Decoration) -> Word {
    let pointer = b.type_pointer(None, class, pointee);
    let id = b.variable(pointer, None, class, None);
    b.decorate(id, place, [Operand::LiteralBit32(0)]);
    id
}
