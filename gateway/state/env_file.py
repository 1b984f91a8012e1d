"""The dotenv files of `mcp.env_file` and `--env-file`. Their values are taken as they stand."""

import os
import re
from collections.abc import Mapping
from io import StringIO
from pathlib import Path

loaded_files: set[Path] = set()  # Those whose variables this process has taken. They hold its keys.


def load_env_file(file: Path) -> None:
    """Raises ValueError."""
    os.environ.update(read_env_file(file))
    loaded_files.add(file.absolute())


def read_env_file(file: Path) -> dict[str, str]:
    """Raises ValueError, which quotes nothing from the file."""
    from dotenv.parser import parse_stream

    try:
        if file.exists() and not file.is_file():  # Opening a pipe would wait for its writer.
            raise ValueError(f"{file} is not a regular file")
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ValueError(f"{file} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{file} is not UTF-8; save it as that") from None
    found = {}
    for line in parse_stream(StringIO(text)):
        if line.error or (line.key and line.value is None) or "\0" in line.original.string:
            raise ValueError(f"{file}:{line.original.line}: expected NAME=value")
        if line.key:
            found[line.key] = line.value or ""
    return found


def with_variables(text: str, variables: Mapping[str, str]) -> str:
    """A file's text with these variables set. Its other lines stay as they are."""
    from dotenv.parser import parse_stream

    if not variables:
        return text
    lines = parse_stream(StringIO(text.removeprefix("\ufeff")))
    kept = "".join(line.original.string for line in lines if line.key not in variables)
    assignments = (f'{name}="{_escaped(value)}"\n' for name, value in variables.items())
    return "".join([kept, "\n" if kept and not kept.endswith("\n") else "", *assignments])


def _escaped(value: str) -> str:
    return re.sub(r'[\\"]', r"\\\g<0>", value).replace("\n", r"\n").replace("\r", r"\r")
