"""What the hub sends over MQTT: its outboxes, resent records and status."""
