"""One module for each toolchain, with an `install(settings)` that hooks the compiler.

What differs between trials goes in `watch(settings)`, which a fork calls after the compiler's import. A compiler that
reads its flags at import also has `reread_flags(settings)`.
"""
