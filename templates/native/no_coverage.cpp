// Lets the project's other programs, such as code generators, link against its instrumented libraries.
extern "C" __attribute__((weak, visibility("default"))) void __sanitizer_cov_trace_pc() {}
