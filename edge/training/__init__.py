"""Data sets, fitting, export and evaluation. The service never imports this."""
