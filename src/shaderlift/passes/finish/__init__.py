"""The last passes, on structured code."""
