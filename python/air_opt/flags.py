"""Keyword arguments as the flags of the tools."""

from collections.abc import Iterable, Mapping

import numpy as np

from air_opt.device import DeviceProfile

#: A mapping reads better under a plural.
_PLURALS = {"constants": "constant", "attributes": "attribute", "varyings": "varying"}
#: For these `False` is not what leaving them out means.
_ON_BY_DEFAULT = {"cooperative-matrices"}


def to_text(value: object) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(to_text, value))
    text = str(value)
    return text.lower() if text in ("True", "False") else text


def to_flags(options: Mapping[str, object]) -> list[str]:
    """Without dashes in front: `{"constants": {"n": 2}}` gives `["constant=n=2"]`."""
    flags = []
    for keyword, value in options.items():
        name = _PLURALS.get(keyword, keyword).replace("_", "-")
        if isinstance(value, np.bool_):
            value = bool(value)
        if name == "device-profile" and value is not None:
            value = DeviceProfile.of(value).text
        if isinstance(value, Mapping) and name == "geometry":
            # A structure has one for each time that it is given.
            for key, item in value.items():
                flags += [f"{name}={key}={each}" for each in np.atleast_1d(item)]
        elif isinstance(value, Mapping):
            flags += [f"{name}={key}={to_text(item)}" for key, item in value.items()]
        elif value is True:
            flags.append(name)
        elif value is not None and (value is not False or name in _ON_BY_DEFAULT):
            flags.append(f"{name}={to_text(value)}")
    return flags
