"""The method of Bull, Gao and Antolovich as published, and their experiments.

VISAPP 2014, doi:10.5220/0004743203940401.
"""
