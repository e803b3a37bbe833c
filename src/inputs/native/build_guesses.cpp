#include "inputs/native/build_guesses.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "base/process.hpp"
#include "build/build.hpp"
#include "build/compile_log.hpp"
#include "build/wrapped_tree.hpp"
#include "syntax/cpp_source.hpp"
#include "tree/file_types.hpp"

namespace pawl {

namespace {

constexpr std::size_t max_single_libraries = 4;

void add_once(Strings& list, const std::string& item) {
  if (!is_in(item, list)) list.push_back(item);
}

/// `target` with each library alone, then with all.
std::vector<TargetConfig> with_libraries(TargetConfig target, const Strings& libraries) {
  std::vector<TargetConfig> guesses;
  for (std::size_t i = 0; i < std::min(libraries.size(), max_single_libraries); ++i) {
    target.link = {libraries[i]};
    guesses.push_back(target);
  }
  target.link = libraries;
  if (libraries.size() > 1) guesses.push_back(target);
  return guesses;
}

/// The static libraries that a build made, or else its shared ones; the largest first.
Strings libraries_in(const fs::path& root, const Layout& layout) {
  std::map<std::string, Strings> by_extension;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const std::string file = entry.path().lexically_relative(root);
    if (entry.is_regular_file() && !layout.is_test_side(file)) by_extension[entry.path().extension()].push_back(file);
  }
  Strings found = by_extension[by_extension.contains(".a") ? ".a" : ".so"];
  std::ranges::sort(found, {}, [&](const std::string& file) { return std::pair(~fs::file_size(root / file), file); });
  return found;
}

}  // namespace

std::optional<std::string> BuildGuesses::folder_with(const std::string& marker, const std::string& harness) const {
  if (auto around = project_around(tree_, harness, marker)) return around;
  const Strings found = where(files_, [&](const std::string& file) {
    return file.ends_with("/" + marker) && !tree_.config.layout.is_test_side(file);
  });
  if (found.empty()) return std::nullopt;
  return fs::path(std::ranges::min(found, {}, [](const std::string& file) { return std::ranges::count(file, '/'); }))
      .parent_path();
}

bool BuildGuesses::is_library_source(const std::string& file) const {
  if (!is_cpp_source(file) || !is_in(file, files_)) return false;
  const CppSource source(tree_.state(file).bytes);
  return !source.defines("main") && !source.defines("LLVMFuzzerTestOneInput");
}

std::vector<TargetConfig> BuildGuesses::by_cmake(const TargetConfig& bare) {
  const auto folder = folder_with("CMakeLists.txt", bare.harness.front());
  if (!folder || !find_program("cmake")) return {};
  if (!traces_.contains(*folder)) traces_[*folder] = trace_cmake(tree_, *folder);
  const CMakeTrace& trace = traces_[*folder];
  TargetConfig target = bare;
  target.project = *folder == "." ? "" : *folder;
  const auto own = std::ranges::find_if(
      trace.fuzzing, [&](const TracedTarget& one) { return is_in(bare.harness.front(), one.sources); });
  std::vector<TargetConfig> guesses;
  if (own != trace.fuzzing.end()) {
    target.flags = own->flags;
    target.sources = where(own->sources, [&](const std::string& file) { return is_library_source(file); });
    // A library that only the project's fuzzing option defines is a variant of a usual one, or its engine.
    target.link = where(own->link, [&](const std::string& name) {
      return name.starts_with("-l") || std::ranges::count(trace.usual, name, &TracedTarget::name) > 0;
    });
    if (!target.link.empty() || !target.sources.empty()) guesses.push_back(target);
  }
  Strings libraries;
  for (const auto& one : trace.usual) {
    if (one.is_library && !one.defined_in.empty() && !tree_.config.layout.is_test_side(one.defined_in))
      libraries.push_back(one.name);
  }
  append(guesses, with_libraries(target, libraries));
  return guesses;
}

std::vector<TargetConfig> BuildGuesses::by_command(const TargetConfig& bare) const {
  const std::string meson = fmt::format("meson setup {0} --default-library=static && ninja -C {0}", meson_folder);
  const std::string configure = "./configure --disable-shared && make";
  std::vector<TargetConfig> guesses;
  for (const auto& [marker, line] : {std::pair<std::string, std::string>{"meson.build", meson},
                                     {"configure", configure},
                                     {"configure.ac", "autoreconf -fi && " + configure},
                                     {"Makefile", "make"},
                                     {"GNUmakefile", "make"},
                                     {"makefile", "make"}}) {
    if (const auto folder = folder_with(marker, bare.harness.front()))
      guesses.emplace_back(bare).build = {
          "sh", "-c", *folder == "." ? line : fmt::format("cd {} && {}", shell_quote(*folder), line)};
  }
  return guesses;
}

std::vector<TargetConfig> BuildGuesses::by_script(const TargetConfig& bare) const {
  // Such a script is written for a container, and may install things.
  static const RE2 reaches_out(
      R"(\b(sudo|apt(-get)?|pip3?|wget|curl|git clone|ldconfig|(make|ninja)\b.* install|--install)\b)", RE2::Latin1);
  std::vector<TargetConfig> guesses;
  for (const auto& file : files_) {
    const std::string text = file.ends_with(".sh") ? tree_.state(file).bytes : "";
    if (!contains(text, "LIB_FUZZING_ENGINE") && !(contains(text, "$OUT") && contains(file, "fuzz"))) continue;
    if (RE2::PartialMatch(text, reaches_out)) continue;
    guesses.emplace_back(bare).build = {"bash", "-eu", file};
    guesses.back().program = fs::path(bare.harness.front()).stem();
  }
  return guesses;
}

/// The folders that the build searched for headers, the macros that those test, and the system's libraries.
Strings BuildGuesses::flags_from_log(const TargetConfig& tried, const Program& built) const {
  std::string headers = tree_.state(tried.harness.front()).bytes;
  for (const auto& file : where(files_, is_cpp_header)) headers += tree_.state(file).bytes;
  const auto is_projects = [&](const CompilerCall& call) { return !is_below(call.output, built.build.native()); };
  const std::vector<CompilerCall> calls = where(read_compile_log(compile_log_of(built)), is_projects);
  const auto compiles = [&](const CompilerCall& call, const auto& test) {
    return std::ranges::any_of(
        call.sources, [&](const std::string& source) { return test(relative_to(built.root, source).value_or("")); });
  };
  auto model = std::ranges::find_if(calls, [&](const CompilerCall& call) {
    return compiles(call, [&](const std::string& file) { return file == tried.harness.front(); });
  });
  if (model == calls.end()) {
    model = std::ranges::find_if(calls, [&](const CompilerCall& call) {
      return compiles(call, [&](const std::string& file) {
        return !tree_.config.layout.is_test_side(file) && is_library_source(file);
      });
    });
  }
  Strings flags;
  for (const auto& folder : model == calls.end() ? Strings() : model->include_folders) {
    if (!folder.ends_with(".p") && fs::is_directory(folder))
      add_once(flags, "-I" + relative_to(built.root, folder).value_or(folder));
  }
  for (const auto& flag : model == calls.end() ? Strings() : model->flags) {
    const bool is_tested = flag.size() > 2 && flag.starts_with("-D") && !flag.starts_with("-D__") &&
                           contains(headers, split(flag.substr(2), "=").front());
    if (is_tested || flag.starts_with("-std=")) add_once(flags, flag);
  }
  for (const auto& call : calls) {
    for (const auto& library : call.libraries) {
      const auto is_made = [&](const CompilerCall& other) {
        return fs::path(other.output).filename().native().starts_with("lib" + library.substr(2) + ".");
      };
      const auto is_archive = [&](const std::string& file) { return file.ends_with("lib" + library.substr(2) + ".a"); };
      if (std::ranges::none_of(calls, is_made) && std::ranges::none_of(libraries_in(built.root, Layout()), is_archive))
        add_once(flags, library);
    }
  }
  return flags;
}

std::vector<TargetConfig> BuildGuesses::from_build(const TargetConfig& tried, const Program& built) const {
  TargetConfig target = tried;
  if (!tried.program.empty()) {
    std::vector<TargetConfig> guesses;
    for (const auto& entry : fs::directory_iterator(built.file.parent_path())) {
      const bool is_program = entry.is_regular_file() && read_state(entry).kind == FileState::Kind::program;
      target.program = entry.path().filename();
      if (is_program && contains(read_file(entry), fs::path(tried.harness.front()).filename().native()))
        guesses.push_back(target);
    }
    std::ranges::sort(guesses, {}, &TargetConfig::program);
    return guesses;
  }
  target.flags = flags_from_log(tried, built);
  std::vector<TargetConfig> guesses = with_libraries(target, libraries_in(built.root, tree_.config.layout));
  for (const auto& call : read_compile_log(compile_log_of(built))) {
    for (const auto& source : call.sources) {
      const std::string file = relative_to(built.root, source).value_or("");
      if (!tree_.config.layout.is_test_side(file) && is_library_source(file)) add_once(target.sources, file);
    }
  }
  if (!target.sources.empty()) guesses.push_back(target);
  return guesses;
}

std::vector<TargetConfig> BuildGuesses::by_sources(const TargetConfig& bare) const {
  constexpr std::size_t max_sources = 100;
  TargetConfig target = bare;
  std::string all_text;
  for (const auto& file : where(files_, is_cpp_source)) {
    if (!tree_.config.layout.is_test_side(file) && is_library_source(file)) target.sources.push_back(file);
    if (is_in(file, target.sources) || is_in(file, bare.harness)) all_text += tree_.state(file).bytes;
  }
  std::erase_if(target.sources, [&](const std::string& file) {
    return RE2::PartialMatch(
        all_text,
        RE2(R"(#\s*include\s*"([^"]*/)?)" + RE2::QuoteMeta(fs::path(file).filename().native()) + '"', RE2::Latin1));
  });
  return target.sources.size() > max_sources ? std::vector<TargetConfig>() : std::vector{target};
}

std::optional<std::string> BuildGuesses::missing_include(const std::string& problem) const {
  static const RE2 absent(R"(error: '?([^\s':]+)'?(?:: No such file| file not found))", RE2::Latin1);
  std::string header;
  if (!RE2::PartialMatch(problem, absent, &header)) return std::nullopt;
  for (const auto& file : files_) {
    if (file == header) return "-I.";
    if (file.ends_with("/" + header)) return "-I" + file.substr(0, file.size() - header.size() - 1);
  }
  return std::nullopt;
}

}  // namespace pawl
