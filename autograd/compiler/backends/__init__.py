"""The last stage: from a `Program` or a `Plan` to something that runs. None holds any calculus.

- `python.py`  a program as straight-line Python, which `python_loop.py` repeats for a scan
- `numpy/`     a plan as NumPy calls
- `native/`    either, as machine code
- `jobs.py`    what they take and give, over rows or in a loop
"""
