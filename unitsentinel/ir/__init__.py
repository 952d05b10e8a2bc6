"""The intermediate representation: a computation whose bare numbers are not yet interpreted.

Code and models convert by hand, so a bare number may be pure or a conversion. A front end fills a
`Draft` with operations. Once `literals` has chosen the conversions, the draft becomes a graph.
"""
