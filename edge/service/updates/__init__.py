"""Changes of config and model while the service runs: check, try, then commit or roll back."""
