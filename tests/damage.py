"""Strategies that spoil a little of some sound data, so that a loader gets past its start."""

import copy

from hypothesis import strategies as st

AWKWARD = [
    *(None, True, 0, -1, 1.5, 10**30, float("nan"), [], {}, [[]], [None], [""], {"": {}}),
    *("", " ", ".", "..", "/", "a/../..", "\0", "a\nb", "é", "\ud800", "x" * 5000, "(", "[", "*"),
    *("{{", "{{ x }}", "a::b::", "-x", "~nobody", "'"),
]
ANY = st.sampled_from(AWKWARD) | st.text(max_size=8)
VALUES = ANY | st.lists(ANY, max_size=2) | st.dictionaries(st.text(max_size=3), ANY, max_size=2)


def places(data):
    """Yield each table or list in some data, with each of its keys."""
    if isinstance(data, dict | list):
        for key in list(data) if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places(data[key])


@st.composite
def damaged(draw, sound, keys=()):
    """Copy some data, and replace, drop or rename up to three things in it or among `keys`."""
    data = copy.deepcopy(sound)
    for _ in range(draw(st.integers(1, 3))):
        if not (choices := [*places(data), *((data, key) for key in keys)]):
            break
        holder, key = choices[draw(st.integers(0, len(choices) - 1))]
        how = draw(st.sampled_from(["replace", "replace", "replace", "drop", "rename"]))
        if how == "replace" or (isinstance(holder, dict) and key not in holder):
            holder[key] = copy.deepcopy(draw(VALUES))
        elif how == "rename" and isinstance(holder, dict):
            holder[str(draw(ANY))] = holder.pop(key)
        else:
            del holder[key]
    return data
