"""Running a report on a commit or in a working tree."""
