"""Finds the fastest plan whose measured accuracy meets a floor."""
