"""A stand-in for a harness in a terminal. It writes each prompt that is submitted to the file `heard`.

While the file `dialog` exists it shows a question, ignores pastes and takes Enter for a yes. The word
`suddenly` opens that question as it is pasted. A prompt with the word `refused` stays in the box, as one does
that a hook has blocked.
"""

import codecs
import json
import os
import re
import select
import sys
import tty
from pathlib import Path

tty.setraw(0)
decoder = codecs.getincrementaldecoder("utf-8")()
box = unread = shown = ""
while True:
    is_asking = Path("dialog").exists()
    lines = "Proceed?\n> 1. Yes\x1b[2G" if is_asking else f"> {box}"
    if lines != shown:
        sys.stdout.write("\x1b[?2004h\x1b[H\x1b[2J" + (shown := lines).replace("\n", "\r\n"))
        sys.stdout.flush()
    if select.select([0], [], [], 0.05)[0]:
        unread += decoder.decode(os.read(0, 65536))
    while found := re.match(r"\x1b\[200~(.*?)\x1b\[201~|[^\x1b]", unread, re.DOTALL):
        unread, key = unread[found.end() :], found[0]
        if key == "\r":
            with Path("heard").open("a") as heard:
                print(json.dumps("APPROVED" if is_asking else box), file=heard)
            box = box if "refused" in box else ""
        elif "suddenly" in key:
            Path("dialog").touch()
        elif not is_asking:
            box = "" if key == "\x15" else box + (found[1] or key).replace("\r", "\n")
