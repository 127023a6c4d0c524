"""What an attacker can learn, run in process on the operator's own data."""
