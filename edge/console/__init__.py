"""The control room's page: an MQTT subscriber and nothing more."""
