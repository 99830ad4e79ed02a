"""Graphviz as a small program: DOT on standard input, a picture on standard output.

`rendering.py` runs this file as a script, with the format and the folder that holds pygraphviz.
"""

import sys

CANNOT_LOAD = 3  # the exit status that asks for a `dot` on PATH instead


def main(file_format: str, packages: str) -> int:
    sys.path.append(packages)  # the parent may have found it on a path of its own
    try:
        import pygraphviz
    except ImportError as error:
        print(error, file=sys.stderr)
        return CANNOT_LOAD
    graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
    sys.stdout.buffer.write(graph.draw(format=file_format, prog="dot"))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
