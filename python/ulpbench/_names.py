"""The names of a formula's variables, which in Python are the user's to choose."""

import re
from collections.abc import Collection

# Neither a function, nor the tail of a number such as 0x1.p3.
_VARIABLE = re.compile(r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()")


def variables(formula: str) -> set[str]:
    return set(_VARIABLE.findall(formula))


def spellings(names: Collection[str]) -> dict[str, str]:
    """What the library is to call each. It keeps some names for results, and has y only beside x
    and z only beside both, so those get an underscore."""
    taken = {"out", "got", "want"}
    taken |= {name for k, name in enumerate("xyz") if not set("xyz"[:k]) <= set(names)}
    return {name: f"{name}_" if name in taken else name for name in names}


def respelled(formula: str, spelling: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda found: spelling.get(found[0], found[0]), formula)
