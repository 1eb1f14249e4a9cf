"""Is the fault in a compiler below the toolchain: LLVM, NVVM, NVRTC or ptxas?"""
