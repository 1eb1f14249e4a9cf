"""What a jail may use and what it may see, whichever back end confines it."""

from dataclasses import dataclass
from pathlib import Path

from repro_runners.settings import USUAL_CPU_WEIGHT, RunnerSettings

MB = 1 << 20
SCRATCH = ("/work", "/home/repro", "/tmp", "/dev/shm", "/run/probe")


@dataclass(frozen=True)
class Limits:
    memory_mb: int = 8192
    """For all of a trial's processes together, and its scratch folders."""
    disk_mb: int = 1024
    """For each scratch folder."""
    processes: int = 512
    """Threads count too."""
    output_bytes: int = 16 * MB
    """For each stream of each step."""
    record_bytes: int = 48 * MB
    files: int = 100_000
    """In all scratch folders together."""
    cpu_weight: int = USUAL_CPU_WEIGHT
    """Its claim on a core that others want too."""

    @classmethod
    def from_settings(cls, settings: RunnerSettings) -> "Limits":
        return cls(memory_mb=settings.memory_mb, disk_mb=settings.disk_mb, cpu_weight=settings.cpu_weight)


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    writable: bool = False
    device: bool = False
