/* Saves each program on its way into NVRTC. To a file, since a compile thread cannot take Python's lock. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

typedef int (*creator)(void *, const char *, const char *, int, const char *const *, const char *const *);

int nvrtcCreateProgram(void *program, const char *source, const char *name, int count, const char *const *headers,
                       const char *const *names) {
  static int saved;
  char path[64];
  snprintf(path, sizeof path, "/run/probe/nvrtc-%d-%d.cu", getpid(), __sync_fetch_and_add(&saved, 1));
  FILE *file = fopen(path, "w");
  if (file) {
    fputs(source, file);
    fclose(file);
  }
  creator create = (creator)dlsym(dlopen("libnvrtc.so.12", RTLD_NOW), "nvrtcCreateProgram");
  return create(program, source, name, count, headers, names);
}
