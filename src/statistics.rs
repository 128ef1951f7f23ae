//! Summaries of values that may have gaps.

/// The value below which `share` of the finite values lie, if there are any.
pub(crate) fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    let mut values: Vec<f32> = values.into_iter().filter(|value| value.is_finite()).collect();
    let rank = (share * values.len().checked_sub(1)? as f32).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// The median of the finite values, if there are any.
pub(crate) fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    quantile(values, 0.5)
}

/// The median time from one row to the next; none for fewer than two.
pub(crate) fn usual_step_s(time_s: &[f64]) -> Option<f32> {
    median(time_s.windows(2).map(|pair| (pair[1] - pair[0]) as f32))
}

/// Each column's weighted mean over its finite values; NaN for a column that has none.
pub(crate) fn column_means<const N: usize>(weighted_rows: impl IntoIterator<Item = ([f32; N], f32)>) -> [f32; N] {
    let (mut sums, mut totals) = ([0.0f64; N], [0.0f64; N]);
    for (row, weight) in weighted_rows {
        for column in 0..N {
            let known = row[column].is_finite();
            sums[column] += if known { f64::from(row[column] * weight) } else { 0.0 };
            totals[column] += if known { f64::from(weight) } else { 0.0 };
        }
    }
    std::array::from_fn(|column| (sums[column] / totals[column]) as f32)
}

/// A smooth step from 0 to 1 that is halfway at zero.
pub(crate) fn smooth_step(x: f32) -> f32 {
    0.5 + 0.5 * x / (1.0 + x * x).sqrt()
}

/// Pearson's r of the pairs that are both finite. NaN without any, and 0 if either side never moves.
pub(crate) fn correlation(pairs: impl Iterator<Item = [f32; 2]> + Clone) -> f32 {
    let known = pairs.filter(|pair| pair.iter().all(|value| value.is_finite()));
    let [mean_a, mean_b] = column_means(known.clone().map(|pair| (pair, 1.0)));
    let centred = known.map(|[a, b]| (a - mean_a, b - mean_b));
    let [aa, bb, ab] = column_means(centred.map(|(a, b)| ([a * a, b * b, a * b], 1.0)));
    if aa * bb == 0.0 { 0.0 } else { ab / (aa * bb).sqrt() }
}
