"""First of the lab's tests, while nothing has damaged it."""
