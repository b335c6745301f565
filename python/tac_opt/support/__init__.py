"""Error messages, and the reading and writing of files."""
