#include "targets/native/build_stamp.hpp"

#include <set>

#include "base/hash.hpp"
#include "base/paths.hpp"

namespace pawl {
namespace {

constexpr const char* stamp_name = "pawl-stamp";

/// The absolute paths in a depfile or a link command.
void collect_paths(const std::string& text, std::set<std::string>& paths) {
  std::string word;
  bool quoted = false;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : '\n';
    if (c == '\\' && i + 1 < text.size() && text[i + 1] == ' ') {
      word += text[++i];
    } else if (c == '"') {
      quoted = !quoted;
    } else if (quoted || (c != ' ' && c != '\n')) {
      word += c;
    } else {
      if (word.starts_with('/')) paths.insert(word);
      word.clear();
    }
  }
}

std::string digest_of(const Strings& files) {
  Strings fields;
  for (const auto& file : files)
    append(fields, Strings{file, fs::is_regular_file(file) ? sha256(read_file(file)) : ""});
  return hash_fields(fields);
}

}  // namespace

void write_build_stamp(const fs::path& build, const fs::path& sources) {
  Strings files;
  std::set<std::string> inputs;
  for (const auto& entry : fs::recursive_directory_iterator(build)) {
    const std::string& path = entry.path().native();
    if (!entry.is_regular_file() || path.ends_with(stamp_name)) continue;
    files.push_back(path);
    if (path.ends_with(".o.d") || path.ends_with("/link.txt")) collect_paths(read_file(path), inputs);
  }
  for (const auto& input : inputs) {
    // A path in the mirror may lead out of it, through a link to a git-ignored folder.
    const bool outside = !is_below(input, sources.native()) || !relative_to(sources, fs::weakly_canonical(input));
    if (outside) files.push_back(input);
  }
  write_file(build / stamp_name, join(files, "\n") + "\n" + digest_of(files));
}

bool build_stamp_holds(const fs::path& build) {
  Strings lines = split(try_read_file(build / stamp_name).value_or(""), "\n");
  const std::string digest = lines.back();
  lines.pop_back();
  return digest == digest_of(lines);
}

}  // namespace pawl
