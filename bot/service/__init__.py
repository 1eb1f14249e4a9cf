"""The long-running side of the bot: it takes deliveries, stores them as jobs and works through them."""
