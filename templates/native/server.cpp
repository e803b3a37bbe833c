// Linked into every program that pawl builds, in front of its main(). For each request on descriptor 3 it forks, lets
// the child run the real main(), and answers with how the child ended and which basic blocks it executed.
//
// Request: check leaks, record blocks, stay in this process (each 0 or 1), seed, detector, test name, and the arguments
//          for main(); separated by tabs.
// Answer:  the wait status and the counters of PawlRun; then, after tabs, each module's path and block offsets.
//
// This file is compiled without instrumentation and uses no templates, so it shares no code with the program.
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "pawl_runtime.h"

extern "C" {
int __real_main(int argc, char** argv);
void __sanitizer_print_stack_trace() __attribute__((weak));
void __asan_init() __attribute__((weak));
int __sanitizer_get_module_and_offset_for_pc(void* pc, char* module, size_t size, void** offset) __attribute__((weak));
void pawl_select(const char* argument) __attribute__((weak));  // The listener for GoogleTest has it.
PawlRun* pawl_run = nullptr;
}

namespace {

const int kChannel = 3;
const unsigned kSlots = 1U << 21U;

// Shared with the children, so that it survives their crashes.
struct Shared {
  PawlRun run;
  unsigned count;
  unsigned order[kSlots / 2];
  uintptr_t slots[kSlots];
};

Shared* shared = nullptr;
bool recording = true;
pid_t serving = 0;

Shared& shared_memory() {
  if (shared == nullptr) {
    void* memory =
        mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) abort();
    shared = static_cast<Shared*>(memory);
  }
  return *shared;
}

int print_module(dl_phdr_info* module, size_t /*size*/, void* stream) {
  FILE* out = static_cast<FILE*>(stream);
  uintptr_t size = 0;
  for (int i = 0; i < module->dlpi_phnum; ++i) {
    if (module->dlpi_phdr[i].p_type == PT_LOAD) size = module->dlpi_phdr[i].p_vaddr + module->dlpi_phdr[i].p_memsz;
  }
  fprintf(out, "\t%s\t", module->dlpi_name);
  for (unsigned i = 0; i < shared->count; ++i) {
    const uintptr_t offset = shared->slots[shared->order[i]] - module->dlpi_addr;
    if (offset < size) fprintf(out, "%u:%zx ", i, static_cast<size_t>(offset));
  }
  return 0;
}

void answer(FILE* out, int status) {
  const PawlRun& run = shared_memory().run;
  fprintf(out, "%d %d %d %d %d %d %d", status, run.target_calls, run.passed, run.failed, run.skipped,
          run.detector_fired, run.returned);
  dl_iterate_phdr(print_module, out);
  fputc('\n', out);
  fflush(out);
  while (shared->count > 0) shared->slots[shared->order[--shared->count]] = 0;
  shared->run = PawlRun();
}

void report_exit() {
  if (pawl_run->busy == 0 || getpid() != serving) return;
  fputs("\npawl: the target called exit()\n", stderr);
  if (__sanitizer_print_stack_trace != nullptr) __sanitizer_print_stack_trace();
  _exit(1);
}

// The leak check takes any stale pointer on the stack for a live one.
__attribute__((noinline)) void scrub_stack() {
  char area[1U << 16U];
  explicit_bzero(area, sizeof area);
}

// Otherwise each child that reports reads the memory map a dozen times. Only ASan renews its list after a dlopen().
void list_modules_once() {
  if (__asan_init == nullptr || __sanitizer_get_module_and_offset_for_pc == nullptr) return;
  char module[1];
  void* offset = nullptr;
  __sanitizer_get_module_and_offset_for_pc(__builtin_return_address(0), module, sizeof module, &offset);
}

int run_request(char* request, char* program) {
  char* fields[6];
  for (char*& field : fields) field = strsep(&request, "\t\n");
  static char* argv[16];
  int argc = 0;
  for (argv[argc++] = program; argc < 15 && request != nullptr && *request != '\0';)
    argv[argc++] = strsep(&request, "\t\n");
  argv[argc] = nullptr;
  const bool stays = fields[2][0] == '1';
  if (stays) pawl_select(argv[1]);
  if (!stays) close(kChannel);
  recording = fields[1][0] == '1';
  setenv("PAWL_SEED", fields[3], 1);
  serving = getpid();
  pawl_run = &shared->run;
  pawl_run->detector = fields[4];
  pawl_run->test = fields[5];
  atexit(report_exit);

  const int code = __real_main(argc, argv);
  pawl_run->returned = 1;
  if (code == 0 && pawl_select == nullptr) pawl_try_detector(pawl_provoke);
  fflush(nullptr);
  if (stays) return code;
  if (fields[0][0] == '0') _exit(code);
  scrub_stack();
  return code;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) void __sanitizer_cov_trace_pc() {
  if (!recording) return;
  Shared& memory = shared_memory();
  const uintptr_t pc = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  for (unsigned slot = (pc >> 2U) % kSlots; memory.slots[slot] != pc; slot = (slot + 1) % kSlots) {
    if (memory.slots[slot] != 0) continue;
    if (memory.count >= kSlots / 4) return;
    if (__sync_bool_compare_and_swap(&memory.slots[slot], 0, pc)) {
      memory.order[__sync_fetch_and_add(&memory.count, 1)] = slot;
      return;
    }
  }
}

extern "C" void pawl_try_detector(void (*provoke)(const char* detector)) {
  if (pawl_run->detector[0] == '\0') return;
  fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    recording = false;
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    provoke(pawl_run->detector);
    _exit(0);
  }
  int status = 0;
  pawl_run->detector_fired = waitpid(child, &status, 0) == child && status != 0 ? 1 : 0;
}

extern "C" int __wrap_main(int argc, char** argv) {
  if (getenv("PAWL_SERVER") == nullptr) return __real_main(argc, argv);
  unsetenv("PAWL_SERVER");
  static FILE* in = fdopen(kChannel, "r");
  static FILE* out = fdopen(kChannel, "w");
  list_modules_once();
  answer(out, 0);  // The greeting holds what static initializers executed.
  static char request[1U << 14U];
  while (fgets(request, sizeof request, in) != nullptr) {
    fflush(stdout);
    if (request[4] == '1') {
      answer(out, W_EXITCODE(run_request(request, argv[0]), 0));
      continue;
    }
    const pid_t child = fork();
    if (child == 0) return run_request(request, argv[0]);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) break;
    answer(out, status);
  }
  _exit(1);
}
