"""netCDF and CF, held against xarray on files that the netCDF library writes."""
import warnings

import cftime
import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import quill

CALENDARS = ["standard", "gregorian", "proleptic_gregorian", "julian", "noleap", "365_day", "all_leap",
             "366_day",
             "360_day"]
UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1, "milliseconds": 1e-3,
         "microseconds": 1e-6}
SPELLINGS = ["{y:04}-{m:02}-{d:02}", "{y}-{m}-{d} {h}:{n}:0.0", "{y:04}-{m:02}-{d:02}T{h:02}:{n:02}:00Z",
             "{y:04}-{m:02}-{d:02} {h:02}:{n:02}:30 UTC", "{y:04}-{m:02}-{d:02} {h:02}:{n:02}",
             "{y:04}-{m:02}-{d:02}T{h:02}:{n:02}:00+02:00", "{y:04}-{m:02}-{d:02} {h:02}:{n:02}:00 -06:00"]
TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "f4", "f8"]


def gaps_that_xarray_keeps(stored):
    """Where a variable has netCDF's default fill, or is outside a valid range of its own type."""
    values, gaps = stored.values, np.zeros(stored.shape, bool)
    if "_FillValue" not in stored.attrs and values.itemsize > 1:
        gaps |= values == values.dtype.type(netCDF4.default_fillvals[values.dtype.str[1:]])
    own = {name: value for name, value in stored.attrs.items()
           if np.asarray(value).dtype == values.dtype.newbyteorder("=")}
    low, high = own.get("valid_range", (own.get("valid_min", -np.inf), own.get("valid_max", np.inf)))
    return gaps | (values < low) | (values > high) if low <= high else gaps


def open_dataset(file, group=None):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        dataset = xr.load_dataset(file, group=group, engine="netcdf4", decode_timedelta=False,
                                  decode_times=xr.coders.CFDatetimeCoder(use_cftime=True))
        stored = xr.load_dataset(file, group=group, engine="netcdf4", decode_cf=False)
        for name, variable in dict(dataset.variables).items():
            is_number = variable.dtype.kind in "iuf"
            if is_number and (gaps := gaps_that_xarray_keeps(stored.variables[name])).any():
                dataset[name] = variable.copy(data=variable.where(~gaps).values)
        return dataset


# ---- Random files ----

def write_time(random, f, length):
    unit = random.choice(list(UNITS))
    year = random.choice([1, 1580, 1850, 1899, 1970, 1999, random.integers(1600, 2300)])
    date = random.choice(SPELLINGS).format(y=year, m=random.integers(2, 13), d=random.integers(1, 29),
                                           h=random.integers(24), n=random.integers(60))
    kind = random.choice(["f8", "i8"] + (["i4", "f4"] if UNITS[unit] >= 3600 else []))
    time = f.createVariable("time", kind, ["time"])
    time.setncatts({"units": f"{unit} since {date}", "calendar": random.choice(CALENDARS)})
    step = random.choice([1, 30, 3000]) * 86400 / UNITS[unit]
    numbers = np.cumsum(random.integers(1, step + 1, length))
    time[:] = numbers + (random.integers(4, size=length) / 4 if kind[0] == "f" and UNITS[unit] >= 1 else 0)


def write_packed(random, f, name, dimensions, shape):
    kind = np.dtype(random.choice(TYPES))
    if kind.kind == "f":
        values = (random.standard_normal(shape) * 100).astype(kind)
    else:
        limits = np.iinfo(kind)
        values = random.integers(max(limits.min, -2**40), min(limits.max, 2**40), shape).astype(kind)
    markers = random.choice(values.ravel(), 3)
    endian = random.choice(["little", "big"])
    v = f.createVariable(name, kind.newbyteorder(endian), dimensions, endian=endian,
                         zlib=random.random() < 0.5,
                         fill_value=markers[0] if random.random() < 0.7 else None)
    v.set_auto_maskandscale(False)
    # xarray misses the fill value of a big-endian _Unsigned variable, which netCDF4 and h5quill both mask.
    is_unsigned = kind.kind == "i" and kind.itemsize < 8 and random.random() < 0.5 and endian == "little"
    if is_unsigned:
        v.setncattr("_Unsigned", "true")
    elif random.random() < 0.4:
        v.setncattr("missing_value", markers[1:random.integers(2, 4)])
    # xarray unpacks wide types in float32 if the attributes are, and so loses digits that h5quill keeps.
    factor = np.float32 if kind.itemsize <= 2 or kind == "f4" else np.float64
    factor = random.choice([factor, np.float64])
    for attribute in "scale_factor", "add_offset":
        if random.random() < 0.6:
            v.setncattr(attribute, factor(random.standard_normal()))
    # The netCDF library itself misreads a short record variable unless the unlimited dimension is its first.
    may_be_short = dimensions[0] == "time" and "_FillValue" in v.ncattrs()
    records = random.integers(1, shape[0] + 1) if may_be_short else shape[0]
    v[:records] = values[:records]


def write_file(random, file):
    sizes = dict(zip(["time", "lat", "lon", "station"], random.integers(2, 7, 4)))
    with netCDF4.Dataset(file, "w") as f:
        for name, size in [*sizes.items(), ("letters", 5)]:
            f.createDimension(name, None if name == "time" else size)
        write_time(random, f, sizes["time"])
        for name in "lat", "lon":
            values = np.cumsum(random.random(sizes[name]) + 0.01)[::random.choice([1, -1])]
            f.createVariable(name, random.choice(["f4", "f8"]), [name])[:] = values
        names = np.array(["s" * random.integers(5) + str(i) for i in range(sizes["station"])], "S5")
        f.createVariable("label", "S1", ["station", "letters"])[:] = names.view("S1").reshape(-1, 5)
        for name, dimensions in [("grid", ["time", "lat", "lon"]), ("plane", ["lon", "lat"]),
                                 ("series", ["time", "station"])]:
            write_packed(random, f, name, dimensions, [sizes[d] for d in dimensions])
        f["series"].coordinates = "label"


# ---- Comparing ----

def is_time(values):
    return values.dtype == object and values.size and isinstance(values.flat[0], cftime.datetime)


def check_times(texts, expected):
    """cftime multiplies floats in their own precision, and so may be some microseconds off."""
    for text, time in zip(texts, expected.ravel(), strict=True):
        date, clock = text.split("T")
        hour, minute, second = clock.split(":")
        parsed = cftime.datetime(*map(int, date.split("-")), int(hour), int(minute), calendar=time.calendar)
        assert abs((time - parsed).total_seconds() - float(second)) < 2e-6, (text, time)


def as_text(values):
    return [v.decode(errors="surrogateescape") if isinstance(v, bytes) else v
            for v in values.ravel().tolist()]


def check_column(cells, expected):
    if is_time(expected):
        check_times(cells, expected)
    elif expected.dtype.kind in "iuf":
        quill.check_cells(cells, expected)
    else:
        assert list(cells) == as_text(expected)


def check_values(file, path, expected, *args, is_enum=False):
    if is_time(expected):
        check_times(np.ravel(quill.nested(file, path, *args)), expected)
        return
    found = quill.npy(file, path, *args)
    assert found.shape == expected.shape, path
    if expected.dtype.kind in "iuf":
        assert_array_equal(found, expected, path)
        if not is_enum:
            quill.check_stats(file, path, expected, *args)
    else:
        assert as_text(found) == as_text(expected), path


def check_table(file, array, *args):
    found = quill.table(file, array.name, *args)
    assert found.columns[-1] == array.name and set(array.coords) <= set(found.columns)
    check_column(found[array.name], array.values)
    for name, coordinate in array.coords.items():
        check_column(found[name], coordinate.variable.set_dims(array.sizes).transpose(*array.dims).values)


@pytest.mark.parametrize("seed", quill.SEEDS)
def test_generated(seed, tmp_path):
    random, file = np.random.default_rng(seed), tmp_path / "in.nc"
    write_file(random, file)
    dataset = open_dataset(file)
    for name, variable in dataset.variables.items():
        check_values(file, name, variable.values)
    for name in "grid", "plane", "series":
        notation, index = quill.random_slice(random, dataset[name].shape)
        if dataset[name].values[index].size:
            part = dataset[name].copy(data=dataset[name].values)[index]
            check_table(file, part, "--slice", notation)

    lat, lon = (random.uniform(float(c.min()), float(c.max())) for c in (dataset.lat, dataset.lon))
    first, last = np.sort(random.choice(dataset.time.values, 2))
    days = [f"{t.year:04}-{t.month:02}-{t.day:02}" for t in (first, last)]
    check_table(file, dataset.grid.sel(lat=lat, lon=lon, method="nearest").sel(time=slice(*days)),
                "--at", f"lat={lat},lon={lon},time={days[0]}..{days[1]}")


@pytest.mark.parametrize("unit", ["ns", "us", "ms", "s"])
def test_what_xarray_writes(unit, tmp_path):
    ticks = np.random.default_rng(0).integers(-10**9, 2 * 10**9, 20) * (10**9 + 1 if unit == "ns" else 1)
    times = ticks.astype(f"M8[{unit}]")
    times[3] = "NaT"
    xr.Dataset({"when": ("n", times), "ok": ("n", ticks > 0)}).to_netcdf(tmp_path / "in.nc", engine="netcdf4")
    assert_array_equal(quill.npy(tmp_path / "in.nc", "when"), times)
    assert quill.nested(tmp_path / "in.nc", "ok") == (ticks > 0).tolist()


def groups_in(group):
    return [group.path] + [path for child in group.groups.values() for path in groups_in(child)]


@quill.real_files("*.nc", "*.sofa", "ATL03*.h5", "2A-*.HDF5")
def test_real(file):
    try:
        with netCDF4.Dataset(file) as f:
            paths = groups_in(f)
        datasets = {path.rstrip("/"): open_dataset(file, path) for path in paths}
    except Exception as error:
        pytest.skip(f"xarray cannot read it: {error!r:.100}")
    for group, dataset in datasets.items():
        for name, variable in dataset.variables.items():
            values = variable.values
            is_ragged = values.dtype == object and values.size and isinstance(values.flat[0], np.ndarray)
            if values.dtype.kind != "V" and not is_ragged:  # compounds and lists stay as they are stored
                is_enum = "enum" in (getattr(variable.encoding.get("dtype"), "metadata", None) or {})
                check_values(file, f"{group}/{name}", values, is_enum=is_enum)
