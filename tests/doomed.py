"""Runs a command that is killed at a chosen moment."""

import subprocess
import sys

# Counts each touch of a file in the folder that is named last, and kills itself at the one that it is given.
_PROGRAM = """
import itertools, os, signal, sys
from trialmatch.cli import main
moment, touches = int(sys.argv.pop(1)), itertools.count(1)
def count(event, arguments):
    if event.startswith(("open", "os.", "shutil.", "sqlite3.")) and sys.argv[-1] in str(arguments):
        if next(touches) == moment:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
assert not main(sys.argv[1:])
print(next(touches) - 1)
"""


def killed_at(moment, *arguments):
    """At moment 0 it is spared, and its last word is how many moments there were."""
    program = [sys.executable, "-c", _PROGRAM, str(moment), *map(str, arguments)]
    return subprocess.run(program, stdout=subprocess.PIPE, text=True, check=False)
