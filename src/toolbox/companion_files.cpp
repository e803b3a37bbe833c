#include "toolbox/companion_files.hpp"

namespace pawl {

FileTexts outdated_companions(const Workspace& tree, const Toolbox& tools, const std::string& new_one) {
  FileTexts files;
  for (const auto& [name, target] : tree.config.targets) {
    for (const auto& [file, text] : tools.kind(target.kind).companion_files(tree.config, target)) {
      const auto present = tree.read(file);
      if (present ? present != text && contains(*present, "pawl writes this file.") : name == new_one)
        files[file] = text;
    }
  }
  return files;
}

}  // namespace pawl
