"""Lists the files that Python loads, so that a job reruns when one changes.

Python imports this at start-up, from the front of PYTHONPATH. A record is a letter
(i: imported, r: read, w: written), a space, a time of modification, a space, a path
and a zero byte. It is written at once, since a process may end at any moment.
"""

import os
import sys

EVENTS = frozenset(("open", "os.rename", "import", "ctypes.dlopen"))


def watch(listing: str) -> None:
    standard = (os.path.dirname(os.__file__) + os.sep, os.path.dirname(__file__))
    seen = {("w", listing)}

    def record(use: str, name: object) -> None:
        if not isinstance(name, (str, bytes, os.PathLike)):
            return
        path = os.path.abspath(os.fsdecode(name))
        if (use, path) in seen or (path.startswith(standard) and "-packages" + os.sep not in path):
            return
        seen.add((use, path))
        modified = os.stat(path).st_mtime_ns if os.path.exists(path) else 0
        with open(listing, "ab") as out:
            out.write(os.fsencode(f"{use} {modified} {path}\0"))

    def audit(event: str, arguments: "tuple[object, ...]") -> None:
        if event not in EVENTS:  # Others come as often as every call of id().
            return
        try:
            classify(event, arguments)
        except (OSError, ValueError):
            pass  # A name that cannot be a file's is for the program to complain of.

    def classify(event: str, arguments: "tuple[object, ...]") -> None:
        if event == "open":
            flags = arguments[2]
            writes = isinstance(flags, int) and flags & (os.O_WRONLY | os.O_RDWR)
            record("w" if writes else "r", arguments[0])
        elif event == "os.rename":
            record("w", arguments[1])
        elif event == "import":  # which names the file only of a compiled module
            record("i", arguments[1])
        elif event == "ctypes.dlopen" and os.sep in str(arguments[0]):
            record("i", arguments[0])

    class NotFound:
        """The last finder, which is asked only for modules that are not installed."""

        @staticmethod
        def find_spec(name: str, path: object = None, target: object = None) -> None:
            if path is None and name not in getattr(sys, "stdlib_module_names", ()):
                for folder in sys.path:
                    if not folder.endswith(".zip"):
                        record("i", os.path.join(folder, name, "__init__.py"))
                        record("i", os.path.join(folder, name + ".py"))

    record("i", sys.executable or None)
    sys.addaudithook(audit)
    sys.meta_path.append(NotFound)


def import_the_hidden_one() -> None:
    """Import the installation's own sitecustomize, which this one stands before."""
    sys.path.remove(os.path.dirname(__file__))
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


import_the_hidden_one()
if hasattr(sys, "addaudithook") and "DIFFEOLAB_LOADED" in os.environ:
    watch(os.environ["DIFFEOLAB_LOADED"])
