"""The node as a Sparkplug B 3.0 edge node, with a device for each camera."""
