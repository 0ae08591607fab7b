"""Conversion of estimator parameters and input matrices to and from the contents of a `State`."""

import json
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from minent.formats.state import State

type Arrays = dict[str, NDArray[Any]]

_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


def encode_parameters(parameters: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    """Return `parameters` as JSON values. Each numeric array is added to `arrays` and referenced by name."""

    def encode_value(parameter_name: str, value: Any) -> Any:
        if isinstance(value, np.random.RandomState):
            return {"__random_state__": value.get_state(legacy=False)}
        if not hasattr(value, "__array__"):
            raise ValueError(
                f"{parameter_name}={parameters[parameter_name]!r:.60} cannot be saved; "
                "use pickle, or set the parameter to a name, a number or an array"
            )
        array = np.asarray(value)
        # The archive has only little-endian types of up to 8 bytes.
        if array.dtype.kind == "f" and array.itemsize > 8:
            array = array.astype(np.float64)
        if array.ndim == 0 or array.dtype.kind not in "iuf":
            return array.tolist()
        array_name = f"parameter.{len(arrays)}"
        arrays[array_name] = array.astype(array.dtype.newbyteorder("<"))
        return {"__array__": array_name}

    return {
        name: json.loads(json.dumps(value, default=partial(encode_value, name)))
        for name, value in parameters.items()
    }


def decode_parameters(state: State) -> dict[str, Any]:
    """Return the parameters that `encode_parameters` stored in `state`."""

    def decode_object(item: dict[str, Any]) -> Any:
        if "__array__" in item:
            return state.arrays[item["__array__"]]
        if "__random_state__" in item:
            generator_name = item["__random_state__"]["bit_generator"]
            state.check_invariant(
                generator_name in _BIT_GENERATORS, f"{generator_name!r} is not a bit generator"
            )
            random_state = np.random.RandomState(getattr(np.random, generator_name)())
            random_state.set_state(item["__random_state__"])
            return random_state
        return item

    return dict(json.loads(json.dumps(state.fields["parameters"]), object_hook=decode_object))


def read_csr_arrays(state: State, name: str, shape: tuple[int, int]) -> tuple[NDArray[Any], ...]:
    """Return the values, columns and row starts of the CSR matrix `name`, after checking its structure."""
    arrays = tuple(state.arrays[f"{name}.{suffix}"] for suffix in ("values", "columns", "starts"))
    try:
        sparse.csr_array(arrays, shape=shape).check_format()
    except ValueError as error:
        state.check_invariant(False, f"the sparse matrix {name!r} is invalid ({error})")
    return arrays


def encode_points(points: Any) -> Arrays:
    """Return the arrays that store a dense or CSR matrix of training points."""
    if sparse.issparse(points):
        return {
            "points.starts": points.indptr,
            "points.columns": points.indices,
            "points.values": points.data,
        }
    return {"points": points}


def decode_points(state: State, shape: tuple[int, int]) -> Any:
    """Return the matrix that `encode_points` stored in `state`, or None if there is none."""
    if "points.values" in state.arrays:
        return sparse.csr_array(read_csr_arrays(state, "points", shape), shape=shape)
    if "points" in state.arrays:
        return state.get_array("points", state.arrays["points"].dtype, *shape)
    return None
