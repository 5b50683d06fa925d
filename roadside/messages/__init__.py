"""Every MQTT payload, defined once. One module for each subject."""
