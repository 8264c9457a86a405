"""Other codes, at their best settings, for scripts/compare_peers.py."""
