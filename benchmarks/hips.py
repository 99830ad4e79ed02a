"""HIPS autograd, whose package has our name, in an environment and a process of its own."""

import contextlib
import json
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).parent
SERVER = """
import json, runpy, sys
import autograd
work = runpy.run_path(sys.argv[1])
gradient = autograd.grad(work["ode_loss"])
for line in sys.stdin:
    print(json.dumps([float(g) for g in gradient(work["RATES"], int(line))]), flush=True)
"""


@contextlib.contextmanager
def ode_gradient():
    """Gives a function from a number of steps to the gradient. A round trip takes microseconds."""
    home = HERE.parent / ".venv-hips"
    python = home / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not home.exists():
        venv.create(home, with_pip=True)
    subprocess.run([python, "-I", "-m", "pip", "install", "-q", "autograd"], check=True)
    command = [python, "-I", "-c", SERVER, HERE / "workloads.py"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as hips:

        def gradient(steps):
            print(steps, file=hips.stdin, flush=True)
            return json.loads(hips.stdout.readline())

        yield gradient
