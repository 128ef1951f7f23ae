"""Acoustic-to-articulatory inversion: from recorded speech to the movement of the jaw, tongue, lips and larynx.

>>> result = artinv.invert("speech.wav")
>>> result["tt_y_mm"]  # the tongue tip's height, as a NumPy array
"""

from ._columns import Columns
from ._figures import Figure, plot
from ._inversion import Inversion
from ._jobs import formants, forward, gestures, invert, synth, track
from ._models import Codebook, Model
from ._native import VERSION

__version__ = VERSION
__all__ = [
    "Codebook",
    "Columns",
    "Figure",
    "Inversion",
    "Model",
    "formants",
    "forward",
    "gestures",
    "invert",
    "plot",
    "synth",
    "track",
]
