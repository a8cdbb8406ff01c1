"""An archive of pictures, analysed in order, on one core or many machines."""
