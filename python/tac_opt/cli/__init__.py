"""The command `tac-runtime`. Each subcommand is a module with `add_arguments` and `run`."""
