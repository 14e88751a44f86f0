"""One client for each service that Messina talks to."""
