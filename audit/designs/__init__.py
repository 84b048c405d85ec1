"""The designs of an audit: which jobs to run, when to stop, and which evidence decides."""
