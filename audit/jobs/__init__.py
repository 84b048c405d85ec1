"""The units of work whose results are cached."""
