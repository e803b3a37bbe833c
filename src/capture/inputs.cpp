#include "capture/inputs.hpp"

#include "base/archive.hpp"
#include "base/files.hpp"
#include "store/config.hpp"

namespace pawl {
namespace {

void collect_files(const fs::path& folder, Strings& files) {
  std::vector<fs::path> entries(fs::directory_iterator(folder), {});
  std::ranges::sort(entries);
  const bool is_afl_output = fs::is_directory(folder / "crashes") &&
                             (fs::exists(folder / "fuzzer_stats") || fs::is_directory(folder / "queue"));
  const bool is_afl_findings = folder.filename().native().starts_with("crashes") || folder.filename() == "hangs";
  for (const auto& entry : entries) {
    const std::string name = entry.filename();
    if (name.starts_with('.') || (is_afl_findings && name == "README.txt")) continue;
    if (is_afl_output && !name.starts_with("crashes") && !name.starts_with("hangs")) continue;
    if (fs::is_regular_file(entry)) files.push_back(entry);
    if (fs::is_directory(entry) && !fs::is_symlink(entry)) collect_files(entry, files);
  }
}

}  // namespace

std::vector<Input> read_inputs(const Strings& paths, Strings& errors) {
  Strings files;
  for (const auto& path : paths) {
    if (fs::is_directory(path)) {
      collect_files(fs::path(path).has_filename() ? fs::path(path) : fs::path(path).parent_path(), files);
    } else {
      files.push_back(path);
    }
  }
  std::vector<Input> inputs;
  for (const auto& file : files) {
    try {
      inputs.push_back({read_file(file, max_witness_bytes), {}, file});
    } catch (const Error& error) {
      errors.push_back(error.describe());
    }
  }
  return inputs;
}

std::vector<Input> read_folder_inputs(const Strings& paths, bool are_parents, Strings& errors) {
  std::vector<Input> inputs;
  for (const auto& path : paths) {
    try {
      if (!fs::is_directory(path))
        throw Error(path + " is no folder, and the target reads one", "name the folder that fails");
      std::vector<fs::path> folders{fs::canonical(path)};
      if (are_parents) folders.assign(fs::directory_iterator(path), {});
      std::ranges::sort(folders);
      for (const auto& folder : folders) {
        if (!fs::is_directory(folder)) continue;
        std::string packed = pack_folder(folder);
        if (packed.size() > max_witness_bytes)
          throw Error(folder.string() + " is larger than 64 MiB", "remove what the failure does not need");
        inputs.push_back({std::move(packed), {}, folder});
      }
    } catch (const Error& error) {
      errors.push_back(error.describe());
    }
  }
  return inputs;
}

}  // namespace pawl
