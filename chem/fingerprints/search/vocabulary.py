"""The atom types and stars worth trying for one query, in tables for compiled code."""

from typing import NamedTuple

import numpy as np

from chem.fingerprints.search.atom_types import AtomType
from chem.fingerprints.search.formula import Formula
from chem.fingerprints.search.morgan import MAX_DEGREE
from chem.fingerprints.search.prior import Prior
from chem.fingerprints.search.stars import STAR_WIDTH, list_stars

STAR = np.dtype(
    [
        ("centre", np.int64),
        ("slots", np.int64, MAX_DEGREE),
        ("term", np.float64),  # of the log prior
        ("handicap", np.float64),  # for a molecule that starts here, and so lacks all before it
    ]
)

_MAX_TYPES = 48
_MAX_LISTED = 20_000
_LISTED_GAIN = 1.0
_MOST_HANDICAP = 1.5


class Vocabulary(NamedTuple):
    """Stars, the surest first, over a few types.

    ``members[starts[k] : starts[k + 1]]`` are the stars of type t that have slot s, where
    ``k = t * 4 * len(types) + s``.
    """

    types: np.ndarray
    bond_terms: np.ndarray
    stars: np.ndarray
    starts: np.ndarray
    members: np.ndarray


class StarRanking:
    """Every star that the evidence allows, by the odds that the molecule has it."""

    def __init__(self, prior: Prior, evidence: np.ndarray, formula: Formula | None) -> None:
        gains = evidence["gain"]
        type_gains = gains[prior.types["identifier"] % len(gains)]
        if formula is not None:
            allowed = np.isin(prior.types["element"], [element for element, _ in formula.heavy])
            type_gains = np.where(allowed, type_gains, -np.inf)
        odds = prior.types["log_count"] + type_gains
        chosen = np.argsort(-odds, kind="stable")[:_MAX_TYPES]
        chosen = np.sort(chosen[np.isfinite(odds[chosen])])
        # Position -1 serves the padding of stars.
        local = np.full(len(prior.types) + 1, -1)
        local[chosen] = np.arange(len(chosen))
        type_gains = np.append(np.where(local[:-1] >= 0, type_gains, -np.inf), 0.0)

        seen = np.flatnonzero(
            (local[prior.stars[:, 0]] >= 0) & (gains[prior.star_identifiers % len(gains)] > -np.inf)
        )
        seen = seen[np.isfinite(type_gains[prior.stars[seen, 1:] >> 2].sum(axis=1))]
        likely = chosen[(type_gains[chosen] > 0) | (odds[chosen] > -3)]
        unseen, identifiers = _unseen_stars(prior, likely, gains > _LISTED_GAIN)
        terms, log_counts = prior.score_stars(unseen, identifiers)
        stars = np.concatenate([prior.stars[seen], unseen])
        identifiers = np.concatenate([prior.star_identifiers[seen], identifiers])
        terms = np.concatenate([prior.star_terms[seen], terms])
        odds = np.concatenate([prior.log_star_counts[seen], log_counts])

        members = np.sort(np.column_stack([stars[:, 0], stars[:, 1:] >> 2]), axis=1)
        distinct = np.diff(members, axis=1, prepend=-2) > 0
        odds += gains[identifiers % len(gains)] + type_gains[members].sum(axis=1, where=distinct)
        order = np.argsort(-odds, kind="stable")
        stars, self._terms, self._odds = stars[order], terms[order], odds[order]
        slots = stars[:, 1:]
        self._centres = local[stars[:, 0]]
        self._slots = np.where(slots >= 0, 4 * local[slots >> 2] + (slots & 3), -1)
        self._types = prior.types[chosen]
        self._bond_terms = prior.bond_terms(chosen) if len(chosen) else np.zeros((0, 0))
        self.atom_types: list[AtomType] = [prior.atom_types[number] for number in chosen]

    def __len__(self) -> int:
        return len(self._odds)

    def vocabulary(self, n_stars: int) -> Vocabulary:
        """The tables for the best `n_stars`."""
        degrees = self._types["degree"][self._centres[:n_stars]]
        # A molecule starts at its first star, and an end atom would be a poor start.
        order = np.argsort(degrees < 2, kind="stable")
        stars = np.zeros(len(order), STAR)
        stars["centre"], stars["slots"] = self._centres[order], self._slots[order]
        stars["term"] = self._terms[order]
        absent = np.maximum(-np.logaddexp(0, self._odds[order]), -_MOST_HANDICAP)
        stars["handicap"] = np.cumsum(absent) - absent

        slots = stars["slots"]
        rows, columns = np.nonzero((slots >= 0) & (np.diff(slots, axis=1, prepend=-1) != 0))
        keys = stars["centre"][rows] * 4 * len(self._types) + slots[rows, columns]
        by_key = np.argsort(keys, kind="stable")
        starts = np.searchsorted(keys[by_key], np.arange(4 * len(self._types) ** 2 + 1))
        return Vocabulary(self._types, self._bond_terms, stars, starts, rows[by_key])


def _unseen_stars(
    prior: Prior, types: np.ndarray, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The stars of these types that set a wanted bit but were not seen, and their identifiers."""
    stars = np.empty((_MAX_LISTED, STAR_WIDTH), np.int64)
    stars = stars[: list_stars(prior.types[types], wanted, np.empty(4 * len(types), int), stars)]
    slots = stars[:, 1:]
    stars[:, 0] = types[stars[:, 0]]
    stars[:, 1:] = np.where(slots >= 0, 4 * types[slots >> 2] + (slots & 3), -1)
    identifiers = prior.identify(stars)
    unseen = prior.census.count(identifiers) == 0
    return stars[unseen], identifiers[unseen]
