"""MERGED: write this docstring."""
