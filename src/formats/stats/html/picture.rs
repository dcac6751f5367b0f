//! The picture of a draw on the page, with the trace of each pixel as data for the script.
//!
//! Pixels differ mostly in their numbers. So the steps, and each sequence of them, are stored once as JSON, and a
//! pixel is the index of its sequence followed by its numbers, as binary words.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rustc_hash::FxHashMap;
use serde_json::json;

use crate::formats::trace::{Step, Trace};
use crate::model::diagnostic::Error;

/// The most pixels that are traced, and the most bytes of their traces. Past either, a grid of pixels is.
const MAX_PIXELS: usize = 1 << 16;
const MAX_BYTES: usize = 24 << 20;
/// The size of a trace is first judged by this many pixels along each side.
const SAMPLES: u32 = 8;

/// Texts that are each kept once.
#[derive(Default)]
struct Pool {
    numbers: FxHashMap<String, u32>,
    /// The texts, with commas between them.
    list: String,
}

impl Pool {
    fn number(&mut self, text: String) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(text).or_insert_with_key(|text| {
            self.list.extend([if next == 0 { "" } else { "," }, text]);
            next
        })
    }
}

#[derive(Default)]
struct Traces {
    steps: Pool,
    sequences: Pool,
    /// For each traced pixel, where its record starts in `records`.
    starts: Vec<u32>,
    records: Vec<u32>,
    known: FxHashMap<Vec<u32>, u32>,
}

impl Traces {
    fn add(&mut self, mut trace: Trace) {
        let mut record = vec![0];
        let colors = [trace.result, trace.reference].into_iter().flat_map(|it| it.unwrap_or([f32::NAN; 4]));
        record.extend(colors.map(f32::to_bits));
        let mut number = |step: &mut Step| {
            let numbers = [&mut step.machine, &mut step.reference].map(std::mem::take);
            record.extend(numbers.iter().flatten().map(|number| number.to_bits()));
            self.steps.number(
                serde_json::to_string(&(&*step, numbers.map(|it| it.len()))).expect("it is plain data"),
            )
        };
        let steps: Vec<u32> = trace.steps.iter_mut().map(&mut number).collect();
        let sequence = (trace.outcome, trace.explanation, trace.first_parting, steps);
        record[0] = self.sequences.number(serde_json::to_string(&sequence).expect("it is plain data"));
        let start = *self.known.entry(record).or_insert_with_key(|record| {
            self.records.extend(record);
            (self.records.len() - record.len()) as u32
        });
        self.starts.push(start);
    }

    fn bytes(&self) -> usize {
        4 * (self.starts.len() + self.records.len()) + self.steps.list.len() + self.sequences.list.len()
    }
}

/// The traces of every `stride`th pixel each way, with the least stride that keeps them within `max_bytes`.
fn collect(
    [width, height]: [u32; 2],
    max_bytes: usize,
    trace: impl Fn(u32, u32) -> Result<Trace, Error>,
) -> Result<(u32, Traces), Error> {
    let grid = |stride: u32| {
        (0..height)
            .step_by(stride as usize)
            .flat_map(move |y| (0..width).step_by(stride as usize).map(move |x| (x, y)))
    };
    let mut sample = Traces::default();
    for (x, y) in grid(width.max(height).div_ceil(SAMPLES)) {
        sample.add(trace(x, y)?);
    }
    let pixels = MAX_PIXELS.min(max_bytes / (4 * sample.records.len() / sample.starts.len() + 4)).max(1);
    let count = |stride: u32| width.div_ceil(stride) as usize * height.div_ceil(stride) as usize;
    let mut stride = (1..).find(|&stride| count(stride) <= pixels).expect("a wide stride leaves one pixel");
    'stride: loop {
        let mut traces = Traces::default();
        for (x, y) in grid(stride) {
            traces.add(trace(x, y)?);
            if traces.bytes() > max_bytes && count(stride) > 1 {
                stride *= 2;
                continue 'stride;
            }
        }
        return Ok((stride, traces));
    }
}

/// The markup of a picture, which is a PNG file of this size. `trace` counts pixels from the top left.
pub(super) fn markup(
    png: &[u8],
    size: [u32; 2],
    trace: impl Fn(u32, u32) -> Result<Trace, Error>,
) -> Result<String, Error> {
    let (stride, traces) = collect(size, MAX_BYTES, trace)?;
    let words: Vec<u8> =
        traces.starts.iter().chain(&traces.records).flat_map(|word| word.to_le_bytes()).collect();
    let head =
        json!({"size": size, "stride": stride, "traced": traces.starts.len(), "words": BASE64.encode(words)});
    // In JSON a `<` can only be part of a string. Escaped, it cannot end the element.
    let data =
        format!("[{head},[{}],[{}]]", traces.steps.list, traces.sequences.list).replace('<', "\\u003c");
    let mut hint = "Click a pixel, or use the arrow keys, to see its trace.".to_owned();
    if stride > 1 {
        let _ = write!(
            hint,
            " To keep the page small it has one pixel in {stride} each way; ar20c debug traces any."
        );
    }
    Ok(format!(
        "<div class=\"pixels\">\n<figure><span class=\"frame\">\
         <img tabindex=\"0\" alt=\"The picture of the draw\" src=\"data:image/png;base64,{}\">\
         <span class=\"cursor\" hidden></span></span><figcaption>{hint}</figcaption></figure>\n\
         <div class=\"trace\" aria-live=\"polite\"></div>\n\
         <script type=\"application/json\">{data}</script>\n</div>\n",
        BASE64.encode(png),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_pixels_are_stored_once_and_a_large_picture_gets_a_grid() {
        let of =
            |x: u32, y: u32| Ok(Trace { result: Some([x as f32, y as f32, 0.0, 1.0]), ..Trace::default() });
        let (stride, flat) = collect([20, 10], 2000, |_, _| of(0, 0)).unwrap();
        assert_eq!((stride, flat.starts.len(), flat.records.len()), (1, 200, 9));
        let (stride, varied) = collect([20, 10], 2000, of).unwrap();
        assert!(stride > 1 && varied.bytes() <= 2000);
        assert_eq!(f32::from_bits(varied.records[varied.starts[1] as usize + 1]), stride as f32);
    }
}
