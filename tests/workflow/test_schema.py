"""No stored type changes without its schema."""

from workflow.stored.schema import FILE, breaches, schema


def test_the_stored_types_are_those_of_the_schema():
    remedy = "a stored type has changed: see tests/workflow/stored/schema.py"
    assert set(schema()) ^ set(FILE.read_text("utf-8").splitlines()) == set(), remedy


def test_a_fixed_format_takes_only_fields_with_defaults_and_new_stages():
    old = ["stage a: A", "A.x: int"]
    assert breaches(old, [*old, "A.y: B | None = default", "B.z: int", "stage b: B"]) == []
    assert breaches(old, [*old, "A.y: int"]) == ["A.y: int"]
    assert breaches(old, ["stage a: A", "A.x: str = default"]) == ["A.x: int"]
