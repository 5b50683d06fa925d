"""The MQTT connection, its credentials, and the outbox that makes delivery certain."""
