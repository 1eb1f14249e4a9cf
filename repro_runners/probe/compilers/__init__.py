"""One module for each toolchain, with an `install(settings)` that hooks the compiler."""
