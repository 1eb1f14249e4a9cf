"""The trusted side: holds the App key, never runs issue code and never imports a compiler."""
