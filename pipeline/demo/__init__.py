"""The synthetic demo corpus, and the script that makes it."""
