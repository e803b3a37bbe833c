#include "trace/loaded_programs.hpp"

#include <re2/re2.h>

#include "base/paths.hpp"

namespace pawl {
namespace {

bool is_runtime(const fs::path& file) {
  static const RE2 name(R"(^lib(asan|ubsan|lsan|tsan|clang_rt)\b)");
  return RE2::PartialMatch(file.filename().native(), name);
}

/// clang links the whole runtime into a program, so there the names of its functions show nothing.
bool is_built_with(const std::string& bytes, const std::string& detector) {
  const bool holds_runtime = contains(bytes, "__sanitizer_print_stack_trace");
  if (detector == "leak") return contains(bytes, "__asan_init") || contains(bytes, "__lsan_init");
  if (detector == "assertion") return contains(bytes, "__assert_fail");
  if (detector == "thread") return contains(bytes, "__tsan_init");
  if (detector == "memory") return contains(bytes, "__msan_init");
  if (detector == "address") {
    const bool is_stripped = !contains(bytes, ".symtab");
    return holds_runtime && !is_stripped ? contains(bytes, "asan.module_ctor") : contains(bytes, "__asan_report_");
  }
  // Each check of UBSan points at a record of a type: its kind, its width and its name in quotes.
  static const RE2 type_record(R"((\x00\x00[\x06-\x0f]\x00|\xff\xff\x00\x00)'[A-Za-z_])", RE2::Latin1);
  return contains(bytes, "__ubsan_handle_") && (!holds_runtime || RE2::PartialMatch(bytes, type_record));
}

}  // namespace

std::string detector_of(const Signature& failure) {
  if (failure.kind == FailureKind::assertion && failure.type == "assert") return "assertion";
  if (failure.kind != FailureKind::sanitizer ||
      is_one_of(failure.type, {"stack-overflow", "data", "thread", "lock-order-inversion", "thread-leak"}))
    return "";
  if (failure.type.starts_with("data-race")) return "thread";
  if (failure.type == "use-of-uninitialized-value") return "memory";
  if (failure.type == "memory-leak") return "leak";
  // AddressSanitizer says no more than the size of the access; UBSan always explains.
  const bool is_access = failure.message.starts_with("READ of") || failure.message.starts_with("WRITE of");
  return failure.message.empty() || is_access ? "address" : "undefined";
}

LoadedPrograms::LoadedPrograms(Command& command) : root_(command.cwd) {
  command.env["LD_DEBUG"] = "files";
  command.env["LD_DEBUG_OUTPUT"] = logs_.path() / "log";
}

std::set<fs::path> LoadedPrograms::files() const {
  static const RE2 started(R"((?m)^\s*\d+:\s+(?:calling init|initialize program): (.+)$)", RE2::Latin1);
  std::set<std::string> names;
  for (const auto& log : fs::directory_iterator(logs_.path())) {
    const std::string text = read_file(log.path());
    re2::StringPiece rest(text);
    for (std::string name; RE2::FindAndConsume(&rest, started, &name);) names.insert(name);
  }
  std::set<fs::path> found;
  for (const auto& name : names) {
    const fs::path file = contains(name, "/") ? root_ / name : find_program(name, root_).value_or(name);
    if (file.is_absolute() && fs::is_regular_file(file)) {
      found.insert(file);
      continue;
    }
    // It was started from another folder, or found on another PATH.
    for (const auto& entry : fs::recursive_directory_iterator(root_, fs::directory_options::skip_permission_denied)) {
      if (entry.path().filename() == file.filename() && entry.is_regular_file()) found.insert(entry.path());
    }
  }
  std::erase_if(found, is_runtime);
  return found;
}

bool LoadedPrograms::have(const std::string& detector) const {
  // The system's own libraries assert too.
  const bool only_own = detector == "assertion";
  return std::ranges::any_of(files(), [&](const fs::path& file) {
    return (!only_own || relative_to(root_, file)) && is_built_with(read_file(file), detector);
  });
}

bool LoadedPrograms::any_of_project() const {
  return std::ranges::any_of(files(),
                             [&](const fs::path& file) { return relative_to(root_, fs::canonical(file)).has_value(); });
}

}  // namespace pawl
