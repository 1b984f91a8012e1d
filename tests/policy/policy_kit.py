"""What the policy tests share."""

import json
import tempfile
from pathlib import Path

import pytest

from gateway.base.document import DocumentError
from gateway.policy import decide, load_policy
from gateway.policy.schema import read_call

EXAMPLE = Path(__file__).with_name("example.yaml")


def load(content, protected=None):
    """A policy from YAML text, or from the same as Python values."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "policy.yaml")
        file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return load_policy(file, protected)


def problems(content):
    with pytest.raises(DocumentError) as caught:
        load(content)
    return [(problem.line, problem.cause) for problem in caught.value.problems]


def judge(policy, **call):
    return decide(read_call({"tool": "t", **call}), policy)
