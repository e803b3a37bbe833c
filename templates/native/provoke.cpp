// Planted faults. This file is instrumented as the project's are, and needs no C++ library.
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pawl_runtime.h"

extern "C" int __lsan_do_recoverable_leak_check() __attribute__((weak));
#pragma weak pthread_create
#pragma weak pthread_join

static void* race(void* counter) {
  ++*static_cast<volatile int*>(counter);
  return nullptr;
}

extern "C" void pawl_provoke(const char* detector) {
  static volatile int far = 64;
  char* volatile block = static_cast<char*>(malloc(far));
  if (strcmp(detector, "address") == 0) far = static_cast<unsigned char>(block[far]);
  if (strcmp(detector, "undefined") == 0) far = 1 << far;
  if (strcmp(detector, "assertion") == 0) assert(far == 0);
  if (strcmp(detector, "memory") == 0 && block[1] == 1) far = 0;  // NOLINT(clang-analyzer-core.*)
  if (strcmp(detector, "thread") == 0) {
    static int counter = 0;
    pthread_t other;
    pthread_create(&other, nullptr, race, &counter);
    usleep(2000);  // Accesses at the very same moment can slip through.
    race(&counter);
    pthread_join(other, nullptr);
  }
  if (strcmp(detector, "leak") == 0) {
    for (int i = 0; i < far; ++i) block = static_cast<char*>(malloc(1));  // NOLINT(clang-analyzer-unix.Malloc)
    if (__lsan_do_recoverable_leak_check != nullptr && __lsan_do_recoverable_leak_check() != 0) _exit(1);
  }
  free(block);
}
