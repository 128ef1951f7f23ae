//! Figures for a paper, in the report's own head: mean tongue shapes with their spread, or the head at one moment.
//!
//! ```
//! use artinv::{Engine, Input, Options, plot::View};
//!
//! let engine = Engine::new(None, Options::default())?;
//! let (figure, _) = engine.plot(&mut [Input::file("examples/arctic_a0007.wav")], &View::Moment { time_s: 1.0 })?;
//! assert!(figure.svg().starts_with("<svg"));
//! # Ok::<(), artinv::Error>(())
//! ```

mod canvas;
mod means;
mod moment;

use std::path::Path;

use resvg::{tiny_skia, usvg};

pub(crate) use means::Groups;
pub(crate) use moment::moment;

use crate::companions::has_ending;
use crate::error::{Error, Result, ensure};

/// The head is drawn at its natural size, and a PNG has 300 pixels to an inch of that.
const PIXELS_A_CSS_PIXEL: f32 = 300.0 / 96.0;

/// What a figure shows.
#[derive(Debug, Clone, PartialEq)]
pub enum View {
    /// The mean tongue of each group of rows, with a band of one standard deviation.
    Means {
        /// The columns whose values make a group. By default `phone`, or without that `speaker`.
        by: Vec<String>,
        /// The values of the first of those to draw, in order. By default the commonest.
        only: Vec<String>,
    },
    /// The whole head.
    Moment {
        /// On the recording's clock.
        time_s: f64,
    },
}

/// A drawing with a scale and a key.
#[derive(Debug, Clone)]
pub struct Figure(String);

impl Figure {
    /// As an SVG file, whose text stays text.
    pub fn svg(&self) -> &str {
        &self.0
    }

    /// As the kind of file that a name's ending says.
    pub fn file_named(&self, path: &Path) -> Result<Vec<u8>> {
        ensure!(has_ending(path, &["svg", "png"]), "a figure's name ends in .svg or .png");
        if has_ending(path, &["png"]) { self.png() } else { Ok(self.0.clone().into()) }
    }

    /// As a PNG file.
    pub fn png(&self) -> Result<Vec<u8>> {
        let font = &usvg::FontdbResolver::new(|| {
            let mut fonts = usvg::fontdb::Database::new();
            // This font has the IPA. The system's serve for other scripts.
            fonts.load_font_data(dejavu::sans::regular().to_vec());
            fonts.load_system_fonts();
            fonts
        });
        let tree = usvg::Tree::from_str(&self.0, &Default::default(), &usvg::Resolvers { font, ..Default::default() })
            .map_err(Error::invalid)?;
        let size = tree.size().to_int_size().scale_by(PIXELS_A_CSS_PIXEL);
        let pixels = size.and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()));
        let mut pixels = pixels.ok_or_else(|| Error::invalid("the model is too large to draw"))?;
        pixels.fill(tiny_skia::Color::WHITE);
        resvg::render(
            &tree,
            tiny_skia::Transform::from_scale(PIXELS_A_CSS_PIXEL, PIXELS_A_CSS_PIXEL),
            &mut pixels.as_mut(),
        );
        pixels.encode_png().map_err(Error::invalid)
    }
}
