"""Starts the probe in every Python of a trial, with no change to the script or its command."""

import importlib
import sys

sys.path.append("/probe")
importlib.import_module("reprobot_probe.start").start()
