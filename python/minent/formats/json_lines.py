"""Reads JSON Lines: one object on each line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from minent.utils.text_files import Source, get_source_name, read_lines


def iterate_records(source: Source, encoding: str, errors: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the number and the object of each nonblank line.

    pyarrow's parser reports no line numbers, and refuses half of a surrogate pair, which cut tweets have.
    """
    decode = json.JSONDecoder(strict=False).decode
    for line_number, line in enumerate(read_lines(source, encoding, errors), 1):
        if not line or line.isspace():
            continue
        try:
            record, problem = decode(line), "is not an object"
        except (ValueError, RecursionError) as error:
            record, problem = None, f"is not JSON ({getattr(error, 'msg', error)})"
        if not isinstance(record, dict):
            raise ValueError(
                f"{get_source_name(source)}, line {line_number}: {line!r:.40} {problem}; JSON Lines has one "
                "whole object on each line, as DataFrame.to_json(orient='records', lines=True) writes"
            )
        yield line_number, record


def list_column_names(source: Source, records: Iterable[dict[str, Any]]) -> list[str]:
    """Return the keys of `records`, in order of first occurrence."""
    if not (names := list(dict.fromkeys(name for record in records for name in record))):
        raise ValueError(f"{get_source_name(source)} is empty")
    return names
