"""Figures, drawn from stored tables only. A figure function's docstring is its caption."""
