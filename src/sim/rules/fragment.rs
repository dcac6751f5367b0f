//! The rules of a fragment program as a whole: its passes, uniforms, loads, fetches and stores.

use super::timing::{Round, writes};
use crate::isa::block::{Block, Exec};
use crate::isa::fragment::{Dw, Pair, Pseq, Register, SAMPLERS, UNIFORMS};
use crate::isa::number::Part;
use crate::model::format::{Channels, SamplerFormat};
use crate::model::interface::Interfaces;
use crate::model::program::{FragmentProgram, LoadSource, UniformLoad};
use crate::sim::fault::{Fault, Place, require};

pub(super) fn check(stage: &FragmentProgram, interfaces: &Interfaces) -> Result<Vec<Block>, Fault> {
    let passes = decode(stage)?;
    let mut packets = passes.iter().flat_map(|block| &block.packets);
    let has_derivatives = packets.any(|packet| writes(packet, Register::uniform(0)));
    check_tables(stage, interfaces)?;
    let mut stores = Stores::default();
    for (pass, block) in (0..).zip(&passes) {
        for execs in block.rounds() {
            let round = Round { block, pass, execs: execs.clone(), has_derivatives };
            round.check()?;
            let execs = execs.map(|e| (&block.execs[e], Place::Exec { pass, exec: e as u8 }));
            for (exec, place) in execs.clone() {
                check_words(exec, stage, place)?;
                check_formats(exec, stage, interfaces, place)?;
                stores.load(exec.pseq, place)?;
            }
            stores.kills += round.packets().filter(|(_, packet)| writes(packet, Register::KILL)).count();
            for (exec, place) in execs {
                stores.store(exec.dw, stage, place)?;
            }
        }
    }
    Ok(passes)
}

fn decode(stage: &FragmentProgram) -> Result<Vec<Block>, Fault> {
    let rule = |holds, rule| require(holds, Place::Program, rule);
    let count = stage.passes.len();
    rule((1..usize::from(u16::MAX)).contains(&count), "a fragment program has 1 to 65534 passes")?;
    let mut passes: Vec<Block> = Vec::with_capacity(count);
    for (index, pass) in stage.passes.iter().enumerate() {
        let block = Block::decode(&pass.code)
            .map_err(|error| Fault::new(Place::Program, format!("pass {index}: {error}")))?;
        rule(block.execs.len() % usize::from(block.rows) == 0, "the EXECs must be a multiple of the rows")?;
        rule(passes.first().is_none_or(|first| first.rows == block.rows), "all passes have the same rows")?;
        rule(count == 1 || block.resets_counters, "each of several passes resets the upload counters")?;
        rule(count > 1 || pass.reloads.is_empty(), "a program of one pass has no reloads")?;
        passes.push(block);
    }
    Ok(passes)
}

fn check_tables(stage: &FragmentProgram, interfaces: &Interfaces) -> Result<(), Fault> {
    let rule = |holds, rule| require(holds, Place::Program, rule);
    rule(stage.samplers.len() <= SAMPLERS, "there are 16 texture units")?;
    let declared = |&sampler: &u32| (sampler as usize) < interfaces.fragment.samplers.len();
    rule(stage.samplers.iter().all(declared), "a texture unit is not among the samplers")?;
    for loads in stage.passes.iter().map(|pass| &pass.reloads).chain([&stage.uniforms]) {
        let mut filled = [0; UNIFORMS];
        for &UniformLoad { register, part, source } in loads {
            rule(usize::from(register) < UNIFORMS, "there are 32 uniform registers")?;
            let halves = &mut filled[usize::from(register)];
            rule(*halves & part.halves() == 0, "a uniform register is loaded twice")?;
            *halves |= part.halves();
            let width = if part == Part::Fp20 { 20 } else { 10 };
            let too_wide = matches!(source, LoadSource::Bits(bits) if bits >> width != 0);
            rule(!too_wide, "a literal is too wide for its uniform register")?;
        }
    }
    Ok(())
}

fn check_words(exec: &Exec, stage: &FragmentProgram, place: Place) -> Result<(), Fault> {
    let rule = |holds, rule| require(holds, place, rule);
    let stray = exec.mfu.unknown | exec.alu.unknown | exec.complement | exec.tex.map_or(0, |tex| tex.unknown);
    rule(stray == 0, "bits with no known meaning are set")?;
    rule(!matches!(exec.pseq, Pseq::Unknown(_)), "the load is not a known one")?;
    rule(!matches!(exec.dw, Dw::Unknown(_)), "the store is not a known one")?;
    if let Some(tex) = exec.tex {
        rule(usize::from(tex.sampler) < stage.samplers.len(), "the texture unit has no sampler")?;
        rule(!(tex.bias && tex.level), "a fetch has both a bias and an explicit level")?;
        rule(!tex.level || tex.coordinates == Pair::M01, "an explicit level must be in m3")?;
    }
    let loads_color = matches!(exec.pseq, Pseq::Color { .. } | Pseq::Raw { .. });
    rule(!loads_color || stage.reads_destination, "the program does not declare that it loads the colour")?;

    // The driver allocates whole lines of four slots.
    let loaded_line = match exec.pseq {
        Pseq::Spill { slot, .. } => Some(slot / 4),
        Pseq::SpillRow { line, .. } => Some(line),
        _ => None,
    };
    let stored_line = match exec.dw {
        Dw::Spill { slot, .. } => Some(slot / 4),
        Dw::SpillRow { line, .. } => Some(line),
        _ => None,
    };
    let allocated = |line| u32::from(line) < stage.spill_slots.div_ceil(4);
    rule(loaded_line.max(stored_line).is_none_or(allocated), "the spill slot is beyond the declared ones")
}

/// The words name no format, so each must suit the one that the program declares.
fn check_formats(
    exec: &Exec,
    stage: &FragmentProgram,
    interfaces: &Interfaces,
    place: Place,
) -> Result<(), Fault> {
    let rule = |holds, rule| require(holds, place, rule);
    let fits = |channels: Channels, pair| channels.registers() == 2 || pair == Pair::M01;
    let surface = |target: u8| stage.surfaces[usize::from(target)];
    if let Some(tex) = exec.tex {
        let format =
            interfaces.fragment.samplers[stage.samplers[usize::from(tex.sampler)] as usize].view.format;
        rule(
            !tex.second_half || format == SamplerFormat::HalfFloat,
            "only a `half_float` texel has a second half",
        )?;
        rule(fits(format.channels(tex.second_half), tex.result), "a packed texel must go to m0")?;
    }
    match exec.pseq {
        Pseq::Color { target, pair: Pair::M23, .. } => {
            rule(!surface(target).format.is_float(), "a colour of floats must be loaded into m0")?;
        }
        Pseq::Raw { target, .. } => {
            rule(!surface(target).format.is_float(), "floats have no logic operations")?
        }
        _ => {}
    }
    match exec.dw {
        Dw::Color { target, pair } => {
            rule(fits(surface(target).format.channels(), pair), "more than two floats must be stored from m0")
        }
        Dw::LogicOp { target } => {
            rule(surface(target).logic_op.is_some(), "the program declares no logic operation for the target")
        }
        _ => Ok(()),
    }
}

/// The order of kills and of the loads and stores of pixels.
#[derive(Default)]
struct Stores {
    /// The packets so far that can kill.
    kills: usize,
    /// How many of those came before the stores that `discard` governs.
    discards: Option<usize>,
    has_color: bool,
    /// One bit for each colour output that is stored.
    targets: u8,
    /// Whether the depth, the stencil and the coverage are stored.
    late: [bool; 3],
}

impl Stores {
    fn load(&self, pseq: Pseq, place: Place) -> Result<(), Fault> {
        let stale = match pseq {
            Pseq::Color { target, .. } | Pseq::Raw { target, .. } => self.targets >> target & 1 != 0,
            _ => false,
        };
        require(!stale, place, "the colour is loaded after a colour store")
    }

    fn store(&mut self, dw: Dw, stage: &FragmentProgram, place: Place) -> Result<(), Fault> {
        let rule = |holds, rule| require(holds, place, rule);
        let surface = match dw {
            Dw::Color { target, .. } | Dw::LogicOp { target } => {
                self.targets |= 1 << target;
                // A later kill only chooses between two colours.
                if std::mem::replace(&mut self.has_color, true) {
                    return Ok(());
                }
                rule(
                    self.kills == 0 || stage.discards || stage.early_tests,
                    "the program does not declare that it discards",
                )?;
                None
            }
            Dw::Depth => Some(0),
            Dw::Stencil(_) => Some(1),
            Dw::Coverage => Some(2),
            _ => return Ok(()),
        };
        if let Some(surface) = surface {
            rule(stage.discards, "only a program that discards stores depth, stencil or coverage")?;
            rule(!std::mem::replace(&mut self.late[surface], true), "the surface is stored twice")?;
        }
        let same_kills = *self.discards.get_or_insert(self.kills) == self.kills;
        rule(same_kills, "depth, stencil, coverage and the first colour are stored after the same kills")
    }
}
