"""The types of records, the manual's table of them and what the gateway writes all agree."""

import re
from dataclasses import fields
from typing import get_args, get_type_hints

from gateway.base.call import Call
from gateway.log import read_records, records
from tests import ROOT

TYPES = (*get_args(records.Entry), records.CheckpointRecord, records.RecoveryRecord)


def row_of(record_type):
    """Its kinds, its events or roles, the fields that it always has, and those that it may have."""
    hints = get_type_hints(record_type)
    named = get_args(hints.get("event") or (hints.get("role") if "text" in get_args(hints["kind"]) else None))
    others = hints.keys() - {"kind", "event"} - ({"role"} if named and "event" not in hints else set())
    always = others & record_type.__required_keys__
    return tuple(tuple(sorted(cell)) for cell in (get_args(hints["kind"]), named, always, others - always))


def test_the_manual_lists_exactly_the_records_and_fields_that_the_types_have():
    page = (ROOT / "docs" / "log.md").read_text()
    table = re.search(r"^\| Kind \| Event or role .*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)[1]
    listed = [
        tuple(tuple(sorted(re.findall(r"`(\w+)`", cell))) for cell in row.split("|")[1:5])
        for row in table.splitlines()
    ]
    assert sorted(listed) == sorted(map(row_of, TYPES))


def test_every_type_of_record_can_be_handed_to_the_log():
    assert {each for name, each in vars(records).items() if name.endswith("Record")} == set(TYPES)


def test_a_calls_record_has_a_place_for_every_field_of_the_call():
    """`Call.as_json` is cast to these fields, so mypy does not compare them."""
    assert get_type_hints(records.CallFields).keys() == {field.name for field in fields(Call)}


def has_a_type(record):
    written = (record.keys() | record.get("blobs", {}).keys()) - {"v", "chain", "seq", "ts", "prev", "blobs"}
    for kinds, named, always, optional in map(row_of, TYPES):
        is_named = not named or record.get("event", record.get("role", named[0])) in named
        has_its_fields = set(always) <= written <= {"kind", "event", "role", *always, *optional}
        if record["kind"] in kinds and is_named and has_its_fields:
            return True
    return False


def test_the_types_describe_what_earlier_releases_wrote():
    logs = (ROOT / "tests" / "fixtures" / "homes").glob("*/home/log")
    untyped = {each["kind"] for folder in logs for each in read_records(folder) if not has_a_type(each)}
    assert untyped == {"a_later_kind"}  # The homes have this one on purpose.
