//! The source's modules import one way.

use std::path::Path;

/// From the bottom up. `error` is left out, since the messages of `notes` and of everything else go through it.
const LAYERS: &str = "simd spans flaws statistics tuning trellis tensor network threads companions input encoder notes acoustics model formats audio phones analysis utterance \
    corpus speaker predictor codebook cues solver invert gestures export synth report plot eval learn model_builder images output engine cli";
/// The names at the crate's top, by the module that has them.
const EXPORTS: [(&str, &str); 7] = [
    ("notes", "Note"),
    ("model", "Model"),
    ("utterance", "Utterance Tokens Speech ReadOptions"),
    ("speaker", "Speaker VoiceSample Profile"),
    ("codebook", "Codebook"),
    ("invert", "Inverter Settings Trajectory"),
    ("engine", "Engine Input Job Options Results SpeakerBy StudyEvent"),
];

#[test]
fn no_module_imports_one_above_it() {
    let level = |name: &str| {
        let exporter = EXPORTS.iter().find(|(_, names)| names.split(' ').any(|known| known == name));
        LAYERS.split_whitespace().position(|layer| layer == exporter.map_or(name, |(module, _)| module))
    };
    let (source, import) = (crate::in_repository("src"), regex::Regex::new(r"crate::(\{[^}]*|\w+)").unwrap());
    let files = walkdir::WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path());
    for path in files.filter(|path| path.extension().is_some_and(|ending| ending == "rs")) {
        let module = Path::new(path.strip_prefix(&source).unwrap().iter().next().unwrap()).file_stem().unwrap();
        if ["lib", "main", "error"].contains(&module.to_str().unwrap()) {
            continue;
        }
        let (own, text) = (
            level(module.to_str().unwrap()).expect("LAYERS has every module"),
            std::fs::read_to_string(&path).unwrap(),
        );
        let code = text.lines().filter(|line| !line.trim().starts_with("//")).collect::<String>();
        for names in import.captures_iter(&code) {
            let above = names[1].split(['{', ',']).find(|name| level(name.trim()) > Some(own));
            assert_eq!(above, None, "{}", path.display());
        }
    }
}
