/* Writes the native stack to the probe's log at a fatal signal, and then lets the earlier handler have the signal. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>

#define DEPTH 60

static const int fatal[] = {SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL};
static struct sigaction earlier[NSIG];
static int records;

static void on_signal(int number) {
  void *frames[DEPTH];
  int count = backtrace(frames, DEPTH);
  for (int index = 1; index < count; index++) {
    Dl_info found = {"", 0};
    dladdr(frames[index], &found);
    dprintf(records, "{\"kind\": \"native\", \"library\": \"%s\", \"offset\": %ld}\n", found.dli_fname,
            (long)((char *)frames[index] - (char *)found.dli_fbase));
  }
  sigaction(number, &earlier[number], 0);
  raise(number);
}

void watch_crashes(int log) {
  void *frame;
  backtrace(&frame, 1); /* loads the unwinder, which a handler must not do */
  records = log;
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER};
  for (int index = 0; index < sizeof fatal / sizeof *fatal; index++) {
    struct sigaction replaced;
    sigaction(fatal[index], &action, &replaced);
    if (replaced.sa_handler != on_signal) earlier[fatal[index]] = replaced;
  }
}
