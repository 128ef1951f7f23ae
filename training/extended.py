"""Maeda's model, extended so that it can make consonants. Every added number is our own choice.

The front of the grid follows an apex that advances and retracts, with a cavity in front of it. The tip can curl and the
dorsum can rise on their own, the lower lip can meet the upper teeth, and the velum can open.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from maeda import CREDIT, PARAMETERS, Array, grid_lines, linear, point
from scipy.linalg import block_diag

ADDED = ["tip_advance", "tip_curl", "dorsum_height", "lip_tuck"]
NAMES = PARAMETERS + ADDED
REGIONS = {"larynx": 4, "pharynx": 11, "velar": 4, "palatal": 5, "alveolar": 3, "dental": 2}
# From here on the lines lie between Maeda's: the fraction of his line, the share of the apex's advance that the line
# makes, and how far a curl raises the tongue on it, in mm.
FIRST_MOVING = 22
FRONT = [(22, 0.15, -0.5), (23, 0.35, -0.2), (23.9, 0.6, 0.9), (24.65, 0.82, 2.0), (25.3, 1.0, 2.8)]
# The apex's advance for one standard deviation, along the wall, and the wall's direction there.
ADVANCE_MM, ALONG_WALL = 2.8, np.array([0.8, -0.6])
# The wall between the ridge and the incisor's edge, its share of the advance, and the mean gap under it.
CAVITY_WALL_MM, CAVITY_SHARE, CAVITY_GAP_MM = np.array([-3.0, 4.8]), 0.5, 9.5
# The dorsum's own rise for one standard deviation, the line where it peaks, and its width in lines.
DORSUM_MM, DORSUM_LINE, DORSUM_WIDTH = 2.2, 17.0, 2.2
# A real tongue rests nearer to the roof than Maeda's, and the mouth is wide there: the same area for a smaller gap.
ROOF_ALPHA_FACTOR = 1.3
# The coils lie on these lines, about 8, 25 and 42 mm behind the apex, and slide with this share of its advance.
COILS = [(23.7, 1.0), (20.9, 0.7), (17.6, 0.5)]
ADDED_SD = [0.7, 0.4, 0.5, 0.45]
# The velum's opening for one standard deviation.
VELUM_MM = 4.0


def quantity(mean: float = 0, **loadings: float) -> Array:
    return np.array([mean] + [loadings.get(name, 0.0) for name in NAMES])


def widened(stored: dict[str, Any]) -> Array:
    """One of Maeda's linear quantities or points, which the added parameters do not yet move."""
    if "x_mm" in stored:
        return np.array([widened(stored["x_mm"]), widened(stored["y_mm"])])
    return np.array([stored["mean"], *stored["loadings"]] + [0.0] * len(ADDED))


def between(rows: Array, index: float) -> Array:
    before = min(int(index), len(rows) - 2)
    return np.asarray(rows[before] + (index - before) * (rows[before + 1] - rows[before]))


def grid(maeda: dict[str, Any]) -> tuple[Array, Array, Array]:
    """Each line's direction, its point on the wall and its gap."""
    directions = np.array([line["direction"] for line in maeda["lines"]])
    walls = np.array([widened(line["outer"]) for line in maeda["lines"]])
    inner = np.array([widened(line["inner"]) for line in maeda["lines"]])
    gaps = np.einsum("la,lap->lp", directions, walls - inner)
    across = directions[FIRST_MOVING]
    lines = list(zip(directions, walls, gaps, strict=True))[:FIRST_MOVING]
    for index, share, curl_mm in FRONT:
        slide = quantity(tip_advance=share * ADVANCE_MM)
        # The tongue moves level, so it leaves the sloping wall as it retracts.
        gap = between(gaps, index) - quantity(tip_curl=curl_mm) + slide * ALONG_WALL[1] / across[1]
        lines.append((across, between(walls, index) + np.outer(ALONG_WALL, slide), gap))
    cavity = np.outer(CAVITY_WALL_MM, quantity(1)) + np.outer(ALONG_WALL, CAVITY_SHARE * slide)
    floor = 0.6 * gaps[-2] + quantity(CAVITY_GAP_MM - 0.6 * gaps[-2, 0], tip_advance=-2.2)
    lines += [(across, cavity, floor), (across, 0 * cavity, gaps[-1])]
    directions, walls, gaps = (np.array(part) for part in zip(*lines, strict=True))
    rise_mm = DORSUM_MM * np.exp(-0.5 * ((np.arange(len(gaps)) - DORSUM_LINE) / DORSUM_WIDTH) ** 2)
    return directions, walls, gaps - np.outer(rise_mm * (rise_mm > 0.01), quantity(dorsum_height=1))


def extend(maeda: dict[str, Any]) -> dict[str, Any]:
    """The extended model, with a plain prior and geometric sensors."""
    directions, walls, gaps = grid(maeda)
    inner = walls - directions[:, :, None] * gaps[:, None]
    # Maeda's larynx also moves sideways.
    inner[:3] = [widened(line["inner"]) for line in maeda["lines"][:3]]
    sensors = [widened(sensor) for sensor in maeda["sensors"]]
    for sensor, (line, share) in enumerate(COILS):
        place = between(inner, line)
        along = (between(inner, line + 0.3) - between(inner, line - 0.3))[:, 0]
        along /= np.linalg.norm(along)
        # Across the tongue a coil moves with the contour, and along it as it does in Maeda's model.
        slide = along @ sensors[sensor] + quantity(tip_advance=share * ADVANCE_MM) - along @ place
        sensors[sensor] = place + np.outer(along, np.r_[0, slide[1:]])
    sensors[5] += [quantity(lip_tuck=-2.0), quantity(lip_tuck=0.8)]

    law, lips = maeda["tube"]["area_law"]["alpha_beta"], maeda["tube"]["lips"]
    sections = [*range(FIRST_MOVING), 22, 23, 24, 24, 25, 26]
    roof = np.interp(range(len(sections)), [12, 16, 26, 27], [1, ROOF_ALPHA_FACTOR, ROOF_ALPHA_FACTOR, 1])
    regions = [region for region, count in REGIONS.items() for _ in range(count)]
    return {
        "format_version": 1,
        "name": "extended",
        "credit": CREDIT,
        "parameters": NAMES,
        "optional_parameters": len(ADDED),
        "lines": grid_lines(regions, directions, inner, walls),
        "tube": {
            "area_law": {
                "alpha_beta": {
                    "alpha": (np.take(law["alpha"], sections) * roof).round(4).tolist(),
                    "beta": np.take(law["beta"], sections).tolist(),
                }
            },
            "lips": {
                "length_mm": linear(widened(lips["length_mm"]) + quantity(lip_tuck=-0.8)),
                "height_mm": linear(widened(lips["height_mm"]) + quantity(lip_tuck=-0.8)),
                "area": {"ellipse": {"width_mm": linear(widened(lips["area"]["ellipse"]["width_mm"]))}},
                "incisor_limit_cm2": linear(quantity(6.0, lip_height=1.5, lip_tuck=-3.0)),
            },
        },
        "sensors": [point(sensor) for sensor in sensors],
        "sensors_on_tongue": True,
        "prior": {"mean": [0.0] * len(NAMES), "covariance": np.diag(np.square([1.0] * 7 + ADDED_SD)).tolist()},
    }


def with_linears(part: Any, change: Callable[[dict[str, Any]], Any]) -> Any:
    """A part of a model, with each linear quantity in it changed."""
    if isinstance(part, dict):
        return change(part) if "loadings" in part else {name: with_linears(own, change) for name, own in part.items()}
    return [with_linears(own, change) for own in part] if isinstance(part, list) else part


def centred(model: dict[str, Any]) -> dict[str, Any]:
    """The same model with the added parameters' zero at their resting values."""
    rest = np.r_[np.zeros(len(PARAMETERS)), model["prior"]["mean"][len(PARAMETERS) :]]

    def moved(part: dict[str, Any]) -> Any:
        return linear(np.r_[part["mean"] + rest @ part["loadings"], part["loadings"]])

    prior = model["prior"] | {"mean": (model["prior"]["mean"] - rest).tolist()}
    return dict(with_linears(model, moved)) | {"prior": prior}


def with_velum(model: dict[str, Any]) -> dict[str, Any]:
    """A last parameter opens the velum, and moves nothing else. No sensor measured it, so it follows the fit."""
    count, prior = len(model["parameters"]), model["prior"]
    spreads = {name: block_diag(prior[name], 1.0).tolist() for name in ("covariance", "token_covariance")}
    return dict(with_linears(model, lambda part: part | {"loadings": [*part["loadings"], 0.0]})) | {
        "parameters": [*model["parameters"], "velum"],
        "optional_parameters": model["optional_parameters"] + 1,
        "velum_opening_mm": {"mean": 0.0, "loadings": [0.0] * count + [VELUM_MM]},
        "prior": prior | spreads | {"mean": [*prior["mean"], 0.0]},
    }
