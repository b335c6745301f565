"""Records the ranges that quantization needs, and the shapes that cost models need."""
