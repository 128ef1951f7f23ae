//! A frame as it is tracked: smoothed, and read in millimetres with y down.

use image::{DynamicImage, ImageBuffer, Luma, imageops};

use crate::error::{Result, ensure};
use crate::model_builder::curve::Place;

/// Finer detail than this is noise. It was tuned on two MRI films, as was the root that evens out bright and dim parts.
const BLUR_MM: f64 = 1.0;
/// No picture of a mouth is smaller or larger.
const SIDE_RANGE_MM: [f64; 2] = [20.0, 1_500.0];

pub struct Picture {
    values: ImageBuffer<Luma<f32>, Vec<f32>>,
    /// A place times the first, plus the second, is in the pixels of `values`.
    to_pixels: [f32; 2],
}

impl Picture {
    pub fn check_size(image: &DynamicImage, pixel_mm: f64) -> Result<()> {
        let side_mm = f64::from(image.width().max(image.height())) * pixel_mm;
        ensure!(
            (SIDE_RANGE_MM[0]..=SIDE_RANGE_MM[1]).contains(&side_mm),
            "with pixels of {pixel_mm} mm the picture would be {side_mm:.0} mm wide; give one pixel's size in millimetres"
        );
        Ok(())
    }

    pub fn new(image: &DynamicImage, pixel_mm: f64) -> Self {
        // Pixels are joined in squares, whose own width does much of the blurring.
        let bin = ((2.0 * BLUR_MM / pixel_mm) as u32).clamp(1, image.width().min(image.height()));
        let (grey, [width, height]) = (image.to_luma32f(), [image.width(), image.height()].map(|side| side / bin));
        let mut values = ImageBuffer::<Luma<f32>, _>::new(width, height);
        let rows = grey.chunks(grey.width() as usize).take((height * bin) as usize);
        for (y, row) in rows.enumerate() {
            let sums = &mut values.as_mut()[y / bin as usize * width as usize..][..width as usize];
            // A floating-point file may hold any value.
            let roots = |square: &[f32]| {
                square.iter().map(|value| if value.is_finite() { value.max(0.0).sqrt() } else { 0.0 }).sum::<f32>()
            };
            sums.iter_mut()
                .zip(row.chunks(bin as usize))
                .for_each(|(sum, square)| *sum += roots(square) / (bin * bin) as f32);
        }
        let size_mm = f64::from(bin) * pixel_mm;
        if BLUR_MM / size_mm > 0.55 {
            values = imageops::blur(&values, (BLUR_MM / size_mm) as f32);
        }
        Self { values, to_pixels: [(1.0 / size_mm) as f32, 0.5 / bin as f32 - 0.5] }
    }

    pub fn pixel_mm(&self) -> f64 {
        1.0 / f64::from(self.to_pixels[0])
    }

    /// Between pixels it is bilinear, and outside the picture it is the nearest edge's.
    #[inline]
    pub fn at(&self, place_mm: Place) -> f32 {
        let straddle = |mm: f64, size: u32| {
            let at = (mm as f32 * self.to_pixels[0] + self.to_pixels[1]).max(0.0).min((size - 1) as f32);
            (at as usize, (at as usize + 1).min(size as usize - 1), at - at as u32 as f32)
        };
        let ((left, right, across), (top, bottom, down)) =
            (straddle(place_mm.x, self.values.width()), straddle(place_mm.y, self.values.height()));
        let [upper, lower] = [top, bottom].map(|y| {
            let row = &self.values.as_raw()[y * self.values.width() as usize..];
            row[left] + across * (row[right] - row[left])
        });
        upper + down * (lower - upper)
    }
}

/// The places of a square grid that lie within `reach_mm` of some curves' box.
pub fn grid_around<'a>(places: impl Iterator<Item = &'a Place> + Clone, reach_mm: f64, step_mm: f64) -> Vec<Place> {
    let [low, high] =
        [Place::inf, Place::sup].map(|end| places.clone().copied().reduce(|a, b| end(&a, &b)).unwrap_or_default());
    let steps = |axis: usize| {
        let [first, last] = [low[axis] - reach_mm, high[axis] + reach_mm].map(|mm| (mm / step_mm).round() as i32);
        (first..=last).map(move |step| f64::from(step) * step_mm)
    };
    steps(1).flat_map(|y| steps(0).map(move |x| Place::new(x, y))).collect()
}

/// Gives values a weighted mean of zero and a weighted mean square of one, so that brightness and contrast do not count.
/// The weights sum to one. Values that are all alike become zero.
pub fn standardise(values: &mut [f32], weights: &[f32]) {
    let mean: f32 = values.iter().zip(weights).map(|(value, weight)| value * weight).sum();
    let variance: f32 = values.iter().zip(weights).map(|(value, weight)| (value - mean).powi(2) * weight).sum();
    let scale = if variance > 1e-8 * mean * mean { variance.sqrt().recip() } else { 0.0 };
    values.iter_mut().for_each(|value| *value = (*value - mean) * scale);
}

/// The same weights, with a sum of one.
pub fn shares(weights: impl IntoIterator<Item = f32>) -> Vec<f32> {
    let mut weights = Vec::from_iter(weights);
    let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    weights.iter_mut().for_each(|weight| *weight /= total);
    weights
}
