"""Graphviz as a small program: a list of DOT texts in, and a list of pictures out, both pickled.

`rendering.py` runs this file as a script, with the format and the folder that holds pygraphviz.
"""

import pickle
import sys

CANNOT_LOAD = 3  # the exit status that asks for a `dot` on PATH instead


def main(file_format: str, packages: str) -> int:
    sys.path.append(packages)  # the parent may have found it on a path of its own
    try:
        import pygraphviz
    except ImportError as error:
        print(error, file=sys.stderr)
        return CANNOT_LOAD
    graphs = (pygraphviz.AGraph(string=dot) for dot in pickle.load(sys.stdin.buffer))
    pickle.dump([graph.draw(format=file_format, prog="dot") for graph in graphs], sys.stdout.buffer)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
