"""Training of the context net. Only this package needs PyTorch."""
