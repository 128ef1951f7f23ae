//! One speaker's correction to the encoder's head: ridge regression from the encoder's features to what the head misses.
//!
//! The ridge shrinks the correction towards nothing, and so the head towards the built-in one. Each part of the speech is
//! predicted from the others, which shows how much of the correction each channel can bear.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::examples::{Batch, Span};
use crate::encoder::WIDTH;
use crate::model::CHANNELS;
use crate::network::Network;
use crate::predictor::Regressor;
use crate::statistics::{column_means, correlation};
use crate::tensor::{add_product, product, rows};
use crate::tuning::TUNED;

/// The features change faster than a mouth does, and movement runs ahead of its sound. So the regression sees two
/// Gaussian means of them, centred so many columns later. These are our own choices.
const CENTRES: [f32; 2] = [-1.0, 1.5];
const SMOOTHING_COLUMNS: f32 = 1.3;
const TAPS: usize = 9;
const TERMS: usize = CENTRES.len() * WIDTH;
const PARTS: usize = 4;
/// More blocks than these twenty minutes add time, and little else.
const MOST_BLOCKS: usize = 600;

fn tap_weight(centre: f32, tap: usize) -> f32 {
    let height = |tap: usize| (-0.5 * ((tap as f32 - (TAPS / 2) as f32 - centre) / SMOOTHING_COLUMNS).powi(2)).exp();
    height(tap) / (0..TAPS).map(height).sum::<f32>()
}

/// Some speech, with a row for each column of the head's output.
#[derive(Default)]
struct Part {
    terms: Vec<f32>,
    estimates: Vec<[f32; CHANNELS.len()]>,
    /// NaN where a sensor was dropped.
    truths: Vec<[f32; CHANNELS.len()]>,
}

impl Part {
    fn add(&mut self, head: &Regressor, span: &Span) {
        let (mut batch, reach) = (Batch::default(), head.network.reach());
        batch.push(span, span.frames.clone(), &span.example.hearing(head), reach);
        let input = batch.features();
        let output = head.run(&input);
        let mut truths = vec![[f32::NAN; CHANNELS.len()]; output.ncols()];
        for (column, channel, _, miss) in batch.misses(&output).filter(|(_, _, weight, _)| *weight == 1.0) {
            truths[column][channel] = output[(channel, column)] - miss;
        }
        let smoothers = CENTRES.map(|centre| DMatrix::from_fn(TAPS, 1, |tap, _| tap_weight(centre, tap)));
        for (column, truth) in
            truths.into_iter().enumerate().filter(|(_, truth)| truth.iter().any(|own| own.is_finite()))
        {
            let heard = input.columns(column + reach - TAPS / 2, TAPS);
            self.terms.extend(smoothers.iter().flat_map(|taps| Vec::from((heard * taps).data)));
            self.estimates.push(std::array::from_fn(|channel| output[(channel, column)]));
            self.truths.push(truth);
        }
    }

    /// XᵀX and Xᵀy. A dropped sample asks for no correction.
    fn normal_equations(&self) -> (DMatrix<f32>, DMatrix<f32>) {
        let pairs = self.truths.as_flattened().iter().zip(self.estimates.as_flattened());
        let misses: Vec<f32> =
            pairs.map(|(truth, estimate)| if truth.is_finite() { truth - estimate } else { 0.0 }).collect();
        let (mut scatter, mut pull) = (DMatrix::zeros(TERMS, TERMS), DMatrix::zeros(TERMS, CHANNELS.len()));
        let terms = rows(&self.terms, TERMS);
        add_product(scatter.as_mut_slice(), terms.transposed(), terms);
        add_product(pull.as_mut_slice(), rows(&misses, CHANNELS.len()).transposed(), terms);
        (scatter, pull)
    }
}

/// The head with a correction, if any channel gains by one; and the mean r on held-out speech, before and after.
pub(super) fn fit(head: Regressor, blocks: &[Span]) -> (Option<Regressor>, [f32; 2]) {
    let blocks: Vec<&Span> = blocks.iter().step_by(blocks.len().div_ceil(MOST_BLOCKS)).collect();
    // A part is one run of blocks, since neighbours share the sensors' drift.
    let part = |index: usize| {
        let mut part = Part::default();
        blocks[index * blocks.len() / PARTS..(index + 1) * blocks.len() / PARTS]
            .iter()
            .for_each(|span| part.add(&head, span));
        (part.normal_equations(), part)
    };
    let (equations, parts): (Vec<_>, Vec<Part>) = (0..PARTS).into_par_iter().map(part).unzip();
    let columns: usize = parts.iter().map(|part| part.truths.len()).sum();
    let ridge =
        TUNED.correction_ridge * equations.iter().map(|(scatter, _)| scatter.trace()).sum::<f32>() / columns as f32;
    let solve_without = |left_out: usize| {
        let (mut scatter, mut pull) = (DMatrix::identity(TERMS, TERMS) * ridge, DMatrix::zeros(TERMS, CHANNELS.len()));
        for (_, own) in equations.iter().enumerate().filter(|(index, _)| *index != left_out) {
            scatter += &own.0;
            pull += &own.1;
        }
        scatter.cholesky().map_or(&pull * 0.0, |factor| factor.solve(&pull))
    };
    let weights: Vec<DMatrix<f32>> = (0..=PARTS).into_par_iter().map(solve_without).collect();
    let held_out = parts.iter().zip(&weights).filter(|(part, _)| !part.truths.is_empty());
    let changes: Vec<f32> = held_out
        .flat_map(|(part, weights)| product(rows(&part.terms, TERMS), rows(weights.as_slice(), TERMS).transposed()))
        .collect();

    let r = |channel: usize, share: f32| {
        let pairs =
            parts.iter().flat_map(|part| part.estimates.iter().zip(&part.truths)).zip(changes.chunks(CHANNELS.len()));
        correlation(
            pairs.map(|((estimate, truth), change)| [estimate[channel] + share * change[channel], truth[channel]]),
        )
    };
    let best = |channel: usize| {
        let tried = [0.5, 1.0].map(|share| (share, r(channel, share)));
        tried.into_iter().fold((0.0, r(channel, 0.0)), |best, next| if next.1 > best.1 { next } else { best })
    };
    let chosen: [(f32, f32); CHANNELS.len()] = std::array::from_fn(best);
    let mean_r = column_means((0..CHANNELS.len()).map(|channel| ([r(channel, 0.0), chosen[channel].1], 1.0)));
    let taps = DMatrix::from_fn(CHANNELS.len(), TAPS * WIDTH, |channel, index| {
        let of = |(term, centre)| {
            tap_weight(centre, index / WIDTH) * weights[PARTS][(term * WIDTH + index % WIDTH, channel)]
        };
        chosen[channel].0 * CENTRES.into_iter().enumerate().map(of).sum::<f32>()
    });
    let gains = chosen.iter().any(|(share, _)| *share > 0.0);
    (gains.then(|| Regressor { correction: Some(Network::linear(&taps, TAPS)), ..head }), mean_r)
}
