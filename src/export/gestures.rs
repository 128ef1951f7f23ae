//! Gestures as a table, and as a TextGrid.

use std::io::Write;
use std::ops::Range;

use super::shapes::push;
use super::{Columns, Sheet, within};
use crate::formats::textgrid::{self, Interval};
use crate::gestures::{ARTICULATORS, Gesture};
use crate::{Result, Utterance};

/// A row for each of an utterance's gestures.
pub(crate) struct GestureSheet<'a> {
    pub utterance: &'a Utterance,
    pub gestures: &'a [Gesture],
}

impl Sheet for GestureSheet<'_> {
    fn row_count(&self) -> usize {
        self.gestures.len()
    }

    fn block(&self, rows: Range<usize>) -> Columns {
        let (mut columns, rows) = (Columns::default(), &self.gestures[within(rows, self.row_count())]);
        if let Some(speaker) = self.utterance.speaker() {
            columns.push_texts("speaker", vec![speaker.to_owned(); rows.len()]);
        }
        columns.push_texts("articulator", rows.iter().map(|row| row.articulator.into()).collect());
        if let Some(labels) = &self.utterance.labels {
            let text = |label: Option<&Interval>| label.map_or_else(String::new, |label| label.text.clone());
            let middle_s = |row: &Gesture| row.phone.as_ref().map_or(row.maximum_s, Interval::middle_s);
            columns.push_texts("phone", rows.iter().map(|row| text(row.phone.as_ref())).collect());
            columns.push_texts("word", rows.iter().map(|row| text(labels.word_at(middle_s(row)))).collect());
        }
        for (index, name) in Gesture::LANDMARKS.into_iter().enumerate() {
            columns.push_numbers(format!("{name}_s"), rows.iter().map(|row| row.landmarks_s()[index]).collect(), 4);
        }
        for (index, prefix) in ["", "opening_"].into_iter().enumerate() {
            let movements: Vec<_> = rows.iter().map(|row| [row.closing, row.opening][index]).collect();
            push(&mut columns, format!("{prefix}amplitude_mm"), &movements, 2, |own| own.amplitude_mm);
            push(&mut columns, format!("{prefix}peak_velocity_mm_s"), &movements, 1, |own| own.peak_velocity_mm_s);
            push(&mut columns, format!("{prefix}stiffness_per_s"), &movements, 2, |own| {
                own.peak_velocity_mm_s / own.amplitude_mm
            });
        }
        columns
    }
}

/// A tier for each articulator of each speaker, with three intervals for each gesture.
pub(crate) fn write_gesture_tiers(speakers: &[GestureSheet], out: &mut dyn Write) -> Result<()> {
    let (mut tiers, mut span_s) = (Vec::new(), 0.0..0.0);
    for GestureSheet { utterance, gestures } in speakers {
        let tracks = &utterance.tracks;
        span_s = tracks.start_s.min(span_s.start)..tracks.end_s().max(span_s.end);
        for articulator in ARTICULATORS {
            let parts = gestures.iter().filter(|gesture| gesture.articulator == articulator).flat_map(|gesture| {
                let Gesture { closing, opening, phone, .. } = gesture;
                let phone = phone.as_ref().map_or("", |phone| phone.text.as_str());
                let ends_s = [closing.start_s, closing.end_s, opening.start_s, opening.end_s];
                ["closing", "plateau", "opening"].into_iter().enumerate().map(move |(index, part)| Interval {
                    start_s: ends_s[index],
                    end_s: ends_s[index + 1],
                    text: format!("{part} {phone}").trim().into(),
                })
            });
            let name = utterance.speaker().map_or(articulator.into(), |speaker| format!("{speaker} - {articulator}"));
            tiers.push((name, parts.collect()));
        }
    }
    textgrid::write(out, span_s, &tiers)
}
