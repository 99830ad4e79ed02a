"""Small things that every part needs, none of which is about derivatives.

- `wording.py`    counts, shortened lists and wrong arguments, put into words
- `files.py`      saving, so that a failure leaves the old file whole
- `notebook.py`   what differs inside a notebook
- `origins.py`    whether code is the user's or a library's
- `lazy.py`       a package's names that load on first use
- `collector.py`  a pause for the garbage collector
- `reaching.py`   a search along the edges of any graph
"""
