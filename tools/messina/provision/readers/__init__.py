"""Those who read PostgreSQL: their logins, and their grants."""
