"""The back ends, and what they share."""
