"""Holding a provider's other paths to the budget. They are ordinary calls, and some of them cost money.

- A call that names a model, as an embedding or a batch of messages does, needs room in the budget and is
  counted. Without figures in its reply, it counts as the most that it could cost.
- Any other POST, such as a job on an uploaded file or an assistant's run, has no cost that we could know.
  Under a budget it needs an approval, and no entry of the policy lets it run at once. Only the paths that are
  known to run no model are free.
"""

import re

from gateway.base.loose_json import Json, mapping, objects, word
from gateway.base.refusal import Code, Refusal
from gateway.doors.model.events import json_object
from gateway.doors.model.provider_tools import models_of
from gateway.doors.model.request import most_output
from gateway.doors.model.usage import USUAL_MOST_OUTPUT, Tally, estimated_input
from gateway.log.records import Usage
from gateway.pipeline.attempt import Attempt, ModelUse
from gateway.policy import Verdict
from gateway.state.settings.model_api import ModelApi

_RUNS_ON_A_FILE = ("input_file_id", "training_file")
_RUNS_NO_MODEL = re.compile(
    r"(/v1)?/(files|uploads(/[^/]+/(parts|complete))?|moderations|conversations(/[^/]+(/items)?)?|.+/cancel)"
)
_ASKS_FOR_TEXT = ("messages", "prompt", "requests")
_UNCOUNTABLE = "The budget cannot count what this job costs, so it did not run."


def count_cost(attempt: Attempt, api: ModelApi) -> None:
    call, args = attempt.call, mapping(attempt.call.args)
    if call.method != "POST":
        return
    requests = [mapping(each.get("params")) for each in objects(args.get("requests"))] or [args]
    models = {word(model) for each in requests for model in models_of(each)}
    if len(models) == 1 and (model := models.pop()) and args.keys().isdisjoint(_RUNS_ON_A_FILE):
        most = sum(most_output(each) or 0 for each in requests)
        attempt.model_use = ModelUse(call.tool, api, model, most or 1, lambda: _usage(attempt, args, most))
    elif api.budget and not _RUNS_NO_MODEL.fullmatch(call.path or ""):
        _refuse_unless_approved(attempt)


def _refuse_unless_approved(attempt: Attempt) -> None:
    earlier = attempt.objection

    def objection() -> Refusal | None:
        runs_at_once = attempt.decision and attempt.decision.verdict is Verdict.ALLOW
        return Refusal(Code.OVER_BUDGET, _UNCOUNTABLE) if runs_at_once else earlier()

    attempt.objection = objection


def _usage(attempt: Attempt, args: Json, most: int) -> Usage | None:
    received = attempt.received()
    if received.get("status", 0) >= 300:
        return None
    tally = Tally(args, most)
    tally.sending()
    tally.read(json_object(received.get("text", "").encode(errors="replace")))
    if (usage := tally.usage()) and not usage.get("estimated"):
        return usage
    writes = args.get("stream") or any(key in args for key in _ASKS_FOR_TEXT)
    output = most or (USUAL_MOST_OUTPUT if writes else 0)
    return Usage(input_tokens=estimated_input(args), output_tokens=output, estimated=True)
