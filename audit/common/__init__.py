"""What every step uses: errors, limits, hashes, seeds and users' files."""
