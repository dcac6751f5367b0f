//! Pictures of a variable, and of how far the machine code is from f32.

use std::rc::Rc;

use super::replay::{Number, Replay};
use super::{Debugger, refusal};
use crate::formats::draw::{Image, UNDEFINED_COLOR};
use crate::model::diagnostic::Error;
use crate::model::variables::Event;

/// The most names that a message lists.
const MOST_NAMES: usize = 24;

/// What [`Debugger::show`] draws.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// A variable or input of the fragment shader, by its name in a trace. It is drawn with the last value that it
    /// got. Without one, the colour is.
    pub variable: Option<String>,
    /// Only a value that this line gave it counts.
    pub line: Option<u32>,
    /// Draws the distance from the f32 reference in place of the value.
    pub error: bool,
    /// The numbers that black and white stand for. The default is 0 to 1, or 0 to 1/16 for a distance.
    pub range: Option<[f32; 2]>,
}

impl Debugger<'_> {
    /// The picture of a view, and the least and the greatest number in it.
    ///
    /// A scalar is grey, and the first three components of anything else are red, green and blue. The distance of a
    /// fourth is added as grey. A pixel at which the variable gets no value is transparent, and one at which it is
    /// undefined has the mark of undefined pixels.
    pub fn show(&self, view: &View) -> Result<(Image, Option<[f32; 2]>), Error> {
        self.require_variables(&self.fragment)?;
        let [low, high] = view.range.unwrap_or([0.0, if view.error { 1.0 / 16.0 } else { 1.0 }]);
        if low == high || !(high - low).is_finite() {
            return Err(refusal("the range of a picture needs two different numbers").into());
        }
        let writes = self.writes_of(view)?;
        let [width, height] = self.draw.size;
        let (mut pixels, mut found) = (vec![[0; 4]; self.visits.len()], None::<[f32; 2]>);
        let mut last: Option<(&Rc<_>, Replay<4>)> = None;
        let corners = (0..height).step_by(2).flat_map(|row| (0..width).step_by(2).map(move |x| (x, row)));
        for (lane, x, row) in
            corners.flat_map(|(x, row)| (0..4).map(move |lane| (lane, x + lane % 2, row + lane / 2)))
        {
            let Some(visit) = (x < width && row < height).then(|| self.visit(x, row)).flatten() else {
                continue;
            };
            let replay = match last.take().filter(|last| Rc::ptr_eq(last.0, &visit.quad)) {
                Some(same) => &last.insert(same).1,
                None => &last.insert((&visit.quad, self.replay_quad(&visit.quad)?)).1,
            };
            let numbers = match &view.variable {
                Some(name) => self.last_value(replay, lane as usize, name, &writes),
                None => visit.is_stored.then(|| self.stored_color(replay, lane as usize, x, row).into()),
            };
            let Some(numbers) = numbers else { continue };
            let value = |it: &Number| if view.error { (it.machine - it.reference).abs() } else { it.machine };
            let values: Vec<f32> = numbers.iter().take(if view.error { 4 } else { 3 }).map(value).collect();
            for &value in values.iter().filter(|value| !value.is_nan()) {
                found = Some(found.map_or([value; 2], |[least, most]| [least.min(value), most.max(value)]));
            }
            let byte = |channel: usize| {
                let own = values.get(if values.len() == 1 { 0 } else { channel }).copied().unwrap_or(low);
                ((values.get(3).map_or(own, |&fourth| own.max(fourth)) - low) / (high - low) * 255.0).round()
                    as u8
            };
            pixels[self.draw.window_row(row) as usize * width as usize + x as usize] =
                if values.iter().any(|it| it.is_nan()) {
                    UNDEFINED_COLOR
                } else {
                    [byte(0), byte(1), byte(2), 255]
                };
        }
        Ok((Image::new(width, height, pixels).expect("the size was checked"), found))
    }

    /// For each event, whether it is a write that `view` asks for. Fails if the view names nothing.
    fn writes_of(&self, view: &View) -> Result<Vec<bool>, Error> {
        let (Some(wanted), source) = (&view.variable, &self.fragment.source) else { return Ok(Vec::new()) };
        let names: Vec<_> =
            source.variables.events.iter().map(|event| self.fragment.name(&event.action)).collect();
        let is_wanted = |(name, event): (&Option<String>, &Event)| {
            let line = self.program.sources.site(event.origin).map(|site| site.line);
            name.as_ref() == Some(wanted) && view.line.is_none_or(|wanted| line == Some(wanted))
        };
        let writes: Vec<bool> = names.iter().zip(&source.variables.events).map(is_wanted).collect();
        let inputs = || source.inputs().map(|input| &source.interface.inputs[input.0 as usize].name);
        let mut known: Vec<&String> = names.iter().flatten().chain(inputs()).collect();
        if writes.contains(&true) || view.line.is_none() && inputs().any(|name| name == wanted) {
            return Ok(writes);
        }
        known.sort();
        known.dedup();
        let list: Vec<String> = known.iter().take(MOST_NAMES).map(|name| format!("`{name}`")).collect();
        let place = view.line.map_or(String::new(), |line| format!(" at line {line}"));
        let error = refusal(format!("the fragment shader gives no value to `{wanted}`{place}"));
        Err(error
            .note(format!(
                "it has {}{}",
                list.join(", "),
                if known.len() > MOST_NAMES { " and more" } else { "" }
            ))
            .into())
    }

    fn last_value(
        &self,
        replay: &Replay<4>,
        lane: usize,
        name: &str,
        writes: &[bool],
    ) -> Option<Vec<Number>> {
        if writes.contains(&true) {
            return replay
                .events(lane)
                .into_iter()
                .rfind(|event| writes[event.0])
                .map(|event| event.1.to_vec());
        }
        let is_it = |input: &(u32, _)| self.fragment.source.interface.inputs[input.0 as usize].name == name;
        self.fragment.inputs(replay, lane).into_iter().find(is_it).map(|input| input.1)
    }

    /// The shader's colour as its target takes it. Unless it is blended, the machine's is what the code stored.
    fn stored_color(&self, replay: &Replay<4>, lane: usize, x: u32, row: u32) -> [Number; 4] {
        let Some(stage) = &self.program.fragment else { return [Number::UNKNOWN; 4] };
        let is_float = stage.surfaces[usize::from(self.draw.output)].format.is_float();
        let taken = |number: f32| if is_float { number } else { number.clamp(0.0, 1.0) };
        let mut color = self.color(replay, lane).map(|number| Number::from_fn(|side| taken(side(&number))));
        match self.scene.target.color(self.draw.output, x, row) {
            Ok(_) if stage.reads_destination || is_float => {}
            stored => {
                (0..4).for_each(|i| color[i].machine = stored.as_ref().map_or(f32::NAN, |stored| stored[i]))
            }
        }
        color
    }
}
