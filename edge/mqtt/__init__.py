"""The broker connection, and the outbox that feeds it."""
