"""What has happened: the audit log, and the messages for webhooks."""
