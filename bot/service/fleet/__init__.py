"""The server's side of a fleet: it hands jobs to workers through RabbitMQ, and trusts nothing that comes back."""
