"""Reads a repository's `.github/reprobot.yml`. Every key is optional."""

import difflib
from collections.abc import Iterable
from typing import Annotated, Literal

import yaml
from pydantic import Field, StrictBool, StringConstraints, ValidationError, field_validator
from pydantic_core import ErrorDetails

from bot.intake import decode
from bot.report.escaping import sentence
from repro_runners.model import Frozen, Verdict, code
from repro_runners.toolchains import TOOLCHAINS

CONFIG_PATH = ".github/reprobot.yml"
_MAX_BYTES = 20_000
_MISTAGGED = (ValueError, LookupError, AttributeError)  # PyYAML trusts a tag, as in `!!bool maybe`
Label = Annotated[str, StringConstraints(min_length=1, max_length=50)]


class InvalidConfig(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{code(CONFIG_PATH)}, line {line}: {cause}")
        self.line = line
        self.markdown = sentence(str(self))


class RepoConfig(Frozen):
    automatic: StrictBool = True
    history: StrictBool = True
    ask: StrictBool = True
    toolchain: str | None = None
    only_labels: tuple[Label, ...] = ()
    skip_labels: tuple[Label, ...] = ()
    verdict_labels: dict[Verdict, Label] = Field(default_factory=dict)
    who_may: Literal["author", "maintainers", "anyone"] = "author"

    @field_validator("toolchain")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        if name is not None and name.lower() not in TOOLCHAINS:
            raise ValueError(f"it should be one of {', '.join(TOOLCHAINS)}")
        return name and name.lower()

    @field_validator("only_labels", "skip_labels", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value

    def wants(self, labels: Iterable[str]) -> bool:
        """Whether an issue with these labels passes the filter. GitHub's labels ignore case."""
        have, only, skip = (set(map(str.lower, names)) for names in (labels, self.only_labels, self.skip_labels))
        return not have & skip and (not only or bool(have & only))


def parse_config(raw: bytes) -> RepoConfig:
    if len(raw) > _MAX_BYTES:
        raise InvalidConfig(1, f"the file is over {_MAX_BYTES // 1000} kB.")
    text = decode(raw).replace("\xa0", " ")
    try:
        # An alias can blow a small file up into a huge value.
        if alias := next((event for event in yaml.parse(text) if isinstance(event, yaml.AliasEvent)), None):
            raise InvalidConfig(alias.start_mark.line + 1 if alias.start_mark else 1, "aliases are not supported.")
        tree = yaml.compose(text, yaml.SafeLoader)
        _refuse_mistagged(tree)
        values = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InvalidConfig(line, f"it is not valid YAML ({error.problem}).") from None
    except (yaml.YAMLError, RecursionError, *_MISTAGGED):
        raise InvalidConfig(1, "it is not valid YAML.") from None
    if not isinstance(values, dict | None):
        raise InvalidConfig(1, "it should hold keys and values, such as `automatic: false`.")
    _refuse_repeats(tree)
    try:
        return RepoConfig.model_validate({key: value for key, value in (values or {}).items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidConfig(_line_of(tree, fault["loc"]), _cause(fault)) from None


def _refuse_mistagged(tree: yaml.Node | None) -> None:
    for key, value in tree.value if isinstance(tree, yaml.MappingNode) else ():
        try:
            yaml.SafeLoader("").construct_document(value)
        except _MISTAGGED:
            raise InvalidConfig(key.start_mark.line + 1, f"{code(key.value)}: its value cannot be read.") from None


def _refuse_repeats(tree: yaml.Node | None) -> None:
    """YAML would silently keep the last."""
    seen = set()
    for key, value in tree.value if isinstance(tree, yaml.MappingNode) else ():
        if str(key.value) in seen:
            raise InvalidConfig(key.start_mark.line + 1, f"{code(key.value)} is given twice.")
        seen.add(str(key.value))
        _refuse_repeats(value)


def _line_of(node: yaml.Node | None, path: tuple[int | str, ...]) -> int:
    line = 0
    for part in path:
        if isinstance(node, yaml.MappingNode) and (
            found := [pair for pair in node.value if pair[0].value == str(part)]
        ):
            line, node = found[0][0].start_mark.line, found[0][1]
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            node = node.value[part]
            line = node.start_mark.line if node else line
    return line + 1


def _cause(fault: ErrorDetails) -> str:
    key = str(fault["loc"][0])
    if fault["type"] not in ("extra_forbidden", "invalid_key"):
        return f"{code(key)}: {fault['msg'].removeprefix('Value error, ').replace('tuple', 'list')}."
    near = difflib.get_close_matches(key, list(RepoConfig.model_fields), 1)
    return f"{code(key)} is not a setting." + "".join(f" Did you mean {code(name)}?" for name in near)
