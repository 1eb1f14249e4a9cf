"""What the bot does about each kind of request, one behaviour a file."""
