"""Write weather.h5, the small file that `make demo` dumps. Needs h5py."""
from pathlib import Path

import h5py
import numpy as np


def describe(item: h5py.HLObject, name: str, text: str) -> None:
    item.attrs[name] = np.bytes_(text)


def write_forecast(group: h5py.Group) -> None:
    """Three days of temperatures, at six-hour steps."""
    degrees = [[4.5, 7.25, 12.5, 8], [3.75, 6.5, 14.25, 9.5], [-0.5, 2, 9.75, 5.25]]
    temperature = group.create_dataset("temperature", data=degrees, dtype="<f4", chunks=(3, 2),
                                       shuffle=True, compression="gzip")
    describe(temperature, "units", "degC")


def write_stations(group: h5py.Group) -> None:
    columns = np.dtype([("name", "S8"), ("altitude", "<i2")])
    stations = group.create_dataset("stations", data=np.array([("Harbour", 4), ("Summit", 1342)], columns))
    describe(stations, "units", "m")


def main() -> None:
    with h5py.File(Path(__file__).with_name("weather.h5"), "w", libver=("v108", "v108")) as file:
        write_forecast(file.create_group("forecast"))
        write_stations(file.create_group("network"))


if __name__ == "__main__":
    main()
