"""Running an audit's jobs on a Ray cluster that shares no files with this machine."""
