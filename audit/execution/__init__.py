"""Running jobs in the order of their needs, on local processes or on a cluster."""
