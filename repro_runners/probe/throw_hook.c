/* Notes the type of each C++ exception on its way to the real __cxa_throw. */
#include <dlfcn.h>

#define KEPT 8

struct type_info { void *vtable; const char *name; };
typedef void (*thrower)(void *, struct type_info *, void (*)(void *));

static const char *names[KEPT];
static unsigned count;

const char *thrown_type(unsigned age) { return names[(count - 1 - age) % KEPT]; }

void __cxa_throw(void *exception, struct type_info *type, void (*destroy)(void *)) {
  names[count++ % KEPT] = type->name;
  ((thrower)dlsym(dlopen("libstdc++.so.6", RTLD_NOW), "__cxa_throw"))(exception, type, destroy);
}
