//! Real tracings, which are not part of the project.

use artinv::formats::table::Table;
use artinv::model::Tract;
use artinv::model_builder::{self, FrameMeasures, Tracings};

use crate::common::outside_data;
use crate::drawing::recipe;

fn speakers(file: &str) -> Vec<Tracings> {
    Tracings::from_table(&Table::read(&outside_data("contours").join(file)).unwrap()).unwrap()
}

#[test]
#[ignore = "needs ARTINV_TEST_DATA"]
fn on_outside_data_bergame_describes_an_mri_speaker_nearly_as_well_as_plain_pca() {
    let speakers = speakers("usc_F1_rtmri.csv");
    let built = model_builder::build(&speakers[0], &FrameMeasures::default(), &recipe("bergame")).unwrap();
    let figures = &built.figures;
    assert!(
        figures.tongue_variance_percent >= 88.0_f64.max(figures.pca_variance_percent - 4.0),
        "{}",
        figures.summary()
    );
    assert!(figures.tongue_rms_mm <= 1.5 && 10 * built.tally.frames_kept >= 9 * built.tally.frames_read);
    assert!(built.model.parameters[9] == "velum" && built.model.velum_opening_mm.is_some());
    let length_cm = Tract::new(built.model).unwrap().area_functions(&[0.0; 10])[0].total_length_cm();
    assert!((13.0..16.0).contains(&length_cm), "{length_cm}");
}

#[test]
#[ignore = "needs ARTINV_TEST_DATA"]
fn on_outside_data_every_ultrasound_speaker_gets_a_tongue_model() {
    let speakers = speakers("coretta_ultrasound.csv");
    assert_eq!(speakers.len(), 17);
    for tracings in &speakers {
        for name in ["maeda", "bergame"] {
            let built = model_builder::build(tracings, &FrameMeasures::default(), &recipe(name)).unwrap();
            assert!(
                built.figures.tongue_variance_percent > 60.0,
                "{:?}: {}",
                tracings.speaker,
                built.figures.summary()
            );
            assert!(10 * built.tally.frames_kept >= 9 * built.tally.frames_read);
        }
    }
}
