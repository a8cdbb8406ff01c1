import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from edge.config.reference import reference_files

ROOT = Path(__file__).parents[2]


def test_the_reference_and_the_schemas_are_up_to_date():
    made, docs = reference_files(), ROOT / "docs"
    found = [docs / "config-reference.md", *docs.glob("schemas/*")]
    kept = {str(path.relative_to(docs)): path.read_text() for path in found}
    stale = sorted(name for name in made | kept if made.get(name) != kept.get(name))
    assert not stale, "run `drawpoint config reference docs`"


def test_every_payload_has_a_schema_and_every_key_a_meaning():
    made = reference_files()
    schemas = {Path(name).stem: text for name, text in made.items() if name.endswith(".json")}
    assert schemas.keys() >= {"summary", "health", "command", "alarm", "shift", "reported"}
    for text in schemas.values():
        jsonschema.Draft202012Validator.check_schema(json.loads(text))
    assert [line for line in made["config-reference.md"].splitlines() if line[-4:] == "|  |"] == []


def test_the_config_schema_takes_the_example_and_refuses_a_misspelt_key():
    schema = json.loads(reference_files()["schemas/config.json"])
    example = yaml.safe_load((ROOT / "config/mine.yaml").read_text())
    jsonschema.validate(example, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(example | {"budget": 1}, schema)
