# Makes a Python that has the user's checkout installed as editable import the loop's copy of it.
import os
import sys

MOVES = {{moves}}


def within(folder, path):
    return (path + os.sep).startswith(folder + os.sep)


def moved(path):
    if not isinstance(path, str) or not os.path.isabs(path):
        return path
    real = os.path.realpath(path)
    # An environment that lives in the checkout keeps its own packages.
    prefix = os.path.realpath(sys.prefix)
    for old, new in MOVES:
        if within(old, real) and not (within(old, prefix) and within(prefix, real)):
            return new + real[len(old):]
    return path


def move_all(value):
    if isinstance(value, dict):
        value.update([(key, move_all(item)) for key, item in value.items()])
    elif isinstance(value, list):
        value[:] = [move_all(item) for item in value]
    return moved(value)


def move_attributes(owner):
    for name, value in list(getattr(owner, "__dict__", {}).items()):
        if not name.startswith("__") and move_all(value) is not value:
            setattr(owner, name, moved(value))


def linked_packages(folder):
    """The copy's folders for packages that are links into the checkout, as `flit install --symlink` makes them."""
    if not folder.endswith("-packages") or not os.path.isdir(folder):
        return []
    links = [entry.path for entry in os.scandir(folder) if entry.is_symlink()]
    return [os.path.dirname(moved(link)) for link in links if moved(link) != link]


def redirect():
    sys.path[:] = [path for folder in sys.path for path in linked_packages(folder) + [moved(folder)]]
    # Each build backend has a finder of its own, with the paths in its attributes or in its module.
    for finder in sys.meta_path:
        module = getattr(finder, "__module__", "")
        if not module.startswith("_frozen_importlib"):
            move_attributes(finder)
            move_attributes(sys.modules.get(module))
    # Namespace packages that a .pth file has made already.
    for module in list(sys.modules.values()):
        move_all(getattr(module, "__dict__", {}).get("__path__"))


def load_the_hidden_one():
    """Runs the sitecustomize that Python would have found without this one."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


try:
    if sys.version_info >= (3, 5):
        redirect()
finally:
    load_the_hidden_one()
