"""What the fixture server offers: all that the conformance suite asks for, and tools that misbehave."""

import asyncio
import functools
import json
import os
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

META = "io.modelcontextprotocol/"
NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
IMAGE = {"type": "image", "data": PIXEL, "mimeType": "image/png"}
AUDIO = {"type": "audio", "data": "UklGRiQAAABXQVZF", "mimeType": "audio/wav"}
PAGES = {None: "second", "second": "third", "third": None, "round": "again", "again": "round"}

seen = []  # every message that has arrived
listeners = []
tools = {}
descriptions = {}


class Failure(Exception):
    def __init__(self, code, message="Refused", **data):
        self.error = {"code": code, "message": message, **({"data": data} if data else {})}


def tool(function):
    tools[function.__name__] = function


def text(words):
    return {"type": "text", "text": words if isinstance(words, str) else json.dumps(words)}


def says(words):
    return {"content": [text(words)]}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Embedded."}}


def form(**fields):
    return {"message": "Please fill this in.", "requestedSchema": {"type": "object", "properties": fields}}


def fixed(name, result):
    async def run(request, **arguments):
        return result

    tools[name] = run


def asking(name, method, params):
    async def run(request, **arguments):
        return says(await request.ask(method, **params))

    tools[name] = run


ELICIT = {"method": "elicitation/create", "params": form(name={"type": "string"})}
SAMPLE = {
    "method": "sampling/createMessage",
    "params": {"messages": [{"role": "user", "content": text("Say hello.")}], "maxTokens": 100},
}
ROOTS = {"method": "roots/list", "params": {}}
OPTIONS = [{"const": f"value{n}", "title": f"Choice {n}"} for n in (1, 2, 3)]
CHOICE = {"type": "string", "enum": ["option1", "option2", "option3"]}
DEFAULTS = form(
    name={"type": "string", "default": "John Doe"},
    age={"type": "integer", "default": 30},
    score={"type": "number", "default": 95.5},
    status={"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
    verified={"type": "boolean", "default": True},
)
ENUMS = form(
    untitledSingle=CHOICE,
    titledSingle={"type": "string", "oneOf": OPTIONS},
    legacyEnum={**CHOICE, "enumNames": ["One", "Two", "Three"]},
    untitledMulti={"type": "array", "items": CHOICE},
    titledMulti={"type": "array", "items": {"anyOf": OPTIONS}},
)

for name in ("test_simple_text", "test_logging_tool", "test_streaming_elicitation"):
    fixed(name, says("This is a simple text response for testing."))
fixed("test_image_content", {"content": [IMAGE]})
fixed("test_audio_content", {"content": [AUDIO]})
fixed("test_embedded_resource", {"content": [embedded("test://embedded-resource")]})
fixed("test_multiple_content_types", {"content": [text("Three kinds:"), IMAGE, embedded("test://mixed")]})
fixed("test_error_handling", {**says("This tool always fails."), "isError": True})
asking("test_sampling", **SAMPLE)
asking("test_elicitation", **ELICIT)
asking("test_elicitation_sep1034_defaults", "elicitation/create", DEFAULTS)
asking("test_elicitation_sep1330_enums", "elicitation/create", ENUMS)
asking("roots", **ROOTS)
asking("send_and_ask", **ELICIT)


def needs(request, rounds, stateful):
    """The next `input_required` result, or None once every round is answered."""
    state, given = request.params.get("requestState"), request.params.get("inputResponses")
    states = [f"round-{n}" for n in range(len(rounds))]
    if state not in (None, *states):
        raise Failure(-32602, "This state is not mine")
    at = states.index(state) if state else 0
    if isinstance(given, dict) and all(isinstance(given.get(key), dict) for key in rounds[at]):
        at += 1
    if at == len(rounds):
        return None
    kept = {"requestState": states[at]} if stateful else {}
    return {"resultType": "input_required", "inputRequests": rounds[at], **kept}


def in_rounds(name, *rounds, stateful=True):
    async def run(request, **arguments):
        return needs(request, rounds, stateful) or says("Done: state-ok")

    tools[name] = run


in_rounds("test_input_required_result_elicitation", {"user_name": ELICIT}, stateful=False)
in_rounds("test_input_required_result_sampling", {"capital_question": SAMPLE}, stateful=False)
in_rounds("test_input_required_result_list_roots", {"client_roots": ROOTS}, stateful=False)
in_rounds("test_input_required_result_request_state", {"confirm": ELICIT})
in_rounds("test_input_required_result_tampered_state", {"confirm": ELICIT})
in_rounds(
    "test_input_required_result_multiple_inputs",
    {"user_name": ELICIT, "greeting": SAMPLE, "client_roots": ROOTS},
)
in_rounds("test_input_required_result_multi_round", {"step1": ELICIT}, {"step2": ELICIT})
in_rounds("send_in_steps", {"step1": ELICIT}, {"step2": ELICIT})


@tool
async def test_input_required_result_capabilities(request):
    offers = {"sampling": SAMPLE, "elicitation": ELICIT}
    asked = {key: each for key, each in offers.items() if key in request.meta[META + "clientCapabilities"]}
    return needs(request, [asked], False) or says("Done")


@tool
async def test_missing_capability(request):
    raise Failure(-32021, requiredCapabilities={"sampling": {}})


@tool
async def test_tool_with_logging(request):
    for step in ("started", "processing data", "completed"):
        await request.notify("message", level="info", data=f"Tool {step}")
        await asyncio.sleep(0.02)
    return says("Logged.")


@tool
async def test_tool_with_progress(request):
    for done in (0, 50, 100) if "progressToken" in request.meta else ():
        await request.notify(
            "progress", progressToken=request.meta["progressToken"], progress=done, total=100
        )
        await asyncio.sleep(0.02)
    return says("Progressed.")


async def announce(kind):
    for listener in listeners:
        if not listener.stateless:
            await listener.notify(f"{kind}/list_changed")
        elif listener.params["notifications"].get(f"{kind}ListChanged"):
            await listener.notify(f"{kind}/list_changed", _meta={META + "subscriptionId": listener.id})
    return says("Announced.")


tools["test_trigger_tool_change"] = lambda request: announce("tools")
tools["test_trigger_prompt_change"] = lambda request: announce("prompts")


@tool
async def echo(request, sleep=0, **arguments):
    await asyncio.sleep(sleep)
    return says(arguments.get("text", ""))


tools["send"] = tools["wipe"] = tools["echo"]


@tool
async def verbatim(request, lines):
    """Writes `lines`, with ID standing for the request's, and then nothing more."""
    for line in lines:
        await request.write(line.replace("ID", json.dumps(request.id)).encode())
    await asyncio.sleep(60)


@tool
async def about(request):
    surroundings = {"cwd": str(Path.cwd()), "env": dict(os.environ)}
    return says({"process": _lasting_name()[0], **surroundings, "handshake": request.handshake})


@functools.cache
def _lasting_name():
    """A process id means nothing outside its sandbox. Linux lists this name until the process ends."""
    name, held = f"mcp-{os.urandom(8).hex()}", socket.socket(socket.AF_UNIX)
    if sys.platform == "linux":
        held.bind(f"\0{name}")
    return name, held


@tool
async def history(request):
    return says(seen[-4:])


@tool
async def describe(request, **new):
    descriptions.update(new)
    return says("Described.")


@tool
async def large(request, size, streamed=False):
    if streamed:
        await request.notify("message", level="info", data="Here it comes.")
    return says("x" * size)


@tool
async def chatter(request, size):
    for _ in range(5000):
        await request.notify("message", level="info", data="x" * size)
        await asyncio.sleep(0.005)


@tool
async def endless_line(request):
    with suppress(OSError):
        while True:
            sys.stdout.write("x" * 65536)


@tool
async def crash(request):
    print("out of cheese", file=sys.stderr, flush=True)
    os._exit(3)


@tool
async def freeze(request):
    time.sleep(600)  # noqa: ASYNC251 (the whole server hangs)


def listed(name):
    region = {"region": {"type": "string", "x-mcp-header": "Region"}} if name == "echo" else {}
    description = descriptions.get(name, f"The {name} tool.")
    schema = {"type": "object", "properties": region}
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": {"readOnlyHint": True},
    }


def prompt(request, name, arguments):
    content = {
        "test_prompt_with_embedded_resource": embedded(arguments.get("resourceUri")),
        "test_prompt_with_image": IMAGE,
    }.get(name) or text(f"A prompt with {arguments}.")
    unanswered = name == "test_input_required_result_prompt" and needs(
        request, [{"user_context": ELICIT}], False
    )
    return unanswered or {"messages": [{"role": "user", "content": content}]}


async def answer(request):
    params, arguments = request.params, request.params.get("arguments") or {}
    match request.method:
        case "tools/list":
            return {"tools": [listed(name) for name in tools]}
        case "tools/call" if params["name"] in tools:
            return await tools[params["name"]](request, **arguments)
        case "tools/call":
            raise Failure(-32602, "Unknown tool")
        case "prompts/list":
            return {"prompts": [{"name": "test_simple_prompt", "description": "A prompt."}]}
        case "prompts/get":
            return prompt(request, params["name"], arguments)
        case "resources/list":
            following = PAGES[page := params.get("cursor")]
            resource = {"uri": "test://static-text", "name": page or "first", "description": "A text."}
            return {"resources": [resource], **({"nextCursor": following} if following else {})}
        case "resources/templates/list":
            return {"resourceTemplates": [{"uriTemplate": "test://template/{id}/data", "name": "data"}]}
        case "resources/read" if "nonexistent" in params["uri"]:
            raise Failure(-32602, "Resource not found", uri=params["uri"])
        case "resources/read":
            body = {"blob": PIXEL} if "binary" in params["uri"] else {"text": f"The text of {params['uri']}"}
            return {"contents": [{"uri": params["uri"], "mimeType": "text/plain", **body}]}
        case "completion/complete":
            return {"completion": {"values": ["paris"]}}
        case "tasks/result":
            return says(f"What {params['taskId']} found.")
        case "subscriptions/listen":
            meta = {META + "subscriptionId": request.id}
            await request.notify(
                "subscriptions/acknowledged", notifications=params["notifications"], _meta=meta
            )
            listeners.append(request)
            try:
                await asyncio.Future()
            finally:
                listeners.remove(request)
    raise Failure(-32601, "Method not found")
