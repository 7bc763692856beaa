"""Learn a stream inside a numba loop, through the C table: predict each value, then store it."""

import numba
import numpy as np

import assocmem as am
from assocmem.backend import KEYS_F32, OK, check, table

# numba takes ctypes functions as globals, and cannot cache code that holds their addresses.
recall, store = table.memory_recall_f32, table.memory_store_f32


@numba.njit(nogil=True)
def predict_and_learn(memory, keys, values, predictions):
    for i in range(len(keys)):
        key, length = keys[i].ctypes, keys.shape[1]
        status = recall(memory, KEYS_F32, key, 1, length, predictions[i:].ctypes)
        if status == OK:
            status = store(memory, KEYS_F32, key, 1, length, values[i:].ctypes, 0.5)
        if status != OK:
            return status
    return OK


def main():
    keys = np.random.RandomState(0).uniform(-3, 3, (20_000, 2)).astype(np.float32)
    values = np.sin(keys[:, 0]) * np.cos(keys[:, 1])
    predictions = np.empty_like(values)
    memory = am.Memory(am.TileHash([1.0, 1.0], 4096))
    check(predict_and_learn(table.memory_of(memory), keys, values, predictions))
    errors = abs(predictions - values)
    print(f"mean error: {errors[:100].mean():.3f} at first, {errors[-100:].mean():.3f} at last")


if __name__ == "__main__":
    main()
