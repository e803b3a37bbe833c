#include "toolbox/data_files.hpp"

#include <fnmatch.h>
#include <re2/re2.h>

#include <set>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "store/manifest_file.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

/// The strings of a test, read as pieces of paths.
class PathPieces {
 public:
  explicit PathPieces(const Strings& literals) {
    static const RE2 edges(R"(^(\.{0,2}/)+|/+$)", RE2::Latin1);
    for (std::string text : literals) {
      RE2::GlobalReplace(&text, edges, "");
      if (text.empty() || text.size() > 200) continue;
      pieces_.insert(text);
      extensions_.insert(fs::path("x" + text).extension());
      if (contains(text, "*")) globs_.push_back(text);
    }
  }

  /// A plain word counts only beside the file's folder or extension, since any test is full of words.
  [[nodiscard]] bool names_file(const fs::path& file) const {
    if (names(file)) return file.has_extension() || names_folder_of(file) || names_with_folder(file);
    if (file.has_extension() && extensions_.contains(file.extension()) && names(fs::path(file).replace_extension()))
      return true;
    return std::ranges::any_of(globs_, [&](const std::string& glob) {
      const bool fits = ::fnmatch(("*/" + glob).c_str(), ("/" + file.native()).c_str(), 0) == 0;
      return fits && (contains(replace_all(glob, "**/", ""), "/") || names_folder_of(file));
    });
  }

 private:
  /// Whether a piece is the path, or its last components.
  [[nodiscard]] bool names(const std::string& path, std::size_t last_start = std::string::npos) const {
    for (std::size_t start = 0; start < last_start; start = path.find('/', start) + 1) {
      if (pieces_.contains(path.substr(start))) return true;
      if (path.find('/', start) == std::string::npos) break;
    }
    return false;
  }

  [[nodiscard]] bool names_with_folder(const fs::path& file) const {
    return names(file, file.parent_path().native().size());
  }

  /// The topmost folder counts only for its own files: naming tests/ is no way to mean all that lies below it.
  [[nodiscard]] bool names_folder_of(const fs::path& file) const {
    fs::path folder = file.parent_path();
    while (!names(folder) && folder.parent_path().has_parent_path()) folder = folder.parent_path();
    return names(folder);
  }

  std::set<std::string> pieces_;
  std::set<std::string> extensions_;
  Strings globs_;
};

}  // namespace

bool is_test_data(const Config& config, const std::string& file) {
  static const RE2 data_folder("(^|/)(fixtures|goldens?|snapshots)/");
  const bool is_code = is_python_source(file) || is_cpp_source(file) || is_cpp_header(file) || is_cmake_file(file);
  return !is_code && !is_below(file, config.manifests) && !looks_generated(config, file) &&
         (config.layout.is_test_side(file) || RE2::PartialMatch(file, data_folder));
}

void DataFiles::bind(const TestSpec& regression, BoundTest& bound) {
  Binding& binding = bound.binding.value();
  // The strings in a test that pawl wrote come from its witness.
  const bool is_as_generated =
      !regression.adopted() && (regression.generated.empty() || regression.generated == binding.test_digest());
  if (bound.literals.empty() || is_as_generated) return;
  if (!candidates_) {
    candidates_ = workspace_.files();
    std::erase_if(*candidates_, [&](const std::string& file) { return !is_test_data(workspace_.config, file); });
  }
  const PathPieces pieces(bound.literals);
  const std::string test_name = regression.test.short_name();
  for (const auto& file : *candidates_) {
    // Snapshot plugins name a file after its test.
    if (!pieces.names_file(file) && fs::path(file).stem() != test_name) continue;
    if (regression.witness && file == regression.witness->file) continue;
    const std::string bytes =
        workspace_.staged.contains(file) ? workspace_.staged.at(file).bytes : read_file(workspace_.root / file);
    binding.parts[file + ": data"] = short_hash(bytes.find('\0') == std::string::npos ? clean_text(bytes) : bytes);
    binding.files[file] = sha256(bytes);
  }
}

}  // namespace pawl
