"""Turn the user's names and labels into identifiers, and into text that cannot end a comment."""

import re
import unicodedata

_SPELT_OUT = str.maketrans({"µ": "u", "μ": "u", "%": " percent ", "ø": "o", "æ": "ae", "ł": "l"})
_LONGEST = 40


def upper_snake_case(text: object) -> str:
    """`Température (°C)` gives TEMPERATURE_C. A name with no Latin letter or digit gives ""."""
    plain = unicodedata.normalize("NFKD", str(text).casefold().translate(_SPELT_OUT))
    plain = re.sub(r"^-(?=\d)", "minus ", "".join(c for c in plain if not unicodedata.combining(c)))
    return "_".join(re.findall("[a-z0-9]+", plain)).upper()[:_LONGEST].rstrip("_")


class UniqueIdentifiers:
    """Hands out upper-case identifiers, each only once."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, *words: str) -> str:
        wanted = "_".join(words)
        if wanted[0].isdigit():
            wanted = f"X{wanted}"
        free, count = wanted, 1
        while free in self._taken:
            free = f"{wanted}_{(count := count + 1)}"
        self._taken.add(free)
        return free


def c_prefix(stem: str) -> str:
    if re.fullmatch(r"[A-Za-z_]\w*", stem, re.ASCII):
        return stem
    # With no Latin letter to keep, the code points still tell two models apart.
    plain = upper_snake_case(stem).lower() or stem.encode(errors="replace").hex()[:_LONGEST]
    return plain if plain[0].isalpha() and upper_snake_case(stem) else f"model_{plain}"


def escape_comment(text: str) -> str:
    """Break up any `*/`, `/*`, trigraph or `</script>`. A repr has no line break to escape."""
    return re.sub(r"(?<=[*<])(?=[/!])|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", text)
