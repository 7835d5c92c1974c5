"""Opens the ICD loader, uses it and closes it, three times. PyOpenCL would keep it loaded."""

import _ctypes
import ctypes
import json
from pathlib import Path

CL_DEVICE_TYPE_ALL = ctypes.c_uint64(0xFFFFFFFF)

rounds = []
for _ in range(3):
    loader = ctypes.CDLL("libOpenCL.so.1")
    loader.clCreateContext.restype = ctypes.c_void_p
    platform, device, status = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_int(-1)
    loader.clGetPlatformIDs(1, ctypes.byref(platform), None)
    loader.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, ctypes.byref(device), None)
    loader.clCreateContext(None, 1, ctypes.byref(device), None, None, ctypes.byref(status))
    _ctypes.dlclose(loader._handle)
    rounds.append([status.value, "libOpenCL" in Path("/proc/self/maps").read_text()])
print(json.dumps(rounds))
