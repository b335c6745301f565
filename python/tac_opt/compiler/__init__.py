"""The compiler's Python API. It runs the executables, and does not need LiteRT."""
