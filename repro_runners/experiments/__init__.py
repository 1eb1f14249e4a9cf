"""One question a file. Each looks for the smallest change to a trial that turns the symptom on or off."""
