"""The program of a confined Python worker. It loads one handler, and then answers each line from Firn with one."""

from __future__ import annotations

import importlib
import importlib.metadata
import linecache
import re
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from firn_functions import Function
from firn_values import Channel

HOME = Path(__file__).resolve().parent
SOURCE = "_udf_code.py"


def require_package(requirement: str) -> None:
    """Versions are the operator's choice, so only the name counts."""
    name = re.split(r"[^\w.-]", requirement.strip())[0]
    try:
        importlib.metadata.distribution(name)
    except importlib.metadata.PackageNotFoundError:
        raise ModuleNotFoundError(
            f"The package '{name}' is not installed in Firn's Python, which the variable FIRN_PYTHON names."
        ) from None


def load_handler(code: dict[str, Any]) -> Any:
    imports = HOME / "imports"
    sys._xoptions.update(snowflake_import_directory=f"{imports}/", snowflake_partner_attribution=[])
    sys.path += [str(imports), *(str(file) for file in imports.iterdir() if file.suffix in (".zip", ".whl"))]
    for requirement in code["packages"]:
        require_package(requirement)
    module_name, _, name = code["handler"].rpartition(".")
    if code["body"]:
        module = sys.modules["_udf_code"] = types.ModuleType("_udf_code")
        linecache.cache[SOURCE] = (len(code["body"]), None, code["body"].splitlines(keepends=True), SOURCE)
        exec(compile(code["body"], SOURCE, "exec", dont_inherit=True), module.__dict__)
    if module_name or not code["body"]:
        module = importlib.import_module(module_name)
    if not hasattr(module, name):
        raise NameError(f"The handler '{code['handler']}' is not defined.")
    return getattr(module, name)


def load(code: dict[str, Any], channel: Channel) -> Callable[[Any], Any]:
    if code["kind"] != "procedure":
        return Function(code, load_handler(code))
    from firn_session import call_procedure

    # A procedure's module may ask for the active session as it loads.
    return lambda request: call_procedure(code, lambda: load_handler(code), request, channel)


def describe(failure: BaseException) -> str:
    """Returns the traceback, without the frames of Firn's own files."""
    report = traceback.TracebackException.from_exception(failure)
    report.stack[:] = [frame for frame in report.stack if not Path(frame.filename).name.startswith("firn_")]
    return "".join(report.format(chain=False)).rstrip()


def main() -> None:
    channel = Channel()
    try:
        answer = load(channel.receive(), channel)
        channel.send({})
        while True:
            channel.send(answer(channel.receive()))
    except BaseException as failure:
        channel.send({"error": describe(failure)})


if __name__ == "__main__":
    main()
