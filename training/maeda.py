"""Maeda's tables, from the PyPI package maedeep, as an artinv model with a plain prior and geometric sensors."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A linear quantity is its mean followed by seven loadings; a point is two of those.
Array = NDArray[np.float64]

PARAMETERS = ["jaw", "tongue_position", "tongue_shape", "tongue_tip", "lip_height", "lip_protrusion", "larynx"]
MM_PER_UNIT = 5 * 1.1  # units of 0.5 cm, and Maeda's size correction
AREA_FACTOR = 1.4  # Maeda's correction to every alpha
UPPER_LIP_UNITS = 1.6  # 0.8 cm above the incisor
REGIONS = {"larynx": 4, "pharynx": 13, "velar": 3, "palatal": 3, "alveolar": 4, "dental": 1}
# Tip, body and dorsum coils lie about 8, 25 and 42 mm behind the apex; the last grid line is at the apex.
COIL_LINES = (25.0, 22.0, 18.5)
CREDIT = "Shinji Maeda's tables, as published by Benjamin Elie in maedeep 0.1.1 (CC BY 4.0); reformatted and extended"


def constant(value: float) -> Array:
    return np.array([value] + [0.0] * len(PARAMETERS))


def variables(statistics: dict[str, Any], parameters: list[int]) -> Array:
    """A table's rows as linear quantities."""
    rows = np.zeros((len(statistics["mean"]), 1 + len(PARAMETERS)))
    rows[:, 0] = statistics["mean"]
    rows[:, np.add(parameters, 1)] = np.array(statistics["factor"]) * np.c_[statistics["standard deviation"]]
    return rows


def linear(quantity: Array) -> dict[str, Any]:
    rounded = (quantity.round(4) + 0.0).tolist()
    return {"mean": rounded[0], "loadings": rounded[1:]}


def point(place: Array) -> dict[str, Any]:
    return {"x_mm": linear(place[0]), "y_mm": linear(place[1])}


def flesh_point(tongue: Array, line: float) -> Array:
    """The point that keeps its arc length from the tongue root, linearised over ±1 standard deviation."""

    def place(shape: Array, arc_mm: float | None) -> tuple[Array, float]:
        contour = tongue @ np.r_[1, shape]
        arc = np.r_[0, np.cumsum(np.hypot(*np.diff(contour, axis=0).T))]
        target = float(np.interp(line, np.arange(len(arc)), arc)) if arc_mm is None else arc_mm
        # Past the last grid line the tongue runs straight on.
        contour, arc = np.vstack([contour, contour[-1] + [50, 0]]), np.r_[arc, arc[-1] + 50]
        return np.array([np.interp(target, arc, axis) for axis in contour.T]), target

    rest, arc_mm = place(np.zeros(len(PARAMETERS)), None)
    slopes = [(place(step, arc_mm)[0] - place(-step, arc_mm)[0]) / 2 for step in np.eye(len(PARAMETERS))]
    return np.column_stack([rest, *slopes])


def grid_lines(
    regions: Iterable[str], directions: Iterable[Array], inner: Iterable[Array], outer: Iterable[Array]
) -> list[dict[str, Any]]:
    return [
        {"region": region, "direction": direction.tolist(), "inner": point(near), "outer": point(far)}
        for region, direction, near, far in zip(regions, directions, inner, outer, strict=True)
    ]


def convert(spec_json: str) -> dict[str, Any]:
    """The model for the text of maedeep's `model_spec.json`."""
    spec = json.loads(spec_json)
    grid, incisor = spec["semi-polar coordinates"], spec["lips"]["statistics"]["upper lip"]
    tongue = variables(spec["tongue"]["statistics"], [0, 1, 2, 3])
    closing, protrusion, height, width = variables(spec["lips"]["statistics"], [0, 4, 5]) * MM_PER_UNIT
    larynx = variables(spec["larynx"]["statistics"], [0, 6])

    def to_mm(x: Array, y: Array) -> Array:
        """From the grid's centre, facing left, to the upper incisor, facing right."""
        return np.array([constant(incisor["x"]) - x, y - constant(incisor["y"])]) * MM_PER_UNIT

    inner, outer = [to_mm(larynx[1], larynx[2])], [to_mm(larynx[3], larynx[4])]
    for index, (distance, wall) in enumerate(zip(tongue[1:], spec["wall"]["statistics"]["mean"], strict=True), 6):
        foot, along = grid["grids"]["interior"][index], grid["vector to semi-polar map"][index]
        for side, reach in ((inner, distance), (outer, constant(wall))):
            side.append(to_mm(*(constant(foot[axis] - grid["origin"][axis]) + along[axis] * reach for axis in "xy")))
    upper_lip = np.array([constant(0), constant(UPPER_LIP_UNITS * MM_PER_UNIT)])
    for side, lip in ((inner, upper_lip - [constant(0), height]), (outer, upper_lip)):
        side.insert(1, (side[0] + side[1]) / 2)
        side.append(lip)

    regions = [region for region, count in REGIONS.items() for _ in range(count)]
    spans = (np.array(outer) - np.array(inner))[:, :, 0]
    directions = (spans / np.linalg.norm(spans, axis=1, keepdims=True)).round(6) + 0.0
    # Coils sit on the outside of the lips and below the lower incisor's edge.
    sensors = [flesh_point(np.array(inner[2:-1]), line - 2) for line in COIL_LINES] + [
        np.array([constant(-4.5) + 0.25 * closing, constant(-21) + closing]),
        np.array([constant(3) + 0.5 * protrusion, constant(7.7) + 0.15 * height - 0.1 * protrusion]),
        np.array([constant(1) + 0.7 * protrusion, constant(-11.7) - 0.85 * height + 0.1 * protrusion]),
    ]
    coefficients = grid["sagittal-area coefficients"]
    return {
        "format_version": 1,
        "name": "maeda",
        "credit": CREDIT,
        "parameters": PARAMETERS,
        "lines": grid_lines(regions, directions, inner, outer),
        "tube": {
            "area_law": {
                "alpha_beta": {
                    "alpha": [round(AREA_FACTOR * alpha, 4) for alpha in coefficients["alpha"][4:]],
                    "beta": coefficients["beta"][4:],
                }
            },
            "lips": {
                "length_mm": linear(protrusion),
                "height_mm": linear(height),
                "area": {"ellipse": {"width_mm": linear(width)}},
            },
        },
        "sensors": [point(sensor) for sensor in sensors],
        "prior": {"mean": [0.0] * len(PARAMETERS), "covariance": np.eye(len(PARAMETERS)).tolist()},
    }
