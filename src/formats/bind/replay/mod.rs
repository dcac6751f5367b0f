//! Rebuilds a program from command words alone, as the GPU would hold it after them.
//!
//! The code, the link program, the constants, the uniforms and the registers all come from the words, so the
//! simulator shows a wrong word as a wrong picture. What would hang the GPU or corrupt its memory is an error.
//! Nothing here uses the binder's formulas: the registers are checked by rules of their own.

mod gpu;
mod recording;
mod rules;

pub use recording::Recording;

use crate::formats::state::register;
use crate::isa::number::Part;
use crate::model::diagnostic::{Code, Diagnostic, Error};
use crate::model::program::{
    ConstantLoad, FragmentProgram, LoadSource, Pass, Program, UniformLoad, VertexProgram,
};
use gpu::{Gpu, Loaded};

/// What is wrong with the words.
type Fault = String;

impl Program {
    /// The program that the GPU holds after `recording`, with its uniforms as literals, ready to [draw](Program::draw).
    ///
    /// `self` only says which attribute each slot takes, and what the textures and targets are.
    ///
    /// ```
    /// use ar20c::bind::{Binder, Channel, DrawState, Recording};
    ///
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let program = ar20c::Program::from_container(&std::fs::read("testdata/containers/v1.ar20")?)?;
    /// let (binder, mut recording) = (Binder::new(&program)?, Recording::default());
    /// recording.add(&binder.bind(&mut Channel::new(None, 0)), 0);
    /// recording.add(&binder.upload(&DrawState::default(), |_| Some(0.5))?, 0);
    /// assert_eq!(program.replayed(&recording)?.fragment_code(), program.fragment_code());
    /// # Ok(()) }
    /// ```
    pub fn replayed(&self, recording: &Recording) -> Result<Program, Error> {
        let (Some(vertex), Some(fragment)) = (&self.vertex, &self.fragment) else {
            return Err(Diagnostic::error(Code::BadDraw, "only a program with both stages can draw").into());
        };
        let rebuild = || -> Result<Program, Fault> {
            let mut gpu = Gpu::new(recording);
            gpu.obey(&recording.words)?;
            let passes = gpu.run_sequencer()?;
            let link = link(&gpu)?;
            rules::geometry(&gpu, &link)?;
            let (vertex, fragment) = (vertex_stage(&gpu, vertex)?, fragment_stage(&gpu, &passes, fragment)?);
            let mut program =
                Program { vertex: Some(vertex), fragment: Some(fragment), link, ..self.clone() };
            program.interfaces.vertex.uniforms.clear();
            program.interfaces.fragment.uniforms.clear();
            Ok(program)
        };
        rebuild().map_err(|fault| {
            Diagnostic::error(Code::Simulation, format!("the words cannot draw: {fault}")).into()
        })
    }
}

fn link(gpu: &Gpu) -> Result<Vec<[u32; 2]>, Fault> {
    let count = (gpu.register(register::LINK_SETUP)? >> 5 & 31) + 1;
    let word = |index| gpu.register(register::LINK_CODE + index);
    (0..count).map(|index| Ok([word(2 * index)?, word(2 * index + 1)?])).collect()
}

fn vertex_stage(gpu: &Gpu, named: &VertexProgram) -> Result<VertexProgram, Fault> {
    let io = gpu.register(register::VERTEX_IO)?;
    let export_mask = io as u16;
    if let Some(lost) = named.attributes.iter().find(|attribute| io >> 16 >> attribute.slot & 1 == 0) {
        return Err(format!(
            "register {:#x} does not enable attribute slot {}",
            register::VERTEX_IO,
            lost.slot
        ));
    }
    let code = gpu.vertex_code()?;
    let constants = gpu.constants().map(|(index, bits)| ConstantLoad {
        slot: (index / 4) as u8,
        component: (index % 4) as u8,
        source: LoadSource::Bits(bits),
    });
    Ok(VertexProgram {
        lines: if code == named.code { named.lines.clone() } else { Vec::new() },
        code,
        constants: constants.collect(),
        export_mask,
        point_size_export: named
            .point_size_export
            .map(|_| rules::point_size(gpu, export_mask))
            .transpose()?,
        variables: Default::default(),
        ..named.clone()
    })
}

fn fragment_stage(gpu: &Gpu, loaded: &[Loaded], named: &FragmentProgram) -> Result<FragmentProgram, Fault> {
    let loads = |pass: &Loaded| -> Vec<UniformLoad> {
        let load = |(register, bits): (u8, Option<u32>)| {
            Some(UniformLoad { register, part: Part::Fp20, source: LoadSource::Bits(bits? & 0xf_ffff) })
        };
        (0..).zip(pass.uniforms).filter_map(load).collect()
    };
    let is_alone = loaded.len() == 1;
    let passes = loaded.iter().map(|pass| Pass {
        code: pass.block.clone(),
        reloads: if is_alone { Vec::new() } else { loads(pass) },
    });
    let passes: Vec<Pass> = passes.collect();
    let is_same = passes.iter().map(|pass| &pass.code).eq(named.passes.iter().map(|pass| &pass.code));
    Ok(FragmentProgram {
        spill_slots: rules::sequencer(gpu, &passes)?,
        discards: rules::writes_late(gpu)?,
        reads_destination: true,
        uniforms: if is_alone { loads(&loaded[0]) } else { Vec::new() },
        lines: if is_same { named.lines.clone() } else { Vec::new() },
        passes,
        variables: Default::default(),
        ..named.clone()
    })
}
