"""Turns a Python function into Scope IR.

It runs the function's syntax tree at compile time. What is known then is an ordinary Python object, and is
computed by Python itself. Anything else is a `Value`, which never changes, and using one records an operation.
The IR's mutable locals appear only where paths of control join.

| Module | Job |
|---|---|
| `definition` | reads the signature, and starts a translation |
| `source` | finds a function's syntax tree |
| `statements`, `expressions` | walk that tree, and inline helper functions |
| `names` | finds what a name stands for, and notes what is assumed of the Python outside |
| `calls`, `operations` | Python's own functions, and the table's operations |
| `arithmetic`, `promotion`, `memory` | operators, their types, and subscripts |
| `flow`, `pipeline` | branches and loops, with the variables that cross them |
| `values`, `scalars`, `code` | what expressions give, and the instructions so far |

Each refuses what it cannot give Python's meaning by raising `Refused`, and `definition` adds the place.
"""
