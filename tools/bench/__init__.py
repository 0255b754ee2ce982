"""Measures gocore beside Delve, viewcore and goref: python3 -m tools.bench --help."""
