"""Project memory for coding agents.

A hook is a new process at every prompt, so `hook` and all that it imports use only the standard library. The work is
done in `warm`, a process that keeps the models loaded.
"""
