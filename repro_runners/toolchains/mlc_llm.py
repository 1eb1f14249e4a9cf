"""MLC-LLM, a package on top of TVM. No index has it, so it runs from a tree, a commit or a registered build."""

from dataclasses import replace

from .parts import Caches, Distribution, InReports, Repository, Runtime
from .source_code import SourceRoot
from .switches import Flag, ForcedSwitch, Role
from .tvm import TVM

_NEEDS = (
    "apache-tvm",
    "fastapi",
    "ml-dtypes",
    "prompt-toolkit",
    "pydantic",
    "pytest",
    "requests",
    "safetensors",
    "shortuuid",
    "tqdm",
)

MLC_LLM = replace(
    TVM,
    name="mlc-llm",
    distribution=Distribution(
        package="mlc-llm",
        is_on_index=False,
        without_wheel=lambda day, imports: _NEEDS,
        optional={**TVM.distribution.optional, "transformers": ("transformers",)},
        dependencies=("apache-tvm", *TVM.distribution.dependencies),
    ),
    runtime=Runtime(probe="mlc_llm", warm_up=f"import mlc_llm.interface.compile\n{TVM.runtime.warm_up}"),
    in_reports=InReports(
        code_signs=r"\b(?:from|import(?: [\w. ]{1,40},){0,12}) mlc_llm\b",
        aliases=("mlc-llm", "mlc_llm", "mlc llm"),
        printed_ir=TVM.in_reports.printed_ir,
    ),
    repository=Repository(
        names=("mlc-ai/mlc-llm",),
        landmarks=("python/mlc_llm",),
        packages={"python/mlc_llm": "mlc_llm"},
        libraries=("build/*.so",),
        runs_unbuilt=True,
    ),
    switches=replace(
        TVM.switches,
        flag_prefixes=("MLC_", *TVM.switches.flag_prefixes),
        flags={**TVM.switches.flags, "MLC_JIT_POLICY": Flag(Role.CACHES), "MLC_LLM_HOME": Flag(Role.CACHES)},
    ),
    caches=Caches(
        places="`~/.cache/mlc_llm/model_lib`, or set `MLC_JIT_POLICY=REDO`",
        files=r"/model_lib/[^/]+$",
        log_line=r"^\[\d{4}-\d\d-\d\d [\d:]+\] [A-Z]+ \w+\.py:\d+: "
        r"|Compiling with arguments:|^  \S{0,5}--[\w-]+\S{0,5} ",
        home_variables=("MLC_LLM_HOME",),
        bypass=ForcedSwitch("MLC_JIT_POLICY", "REDO"),
    ),
    errors=replace(TVM.errors, own_files=rf"(?:^|/)mlc_llm/|{TVM.errors.own_files}"),
    source=replace(
        TVM.source,
        roots=(
            SourceRoot("mlc_llm/", "python/mlc_llm/", "mlc-ai/mlc-llm"),
            *(replace(root, package="apache-tvm") for root in TVM.source.roots),
        ),
    ),
)
