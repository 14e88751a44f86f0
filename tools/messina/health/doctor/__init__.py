"""The named checks of `messina doctor`."""
