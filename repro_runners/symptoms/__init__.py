"""One class for each sort of symptom, and the way from a stored witness back to one."""

from repro_runners.model import Witness
from repro_runners.toolchains import Toolchain

from .base import Symptom
from .fails import Fails, HidesFailure
from .ir_differs import IrDiffers, LineInfoChangesCode
from .loses_output import LosesOutput
from .other_course import TakesOtherCourse
from .output_differs import OutputDiffers
from .prints import Prints
from .silent import Silent
from .stale_code import ServesOldCode
from .wrong_values import DisagreesWithReference, ReadsUnwrittenMemory, Varies

__all__ = [
    "DisagreesWithReference", "Fails", "HidesFailure", "IrDiffers", "LineInfoChangesCode", "LosesOutput",
    "OutputDiffers", "Prints", "ReadsUnwrittenMemory", "ServesOldCode", "Silent", "Symptom",
    "TakesOtherCourse", "Varies", "restore",
]  # fmt: skip

_SORTS: tuple[type[Symptom], ...] = (
    Fails, HidesFailure, IrDiffers, LineInfoChangesCode, LosesOutput, OutputDiffers, Prints, Silent,
    DisagreesWithReference, ReadsUnwrittenMemory, ServesOldCode, TakesOtherCourse, Varies,
)  # fmt: skip


def restore(witness: Witness, toolchain: Toolchain) -> Symptom:
    """The symptom that a witness stores, as it is looked for in another build or another script."""
    sort = next(sort for sort in _SORTS if sort.sign == witness.sign)
    stored = {name: getattr(witness, name) for name in sort.stored_fields()}
    return sort(toolchain=toolchain, is_elsewhere=True, **stored)
