"""Tables of results."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas


class Columns(Mapping[str, NDArray[Any]]):
    """NumPy arrays by name: the command line's columns before rounding, with NaN for its empty cells."""

    def __init__(
        self,
        columns: Mapping[str, NDArray[Any] | list[str]],
        notes: Sequence[str] = (),
        failures: Sequence[Exception] = (),
    ) -> None:
        self._columns = {
            name: np.array(values, dtype=str) if isinstance(values, list) else values
            for name, values in columns.items()
        }
        self.notes = list(notes)
        """What the command line would have said: the channel chosen, a truncated file, rows set aside."""
        self.failures = list(failures)
        """For a folder or a list of files, the error of each input that has no rows here."""

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Columns):
            return NotImplemented
        return list(self) == list(other) and all(
            np.array_equal(values, other[name], equal_nan=values.dtype.kind == "f") for name, values in self.items()
        )

    @property
    def rows(self) -> int:
        """The length of each column."""
        return len(next(iter(self.values()), ()))

    def to_pandas(self) -> "pandas.DataFrame":
        """The columns as a DataFrame. This needs pandas."""
        import pandas

        return pandas.DataFrame(self._columns)

    def __repr__(self) -> str:
        return f"<artinv.{type(self).__name__}, {self.rows} rows: {', '.join(self)}>"
