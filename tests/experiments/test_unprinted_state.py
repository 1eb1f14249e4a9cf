"""IR that fails, and passes once it is printed and parsed again."""

import pytest

from tests.reports import TVM, findings_for

pytestmark = pytest.mark.slow
# The name `copy` is given the type of another function, and no printer shows the type of a name.
STALE_TYPE = """
import tvm
from tvm import relax
from tvm.script import ir as I, relax as R, tirx as T

@I.ir_module(s_tir=True)
class Module:
    @T.prim_func(private=True, s_tir=True)
    def copy(a: T.Buffer((4,), "float32"), b: T.Buffer((4,), "float32")):
        b[0] = a[0]

    @T.prim_func(private=True, s_tir=True)
    def other(a: T.Buffer((2, 2), "float32"), b: T.Buffer((2, 2), "float32")):
        b[0, 0] = a[0, 0]

name = tvm.ir.GlobalVar("copy")
x, y = (relax.Var(letter, R.Tensor((4,), "float32")) for letter in "xy")
relax.expr._update_type(name, Module["other"].ty)
call = relax.call_tir(name, (x,), x.ty)
relax.expr._update_type(call, x.ty)
body = relax.SeqExpr([relax.BindingBlock([relax.VarBinding(y, call)])], y)
relax.expr._update_type(body, x.ty)
module = tvm.IRModule({{name: Module["{}"], "main": relax.Function([x], body, x.ty)}})
tvm.transform.Sequential([relax.transform.CallTIRRewrite()])(module)
"""
ERROR = 'ValueError: Argument 0 type mismatch: expected R.Tensor((2, 2), dtype="float32"), given R.Tensor((4,), dtype="'


@pytest.mark.parametrize(("function", "is_unprinted"), [("copy", True), ("other", False)])
def test_it_is_said_only_of_ir_whose_text_is_sound(function, is_unprinted):
    (cause,) = findings_for(f"It fails on {TVM}.", STALE_TYPE.format(function), ERROR).causes
    assert ("holds state that is not printed" in cause.summary) == is_unprinted, cause.summary
