#include "build/toolchain.hpp"

#include <fmt/format.h>

#include "base/process.hpp"

namespace pawl {
namespace {

bool is_installed(const std::string& command) {
  return find_program(command) || find_program(split(command, " ").front());
}

/// The compiler of the same family for the other language, since their sanitizer runtimes do not mix.
std::string sibling(const std::string& compiler, std::initializer_list<std::pair<const char*, const char*>> renames,
                    const char* fallback) {
  for (const auto& [from, to] : renames) {
    const auto at = compiler.rfind(from);
    if (at == std::string::npos) continue;
    std::string other = std::string(compiler).replace(at, std::string_view(from).size(), to);
    if (is_installed(other)) return other;
  }
  return fallback;
}

bool is_clang(const std::string& compiler) {
  if (!is_installed(compiler)) return false;
  const auto program = find_program(compiler);
  return contains(program ? compiler + fs::canonical(*program).filename().string() : compiler, "clang");
}

}  // namespace

bool is_clang_only(const std::string& check) {
  return check.starts_with("nullptr-") || check.starts_with("implicit-") || check.starts_with("unsigned-") ||
         check.starts_with("nullability-") || check == "alignment-assumption";
}

DetectorNeeds detector_needs(const TestSpec& regression) {
  const Receipt& receipt = regression.receipt;
  // An assertion that is not the project's own assert() is one of the standard library's.
  const bool in_library = regression.signature.type == "assert" && receipt.detector.empty();
  return {receipt.detector == "undefined" && is_clang_only(receipt.check) ? "clang" : receipt.compiler, in_library};
}

DetectorNeeds beyond_the_usual(DetectorNeeds needs) {
  if (!needs.compiler.empty() &&
      choose_toolchain({}, BuildUse::tracing, needs).cxx == choose_toolchain({}, BuildUse::tracing).cxx)
    needs.compiler.clear();
  return needs;
}

Toolchain choose_toolchain(const Strings& sanitizers, BuildUse use, const DetectorNeeds& needs) {
  const bool for_fuzzing = use == BuildUse::fuzzing;
  Toolchain tools{env_value("CC"), env_value("CXX"), "", ""};
  const char* usual = is_installed("c++") || !is_installed("clang++") ? "c++" : "clang++";
  if (tools.cxx.empty()) tools.cxx = sibling(tools.cc, {{"clang", "clang++"}, {"gcc", "g++"}}, usual);
  const bool needs_clang = for_fuzzing || is_in("memory", sanitizers);
  if (needs_clang && !is_clang(tools.cxx)) tools = {"", "clang++", "", ""};
  const char* needed = needs.compiler == "clang" ? "clang++" : "g++";
  if (!needs_clang && !needs.compiler.empty() && is_clang(tools.cxx) != (needs.compiler == "clang") &&
      is_installed(needed))
    tools = {"", needed, "", ""};
  tools.family = is_clang(tools.cxx) ? "clang" : "gcc";
  if (tools.cc.empty()) tools.cc = sibling(tools.cxx, {{"clang++", "clang"}, {"g++", "gcc"}}, "cc");
  if (!is_installed(tools.cxx)) {
    throw Error(fmt::format("the C++ compiler '{}' is not installed", tools.cxx),
                needs_clang ? "libFuzzer and MemorySanitizer need clang: apt-get install clang libclang-rt-dev"
                            : "install it (apt-get install g++), or set CXX to another");
  }

  // AddressSanitizer holds the check for leaks, so one build serves with and without that.
  Strings built_in = sanitizers;
  if (is_in("address", sanitizers)) std::erase(built_in, "leak");
  std::string checks = built_in.empty() ? "" : "-fsanitize=" + join(built_in, ",");
  if (is_in("undefined", sanitizers)) checks += ",float-cast-overflow";  // Only clang counts it in by itself.
  tools.link_flags = checks;
  tools.compile_flags =
      checks + " -fno-sanitize-recover=all -fno-omit-frame-pointer -fno-lto -w -UNDEBUG -U_FORTIFY_SOURCE";
  if (is_in("memory", sanitizers)) tools.compile_flags += " -fsanitize-memory-track-origins";
  if (needs.library_assertions) tools.compile_flags += " -D_GLIBCXX_ASSERTIONS";
  // Renamed, the project's own hooks cannot switch a detector off.
  for (const char* hook :
       {"__asan_default_options", "__asan_default_suppressions", "__ubsan_default_options", "__lsan_default_options",
        "__lsan_is_turned_off", "__tsan_default_options", "__tsan_default_suppressions", "__msan_default_options"}) {
    tools.compile_flags += fmt::format(" -D{0}=pawl_ignores{0}", hook);
  }
  if (is_clang(tools.cxx)) tools.compile_flags += " -fno-sanitize-blacklist -fno-sanitize=function";
  if (for_fuzzing) {
    tools.compile_flags += " -O1 -fsanitize=fuzzer-no-link";
    tools.link_flags += " -fsanitize=fuzzer-no-link";
    return tools;
  }
  // Unoptimized, every frame is real and no fault is optimized away. The relocations show what each function calls.
  tools.compile_flags += " -O0 -g2 -gno-split-dwarf";
  if (use == BuildUse::running) return tools;
  tools.compile_flags += " -fsanitize-coverage=trace-pc";
  if (is_clang(tools.cxx)) tools.compile_flags += ",no-prune";
  tools.link_flags += " -Wl,--emit-relocs";
  return tools;
}

}  // namespace pawl
