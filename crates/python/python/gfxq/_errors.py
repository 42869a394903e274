"""The exceptions. Each is also the built-in one that a caller would expect."""

import functools
import warnings
from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

from ._json import read_statements
from ._results import Diagnostic

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Error(Exception):
    """The base of every exception of this package."""

    __module__ = "gfxq"


class InputError(Error, ValueError):
    """A value is malformed or illegal, or a file is damaged."""

    __module__ = "gfxq"


class AssemblyError(InputError):
    """Text does not assemble. The message is the first error, and `diagnostics` has every finding."""

    __module__ = "gfxq"

    def __init__(self, message: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics)


class BuildError(InputError):
    """A `KernelBuilder` refuses an instruction, or the kernel as a whole."""

    __module__ = "gfxq"


class MnemonicError(BuildError, AttributeError):
    """A `KernelBuilder` has no such method, and there is no such instruction."""

    __module__ = "gfxq"


class ArgumentTypeError(Error, TypeError):
    """An argument is missing, unknown or of the wrong type."""

    __module__ = "gfxq"


class FileError(Error, OSError):
    """A file cannot be read."""

    __module__ = "gfxq"


class MissingFileError(FileError, FileNotFoundError):
    """There is no such file."""

    __module__ = "gfxq"


class InternalError(Error, RuntimeError):
    """A bug in this package. Please report it."""

    __module__ = "gfxq"


class Notice(UserWarning):
    """The result stands, but the assembler has a warning, or something was assumed, dropped or not read."""

    __module__ = "gfxq"


def assembly_error(message: str, statements: bytes) -> AssemblyError:
    """The native module calls this."""
    return AssemblyError(message, (it for each in read_statements(statements) for it in each.findings))


def public(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Makes an `Error` of what Python and PyO3 raise themselves."""

    @functools.wraps(function)
    def guarded(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return function(*args, **kwargs)
        except Error:
            raise
        except TypeError as error:
            raise ArgumentTypeError(str(error)) from error
        except (ValueError, OverflowError) as error:
            raise InputError(str(error)) from error
        except BaseException as error:
            # PyO3 gives this class no name to import it by.
            if type(error).__name__ == "PanicException":
                raise InternalError(str(error)) from error
            raise

    return guarded


def noted(answer: tuple[_T, list[str]]) -> _T:
    """The answer, once its notes are issued at the line that called a `public` function."""
    result, notes = answer
    for note in notes:
        warnings.warn(note, Notice, stacklevel=4)
    return result
