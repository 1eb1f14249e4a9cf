"""`investigate()` behind Celery, and what a worker and the server must agree on."""
