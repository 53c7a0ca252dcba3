"""Ways of training that work with any detector."""
