"""The Python front end. It reads source code, and never runs or imports it.

Each package imports only those before it:

- `modules` parses files, and says what a name means before any code runs.
- `kernel` records the cells that a notebook has run, as one module.
- `declarations` reads annotations and outlines classes.
- `domain` has the abstract values and the heap that holds them.
- `summaries` has what callers need to know about a function.
- `semantics` says what operators, subscripts and attributes do to values.
- `library` has the rules of numpy, pandas and the others.
- `interpreter` walks the syntax tree and fills a draft, which `checker` turns into a verdict.
- `cells` checks a kernel's cells one at a time.
"""
