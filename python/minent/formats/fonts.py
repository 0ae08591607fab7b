"""Finds installed fonts for characters that matplotlib's default font lacks."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress

from minent.utils.extras import require_extra

with require_extra("plot"):
    from matplotlib import font_manager

_PREFERRED_FONTS = re.compile("SansCJK-Regular|PingFang|Hiragino|msyh|wqy|Arial ?Unicode", re.IGNORECASE)


def _read_characters(font_path: str) -> set[str]:
    return set(map(chr, font_manager.get_font(font_path).get_charmap()))


def find_fonts(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """Return the font families for `texts` in fallback order, and the characters that none of them has."""
    default_path = font_manager.findfont(font_manager.FontProperties())
    families = [font_manager.get_font(default_path).family_name]
    missing = set("".join(texts)) - _read_characters(default_path)
    paths = font_manager.findSystemFonts() if missing else []
    paths.sort(key=lambda path: (not _PREFERRED_FONTS.search(path), "Regular" not in path, path))
    for path in paths:
        with suppress(RuntimeError, OSError):  # Raised for a font that FreeType cannot scale.
            if covered := missing & _read_characters(path):
                font_manager.fontManager.addfont(path)
                families.append(font_manager.get_font(path).family_name)
                missing -= covered
        if not missing:
            break
    return families, missing


def warn_missing_glyphs(texts: Iterable[str], missing_characters: set[str]) -> None:
    """Warn once if any of `texts` contains one of `missing_characters`."""
    if omitted := [text for text in texts if missing_characters.intersection(text)]:
        warnings.warn(
            f"no installed font can draw {omitted[0]!r:.40}, so such labels are omitted; "
            "install a font (for Chinese, fonts-noto-cjk), or save the map as .html",
            stacklevel=4,
        )
