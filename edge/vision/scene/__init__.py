"""What a frame shows, judged without outlines: whether it is usable, its texture, what changed."""
