//! The cheapest path through a sequence of choices (Viterbi), with the choices in the lanes.

use fearless_simd::prelude::*;

use crate::simd::{LANES, V, splat, vectorised};

/// A dynamic programme over `N` × 16 states a frame.
pub(crate) struct Trellis<S: Simd, const N: usize> {
    totals: [V<S>; N],
    came_from: Vec<[[u8; LANES]; N]>,
    beam: f32,
}

impl<S: Simd, const N: usize> Trellis<S, N> {
    /// States dearer than the best by more than `beam` are not followed.
    pub fn new(simd: S, beam: f32) -> Self {
        Self { totals: [splat(simd, 0.0); N], came_from: Vec::new(), beam }
    }

    /// Adds a frame. `transition(state)` is the cost of reaching each of its states from `state` of the last.
    #[inline(always)]
    pub fn push(&mut self, local: [V<S>; N], transition: impl Fn(usize) -> [V<S>; N]) {
        let simd = local[0].simd;
        let mut best = [splat(simd, if self.came_from.is_empty() { 0.0 } else { f32::MAX / 4.0 }); N];
        let mut from = [splat(simd, 0.0); N];
        for group in 0..if self.came_from.is_empty() { 0 } else { N } {
            let mut alive = self.totals[group].simd_le(self.beam).to_bitmask();
            while alive != 0 {
                let lane = alive.trailing_zeros() as usize;
                alive &= alive - 1;
                let (state, so_far) = (group * LANES + lane, self.totals[group][lane]);
                let costs = transition(state);
                for index in 0..N {
                    let total = costs[index] + so_far;
                    from[index] = total.simd_lt(best[index]).select(splat(simd, state as f32), from[index]);
                    best[index] = total.min(best[index]);
                }
            }
        }
        let mut lowest = f32::MAX;
        let mut pointers = [[0; LANES]; N];
        for index in 0..N {
            best[index] += local[index];
            lowest = lowest.min(best[index].reduce_min());
            let states = from[index].to_int::<fearless_simd::i32x16<S>>();
            for lane in 0..LANES {
                pointers[index][lane] = states[lane] as u8;
            }
        }
        for (total, best) in self.totals.iter_mut().zip(best) {
            *total = best - lowest;
        }
        self.came_from.push(pointers);
    }

    /// The state of each frame on the cheapest path.
    pub fn path(&self) -> Vec<usize> {
        let total = |state: &usize| self.totals[state / LANES][state % LANES];
        let mut state = (0..N * LANES).min_by(|a, b| total(a).total_cmp(&total(b))).unwrap_or(0);
        let mut path = vec![0; self.came_from.len()];
        for (chosen, pointers) in path.iter_mut().zip(&self.came_from).rev() {
            *chosen = state;
            state = usize::from(pointers[state / LANES][state % LANES]);
        }
        path
    }
}

/// Which of two states each step takes on the cheapest path. A step gives how much more the second costs than the
/// first, and what it costs to change state there.
pub(crate) fn cheaper_of_two(steps: impl Iterator<Item = (f32, f32)>) -> Vec<bool> {
    vectorised!(simd => {
        let (mut trellis, lanes) = (Trellis::<_, 1>::new(simd, 1e6), V::from_fn(simd, |lane| lane as f32));
        let (zero, unused) = (splat(simd, 0.0), splat(simd, 1e12));
        for (excess, change) in steps {
            let local = lanes.simd_lt(1.5).select(lanes * excess, unused);
            trellis.push([local], #[inline(always)] |from| [lanes.simd_eq(from as f32).select(zero, zero + change)]);
        }
        trellis.path().into_iter().map(|state| state == 1).collect()
    })
}
