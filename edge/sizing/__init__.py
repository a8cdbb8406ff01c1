"""Fragment labels to millimetres, curves and intervals. No I/O, no clock."""
