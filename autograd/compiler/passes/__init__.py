"""The second stage, for wide programs and those over rows: from scalar instructions to arrays.

`fusing.py` finds the sums and matrix products, and `plan.py` lowers the result to a `Plan`, whose
steps each do many instructions at once. Before them, `summing.py` lets all rows share the gradient
of a table. A program that `width.py` finds to be narrow is only cut up, by `pieces.py`.
"""
