"""The real software of accelerators, each run in a child process."""
