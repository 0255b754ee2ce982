"""Validation in Python is slow, so it leaves out list items that the schema cannot tell apart."""

import functools
import re


def _keywords(schema):
    if isinstance(schema, dict):
        yield from schema.items()
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from _keywords(part)


def classifier(schema):
    """A function that is equal for two values if the schema treats them alike, children aside."""
    literals, patterns, bounds = set(), set(), set()
    for keyword, value in _keywords(schema):
        if keyword == "enum" and isinstance(value, list):
            literals.update(value)
        elif keyword == "const":
            literals.add(value)
        elif keyword == "pattern" and isinstance(value, str):
            patterns.add(re.compile(value))
        elif keyword in ("minimum", "maximum"):
            bounds.add(value)

    @functools.lru_cache(maxsize=1 << 16, typed=True)
    def of_scalar(value):
        if value is None or value in literals:
            return repr(value)
        if isinstance(value, str):
            return str, *(bool(pattern.search(value)) for pattern in patterns)
        return type(value), *((value < bound, value > bound) for bound in bounds)

    return lambda value: type(value) if isinstance(value, dict | list) else of_scalar(value)


def distinct_shapes(document, classify):
    """The document with only those list items in which something has a shape new to its path."""
    seen = set()

    def thin(value, path):
        known = len(seen)
        if isinstance(value, list):
            items = (thin(item, f"{path}[]") for item in value)
            value = [item for item, is_new in items if is_new]
        elif isinstance(value, dict):
            classes = tuple(map(classify, value.values()))
            seen.add((path, *value, classes))
            if dict in classes or list in classes:
                value = {
                    key: thin(item, f"{path}.{key}")[0] if kind in (dict, list) else item
                    for (key, item), kind in zip(value.items(), classes, strict=True)
                }
        else:
            seen.add((path, classify(value)))
        return value, len(seen) > known

    return thin(document, "")[0]
