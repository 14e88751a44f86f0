"""The events that are set aside: their record, and what an operator can do with them."""
