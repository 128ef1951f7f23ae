//! Inversion: fitting the model to the speaker, choosing the cues, and solving.

mod families;
mod trajectory;

use std::sync::Arc;

pub use families::Family;
pub use trajectory::Trajectory;

use crate::acoustics::FORMANTS;
use crate::analysis::{Frame, STEP_S};
use crate::codebook::Codebook;
use crate::cues::{self, Context, Cue, Cues, MeasuredSensors, PhoneTable, Predictor, SpectralMap};
use crate::error::{Result, ensure};
use crate::model::Sensors;
use crate::predictor::Foreign;
use crate::solver::{Solver, Timing};
use crate::speaker::{Speaker, Statistics, VoiceSample, doubt};
use crate::tuning::TUNED;
use crate::{Note, Tokens, Utterance};

/// A frame whose formants count for less than this is marked as bridged.
const BRIDGED_TRUST: f32 = 0.2;

/// How to invert.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// Which of the built-in cues to use.
    pub cues: Cues,
    /// Fit the formants closely, at the price of less probable shapes.
    pub trust_formants: bool,
    /// What each phone label asks of the tract.
    pub phones: PhoneTable,
    /// A spectral map in place of the codebook's own or the built-in one.
    pub spectral_map: Option<SpectralMap>,
    /// Predictors to use beside the spectral map.
    pub predictors: Vec<Arc<dyn Predictor>>,
}

/// Inverts any number of utterances with one codebook, from any number of threads.
#[derive(Debug, Clone, Copy)]
pub struct Inverter<'a> {
    codebook: &'a Codebook,
    settings: &'a Settings,
}

/// What running speech and tokens both have.
struct Measurements<'a> {
    frames: &'a [Frame],
    /// How far each frame's formants are the oral tract's, from 0 to 1.
    formant_trust: &'a [f32],
    sensors_mm: Option<&'a [Sensors]>,
    /// What the flaws of each frame's sound add to its bands. Empty without sound.
    doubt: &'a [f32],
    /// How far each frame lies within speech. Empty for tokens.
    speaking: &'a [f32],
}

impl<'a> Inverter<'a> {
    /// An inverter with this codebook and these settings.
    pub fn new(codebook: &'a Codebook, settings: &'a Settings) -> Self {
        Self { codebook, settings }
    }

    /// Checksums of the codebook and of the spectral cue, by which a paper can name them.
    pub fn checksums(&self) -> serde_json::Value {
        let cue = self.settings.cues.spectrum.then(|| self.spectral_map().checksum());
        serde_json::json!({"codebook": self.codebook.checksum(), "spectral_cue": cue})
    }

    /// Inverts an utterance of one speaker, fitting a generic codebook to its speaker.
    pub fn invert(&self, utterance: &Utterance) -> Result<Trajectory> {
        self.invert_with(utterance, None, &[])
    }

    /// The same with cues of your own, or for a [speaker](Codebook::speaker) known from more speech.
    pub fn invert_with(
        &self,
        utterance: &Utterance,
        speaker: Option<&Speaker>,
        own_cues: &[&dyn Cue],
    ) -> Result<Trajectory> {
        let (tracks, chosen, statistics) = (&utterance.tracks, self.settings.cues, &Statistics::of(utterance)?);
        ensure!((tracks.step_s - STEP_S).abs() < 1e-9, "inversion needs frames {STEP_S} s apart");
        let speaker = &self.speaker(speaker, &statistics.voice)?;
        let measured = Measurements {
            frames: &tracks.frames,
            formant_trust: &statistics.activity.formant_trust,
            sensors_mm: utterance.sensors_mm(),
            doubt: &doubt::doubt(tracks),
            speaking: &statistics.activity.speaking,
        };
        let context = Context { utterance, statistics, speaker };
        let foreign = Foreign::new(&context);
        let predicted = self.predicted(context, foreign.as_ref())?;
        let read = chosen.phones.then(|| utterance.read_phones(&self.settings.phones)).flatten();
        let phones = read.as_ref().map(|(labels, reading)| cues::Phones::new(reading, labels, tracks));
        let has_levels = tracks.frames.iter().any(|frame| frame.level_db.is_finite());
        let level = (chosen.level && has_levels).then_some(cues::Level { frames: &tracks.frames, statistics });

        let by_phone = |frame: usize| phones.as_ref().map_or(1.0, |phones| phones.formant_weight(frame));
        let trust: Vec<f32> = (0..).zip(measured.formant_trust).map(|(frame, trust)| trust * by_phone(frame)).collect();
        let timing = Timing::running();
        let share = if predicted.is_empty() { TUNED.running_variance_share } else { TUNED.rivalled_variance_share };
        let mut formants = self.formants(&tracks.frames, &trust, share, timing);
        if let Some(formants) = &mut formants {
            // The speaker's own network says all that their formant map does, and the two would count it twice.
            formants.map.take_if(|_| self.hears_as_own(utterance));
        }
        // Those that know the gestures come first, so that the level's and the formants' guesses can give way.
        let others: Vec<&dyn Cue> =
            erased(&predicted).chain(erased(&phones)).chain(own_cues.iter().copied()).chain(erased(&level)).collect();
        let mut trajectory = self.solve(speaker, &measured, formants, &others, timing)?;
        let used = [
            (chosen.formants && tracks.frames.iter().any(|frame| frame.has_formants()), "the formants"),
            (level.is_some(), "the level"),
            (self.hears_spectrum(utterance), "the spectrum"),
            (self.hears_spectrum(utterance) && !tracks.hidden.is_empty(), "a pretrained speech encoder"),
            (phones.is_some(), "the phone labels"),
            (chosen.sensors, "measured sensors"),
            (foreign.is_some(), "another system's estimates"),
            (!own_cues.is_empty() || !self.settings.predictors.is_empty(), "a program's own cues"),
        ];
        trajectory.cues.extend(used.into_iter().filter_map(|(is_used, name)| is_used.then_some(name)));
        trajectory.notes.extend(read.iter().flat_map(|(_, reading)| reading.notes()));
        let lacks_encoder =
            self.hears_spectrum(utterance) && tracks.hidden.is_empty() && self.spectral_map().has_own_head();
        trajectory.notes.extend(lacks_encoder.then_some(Note::EncoderUnused));
        trajectory.notes.extend(doubt::warning(tracks, measured.doubt).filter(|_| !chosen.sensors));
        Ok(trajectory)
    }

    /// Finds a shape for each token, from its formants and any chosen sensors.
    pub fn invert_tokens(&self, tokens: &Tokens, speaker: Option<&Speaker>) -> Result<Trajectory> {
        let (speaker, formant_trust) =
            (self.speaker(speaker, &VoiceSample::of_tokens(tokens))?, &tokens.formant_trust());
        let measured = Measurements {
            frames: &tokens.frames,
            formant_trust,
            sensors_mm: tokens.sensors_mm.as_deref(),
            doubt: &[],
            speaking: &[],
        };
        let formants = self.formants(&tokens.frames, formant_trust, [1.0; FORMANTS], Timing::UNRELATED);
        self.solve(&speaker, &measured, formants, &[], Timing::UNRELATED)
    }

    fn speaker(&self, known: Option<&Speaker>, sample: &VoiceSample) -> Result<Speaker> {
        let Some(known) = known else { return Ok(self.codebook.speaker(sample)) };
        ensure!(known.model_id == self.codebook.template.model_id, "the speaker was fitted with another codebook");
        Ok(known.clone())
    }

    fn spectral_map(&self) -> &'a SpectralMap {
        self.settings.spectral_map.as_ref().or(self.codebook.spectral_map()).unwrap_or_else(|| SpectralMap::built_in())
    }

    fn hears_spectrum(&self, utterance: &Utterance) -> bool {
        self.settings.cues.spectrum && !utterance.tracks.spectrum.is_empty()
    }

    /// Whether a network that was fitted to this speaker listens.
    fn hears_as_own(&self, utterance: &Utterance) -> bool {
        let map = self.spectral_map();
        self.hears_spectrum(utterance)
            && (map.small.is_own() || (map.has_own_head() && !utterance.tracks.hidden.is_empty()))
    }

    fn looseness(&self) -> f32 {
        if self.settings.trust_formants { TUNED.trusting_looseness } else { 1.0 }
    }

    fn predicted(&self, context: Context<'a>, foreign: Option<&'a Foreign>) -> Result<Vec<cues::Predicted<'a>>> {
        let own = self.settings.predictors.iter().map(Arc::as_ref);
        ensure!(
            context.utterance.waveform().is_some() || !own.clone().any(Predictor::needs_waveform),
            "a predictor needs the waveform; analyse a recording with `keep_waveform`"
        );
        let hears_spectrum = self.hears_spectrum(context.utterance);
        let built_in = hears_spectrum.then(|| self.spectral_map() as &dyn Predictor);
        let weight = TUNED.frame_weight * TUNED.prediction_weight * self.looseness();
        Ok(built_in
            .into_iter()
            .chain(foreign.map(|foreign| foreign as _))
            .chain(own)
            .map(|predictor| cues::Predicted { predictor, context, weight })
            .collect())
    }

    fn formants(
        &self,
        frames: &'a [Frame],
        weights: &'a [f32],
        variance_share: [f32; FORMANTS],
        timing: Timing,
    ) -> Option<cues::Formants<'a>> {
        self.settings.cues.formants.then(|| cues::Formants {
            frames,
            weights,
            variance_share: variance_share.map(|share| share * self.looseness().powi(2)),
            map: self.codebook.calibration.formant_map.as_ref(),
            frame_weight: timing.frame_weight,
        })
    }

    fn sensors(&self, measured: &Measurements<'a>) -> Result<Option<MeasuredSensors<'a>>> {
        let measured_mm = measured.sensors_mm.filter(|_| self.settings.cues.sensors);
        ensure!(
            measured_mm.is_some() || !self.settings.cues.sensors,
            "the sensors cue needs measured sensors, and none were found"
        );
        Ok(measured_mm.map(|measured_mm| {
            let rest_mm = || cues::resting_sensors_mm(measured_mm, measured.formant_trust);
            MeasuredSensors { measured_mm, rest_mm: (!self.codebook.is_calibrated()).then(rest_mm) }
        }))
    }

    fn solve(
        &self,
        speaker: &Speaker,
        measured: &Measurements,
        formants: Option<cues::Formants>,
        others: &[&dyn Cue],
        timing: Timing,
    ) -> Result<Trajectory> {
        let (sensors, frames) = (self.sensors(measured)?, measured.frames.len());
        let all: Vec<&dyn Cue> = others.iter().copied().chain(erased(&formants)).chain(erased(&sensors)).collect();
        let Speaker { tract, log_formant_shift, .. } = speaker;
        let solver = Solver { tract, entries: &self.codebook.entries, log_formant_shift: *log_formant_shift, timing };
        let mut estimate = solver.estimate(&all, frames)?;
        ensure!(estimate.has_evidence, "none of the chosen cues says anything about this input"; "choose those that it has with {}", Cues);
        if sensors.is_none() {
            let at = |values: &[f32], frame: usize, otherwise: f32| values.get(frame).copied().unwrap_or(otherwise);
            estimate.allow_for_shared_errors(tract.model(), |frame| {
                (at(measured.speaking, frame, 1.0), at(measured.doubt, frame, 0.0))
            });
        }
        let is_bridged = |frame: usize| {
            formants.as_ref().is_none_or(|formants| formants.weights[frame] < BRIDGED_TRUST)
                && sensors.as_ref().is_none_or(|sensors| !sensors.measured_mm[frame].iter().any(|mm| mm.is_finite()))
        };
        let (speaker, bridged) = (speaker.clone(), (0..frames).map(is_bridged).collect());
        Ok(Trajectory {
            speaker,
            shapes: estimate.shapes,
            sd: estimate.sd,
            bridged,
            notes: Vec::new(),
            cues: Vec::new(),
        })
    }
}

fn erased<'a, C: Cue + 'a>(cues: impl IntoIterator<Item = &'a C>) -> impl Iterator<Item = &'a dyn Cue> {
    cues.into_iter().map(|cue| cue as &dyn Cue)
}
