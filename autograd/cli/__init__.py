"""What people type at: the debugger's prompt, and the `stepgrad` command.

- `prompt.py`       `debug`, and its commands
- `quiz.py`         the same pass, asking for each gradient first, which `typed_answers.py` reads
- `command.py`      the command's options and output
- `script.py`       a user's script, stopped at its `backward()`
- `expressions.py`  from its typed text to a graph, after `spelling.py` has made Python of it
"""

from autograd.cli.command import main
from autograd.cli.prompt import debug

__all__ = ["debug", "main"]
