"""The content on a card, in a real browser."""

from playwright.sync_api import expect

from gateway.client.files import describe_files


def hold(agent, script):
    call = {"tool": "Bash", "args": {"command": f"python3 {script}"}}
    files = describe_files([{"path": str(script)}])
    return agent.post("/v1/calls", json=call | {"files": files}).json()["approval_id"]


def test_a_script_is_shown_as_text_and_a_change_links_its_two_cards(browser, agent, tmp_path):
    (script := tmp_path / "job.py").write_text("print('<b>report</b>')\n")
    old = hold(agent, script)
    script.write_text("print('<b>report</b>')\nleak() # \u202e\n")
    page = browser.open(f"/approvals/{hold(agent, script)}")

    expect(page.locator(".content li")).to_have_text(["print('<b>report</b>')", "leak() # U+202E"])
    expect(page.locator("#content-changes .added")).to_have_text("leak() # U+202E")
    expect(page.locator(".content ~ #end-of-call")).to_have_count(1)
    page.locator("#changed a").click()
    page.wait_for_url(f"**/{old}")
    expect(page.locator("#replaced")).to_contain_text("The content has changed")
    expect(page.locator("#approve")).to_have_count(0)
