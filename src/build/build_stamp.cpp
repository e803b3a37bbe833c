#include "build/build_stamp.hpp"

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
      if (word.starts_with('/')) paths.insert(fs::path(word).lexically_normal());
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

void write_build_stamp(const fs::path& build, const Strings& programs,
                       const std::function<bool(const std::string& file)>& is_source) {
  Strings files = programs;
  std::set<std::string> inputs;
  for (const auto& entry : fs::recursive_directory_iterator(build)) {
    const std::string& path = entry.path().native();
    if (!entry.is_regular_file() || path.ends_with(stamp_name) || contains(path, "/Testing/")) continue;
    files.push_back(path);
    if (path.ends_with(".o.d") || path.ends_with("/link.txt")) collect_paths(read_file(path), inputs);
  }
  std::ranges::copy_if(inputs, std::back_inserter(files), std::not_fn(is_source));
  write_file(build / stamp_name, join(files, "\n") + "\n" + digest_of(files));
}

std::set<std::string> own_inputs(const fs::path& build, const std::string& target) {
  std::set<std::string> own;
  std::set<std::string> others;
  for (const auto& entry : fs::recursive_directory_iterator(build)) {
    const std::string& path = entry.path().native();
    if (!path.ends_with(".o.d")) continue;
    const fs::path folder = path.substr(0, path.find(".dir/", build.native().size())) + ".dir";
    const bool is_program = fs::exists(folder / "link.txt") && contains(read_file(folder / "link.txt"), "--wrap=main");
    if (folder.stem() == target || !is_program) collect_paths(read_file(path), folder.stem() == target ? own : others);
  }
  std::erase_if(own, [&](const std::string& file) { return others.contains(file); });
  return own;
}

bool build_stamp_holds(const fs::path& build) {
  Strings lines = split(try_read_file(build / stamp_name).value_or(""), "\n");
  const std::string digest = lines.back();
  lines.pop_back();
  return digest == digest_of(lines);
}

}  // namespace pawl
