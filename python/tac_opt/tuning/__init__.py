"""Finds the fastest or smallest plan whose measured accuracy meets a floor."""
