"""Print each public name of the Python package on a line, and each way to pass each of its parameters."""
import inspect

import h5quill

# The special methods that users call through Python's syntax, or through NumPy and Arrow.
PROTOCOLS = {f"__{name}__" for name in """init getitem iter reversed len contains bool enter exit array
                                          arrow_c_stream arrow_c_schema""".split()}
CLASSES_OF_H5PY = {"AttributeManager", "Dataset", "Datatype", "Empty", "ExternalLink", "File", "Group",
                   "HLObject", "HardLink", "SoftLink"}


def print_parameters(path, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name == "self":
            continue
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            print(f"{path}({parameter.name}=)")
        if parameter.kind == parameter.POSITIONAL_OR_KEYWORD:
            print(f"{path}({parameter.name} at {position})")
        if parameter.default is not parameter.empty:
            print(f"{path}({parameter.name} is optional)")


def print_names(path, value):
    print(path)
    if inspect.isfunction(value) and (not path.endswith("__") or path.endswith("__init__")):
        print_parameters(path, value)
    elif inspect.isclass(value):
        for name in dir(value):
            if not name.startswith("_") or name in PROTOCOLS:
                member = getattr(value, name)
                print_names(f"{path}.{name}", None if inspect.isclass(member) else member)
    elif inspect.ismodule(value):
        for name in getattr(value, "__all__", dir(value)):
            member = getattr(value, name)
            is_ours = getattr(member, "__module__", "h5quill").startswith("h5quill")
            is_public = not name.startswith("_") and is_ours and not inspect.ismodule(member)
            if "._" in value.__name__ and not hasattr(value, "__all__"):  # a stand-in under h5py._hl
                is_public &= name in CLASSES_OF_H5PY and member.__module__ == value.__name__
            if is_public or hasattr(value, "__all__"):
                print_names(f"{path}.{name}", member)


print_names("h5quill", h5quill)
