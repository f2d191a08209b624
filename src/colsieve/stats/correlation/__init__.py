"""Correlations, a tile of pairs at a time.

`screens` rules most pairs out by a bound, `exact` measures the rest in float64, and `pearson` and
`ranks` put the two together for each method. A pair with no correlation is given 0.
"""
