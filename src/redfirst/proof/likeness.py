"""How alike two pieces of source are, in linear time."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise

from redfirst.languages.base import MEMBER, Tokens

_COMMON = 200  # a pair of tokens shared by more candidates than this picks none of them out


class Likeness:
    """Compares bags of neighbouring tokens, through an index so that unrelated candidates cost nothing."""

    def __init__(self, candidates: Mapping[str, Tokens]) -> None:
        self._bags = {key: _bag(tokens) for key, tokens in candidates.items()}
        self._index: dict[tuple[str, str], list[str]] = {}
        for key, bag in self._bags.items():
            for pair in bag:
                self._index.setdefault(pair, []).append(key)

    def alike(self, tokens: Tokens, least: float) -> Iterator[tuple[str, float]]:
        """The candidates that score at least `least` out of 1, the best first."""
        bag = _bag(tokens)
        votes = Counter(key for pair in bag if len(keys := self._index.get(pair, ())) <= _COMMON for key in keys)
        scores = [(key, _score(bag, self._bags[key])) for key, _ in votes.most_common(20)]
        return (scored for scored in sorted(scores, key=lambda s: (-s[1], s[0])) if scored[1] >= least)


def _bag(tokens: Tokens) -> Counter[tuple[str, str]]:
    return Counter(pairwise(("", *(token for token in tokens if token not in (";", MEMBER) and token[:1] != "<"), "")))


def _score(one: Counter[tuple[str, str]], other: Counter[tuple[str, str]]) -> float:
    return 2 * (one & other).total() / (one.total() + other.total())
