// Preloaded into pawl: counts its writes below $FAULT_ROOT, and injects $FAULT at write number $FAULT_AT.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

// In a shared file, so that pawl's forks count too and the test can read the total.
static int* count;
static pid_t pawl;

__attribute__((constructor)) static void start(void) {
  unsetenv("LD_PRELOAD");
  pawl = getpid();
  count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, open(getenv("FAULT_COUNT"), O_RDWR), 0);
}

static int fails(const char* path, int needs_space) {
  const char* root = getenv("FAULT_ROOT");
  const char* fault = getenv("FAULT");
  if (count == NULL || strncmp(path, root, strlen(root)) != 0 || ++*count < atoi(getenv("FAULT_AT"))) return 0;
  if (strcmp(fault, "full disk") == 0) {
    errno = ENOSPC;
    return needs_space;
  }
  kill(pawl, SIGKILL);
  if (strcmp(fault, "power cut") == 0) raise(SIGKILL);
  return 0;
}

static int fails_on(int descriptor) {
  char link[32];
  char path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return readlink(link, path, sizeof path - 1) > 0 && fails(path, 1);
}

int open(const char* file, int oflag, ...) {
  va_list rest;
  va_start(rest, oflag);
  const int mode = (oflag & O_CREAT) != 0 ? va_arg(rest, int) : 0;
  va_end(rest);
  return (oflag & O_CREAT) != 0 && fails(file, 1) ? -1 : REAL(open)(file, oflag, mode);
}

ssize_t write(int fd, const void* buf, size_t n) { return fails_on(fd) ? -1 : REAL(write)(fd, buf, n); }
int fsync(int fd) { return fails_on(fd) ? -1 : REAL(fsync)(fd); }
int mkdir(const char* path, mode_t mode) { return fails(path, 1) ? -1 : REAL(mkdir)(path, mode); }
int rename(const char* old, const char* new) { return fails(new, access(new, F_OK)) ? -1 : REAL(rename)(old, new); }
int unlink(const char* name) { return fails(name, 0) ? -1 : REAL(unlink)(name); }
