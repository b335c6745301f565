"""The command `tac-runtime`. Each subcommand is a module with `add_arguments` and `run`.

A module's docstring starts its --help: a summary, and then examples.
"""
