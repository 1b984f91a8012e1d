"""What a server's reply had blanked cannot be sent back to it."""

from tests.doors.mcp.mcp_kit import KEY, code, said


def test_a_result_with_a_blanked_key_is_not_written_back(client):
    page = said(client.call("echo", text=f"key = {KEY}"))
    response = client.call("send", text=page)
    assert code(response) == "denied"
    assert "overwrite the real value" in response["result"]["content"][0]["text"]
