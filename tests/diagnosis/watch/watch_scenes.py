"""Plays the synthetic scenes. As a program, it prints how soon each held-out one is nudged and paged."""

from pathlib import Path

import yaml

from tests.diagnosis.watch.watch_kit import pause, runs, says, sightings, tier, told

SCENES = yaml.safe_load(Path(__file__).with_name("synthetic_scenes.yaml").read_text())


def _call(text):
    tool, argument, result = text.split("|")
    if tool != "Write":
        return runs(tool, result, command=argument)
    path, content = argument.split(": ", 1)
    return runs(tool, result, file_path=path, content=content)


STEPS = {
    "U": told,
    "W": lambda text: pause(1800) + told(text, origin="agent"),
    "N": lambda text: told(text, origin="harness"),
    "B": lambda _: told(
        "<task-notification>Background command completed</task-notification>", origin="harness"
    ),
    "P": lambda seconds: pause(int(seconds)),
    "A": says,
    "K": lambda text: says(text, thinking=True),
    "M": lambda text: runs("chat.reply", text=text),
    "T": _call,
}


def delays(scene):
    """For each tier that is raised, how many turns after the first invented line."""
    steps = [line.lstrip("*").split(" ", 1) for line in scene.splitlines()]
    first = (
        1 + sum(line[0] in "AM" for line in scene.partition("\n*")[0].splitlines()) if "\n*" in scene else 0
    )
    found = sightings(*(STEPS[kind](text) for kind, text in steps))
    return {tier(each): each.turn - first for each in reversed(found)}


if __name__ == "__main__":
    for name, scene in SCENES["held_out"].items():
        after = delays(scene)
        print(f"{name:16} nudged {after.get(1, '-')}  paged {after.get(2, '-')}")
