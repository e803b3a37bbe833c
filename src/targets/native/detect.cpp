#include "targets/native/detect.hpp"

#include <re2/re2.h>

#include <set>

#include "base/paths.hpp"
#include "targets/cpp_source.hpp"
#include "targets/file_types.hpp"

namespace pawl {
namespace {

/// The arguments of each call of a CMake command.
std::vector<Strings> cmake_calls(const std::string& text, const std::string& command) {
  static const RE2 word(R"(([^\s"]+))", RE2::Latin1);
  const RE2 call("(?im)^\\s*" + command + R"(\s*\(([^)]*)\))", RE2::Latin1);
  std::vector<Strings> calls;
  re2::StringPiece rest(text);
  for (re2::StringPiece arguments; RE2::FindAndConsume(&rest, call, &arguments);) {
    calls.emplace_back();
    for (std::string one; RE2::FindAndConsume(&arguments, word, &one);) calls.back().push_back(one);
    if (calls.back().empty()) calls.pop_back();
  }
  return calls;
}

class NativeProject {
 public:
  NativeProject(const fs::path& root, const Strings& files, const Layout& layout)
      : has_cmake_(fs::exists(root / "CMakeLists.txt")) {
    for (const auto& file : files) {
      if (is_cmake_file(file)) (layout.is_test_side(file) ? test_cmake_ : cmake_) += read_file(root / file) + "\n";
      if (is_cpp_header(file) && !layout.is_test_side(file)) add_include_folder(file);
      if (!is_cpp_source(file)) continue;
      const CppSource source(read_file(root / file));
      if (source.defines("LLVMFuzzerTestOneInput")) {
        harnesses_.push_back(file);
      } else if (!source.defines("main") && !layout.is_test_side(file)) {
        sources_.push_back(file);
      }
    }
    const auto projects = cmake_calls(cmake_, "project");
    if (!projects.empty()) cmake_ = replace_all(cmake_, "${PROJECT_NAME}", projects.front().front());
    for (const auto& call : cmake_calls(cmake_, "add_library")) {
      if (!contains(call.front(), "$") && !is_in("IMPORTED", call) && !is_in("ALIAS", call) && !is_in("MODULE", call))
        libraries_.push_back(call.front());
    }
  }

  [[nodiscard]] std::vector<TargetConfig> targets() const {
    std::vector<TargetConfig> found;
    for (const auto& harness : harnesses_) {
      TargetConfig target{.name = slug(fs::path(harness).stem().native()),
                          .kind = "native",
                          .harness = {harness},
                          .link = libraries_for(harness)};
      if (target.link.empty()) {
        target.sources = sources_;
        target.flags.assign(includes_.begin(), includes_.end());
      }
      found.push_back(target);
    }
    return found;
  }

 private:
  void add_include_folder(const std::string& header) {
    const auto include = ("/" + header).find("/include/");
    const std::string folder =
        include == std::string::npos ? fs::path(header).parent_path().string() : header.substr(0, include + 7);
    includes_.insert("-I" + (folder.empty() ? "." : folder));
  }

  /// What the project's own fuzzer executable links, if it has one; else all its libraries.
  [[nodiscard]] Strings libraries_for(const std::string& harness) const {
    if (!has_cmake_) return {};
    const std::string name = fs::path(harness).filename();
    Strings linked;
    for (const auto& executable : cmake_calls(cmake_ + test_cmake_, "add_executable")) {
      if (std::ranges::none_of(executable, [&](const std::string& source) { return source.ends_with(name); })) continue;
      for (const auto& call : cmake_calls(cmake_ + test_cmake_, "target_link_libraries")) {
        std::ranges::copy_if(call, std::back_inserter(linked), [&](const std::string& one) {
          return call.front() == executable.front() && is_in(one, libraries_);
        });
      }
    }
    return linked.empty() ? libraries_ : linked;
  }

  bool has_cmake_;
  std::string cmake_;
  std::string test_cmake_;
  Strings harnesses_;
  Strings sources_;
  Strings libraries_;
  std::set<std::string> includes_;
};

}  // namespace

std::vector<TargetConfig> detect_harnesses(const Workspace& tree) {
  Strings files = tree.files();
  std::erase_if(files, [&](const std::string& file) {
    return fs::is_symlink(tree.root / file) || is_below(file, tree.config.tests);
  });
  return NativeProject(tree.root, files, tree.config.layout).targets();
}

}  // namespace pawl
