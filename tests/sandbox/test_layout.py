"""What a sandbox is given and what is refused. These need no bubblewrap."""

from pathlib import Path

import pytest

from gateway.sandbox import environment
from gateway.sandbox.bubblewrap import CannotConfine, explain
from gateway.sandbox.layout import Layout
from gateway.sandbox.paths import needed_to_start, trace


@pytest.fixture
def home(tmp_path):
    home = tmp_path.resolve()
    for folder in ("work/sub", "state/gateway/log", ".ssh", "data"):
        (home / folder).mkdir(parents=True)
    (home / ".ssh/key").write_text("secret")
    return home


def mounts(home, write=("work",), read=(), **more):
    paths = {
        name: [home / each for each in given] for name, given in dict(write=write, read=read, **more).items()
    }
    words = Layout(home, **{"secret": [home / "state/gateway"], **paths}).arguments(lambda _: 9)
    places = {"--bind": 2, "--ro-bind": 2, "--tmpfs": 1, "--symlink": 2}
    found = ((word, Path(words[at + places[word]])) for at, word in enumerate(words) if word in places)
    return [(how, str(place.relative_to(home))) for how, place in found if place.is_relative_to(home)]


def program(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)
    return file


def test_a_folder_is_mounted_before_what_is_in_it(home):
    assert mounts(home, read=["work/sub", "data"]) == [
        ("--tmpfs", "."),
        ("--ro-bind", "data"),
        ("--bind", "work"),
        ("--ro-bind", "work/sub"),
    ]


def test_no_folder_on_the_way_to_a_read_only_one_can_be_renamed(home):
    (home / "work/sub/hooks").mkdir()
    assert mounts(home, read=["work/sub/hooks"])[1:] == [
        ("--bind", "work"),
        ("--bind", "work/sub"),
        ("--ro-bind", "work/sub/hooks"),
    ]


def test_a_link_to_a_program_in_the_workspace_is_there(home):
    (home / "data/tool").symlink_to(program(home / "work/tool"))
    assert ("--symlink", "data/tool") in mounts(home, programs=["data/tool"])


def test_the_gateways_files_are_masked_within_a_folder_that_may_be_read(home):
    found = mounts(home, read=["state", ".ssh"], secret=["state/gateway", "state/gateway/log", ".ssh/key"])
    assert [each for each in found if "/" in each[1]] == [
        ("--ro-bind", ".ssh/key"),
        ("--tmpfs", "state/gateway"),
    ]


def test_a_linked_workspace_has_both_its_names(home):
    (home / "linked").symlink_to("work")
    assert mounts(home, write=["linked"]) == [("--tmpfs", "."), ("--symlink", "linked"), ("--bind", "work")]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"write": ["."]}, "cannot have all of"),
        ({"read": ["/"]}, "cannot have all of"),
        ({"read": ["/run"]}, "cannot have all of"),
        ({"read": ["/proc/self"]}, "cannot have all of"),
        ({"write": ["/etc"]}, "which guards it"),
        ({"write": ["state"]}, "which guards it"),
        ({"guarded": ["work/sub/policy.yaml"]}, "which guards it"),
        ({"guarded": ["work/planted/key"]}, "which guards it"),
        ({"read": ["state/gateway/log"]}, "belongs to the gateway"),
        ({"read": ["missing"]}, "There is no"),
        ({"read": ["work/planted"]}, "is a link in a folder that an agent can write"),
        ({"write": ["work/planted"], "written_before": ["work"]}, "is a link in a folder"),
        ({"scratch": ["work/planted"]}, "is a link in a folder"),
        ({"programs": ["work/planted/key"]}, "needs .*ssh/key, but a file that an agent can write says so"),
        ({"read": ["loop"]}, "form a loop"),
    ],
)
def test_what_would_undo_the_sandbox_is_refused(home, given, cause):
    (home / "work/planted").symlink_to("../.ssh")
    (home / "loop").symlink_to("loop")
    with pytest.raises(CannotConfine, match=cause):
        mounts(home, **given)


def test_a_folder_that_was_swapped_during_the_start_is_noticed(home):
    layout = Layout(home, write=[home / "work/sub"], read=[])
    layout.verify(Path("/"))
    (home / "work/sub").rmdir()
    (home / "work/sub").symlink_to("../.ssh")
    with pytest.raises(CannotConfine, match="changed while"):
        layout.verify(Path("/"))


def test_every_link_on_a_way_is_found(home):
    (home / "a").symlink_to(home / "work/b/../sub")
    (home / "work/b").symlink_to("sub")
    assert trace(home / "a") == (home / "work/sub", [home / "a", home / "work/b"])


def test_a_harness_in_the_home_brings_its_packages_and_its_interpreter_and_no_more(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home))
    for folder in (".nvm/v22/lib", ".nvm/v22/include", ".local/lib", ".local/include", ".local/bin"):
        (home / folder).mkdir(parents=True)
    node = program(home / ".nvm/v22/bin/node")
    script = program(home / ".npm/lib/node_modules/@a/b/cli.js", "#!/usr/bin/env -S A=1 node --flag\n")
    (home / ".local/bin/agent").symlink_to(script)
    found = set(needed_to_start("agent", f"{home}/.local/bin:{node.parent}", []))
    assert found == {home / ".local/bin/agent", home / ".npm/lib/node_modules", node, home / ".nvm/v22"}


@pytest.mark.parametrize("shim", [".pyenv/shims/python", ".volta/bin/volta-shim"])
def test_a_shim_brings_its_version_manager(home, monkeypatch, shim):
    monkeypatch.setenv("HOME", str(home))
    assert set(needed_to_start(str(program(home / shim)), "", [])) == {home / shim, (home / shim).parents[1]}


def test_a_program_that_the_agent_can_write_brings_nothing(home):
    secret = program(home / "bin/deploy-with-keys")
    script = program(home / "work/start", f"#!{secret}\n")
    (home / "work/linked").symlink_to(secret)
    assert secret in needed_to_start(str(script), "", [])
    for name in ("start", "linked"):
        assert list(needed_to_start(name, str(home / "work"), [home / "work"])) == []


def test_only_listed_variables_enter_and_never_the_gateways_own():
    outside = dict.fromkeys(
        ["LC_TIME", "SSH_AUTH_SOCK", "TMUX", "AWS_KEY", "ACME_KEY", "ANCHORGATE_TOKEN"], ""
    )
    assert list(environment.allowed(outside, [])) == ["LC_TIME"]
    assert list(environment.allowed(outside, ["A*"])) == ["LC_TIME", "AWS_KEY", "ACME_KEY"]


@pytest.mark.parametrize(
    ("setting", "value", "remedy"),
    [
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "AppArmor profile"),
        ("kernel/unprivileged_userns_clone", "0", "sysctl kernel.unprivileged_userns_clone=1"),
        ("kernel/apparmor_restrict_unprivileged_userns", "0", "(Permission denied). A container"),
    ],
)
def test_a_restriction_is_named_with_its_remedy(tmp_path, setting, value, remedy):
    (tmp_path / "kernel").mkdir()
    (tmp_path / setting).write_text(f"{value}\n")
    assert remedy in explain("Permission denied", tmp_path)
