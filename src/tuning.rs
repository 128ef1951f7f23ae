//! The inversion's tuned constants.
//!
//! None comes from the literature. Most were chosen on the three folds of speakers left out of the fit, which
//! `training/tune.py` scores and searches. Those to which the folds are blind are our own round figures. The formant
//! tracker's are in `analysis::costs`.

use std::sync::LazyLock;

macro_rules! tuned {
    ($($(#[doc = $doc:literal])+ $name:ident: $kind:ty = $value:expr;)+) => {
        #[cfg_attr(feature = "tuning", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
        pub(crate) struct Tuning {
            $($(#[doc = $doc])+ pub $name: $kind,)+
        }

        impl Default for Tuning {
            fn default() -> Self {
                Self { $($name: $value,)+ }
            }
        }
    };
}

/// Only a build with the `tuning` feature lets the environment change a value.
pub(crate) static TUNED: LazyLock<Tuning> = LazyLock::new(|| {
    #[cfg(feature = "tuning")]
    if let Ok(changes) = std::env::var("ARTINV_TUNING") {
        return serde_json::from_str(&changes).expect("ARTINV_TUNING is a JSON object of tuned constants");
    }
    Tuning::default()
});

/// In a posture, a channel that is left alone.
const FREE: f32 = f32::NAN;

tuned! {
    // The speech.

    /// Added to the detector's log odds, since lost speech is worse than a false alarm.
    speech_bias: f32 = 0.5;
    /// What a start or an end of speech costs, against the sum of the frames' log odds.
    speech_change: f32 = 6.0;
    /// A sound that is not speech is left for the predictors to hear if it is this far below the loud vowels.
    faint_db: f32 = 18.0;
    /// Where every sound is taken for speech, one further below the loud vowels is not.
    speech_range_db: f32 = 33.0;
    /// Nor is sound within this of the noise, unless it is voiced.
    above_noise_db: f32 = 6.0;
    /// A quiet stretch longer than this is a pause, not a stop's closure.
    longest_closure_s: f64 = 0.25;
    /// The articulators are in place this long before the sound starts, and after it ends.
    lead_s: f64 = 0.06;
    /// Further from speech than this, nothing is known of the posture.
    longest_pause_s: f64 = 1.8;
    /// Formants are half believed when their band is this far below the loud vowels'.
    half_trust_db: f32 = -18.0;
    /// An unvoiced frame's formants count for this share of a voiced one's.
    unvoiced_trust: f32 = 0.6;

    // Passages and voices. These were chosen on the training speech, alone and joined in pairs.

    /// What a new passage costs, against the squared distances of the beats from their passages' means.
    passage_price: f64 = 18.0;
    /// What a change of speaker costs within running speech.
    voice_change_nats: f32 = 7.5;
    /// Two voices' log pitches are at least this far apart.
    voice_pitch_gap: f32 = 0.25;
    /// And their log F3 and F4 this far,
    voice_size_gap: f32 = 0.045;
    /// by this many standard errors.
    voice_clearness: f32 = 1.0;
    /// Each has at least this many voiced beats.
    fewest_voice_beats: f32 = 3.0;

    // The speaker.

    /// How the log lengths of the mouth and the pharynx change with overall size.
    growth: [f64; 2] = [0.7, 1.3];
    /// How far those two vary apart from overall size.
    proportion_sd: f64 = 0.03;
    /// How well the pitch tells a speaker's size, and how much size varies without it.
    size_sd: [f64; 2] = [0.07, 0.12];
    /// How far a speaker's habitual posture lies from the model's, in the prior's standard deviations.
    habit_sd: f64 = 0.3;
    /// What is left of each mean log formant that neither size nor posture explains.
    mismatch_sd: [f64; 4] = [0.02, 0.015, 0.015, 0.04];
    /// The vowel space's spread is half believed after this many vowels.
    half_trust_vowels: f64 = 20.0;
    /// It is never believed more than this.
    most_spread_trust: f64 = 0.7;

    // The prior over time, and the bands.

    /// The time constant with which the articulators fall back to rest.
    relaxation_s: f32 = 0.075;
    /// A cue's errors last about three frames, so one frame is worth this share of an independent measurement.
    frame_weight: f32 = 0.3;
    /// Cues err in the same direction for long stretches, which the posterior takes for agreement. So this share of
    /// the prior's variance is mixed back into the stated deviations.
    shared_error_share: f32 = 0.25;
    /// The share that is added at its worst by noise, reverberation, clipping, a second talker and an unfamiliar sound.
    flaw_doubt: [f32; 5] = [0.45, 0.35, 0.45, 1.2, 0.4];
    /// A wrong movement is further from the truth than none, so the shares may add up to more than one, up to this.
    most_doubt: f32 = 1.2;
    /// Speech with more doubt than this is untrustworthy.
    warning_doubt: f32 = 0.2;
    /// What the worst flaw adds to a formant's deviation, as a share of its frequency.
    flawed_formant_sd: f32 = 0.4;

    // Formants.

    /// How far a recovered shape's F1 to F4 may stray from the measured ones, as a share of each. This is the model's
    /// error as much as the measurement's; a closer fit bends the shape away from the truth.
    formant_tolerance: [f32; 4] = [0.07, 0.05, 0.06, 0.2];
    /// Smoothing and the other cues pull a shape off its formants, so running speech holds them more tightly.
    running_variance_share: [f32; 4] = [0.35, 0.55, 0.3, 1.0];
    /// More tightly still against a predictor. This was set by the example recording's formant residual.
    rivalled_variance_share: [f32; 4] = [0.037, 0.23, 0.17, 1.0];
    /// A formant that misses by more than this share is likely another formant, or a nasal pole.
    wrong_formant: f32 = 0.25;
    /// Trusting the formants scales their tolerances by this, and the weight of the predictors, their main rivals.
    trusting_looseness: f32 = 0.15;
    /// A calibrated regression is already shrunk towards the mean, so it gets the weight to hold its own.
    formant_map_weight: f32 = 2.0;

    // Level and hiss. A posture is in standard deviations from rest, for each of `CHANNELS`.

    /// Below this the level is the room's, not the tract's.
    quietest_db: f32 = -32.0;
    /// A frame this much quieter than the vowels is as likely closed as not.
    closed_db: f32 = 13.0;
    /// A frame whose hiss is this much louder than its formant band is as likely a sibilant as not.
    sibilant_hiss_db: f32 = 3.0;
    /// Level says that the tract is narrow, but hardly how narrow.
    level_gap_sd_mm: f32 = 4.5;
    /// Closing raises the tip and the jaw, and narrows the lips.
    closed_posture: [f32; 9] = [FREE, 0.7, FREE, FREE, FREE, FREE, 0.85, -1.0, FREE];
    /// Between phrases the tongue lies forward, and the mouth is nearly shut.
    pause_posture: [f32; 9] = [1.0, 0.5, 1.0, 0.3, 0.7, 0.3, 0.7, -1.0, FREE];
    /// Between /s/ and /ʃ/.
    sibilant_posture: [f32; 9] = [0.7, 0.8, 0.5, 0.0, 0.3, -0.3, 1.5, FREE, FREE];
    /// How far a mouth strays from each of those three.
    level_posture_sd: [f32; 3] = [2.2, 1.6, 1.4];

    /// The share of their weight that those keep where another cue knows the gesture.
    level_beside_gestures: f32 = 0.2;

    // Phone labels.

    /// A frame's support for its label's gesture, which doubles in the middle of the phone.
    label_nats: f32 = 10.0;
    /// Smoothing makes a movement fall short of its target, so the target lies this far beyond the phone's posture.
    posture_overshoot: f32 = 1.35;
    /// How far a mouth strays from a phone's posture.
    phone_posture_sd: f32 = 0.7;
    /// The precision of a label's nasality, and the same for a vowel that is not marked as nasal.
    label_nasal_weight: [f32; 2] = [60.0, 3.0];

    // Predictors.

    /// A prediction is already shrunk towards rest, so it gets the weight to hold its own against the prior.
    prediction_weight: f32 = 2.0;
    /// The network learns how far it strays from its teacher. This is how far the teacher strays from the truth.
    teacher_variance: f32 = 0.2;
    /// A mouth shrinks by this power of the rise in the formants.
    mouth_power: f32 = -0.7;
    /// The best estimate of a movement is smaller than the movement. This brings it back towards its natural size.
    movement_gain: f32 = 1.27;
    /// The same for a speaker's own network, which shrinks less.
    own_movement_gain: f32 = 1.05;
    /// How much more the encoder's head counts than the small network, for the channels.
    head_odds: f32 = 5.0;
    /// The same for the gestures and features.
    head_class_odds: f32 = 4.0;
    /// How much more a speaker's own network counts than one for anybody.
    own_network_odds: f32 = 4.0;
    /// The ridge of a speaker's correction to the head, against the mean squared length of its terms.
    correction_ridge: f32 = 0.7;
    /// How far another system's estimates stray, in standard deviations of the movement.
    foreign_sd: f32 = 0.3;
    /// A frame's worth as evidence of a gesture.
    gesture_weight: f32 = 1.5;
    /// A gesture that is less probable than this gets no support.
    least_probability: f32 = 0.02;
    /// A missed closure misleads more than a needless one, so a peak in its probability gets these odds.
    peak_odds: f32 = 2.0;
    /// Away from the peak it gets these, which keeps it out of the vowels beside it.
    flank_odds: f32 = 0.1;
    /// The training speech has more closures at the tip than most languages do. This favours the lips.
    lips_odds: f32 = 1.2;
    /// And this the dorsum.
    dorsum_odds: f32 = 1.3;
    /// The odds for a fricative's channel.
    narrow_odds: f32 = 1.7;
    /// The share of their weight that formants lose in a consonant.
    constricted_discount: f32 = 0.75;
    /// The share that they lose when the velum is open.
    nasal_discount: f32 = 0.5;
    /// A nasal's velum is open by this many standard deviations.
    nasal_sd: f32 = 2.0;
    /// The velum is shut below the square of this nasality.
    velum_press: f32 = 0.08;
    /// How much the predicted nasality counts, against a channel whose error is its whole range.
    nasal_weight: f32 = 30.0;
    /// Rounded lips are at least this many standard deviations longer than at rest.
    rounded_sd: f32 = 0.8;
    /// How much that counts, against a predicted channel.
    rounded_weight: f32 = 3.0;
    /// In speech, lips that are neither rounded nor at a consonant are at least this far apart.
    parted_mm: f32 = 4.5;

    // The search. A nat is a unit of log-likelihood.

    /// Off, the accuracy page can show what the search adds.
    searches: bool = true;
    /// The support that a token with clear formants gives to an open tract.
    vowel_nats: f32 = 4.0;
    /// They speak as much for an /r/ when F3 has fallen to this share of the resting tract's.
    rhotic_f3_share: f32 = 0.78;
    /// A gesture with this much less support than the best, over one step, gets no candidates.
    rival_nats: f32 = 3.5;
    /// What a change of gesture costs.
    gesture_change_nats: f32 = 1.5;
    /// A few candidates stand for a whole mode only roughly, so their misfit counts for this share.
    candidate_weight: f32 = 0.02;
    /// The same for their formants, by which they were chosen.
    candidate_formant_weight: f32 = 0.25;
    /// The same for the movement from one to the next.
    movement_weight: f32 = 0.03;

    // Constrictions.

    /// A closure aims past the wall, as a real one does.
    press_mm: f32 = -0.4;
    /// How far a gap strays from that.
    closure_sd_mm: f32 = 0.25;
    /// How far a fricative's channel strays.
    narrow_sd_mm: f32 = 0.6;
    /// How far a glide's or a close vowel's does.
    approximant_sd_mm: f32 = 1.0;
    /// An open place is at least this wide.
    open_mm: f32 = 2.1;
    /// How far it strays below that.
    open_sd_mm: f32 = 0.2;
    /// How fast a gap opens after a closure.
    opening_mm_s: f32 = 220.0;
    /// An apex that no gesture needs goes no further forward than this.
    idle_apex_mm: f32 = 1.5;
    /// How far the apex strays from a gesture's range.
    apex_sd_mm: f32 = 1.2;
    /// How far the channel between the lip and the teeth strays.
    teeth_sd_cm2: f32 = 0.3;
    /// How much more F2 and F3 count in an /r/.
    rhotic_formant_weight: f32 = 15.0;
    /// How much more F2 counts in an /l/.
    lateral_formant_weight: f32 = 10.0;
    /// No sensor holds the larynx, and formants alone would move it further than speech does. It goes this far freely.
    larynx_range_mm: f32 = 6.0;
    /// How far it strays beyond that.
    larynx_sd_mm: f32 = 2.0;

    // Gauss-Newton.

    /// No frame moves further in one step, in whitened units: the formants are far from linear beyond it.
    longest_step: f32 = 3.0;
    /// Each accepted step shrinks the next by this factor.
    step_decay: f32 = 0.9;
    /// A step that gains less than this share of the cost is the last.
    least_gain: f64 = 0.05;
    /// The most trials.
    most_steps: u64 = 12;

    // Synthesis. These were chosen by how well a recogniser understood resynthesised training speech.

    /// A voiced frame's glottis starts to open when its hiss is this far above its formant band,
    breathy_hiss_db: f32 = -12.0;
    /// and is wide open this much higher.
    breathy_range_db: f32 = 20.0;
    /// The glottis's mean area in plain voice, and wide open.
    glottis_cm2: [f32; 2] = [0.04, 0.3];
    /// The pressure behind a closure settles in this time, for each cm² that fills or drains the mouth.
    filling_s_cm2: f32 = 0.004;
    /// The share of a period for which the glottis is open.
    open_quotient: f32 = 0.6;
    /// The pulses lose their harmonics above the first of these, and above the second as the mouth's pressure stifles them.
    voice_corner_hz: [f32; 2] = [8_000.0, 300.0];
    /// Soft tissue seals a channel that is no larger than this.
    sealed_cm2: f32 = 0.05;
    /// Each source's strength, by which a neutral vowel, a whisper and a sibilant have about the level asked for.
    pulse_gain: f32 = 200.0;
    /// The same for breath.
    breath_gain: f32 = 260.0;
    /// The same for a jet.
    jet_gain: f32 = 7.0;
    /// How much stronger a jet is for each share of the lungs' pressure that it lets out in a millisecond.
    burst_gain: f32 = 55.0;
    /// How much louder a jet is when it hits the teeth.
    teeth_gain: f32 = 4.0;
    /// Breath falls by 6 dB an octave above this.
    breath_corner_hz: f32 = 500.0;
    /// So does a jet's noise above this: without the teeth, and with them.
    jet_corner_hz: [f32; 2] = [4_000.0, 5_000.0];
    /// A tip that is drawn back this far from the teeth begins to leave a cavity under the tongue,
    sublingual_cm: f32 = 0.9;
    /// which has this cross-section.
    sublingual_cm2: f32 = 3.0;
    /// The area of the nasal port, over the square of the velum's opening.
    port_shape: f32 = 2.0;
    /// How many times more the nose's folds absorb than a smooth tube does.
    nasal_friction: f32 = 8.0;
    /// How much of the pressure in the throat its walls radiate.
    wall_radiation: f32 = 0.005;
    /// The most by which the sound is turned up to a measured level, and down to it.
    level_gain: [f32; 2] = [4.0, 30.0];
    /// How much the levels 10 ms to either side count in that.
    level_smoothing: f32 = 0.15;

    // Fitting a prior to several speakers. The amounts are in tokens.

    /// How much more a vowel token counts than as much running speech.
    token_weight: f64 = 1.6;
    /// How much more the sensors should suit the shapes found from formants alone than the true ones.
    blind_weight: f64 = 3.5;
    /// What the model's own covariance is worth.
    prior_tokens: f64 = 15.0;
    /// What its own resting posture is worth.
    mean_tokens: f64 = 2.0;
    /// What its own sensor loadings are worth.
    sensor_tokens: f64 = 4.0;
    /// The share of the way that the tongue's contour bends to follow its sensors' movement.
    contour_give: f32 = 0.5;
}
