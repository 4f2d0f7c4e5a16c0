"""Compiles pipelines with the user's own SDK, and records which line of Python wrote each field.

The `kfpod` binary holds a copy of these modules, so they import nothing else of the package.
"""
