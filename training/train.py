"""Rebuild the built-in model, codebook and spectral cue, or score the whole chain on speakers left out of it.

docs/spectral-cue.md says what DATA holds. Finished steps under WORK are not done again.
"""

import argparse
import shutil
from functools import partial
from pathlib import Path

import copies
import detector
import left_out
import phone_teacher
from chain import FOLDS, ROOT, Chain
from speech import Speech, once


def prepare(artinv: Path, speech: Speech) -> None:
    """All that the folds share."""
    speech.gather(artinv)
    for step, make in {
        "phones": phone_teacher.label,
        "grids": copies.write_grids,
        "copies": copies.write_copies,
    }.items():
        once(speech.work / step, partial(make, speech))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--folds", action="store_true", help="score left-out speakers, and install nothing")
    parser.add_argument("--detector", action="store_true", help="rebuild the speech detector, and nothing else")
    parser.add_argument("--artinv", type=Path, default=ROOT / "target/release/artinv")
    parser.add_argument("--steps", type=int, default=45_000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    speech = Speech(given.data, given.work, given.seed)
    prepare(given.artinv, speech)
    if given.detector:
        shutil.copyfile(detector.fit(given.artinv, speech), ROOT / "models/detector.bin")
        return
    chains = [Chain(given.artinv, speech, fold) for fold in (range(len(FOLDS)) if given.folds else [None])]
    for chain in chains:
        chain.fit_model()
        chain.fit_cue(given.steps)
    if given.folds:
        left_out.report(chains)
        detector.report(given.artinv, speech)
    else:
        for built, name in [(chains[0].model, "models"), (chains[0].cue, "models"), (chains[0].codebook, "codebooks")]:
            shutil.copyfile(built, ROOT / name / built.name)


if __name__ == "__main__":
    main()
