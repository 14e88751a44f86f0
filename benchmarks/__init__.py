"""Messina beside its peers, as ratios from one run. `make bench` runs them in a lab."""
