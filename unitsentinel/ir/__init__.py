"""A computation whose numbers are not yet read, and the way from it to a verdict.

Code and models convert by hand, so a bare number may be pure or a conversion. A source builds a
`Draft`, and `judge` chooses the readings, makes the graph and says what is wrong where.
"""
