"""What passes ask about a function. Nothing here changes one."""
