"""Reads the structure in a file of test data."""

import csv
import io
import json
import posixpath
import re

_MAX_YAML_BYTES = 2**19


def parsed(path: str, text: str) -> object:
    """Raise `ValueError` for a file that has no structure that is known here."""
    extension = posixpath.splitext(path)[1].lower()
    if extension == ".json":
        return json.loads(text)
    if extension in (".jsonl", ".ndjson"):
        return [json.loads(line) for line in text.splitlines() if line.strip()]
    if extension in (".csv", ".tsv"):
        rows = csv.reader(io.StringIO(text), delimiter="," if extension == ".csv" else "\t", skipinitialspace=True)
        return [dict(enumerate(row)) for row in rows if row]
    if extension == ".toml":
        import tomllib

        return tomllib.loads(text)
    # Aliases can make a small file stand for a huge value.
    if extension in (".yaml", ".yml") and len(text) <= _MAX_YAML_BYTES and len(re.findall(r"\*\w", text)) < 10:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            return list(YAML(typ="safe").load_all(text))
        except YAMLError as error:
            raise ValueError(path) from error
    raise ValueError(path)
