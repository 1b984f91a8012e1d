"""The guess at a tool's class. Every tool here is invented."""

import pytest

from gateway.policy.drafts import Offer

READ_ONLY = {"annotations": {"readOnlyHint": True}}
TEXT, FLAG = {"type": "string"}, {"type": "boolean"}


def tool(name, description="", required=(), args=None, **more):
    schema = {"type": "object", "properties": args or {}, "required": list(required)}
    return {"name": name, "description": description, "inputSchema": schema, **more}


def guess(*tools, server="acme"):
    return Offer("it", server, list(tools)).guess(tools[0]["name"])


@pytest.mark.parametrize(
    "definition",
    [
        tool("get_comment"),
        tool("listOpenOrders"),
        tool("acme-search", args={"query": TEXT}, required=["query"]),
        tool("order_list", "Lists the orders."),
        tool("list_leave_periods", "[Beta] Returns the periods."),
        tool("list_profit_and_loss", "List the report."),
        tool("disk_usage", "Shows how full it is."),
        tool("ping", **READ_ONLY),
        tool("kvgetall", "Returns every pair."),
        tool("sites-reader", "Select and run a read operation.", **READ_ONLY),
        tool("list_events", args={"from": TEXT, "to": TEXT, "country_code": TEXT, "include_urls": FLAG}),
        tool("get_user", args={"email": TEXT, "method": {"enum": ["get", "get_teams"]}}),
        {"name": "get_page", "inputSchema": {"$defs": {"unused": {"properties": {"url": TEXT}}}}},
    ],
    ids=lambda definition: definition["name"],
)
def test_a_tool_that_only_looks_is_a_read(definition):
    assert guess(definition).class_ == "read"


@pytest.mark.parametrize(
    ("name", "class_"),
    [
        ("send_report", "outbound"),
        ("get_or_create_label", "outbound"),
        ("get_and_frob", "opaque"),
        ("search_replace", "irreversible"),
        ("list_update", "outbound"),
        ("update_list", "outbound"),
        ("mark_as_read", "outbound"),
        ("run_query", "opaque"),
        ("createRefund", "billing"),
        ("rebuild_search_index", "config"),
        ("get_api_key", "config"),
        ("get_pаge", "opaque"),  # with a Cyrillic letter
    ],
)
def test_a_name_outweighs_the_claim_to_be_read_only(name, class_):
    assert guess(tool(name, **READ_ONLY)).class_ == class_


@pytest.mark.parametrize(
    ("args", "why"),
    [
        ({"imageURLs": {"type": "array", "items": TEXT}}, "it takes a URL"),
        ({"source": {"anyOf": [{"type": "string", "format": "uri"}, {"type": "null"}]}}, "it takes a URL"),
        ({"target": TEXT | {"description": "The full URL of the page"}}, "it takes a URL"),
        ({"options": {"properties": {"webhook": {}}}}, "it takes a URL"),
        ({"to": TEXT}, "it takes a recipient"),
        ({"bcc": TEXT}, "it takes a recipient"),
        ({"email": TEXT | {"description": "Where to send a copy"}}, "it takes a recipient"),
        ({"sql": TEXT}, "it takes SQL or code"),
        ({"query": TEXT | {"description": "A SELECT"}}, "it takes SQL or code"),
        ({"where": TEXT | {"description": "A JavaScript expression"}}, "it takes SQL or code"),
        ({"pipeline": {"type": "array"}}, "it takes SQL or code"),
        ({"output_path": TEXT}, "it takes a file to write"),
        ({"operation": {"enum": ["list", "set"]}}, "an argument can make it change things"),
        ({"mark_as_seen": FLAG}, "an argument can make it change things"),
        ({"page": {"$ref": "https://example.com/schema"}}, "its arguments cannot all be read"),
        ({str(number): TEXT for number in range(25_000)}, "its arguments cannot all be read"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_an_argument_outweighs_both_the_name_and_the_claim(args, why):
    found = guess(tool("get_page", "Get a page.", args=args, **READ_ONLY))
    assert (found.class_ != "read", found.why) == (True, why)


@pytest.mark.parametrize(
    "definition",
    [
        tool("frobnicate", "Gets things. It is safe."),
        tool("zap_list"),
        tool("unlist", "Hides a product."),
        tool("kvgetset", "Returns the old value."),
        tool("query", args={"query": TEXT}),
        tool("get_next", "Get the next job and remove it from the queue."),
        tool("get_page", annotations={"readOnlyHint": False}),
        tool("get_page", annotations={"destructiveHint": True}),
        tool("context", "Manage contexts.", **READ_ONLY),
        tool("status", args={"text": TEXT}, **READ_ONLY),
        tool("tidy", args={"mode": {"enum": ["list", "purge"]}}, **READ_ONLY),
        {"name": "get_page", "inputSchema": "anything", "annotations": [], "description": {}},
    ],
    ids=lambda definition: definition["name"],
)
def test_doubt_means_approval(definition):
    assert guess(definition).class_ != "read"


def test_a_schema_that_refers_to_itself_is_followed_once():
    node = {"properties": {"next": {"$ref": "#/$defs/node"}, "href": TEXT}}
    schema = {"properties": {"first": {"$ref": "#/$defs/node"}}, "$defs": {"node": node}}
    assert guess({"name": "get_tree", "inputSchema": schema}).why == "it takes a URL"


def test_of_two_definitions_of_one_name_the_stricter_counts():
    assert guess(tool("get_page"), tool("get_page", args={"url": TEXT})).class_ == "outbound"


def test_hints_that_a_library_wrote_on_every_tool_say_nothing():
    hints = {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": False, "openWorldHint": True}
    tools = [tool(f"get_{thing}", annotations=hints) for thing in "abcde"]
    assert (guess(*tools).class_, guess(*tools, tool("get_f", **READ_ONLY)).class_) == ("read", "opaque")
