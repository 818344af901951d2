"""What a caller is about to look for, which is all that an index in the database fetches."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from afterwit.domain.filters import Filter
from afterwit.domain.time import Period


@dataclass(frozen=True, slots=True, kw_only=True)
class Probe:
    filter: Filter
    vectors: Sequence[NDArray[np.int8]]
    depth: int
    terms: Sequence[int] = ()
    name_keys: Collection[str] = ()
    period: Period | None = None
    reach: int = 0
    """How many neighbours on either side of a candidate will be looked at."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Population:
    """All the memories that pass a filter, for an index that holds only some of them."""

    size: int
    sample: NDArray[np.int64]
    """The numbers of some, chosen at random."""
    holders: dict[int, int]
    """How many have each of the query's rarer terms."""
