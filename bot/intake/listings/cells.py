"""Completes a block with the earlier ones that only define what it uses, as a notebook's cells do."""

from collections.abc import Collection, Sequence

from bot.intake.python import names


def needed_by(text: str, earlier: Sequence[str], usual: Collection[str]) -> list[int]:
    """The places in `earlier` of the blocks to put first. None are, unless they leave no name unknown."""
    unknown, have, chosen = set(names.undefined(text)), set(names.defined(text)), []
    for index in reversed(range(len(earlier))):
        if not unknown:
            break
        if (offered := names.only_defined(earlier[index])) & unknown:
            chosen.append(index)
            have |= offered
            unknown = (unknown | names.undefined(earlier[index])) - have
    return [] if unknown - set(usual) else chosen[::-1]
