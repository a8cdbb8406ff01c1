"""Every published payload, as typed models."""
