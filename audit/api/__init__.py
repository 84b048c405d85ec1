"""The public functions. Each command of `cli` is a thin call of one."""
