"""caller.py LIBRARY...: compiles a kernel with each hipRTC, through ctypes."""

import ctypes
import hashlib
import os
import sys

SOURCE = b"template <class T> __global__ void twice(T *x) { *x *= 2; }"
words = os.environb[b"CLIENT_OPTIONS"].split()
options = (ctypes.c_char_p * len(words))(*words)

for name in sys.argv[1:]:
    # AMD's wheels load hipRTC like this, before a module asks for it by name.
    if name.startswith("preload="):
        ctypes.CDLL(name[len("preload=") :], ctypes.RTLD_GLOBAL)
        continue
    rtc = ctypes.CDLL(None if name == "process" else name)
    program, size, lowered = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_char_p()
    assert rtc.hiprtcCreateProgram(ctypes.byref(program), SOURCE, b"k.hip", 0, None, None) == 0
    assert rtc.hiprtcAddNameExpression(program, b"twice<float>") == 0
    assert rtc.hiprtcCompileProgram(program, len(words), options) == 0
    assert rtc.hiprtcGetLoweredName(program, b"twice<float>", ctypes.byref(lowered)) == 0
    assert rtc.hiprtcGetCodeSize(program, ctypes.byref(size)) == 0
    code = ctypes.create_string_buffer(size.value)
    assert rtc.hiprtcGetCode(program, code) == 0
    print(lowered.value, hashlib.sha256(code.raw).hexdigest(), hasattr(rtc, "hiprtcGetBitcode"))
    assert rtc.hiprtcDestroyProgram(ctypes.byref(program)) == 0
