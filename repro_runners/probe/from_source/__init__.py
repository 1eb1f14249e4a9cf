"""Programs that move the files of a commit or a working tree. They run none of them. Each reads a plan in JSON."""
