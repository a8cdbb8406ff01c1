"""Setting a camera up: marks from scale objects, and a correction from sieve results."""
