"""What makes a function public: named and documented options, and errors in Python's spelling."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial, wraps
from os import PathLike
from typing import Any, get_args

lazy import pyarrow as pa

from sqlmine.api.notebook import NotebookProgress, in_notebook
from sqlmine.errors import InputError, SqlmineError, did_you_mean
from sqlmine.options import Options, flag
from sqlmine.options.keywords import MineOptions, describe, options_in
from sqlmine.options.spelling import respell
from sqlmine.runtime.progress import Progress
lazy from sqlmine.runtime.workspace import Workspace


def public[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """The function, with each keyword of its `**options: Unpack[...]` in its signature and help."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    parameters = dict(signature.parameters)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            for name in sorted(kwargs.keys() - parameters.keys()):
                if name not in MineOptions.__annotations__:
                    raise InputError(
                        f"There is no option {name!r}.{did_you_mean(name, parameters)}"
                    )
                if kwargs.pop(name) is not None:
                    raise InputError(f"{flag(name)} does not apply to {call.__name__}. Drop it.")
            # Jobs tell their progress to a logger.
            unheard = "progress" in parameters and not kwargs.get("progress")
            if not (unheard and call.__name__ != "run" and in_notebook()):
                return function(*args, **kwargs)
            with NotebookProgress() as kwargs["progress"]:
                return function(*args, **kwargs)
        except SqlmineError as error:
            passed = (*args, *kwargs.values())
            texts = [str(each) for each in passed if isinstance(each, str | PathLike)]
            error.spelling = partial(respell, keep=[text for text in texts if " --" in text])
            raise

    if rest := parameters.pop("options", None):
        [keywords] = get_args(rest.annotation)
        call.__doc__ = f"{inspect.getdoc(function)}\n\nKeyword Args:"
        for option in options_in(keywords):
            kind = keywords.__annotations__[option.name]
            parameters[option.name] = inspect.Parameter(
                option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
            )
            call.__doc__ += f"\n    {option.name}: {describe(option)}"
    vars(call)["__signature__"] = signature.replace(parameters=list(parameters.values()))
    return call


def open_workspace(options: Mapping[str, Any], progress: Progress | None = None) -> Workspace:
    """The workspace of a function that needs no threshold."""
    return Workspace(Options.parse(options, needs_threshold=False), progress)


def outliving(rows: pa.RecordBatchReader, stack: ExitStack) -> pa.RecordBatchReader:
    """The rows as a reader that takes over what the stack holds, and closes it at its end."""

    def closing_after(resources: ExitStack) -> Iterator[Any]:
        with resources:
            yield None
            yield from rows

    batches = closing_after(stack.pop_all())
    next(batches)  # so that dropping the reader unread also cleans up
    return pa.RecordBatchReader.from_batches(rows.schema, batches)
